#include "tasks/slices/bucket_numbers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "engine/labels/label_coder.hpp"
#include "platform/parallel.hpp"
#include "platform/values.hpp"
#include "platform/vectors.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t missing_bucket = 0;
constexpr std::int64_t hours_per_day = 24, nanoseconds_per_hour = nanoseconds_per_day / hours_per_day;
constexpr Index bucket_task_rows = 1 << 16;
constexpr Index bucket_tile_rows = 1 << 10;  // so that a pass for each edge stays in the first cache
constexpr Index few_edges = 32;              // up to here, comparing with every edge beats a binary search

std::int64_t number_of_period(std::int64_t period) { return period + std::int64_t{period >= 0}; }

std::int64_t periods_per_day(const Bucketing& bucketing) {
  return bucketing.period == Bucketing::Period::hour ? hours_per_day : 1;
}

template <class Word>
bool is_missing_time(Word bits) {
  return sizeof(Word) == 8 && static_cast<std::int64_t>(bits) == missing_ticks;
}

template <class Word>
void number_periods(const Word* ticks, const Field& field, std::int64_t per_day, std::span<std::int64_t> numbers) {
  const std::int64_t common = std::gcd(per_day, field.ticks_per_day);
  const std::int64_t factor = per_day / common, divisor = field.ticks_per_day / common;
  const bool is_signed = !is_unsigned(field.type);
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    const Word bits = ticks[row];
    const std::uint64_t wide = is_signed ? std::int64_t{static_cast<std::make_signed_t<Word>>(bits)} : bits;
    const auto scaled = static_cast<std::int64_t>(wide * factor);
    const std::int64_t period = scaled / divisor - std::int64_t{scaled % divisor < 0};
    numbers[row] = is_missing_time(bits) ? missing_bucket : number_of_period(period);
  }
}

template <class Word>
void number_ranges(const Word* values, const Field& field, std::int64_t first_range, std::span<const Key> last_below,
                   std::span<std::int64_t> numbers) {
  const Codec codec(field.type, Order::lowest_first);
  const bool floats = is_float(field.type), times = holds_times(field);
  const Index edges = std::ssize(last_below);
  for (Index begin = 0; begin < std::ssize(numbers); begin += bucket_tile_rows) {
    vectorised([=, bits = values + begin, out = numbers.data() + begin,
                rows = std::min(bucket_tile_rows, std::ssize(numbers) - begin)] {
      std::array<Word, bucket_tile_rows> keys;
      std::array<std::int32_t, bucket_tile_rows> passed{};
      for (Index row = 0; row < rows; ++row) keys[row] = codec.key(bits[row]);
      for (Index edge = 0; edges <= few_edges && edge < edges; ++edge) {
        const auto last = static_cast<Word>(last_below[edge]);
        for (Index row = 0; row < rows; ++row) passed[row] += std::int32_t{keys[row] > last};
      }
      for (Index row = 0; edges > few_edges && row < rows; ++row)
        passed[row] = first_failing(0, edges, [&](Index edge) { return keys[row] > last_below[edge]; });
      for (Index row = 0; row < rows; ++row) {
        const int missing =
            (int{floats} & int{codec.is_nan(bits[row])}) | (int{times} & int{is_missing_time(bits[row])});
        out[row] = missing != 0 ? missing_bucket : first_range + passed[row];
      }
    });
  }
}

}  // namespace

std::span<const std::int64_t> BucketNumbers::of(const Field& values, Index rows, const Place& first, int threads) {
  numbers_.resize(rows);
  if (!values.names.empty()) {
    number_text(values, first);
    return numbers_;
  }
  if (holds_times(values) != bucketing_.cuts_times()) {
    // A batch where every value is missing may come as NaNs, whatever the column's type.
    for (Index row = 0; row < rows; ++row) {
      if (!std::isnan(values.value(row))) bucketing_.refuse_type();
    }
    std::ranges::fill(numbers_, missing_bucket);
    return numbers_;
  }
  const EdgeKeys& keys = edge_keys(values);
  parallel_spans(rows, bucket_task_rows, threads, [&](Index begin, Index end, int /*worker*/) {
    const std::span numbers = std::span(numbers_).subspan(begin, end - begin);
    with_word(values.type, [&]<class Word>(Word) {
      const Word* const own = values.as<Word>() + begin;
      if (ranges_.empty()) return number_periods(own, values, periods_per_day(bucketing_), numbers);
      number_ranges(own, values, keys.first_range, keys.last_below, numbers);
    });
  });
  return numbers_;
}

const BucketNumbers::EdgeKeys& BucketNumbers::edge_keys(const Field& values) {
  if (edge_keys_ && edge_keys_->type == values.type && edge_keys_->ticks_per_day == values.ticks_per_day)
    return *edge_keys_;
  EdgeKeys& keys = edge_keys_.emplace(EdgeKeys{values.type, values.ticks_per_day});
  const Codec codec(values.type, Order::lowest_first);
  const auto add = [&](long double edge) {
    const auto last = last_key_where(codec, [&](Key key) { return exactly(number_of(codec, key)) < edge; });
    if (last) keys.last_below.push_back(*last);
    keys.first_range += std::int64_t{!last};
  };
  for (const Number edge : bucketing_.numbers) add(is_float(values.type) ? round_to(values.type, edge) : exactly(edge));
  for (const Time edge : bucketing_.times) add(ticks_of(edge, values.ticks_per_day));
  return keys;
}

/// Only the names that rows have are read, and each once.
void BucketNumbers::number_text(const Field& values, const Place& first) {
  of_names_.resize(values.names.size());
  const auto number_at = [&](Index row) {
    const Place place{first.field, first.row + row};
    return of_text(name_at(values, values.bits(row), place), place);
  };
  for (Index row = 0; row < std::ssize(numbers_); ++row) {
    if (values.value(row) < 0) {
      numbers_[row] = missing_bucket;
    } else if (const std::uint64_t name = values.bits(row); name < of_names_.size() && of_names_[name]) {
      numbers_[row] = of_names_[name].value_or(missing_bucket);
    } else {
      numbers_[row] = number_at(row);
      of_names_[name] = numbers_[row];
    }
  }
}

std::int64_t BucketNumbers::of_text(std::string_view text, const Place& place) const {
  if (is_missing(text)) return missing_bucket;
  if (!bucketing_.cuts_times()) {
    const Number number = parse_number(text).value_or(undefined);
    if (std::isnan(number)) bucketing_.refuse_text(text, place);
    return 1 +
           (std::ranges::upper_bound(bucketing_.numbers, exactly(number), {}, exactly) - bucketing_.numbers.begin());
  }
  const std::optional<Time> time = parse_time(text);
  if (!time) bucketing_.refuse_text(text, place);
  if (!ranges_.empty()) return 1 + (std::ranges::upper_bound(bucketing_.times, *time) - bucketing_.times.begin());
  const std::int64_t per_day = periods_per_day(bucketing_);
  return number_of_period(time->day * per_day + time->nanosecond / (nanoseconds_per_day / per_day));
}

std::string BucketNumbers::name(std::int64_t number) const {
  if (number == missing_bucket) return "";
  if (!ranges_.empty()) return ranges_[number - 1];
  const Time start = time_of(number - std::int64_t{number > 0}, periods_per_day(bucketing_));
  std::string date = time_text({start.day});
  if (bucketing_.period == Bucketing::Period::month) return date.substr(0, date.rfind('-'));
  if (bucketing_.period == Bucketing::Period::day) return date;
  return fmt::format("{} {:02}:00", date, start.nanosecond / nanoseconds_per_hour);
}

}  // namespace scoresweep::detail
