#include "engine/filter/predicate.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "platform/parallel.hpp"
#include "platform/times.hpp"
#include "platform/values.hpp"
#include "platform/vectors.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index mask_task_rows = 1 << 16;

/// A NaN is no number to compare with.
std::optional<double> comparable_number(std::string_view text) {
  const std::optional<double> number = parse_double(text);
  return number && !std::isnan(*number) ? number : std::nullopt;
}

template <class T>
int three_way(const T& a, const T& b) {
  return int{b < a} - int{a < b};
}

/// The size of a finite decimal that is not 0: the power of ten of its first digit, and its digits from there.
std::pair<double, std::string> magnitude_of_decimal(std::string_view text) {
  const std::size_t power = std::min(text.find_first_of("eE"), text.size());
  std::string digits(text.substr(0, power));
  const std::size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  const std::size_t first = std::min(digits.find_first_not_of("+-0"), digits.size());
  const double exponent = power < text.size() ? parse_double(text.substr(power + 1)).value_or(0) : 0;
  digits.erase(0, first);
  digits.erase(digits.find_last_not_of('0') + 1);
  return {exponent + static_cast<double>(point) - static_cast<double>(first), digits};
}

/// Compares two numbers as doubles, and then digit by digit where that is called for: 0.1 in a text file is the same
/// number as 0.10000000000000001, but long integers and decimals are exact.
int compare_spelled(double a, std::string_view a_text, double b, std::string_view b_text, TextType type) {
  if (a != b || a == 0 || std::isinf(a) || (type != TextType::numbers && std::abs(a) < 0x1p53)) return three_way(a, b);
  return three_way(magnitude_of_decimal(a_text), magnitude_of_decimal(b_text)) * (a < 0 ? -1 : 1);
}

bool is_truth_word(const std::string& lower) { return lower == "true" || lower == "false"; }

}  // namespace

Predicate::Predicate(Condition condition) : condition_(std::move(condition)) {
  for (const std::string& value : condition_.values) {
    words_.add(value);
    if (const auto number = comparable_number(value)) numbers_.push_back({*number, value});
    if (is_truth_word(lower_case(value))) truths_.push_back(lower_case(value));
  }
  std::ranges::sort(numbers_, {}, &Literal::rounded);
}

bool Predicate::orders_numbers() const { return condition_.is_inequality() && has_numbers(); }

bool Predicate::suits_doubles() const {
  return std::ranges::all_of(numbers_, [](const Literal& number) { return std::abs(number.rounded) < 0x1p53; });
}

void Predicate::refuse(const std::string& value, const char* holds, const std::string& remedy) const {
  throw input_error(ErrorCode::bad_option, {"where"}, "<where={}> has the value '{}', but column '{}' holds {}\n{}",
                    clipped(condition_.text), clipped(value), clipped(condition_.column), holds, remedy);
}

bool Predicate::accepts(int order) const {
  switch (condition_.comparison) {
    case Comparison::below: return order < 0;
    case Comparison::at_most: return order <= 0;
    case Comparison::above: return order > 0;
    default: return order >= 0;
  }
}

void Predicate::require_suited(const ArrayView& column, TextType type) {
  if (column.names.empty()) {
    spans_for(column);
    return;
  }
  rank_in(column);
  for (const std::string& value : condition_.values) {
    if (comparable_number(value)) continue;
    if (type == TextType::numbers) refuse(value, "numbers", "Give a number.");
    // As text, 0,5 or 50% would be put in order by its spelling.
    const bool is_styled = value.find_first_not_of("+-0123456789.,%") == std::string::npos &&
                           value.find_first_of(",%") != std::string::npos;
    if (type == TextType::untyped && condition_.is_inequality() && is_styled)
      refuse(value, "numbers or text", "Write a number plainly, as 0.5 or 1234.");
  }
}

void Predicate::narrow(const ArrayView& column, TextType type, std::uint8_t* mask, int threads) {
  require_suited(column, type);
  column.names.empty() ? narrow_numbers(column, mask, threads) : narrow_text(column, type, mask, threads);
}

long double Predicate::number_for(const std::string& value, const ArrayView& column) const {
  if (column.ticks_per_day > 0) {
    if (const std::optional<Time> time = parse_time(value)) return ticks_of(*time, column.ticks_per_day);
    refuse(value, "times", "Write a time as 2026-03-01 or 2026-03-01T12:30:00.");
  }
  if (const std::string lower = lower_case(value); is_truth_word(lower)) return lower == "true" ? 1 : 0;
  const std::optional<Number> number = parse_number(value);
  if (!number || std::isnan(*number)) {
    refuse(value, "numbers or booleans",
           is_missing(value) ? "For missing values, write COLUMN is null, or COLUMN is not null."
                             : "Give a number, true or false.");
  }
  return is_float(column.type) ? round_to(column.type, *number) : exactly(*number);
}

