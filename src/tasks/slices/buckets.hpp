// What the options `by`, `crosses` and `buckets` say: which columns slice the rows, and how their values are grouped.
#pragma once

#include <string>
#include <vector>

#include "engine/chunk.hpp"
#include "platform/times.hpp"
#include "schema/errors.hpp"
#include "scoresweep/options.hpp"

namespace scoresweep::detail {

/// One entry of `buckets`. It has edges, or a period, or asks for quantiles.
struct Bucketing {
  enum class Period : std::uint8_t { none, hour, day, month };

  std::string text;
  std::string column;
  int quantiles = 0;  ///< 10 for q10.
  Period period = Period::none;
  std::vector<std::string> edges;  ///< As typed. Their values ascend, and are either `numbers` or `times`.
  std::vector<Number> numbers;
  std::vector<Time> times;

  /// Reads "age=18,30,50", "seen=2026-03-01,2026-04-01", "age=q10" or "seen=day". Throws InputError.
  static Bucketing parse(const std::string& text);

  bool cuts_times() const { return period != Period::none || !times.empty(); }
  /// "<18", "[18, 30)" and so on, one more than the edges.
  std::vector<std::string> range_names() const;
  /// Throws the InputError for a column of numbers where it cuts times, or the reverse.
  [[noreturn]] void refuse_type() const;
  /// Throws the InputError for text that is not what it cuts.
  [[noreturn]] void refuse_text(std::string_view found, const Place& place) const;
};

/// Those of `options`. Throws InputError if two are for one column, or one is for a column that is in no `by`.
std::vector<Bucketing> bucketings_of(const Options& options);

/// The columns of one name in `by`: those that it crosses, or else itself.
std::vector<std::string> columns_of(const Options& options, const std::string& by);
/// The column of each of a batch's `by` arrays, in their order. A column comes once for each name that has it.
std::vector<std::string> columns_of(const Options& options);

/// Whether an array is of ticks since 1970, as opposed to numbers or text.
inline bool holds_times(const Field& values) {
  return values.ticks_per_day > 0 && values.names.empty() && !is_float(values.type);
}

}  // namespace scoresweep::detail
