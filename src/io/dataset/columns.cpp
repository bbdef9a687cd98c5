#include "io/dataset/columns.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>
#include <set>

#include "platform/values.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

template <class Predicate>
std::vector<Index> columns_where(const Table& table, Predicate holds) {
  std::vector<Index> found;
  for (Index column = 0; column < std::ssize(table.columns()); ++column) {
    if (column == table.own_columns() && !found.empty()) break;  // the file's own columns outrank its folders'
    if (!table.columns()[column].empty() && holds(table.columns()[column])) found.push_back(column);
  }
  return found;
}

std::string describe_columns(const Table& table) {
  if (table.shape())
    return fmt::format("It is an array of {} unnamed columns, numbered from 1.", table.columns().size());
  if (table.is_container()) return fmt::format("Its arrays are: {}.", listed(table.columns(), 40));
  if (std::ranges::all_of(std::span(table.columns()).first(table.own_columns()), &std::string::empty)) {
    return worded(
        "It has {} columns and no header, so number them from 1. If its first line is one, pass <header=yes>.",
        table.own_columns());
  }
  return fmt::format("Its columns are: {}.{}", listed(table.columns(), 40),
                     table.columns().size() == 1 ? worded(" If it has more, pass <separator> or <skip_lines>.") : "");
}

[[noreturn]] void throw_absent(const Table& table, const Request& request, const std::string& name) {
  throw InputError(
      fmt::format("{} has no column '{}' for {}\n{}", table.name(), name, request.flag, describe_columns(table)));
}

std::vector<Index> all_named(const Table& table, const std::string& name) {
  std::vector<Index> found = columns_where(table, [&](const std::string& column) { return column == name; });
  if (found.empty())
    found = columns_where(table, [&](const std::string& column) { return lower_case(column) == lower_case(name); });
  return found;
}

/// One column, or none.
std::vector<Index> find_named(const Table& table, const Request& request, const std::string& name) {
  std::vector<Index> found = all_named(table, name);
  if (found.size() > 1) {
    throw InputError(fmt::format("{} has {} columns named '{}'\nGive {} the number of one: {} or {}.", table.name(),
                                 found.size(), name, request.flag, found[0] + 1, found[1] + 1));
  }
  return found;
}

std::vector<Index> find_one(const Table& table, const Request& request, const std::string& name) {
  std::vector<Index> found = find_named(table, request, name);
  if (found.empty() && table.is_container() && name.starts_with('/'))
    found = find_named(table, request, name.substr(1));
  if (const auto column = index_of_number(name, std::ssize(table.columns())); column && found.empty())
    found = {*column};
  return found;
}

}  // namespace

std::optional<Index> index_of_number(const std::string& text, Index count) {
  const double number = text.find_first_not_of("0123456789") == std::string::npos ? parse_double(text).value_or(0) : 0;
  return number >= 1 && number <= static_cast<double>(count) ? std::optional(static_cast<Index>(number) - 1)
                                                             : std::nullopt;
}

std::vector<Index> find_columns(const Table& table, const Request& request, const std::string& spec) {
  std::vector<Index> found = find_one(table, request, spec);
  if (!found.empty()) return found;
  for (const auto piece : std::views::split(spec, ',')) {
    const std::string name(trimmed(std::string_view(piece.begin(), piece.end())));
    std::vector<Index> more = find_one(table, request, name);
    for (const int flags : {0, FNM_CASEFOLD}) {
      if (more.empty())
        more = columns_where(
            table, [&](const std::string& column) { return fnmatch(name.c_str(), column.c_str(), flags) == 0; });
    }
    if (more.empty()) throw_absent(table, request, name);
    found.insert(found.end(), more.begin(), more.end());
  }
  if (found.empty() || std::set(found.begin(), found.end()).size() != found.size()) {
    throw InputError(fmt::format("{} {} must name each column once\n{}", request.flag, spec, describe_columns(table)));
  }
  return found;
}

std::pair<std::string, std::optional<std::string>> split_part(const Table& table, const Request& request,
                                                              const std::string& spec) {
  const std::size_t colon = spec.rfind(':');
  if (colon == std::string::npos || !find_one(table, request, spec).empty()) return {spec, std::nullopt};
  const std::vector<Index> found = find_one(table, request, spec.substr(0, colon));
  if (found.empty() || !(table.is_container() || table.list_shape(found.front()))) return {spec, std::nullopt};
  return {spec.substr(0, colon), spec.substr(colon + 1)};
}

std::optional<Index> column_named(const Table& table, const std::string& name) {
  const std::vector<Index> found = all_named(table, name);
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

Index require_named(const Table& table, const Request& request, const std::string& name) {
  const std::vector<Index> found = find_named(table, request, name);
  if (found.empty()) throw_absent(table, request, name);
  return found.front();
}

Index guess_column(const Table& table, const Request& request) {
  const std::vector<Index> found = columns_where(table, [&](const std::string& column) {
    return std::ranges::count(request.usual_names, lower_case(column)) > 0;
  });
  if (found.size() == 1) return found.front();
  throw InputError(fmt::format("it is not evident which column of {} is meant for {}\n{} Name one with {}.",
                               table.name(), request.flag, describe_columns(table), request.flag));
}

std::vector<Index> index_columns(const Table& table) {
  const std::vector<std::string>& names = table.columns();
  std::vector<Index> found;
  for (Index column = 0; column < table.own_columns(); ++column) {
    const std::string& name = names[column];
    const bool leads =
        column == 0 && table.own_columns() > 1 && (name.empty() || name == "Unnamed: 0") && !names[1].empty();
    if (leads || name.starts_with("__index_level_") || std::ranges::count(table.traits().index, name) > 0)
      found.push_back(column);
  }
  return std::ssize(found) < table.own_columns() ? found : std::vector<Index>{};
}

std::vector<std::string> score_like_columns(const Table& table) {
  constexpr std::size_t enough = 10;
  std::vector<std::string> found;
  for (const std::string& name : table.columns()) {
    const auto has = [lower = lower_case(name)](const char* word) { return lower.find(word) != std::string::npos; };
    if (found.size() < enough && std::ranges::any_of(std::array{"prob", "score", "logit", "conf"}, has))
      found.push_back(name);
  }
  return found;
}

std::vector<Index> data_columns(const Table& table, const std::string& id) {
  std::vector<Index> all(table.own_columns());
  std::iota(all.begin(), all.end(), 0);
  for (const Index column : index_columns(table)) std::erase(all, column);
  if (id.empty()) return all;
  for (const Index column : find_columns(table, id_request(id), id)) std::erase(all, column);
  return all;
}

}  // namespace scoresweep::detail