const std::vector<Predicate::KeySpan>& Predicate::spans_for(const ArrayView& column) {
  const std::pair type(column.type, column.ticks_per_day);
  if (spans_are_for_ == type) return spans_;
  std::vector<long double> values;
  values.reserve(condition_.values.size());
  for (const std::string& value : condition_.values) values.push_back(number_for(value, column));
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());

  // The keys of the values that are not missing are [begin, end). NaNs lie on both sides, and NaT below.
  const Codec codec(column.type, Order::lowest_first);
  const Key last = is_float(column.type) ? codec.key(codec.largest()) : codec.last_key();
  const bool has_missing_ticks = column.ticks_per_day > 0 && column.type == DataType::i64;
  const Uint128 begin = has_missing_ticks ? 1 : codec.last_key() - last, end = Uint128{last} + 1;
  const auto cut = [&](long double value, bool after) {
    const std::optional<Key> key = last_key_where(codec, [&](Key own) {
      const long double number = exactly(number_of(codec, own));
      return after ? number <= value : number < value;
    });
    return key ? Uint128{*key} + 1 : begin;
  };

  // Each pair of cuts bounds a span.
  std::vector<Uint128> cuts;
  const Comparison comparison = condition_.comparison;
  switch (comparison) {
    case Comparison::null: cuts = {0, begin, end, Uint128{codec.last_key()} + 1}; break;
    case Comparison::not_null: cuts = {begin, end}; break;
    case Comparison::below:
    case Comparison::at_most: cuts = {begin, cut(values.front(), comparison == Comparison::at_most)}; break;
    case Comparison::above:
    case Comparison::at_least: cuts = {cut(values.front(), comparison == Comparison::above), end}; break;
    case Comparison::among:
    case Comparison::not_among:
      if (comparison == Comparison::not_among) cuts.push_back(begin);
      for (const long double value : values) cuts.insert(cuts.end(), {cut(value, false), cut(value, true)});
      if (comparison == Comparison::not_among) cuts.push_back(end);
  }
  if (comparison != Comparison::null) std::ranges::replace(cuts, 0, begin);  // NaT is below every time, but is none
  spans_.clear();
  for (std::size_t at = 0; at < cuts.size(); at += 2) {
    if (cuts[at] < cuts[at + 1]) spans_.push_back({static_cast<Key>(cuts[at]), static_cast<Key>(cuts[at + 1] - 1)});
  }
  spans_are_for_ = type;
  return spans_;
}

void Predicate::narrow_numbers(const ArrayView& column, std::uint8_t* mask, int threads) {
  constexpr std::size_t few_spans = 64;  // up to here, a vector pass for each beats a search for each row
  constexpr Index tile = 2048;
  const std::span<const KeySpan> spans = spans_for(column);
  const Codec codec(column.type, Order::lowest_first);
  with_word(column.type, [&]<class Word>(Word) {
    const auto* const values = static_cast<const Word*>(column.data);
    const auto by_search = [=](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        const Key key = codec.key(values[row]);
        const auto span = std::ranges::lower_bound(spans, key, {}, &KeySpan::last);
        mask[row] &= static_cast<std::uint8_t>(span != spans.end() && span->first <= key);
      }
    };
    const auto by_passes = [=](Index begin, Index end) {
      const Codec own = codec;  // which the mask's bytes cannot alias
      for (; begin < end; begin += tile) {
        const Word* const from = values + begin;
        std::uint8_t* const to = mask + begin;
        const Index count = std::min(end - begin, Index{tile});
        std::array<std::uint8_t, tile> met{};
        for (const KeySpan span : spans) {
          const auto first = static_cast<Word>(span.first), length = static_cast<Word>(span.last - span.first);
          for (Index row = 0; row < count; ++row)
            met[row] |= static_cast<std::uint8_t>(static_cast<Word>(own.key(from[row]) - first) <= length);
        }
        for (Index row = 0; row < count; ++row) to[row] &= met[row];
      }
    };
    parallel_spans(column.size, mask_task_rows, threads, [&](Index begin, Index end, int /*worker*/) {
      if (spans.size() > few_spans) return by_search(begin, end);
      vectorised([=] { by_passes(begin, end); });
    });
  });
}

