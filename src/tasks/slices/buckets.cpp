#include "tasks/slices/buckets.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "platform/values.hpp"

namespace scoresweep::detail {
namespace {

constexpr int most_buckets = 1'000;

std::vector<std::string> trimmed_parts(std::string_view text) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, ',')) parts.emplace_back(trimmed({part.begin(), part.end()}));
  return parts;
}

[[noreturn]] void refuse_buckets(const std::string& text, const std::string& remedy) {
  throw input_error(ErrorCode::bad_option, {"buckets"}, "cannot use <buckets={}>\n{}", clipped(text), remedy);
}

constexpr const char* bucket_forms =
    "Write COLUMN=HOW, where HOW is edges (18,30,50 or 2026-03-01,2026-04-01), ranges of equal rows (q10), hour, day "
    "or month.";

void read_edges(Bucketing& bucketing, std::string_view how) {
  bucketing.edges = trimmed_parts(how);
  for (const std::string& edge : bucketing.edges) {
    if (const auto number = parse_number(edge); number && !std::isnan(*number)) bucketing.numbers.push_back(*number);
    if (const auto time = parse_time(edge)) bucketing.times.push_back(*time);
  }
  if (bucketing.edges.empty() || std::max(bucketing.numbers.size(), bucketing.times.size()) < bucketing.edges.size())
    refuse_buckets(bucketing.text, bucket_forms);
  if (bucketing.edges.size() > most_buckets)
    refuse_buckets(bucketing.text, fmt::format("Give at most {} edges.", most_buckets));
  if (std::ranges::adjacent_find(bucketing.numbers, std::greater_equal{}, exactly) != bucketing.numbers.end() ||
      std::ranges::adjacent_find(bucketing.times, std::greater_equal{}) != bucketing.times.end())
    refuse_buckets(bucketing.text, "Give the edges in rising order, each once.");
}

}  // namespace

Bucketing Bucketing::parse(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string::npos) refuse_buckets(text, bucket_forms);
  Bucketing bucketing{text, std::string(trimmed(std::string_view(text).substr(0, equals)))};
  if (bucketing.column.empty()) refuse_buckets(text, bucket_forms);
  const std::string_view how = trimmed(std::string_view(text).substr(equals + 1));
  if (how == "hour" || how == "day" || how == "month") {
    bucketing.period = how == "hour" ? Period::hour : how == "day" ? Period::day : Period::month;
  } else if (how.starts_with('q')) {
    const double count = parse_double(how.substr(1)).value_or(0);
    if (count < 2 || count > most_buckets || count != std::floor(count))
      refuse_buckets(text, fmt::format("Give from q2 to q{} for so many ranges of equal rows.", most_buckets));
    bucketing.quantiles = static_cast<int>(count);
  } else {
    read_edges(bucketing, how);
  }
  return bucketing;
}

std::vector<std::string> Bucketing::range_names() const {
  if (edges.empty()) return {};
  std::vector<std::string> names{"<" + edges.front()};
  for (std::size_t edge = 1; edge < edges.size(); ++edge)
    names.push_back(fmt::format("[{}, {})", edges[edge - 1], edges[edge]));
  names.push_back(">=" + edges.back());
  return names;
}

void Bucketing::refuse_type() const {
  const char* const remedy = cuts_times() ? "numbers, not times. Give edges, as in 18,30,50."
                                          : "times. Give hour, day, month, or edges such as 2026-03-01.";
  refuse_buckets(text, fmt::format("'{}' holds {}", clipped(column), remedy));
}

void Bucketing::refuse_text(std::string_view found, const Place& place) const {
  const char* const wanted = quantiles > 0  ? "all numbers or all times"
                             : cuts_times() ? "times such as 2026-03-01 12:30"
                                            : "numbers";
  throw input_error(ErrorCode::bad_value, place,
                    "<buckets={}> needs {} (found '{}')\nCorrect it, or slice by the values as they are.",
                    clipped(text), wanted, clipped(found));
}

std::vector<Bucketing> bucketings_of(const Options& options) {
  const std::vector<std::string> columns = columns_of(options);
  std::vector<Bucketing> all;
  for (const std::string& text : options.buckets) {
    Bucketing bucketing = Bucketing::parse(text);
    const std::string column = clipped(bucketing.column);
    if (std::ranges::count(columns, bucketing.column) == 0) {
      refuse_buckets(text, worded("No slice is by '{}'{}. Add <by={}>.", column,
                                  columns.empty() ? "" : ", only by " + listed(columns), column));
    }
    if (std::ranges::count(all, bucketing.column, &Bucketing::column) > 0)
      refuse_buckets(text, fmt::format("'{}' has buckets already. Give them once for each column.", column));
    all.push_back(std::move(bucketing));
  }
  return all;
}

std::vector<std::string> columns_of(const Options& options, const std::string& by) {
  if (std::ranges::count(options.crosses, by) == 0) return {by};
  std::vector<std::string> columns = trimmed_parts(by);
  if (columns.size() < 2 || std::ranges::count(columns, "") > 0) {
    throw input_error(ErrorCode::bad_option, {"by"},
                      "cannot cross <by={}>\nName two or more columns, with commas between them.", clipped(by));
  }
  return columns;
}

std::vector<std::string> columns_of(const Options& options) {
  for (const std::string& cross : options.crosses) {
    if (std::ranges::count(options.by, cross) == 0) {
      throw input_error(ErrorCode::bad_option, {"crosses"}, "'{}' is in <crosses>, and not in <by>\nAdd it to <by>.",
                        clipped(cross));
    }
  }
  std::vector<std::string> columns;
  for (const std::string& by : options.by) std::ranges::move(columns_of(options, by), std::back_inserter(columns));
  return columns;
}

}  // namespace scoresweep::detail
