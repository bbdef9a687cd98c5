// A list of a report as a table.
#include <algorithm>
#include <unordered_map>

#include "platform/text.hpp"
#include "report/model/node.hpp"
#include "report/paths.hpp"
#include "schema/errors.hpp"
#include "schema/figure.hpp"

namespace scoresweep::detail {
namespace {

/// Makes columns as rows bring their keys. A row that lacks one has null there.
class ColumnBuilder {
 public:
  void add_row(const Document& item, const std::string& list_key) {
    if (item.contains("models")) return add_rows_of_models(item);
    if (item.is_structured()) {
      put_members(item, "");
    } else {
      put_cell(list_key, list_key, item);
    }
    ++rows_;
  }

  /// Adds columns, and no row.
  void add_keys(const Terms& terms) {
    for (const Term& term : terms) put(term.path, term.path, nullptr);
  }

  std::vector<ReportColumn> take() {
    for (ReportColumn& column : columns_) column.cells.resize(rows_);
    return std::move(columns_);
  }

 private:
  void add_rows_of_models(const Document& slice) {
    const Document changes = slice.value("changes", Document::array());
    for (const Document& model : slice["models"]) {
      for (const char* key : {"by", "value"}) put_cell(key, key, slice.value(key, Document()));
      const Document name = model.value("name", Document());
      put_cell("model", "model", name);
      put_cell("rows", "rows", slice.value("rows", Document()));
      // The baseline has no change, and gives those columns their place all the same.
      const auto is_own = [&](const Document& change) { return change.value("model", Document()) == name; };
      if (const auto own = std::find_if(changes.begin(), changes.end(), is_own); own != changes.end()) {
        put_members(*own, "");
      } else if (!changes.empty()) {
        for (const auto& member : changes.front().items()) {
          if (member.key() != "model") put(member.key(), member.key(), nullptr);
        }
      }
      put_members(model, "", "name");
      ++rows_;
    }
  }

  void put_members(const Document& object, const std::string& prefix, std::string_view except = {}) {
    for (const auto& member : object.items()) {
      if (member.key() != except) put(prefix + member.key(), member.key(), member.value());
    }
  }

  void put(const std::string& name, const std::string& key, const Document& value) {
    if (key == "operating_points") {
      for (const auto& [step, point] : children_at(value, key, {PathStep::Kind::pattern})) {
        const bool is_first = point == &value.front();
        put_members(*point, is_first ? "" : extended_path(name, {&step, 1}) + '.', is_first ? "" : "rule");
      }
    } else if (type_of_key(key) == "dict[int, Interval]") {
      for (const auto& member : value.items()) put_interval(name + '.' + member.key(), key, member.value());
    } else if (value.is_object()) {
      put_members(value, name + '.');
    } else if (type_of_key(key) == "Interval") {
      put_interval(name, key, value);
    } else if (!value.is_array() && !holds_several(key)) {
      put_cell(name, key, value);
    }
  }

  void put_interval(const std::string& name, const std::string& key, const Document& ends) {
    put_cell(name + "_low", key, ends.size() == 2 ? ends.front() : Document());
    put_cell(name + "_high", key, ends.size() == 2 ? ends.back() : Document());
  }

  void put_cell(const std::string& name, const std::string& key, const Document& value) {
    const auto [place, is_new] = places_.try_emplace(name, columns_.size());
    if (is_new) columns_.push_back({.name = name, .is_text = holds_text(key)});
    std::vector<Document>& cells = columns_[place->second].cells;
    cells.resize(rows_);
    cells.push_back(value);
  }

  std::vector<ReportColumn> columns_;
  std::unordered_map<std::string, std::size_t> places_;
  std::size_t rows_ = 0;
};

InputError no_list_at(std::string_view path, const Document& parent, std::string_view under, PathStep::Kind kind) {
  std::vector<std::string> choices = choices_at(parent, under, kind);
  if (parent.is_object()) std::erase_if(choices, [&](const std::string& key) { return !parent[key].is_array(); });
  return input_error(ErrorCode::bad_option, {}, "the report has no one list at '{}'\n{}", clipped(path),
                     choices.empty() ? "Name a list." : "It has: " + listed(choices, 40) + '.');
}

}  // namespace

std::vector<ReportColumn> report_columns(const Document& report, std::string_view path) {
  std::string_view rest = path;
  const std::vector<PathStep> steps = take_path(rest);
  if (steps.empty() || !rest.empty()) throw no_list_at(path, report, "", PathStep::Kind::key);
  const Document* list = &report;
  std::string under;
  for (const PathStep& step : steps) {
    const std::vector<PathChild> children = children_at(*list, under, step);
    const bool is_last = &step == &steps.back();
    if (children.size() != 1 || (is_last && !children.front().value->is_array() && !holds_several(step.text)))
      throw no_list_at(path, *list, under, step.kind);
    list = children.front().value;
    under = step.text;
  }
  ColumnBuilder builder;
  for (const Document& item : *list) builder.add_row(item, under);
  if (list->empty()) builder.add_keys(terms_of_items(task_of(visual::Node(report)), under));
  return builder.take();
}

}  // namespace scoresweep::detail