bool Predicate::is_among(std::string_view cell, TextType type) const {
  if (words_.find(cell) != Names::none) return true;
  if (type == TextType::text) return false;
  if (!truths_.empty() && cell.size() <= 5 && std::ranges::count(truths_, lower_case(cell)) > 0) return true;
  const std::optional<double> number = has_numbers() ? comparable_number(cell) : std::nullopt;
  if (!number) return false;
  return std::ranges::any_of(std::ranges::equal_range(numbers_, *number, {}, &Literal::rounded), [&](const auto& own) {
    return compare_spelled(*number, cell, own.rounded, own.text, type) == 0;
  });
}

std::optional<bool> Predicate::meets(std::string_view cell, TextType type) const {
  const Comparison comparison = condition_.comparison;
  if (type != TextType::text && cell.empty()) return comparison == Comparison::null;
  if (condition_.values.empty()) return comparison == Comparison::not_null;
  if (!condition_.is_inequality()) return is_among(cell, type) == (comparison == Comparison::among);
  if (type == TextType::text || !has_numbers())
    return accepts(three_way<std::string_view>(cell, condition_.values.front()));
  if (const std::optional<double> number = comparable_number(cell))
    return accepts(compare_spelled(*number, cell, numbers_.front().rounded, numbers_.front().text, type));
  return is_missing(cell) ? std::optional(false) : std::nullopt;
}

std::optional<Index> Predicate::rank_in(const ArrayView& column) const {
  if (!column.ordered || !condition_.is_inequality()) return std::nullopt;
  const auto found = std::ranges::find(column.names, condition_.values.front());
  if (found != column.names.end()) return found - column.names.begin();
  std::vector<std::string> categories(column.names.begin(), column.names.end());
  std::erase(categories, "");
  refuse(condition_.values.front(), "ordered categories", "Give one of them: " + listed(categories) + ".");
}

void Predicate::narrow_text(const ArrayView& column, TextType type, std::uint8_t* mask, int threads) const {
  const std::optional<Index> rank = rank_in(column);
  const Index count = std::ssize(column.names);
  const auto verdict_on = [&](Index name) -> std::uint8_t {
    if (name == count) return condition_.comparison == Comparison::null;
    return rank ? accepts(three_way(name, *rank)) : meets(column.names[name], type).value_or(false);
  };
  // Each name is tested once, unless there are more names than rows.
  std::vector<std::uint8_t> verdicts(count <= column.size ? count + 1 : 0);
  for (Index name = 0; name < std::ssize(verdicts); ++name) verdicts[name] = verdict_on(name);
  with_word(column.type, [&]<class Word>(Word) {
    // A negative index is missing. As a word it is past all others, and is brought down to `count`.
    const Word largest = is_unsigned(column.type) ? static_cast<Word>(-1) : static_cast<Word>(-1) >> 1;
    const auto name_of = [count, largest](Word index) {
      return index > largest ? count : static_cast<Index>(std::min<std::uint64_t>(index, count));
    };
    parallel_spans(column.size, mask_task_rows, threads, [&](Index begin, Index end, int /*worker*/) {
      const auto look_up = [=, indices = static_cast<const Word*>(column.data)](auto verdict) {
        for (Index row = begin; row < end; ++row) mask[row] &= verdict(name_of(indices[row]));
      };
      if (verdicts.empty()) return look_up(verdict_on);
      look_up([table = verdicts.data()](Index name) { return table[name]; });
    });
  });
}

bool Predicate::may_meet_within(const ArrayView& bounds, TextType type) {
  require_suited(bounds, type);
  const Column values{bounds.data, bounds.type};
  if (bounds.names.empty()) {
    const Codec codec(bounds.type, Order::lowest_first);
    const Key least = codec.key(values.bits(0)), most = codec.key(values.bits(1));
    if (codec.is_nan(values.bits(0)) || codec.is_nan(values.bits(1)) || least > most) return true;
    return std::ranges::any_of(spans_, [&](KeySpan span) { return span.first <= most && least <= span.last; });
  }
  const std::string &least = bounds.names[values.bits(0)], &most = bounds.names[values.bits(1)];
  if (condition_.comparison == Comparison::among) {
    return type != TextType::text || least > most ||
           std::ranges::any_of(condition_.values, [&](const auto& value) { return least <= value && value <= most; });
  }
  if (condition_.comparison == Comparison::not_among && least != most) return true;
  return meets(least, type).value_or(true) || meets(most, type).value_or(true);
}

}  // namespace scoresweep::detail
