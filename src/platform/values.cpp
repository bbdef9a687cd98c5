#include "platform/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

namespace scoresweep::detail {
namespace {

std::string_view without_plus(std::string_view text) {
  return text.size() > 1 && text[0] == '+' && text[1] != '-' ? text.substr(1) : text;
}

template <class T>
std::optional<T> parse_whole(std::string_view text) {
  T value{};
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  return status == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::string canonical_text(Number number) {
  const double* real = std::get_if<double>(&number.value());
  if (real != nullptr && *real == std::trunc(*real) && std::abs(*real) < 0x1p63) {
    return to_text(static_cast<std::int64_t>(*real));
  }
  return to_text(number);
}

}  // namespace

bool is_missing(std::string_view text) {
  // "na" and "Na" are words, so NA alone is matched by case.
  static constexpr std::array words{"n/a", "#n/a", "<na>", "nan", "-nan", "null"};
  return text.empty() || text == "NA" || (text.size() <= 4 && std::ranges::count(words, lower_case(text)) > 0);
}

std::optional<double> parse_double(std::string_view text) {
  text = without_plus(text);
  double value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (status == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  if (status == std::errc{}) return value;
  // Beyond a double's range, the nearest value is a zero or an infinity.
  const auto wide = parse_whole<long double>(text);
  return wide ? std::optional(static_cast<double>(*wide)) : std::nullopt;
}

std::optional<Number> parse_number(std::string_view text) {
  if (const auto whole = parse_whole<std::int64_t>(without_plus(text))) return Number(*whole);
  if (const auto large = parse_whole<std::uint64_t>(without_plus(text))) return Number(*large);
  if (const auto real = parse_double(text)) return Number(*real);
  return std::nullopt;
}

long double exactly(Number number) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  return std::visit([](auto value) { return static_cast<long double>(value); }, number.value());
}

const std::locale& with_commas() {
  struct Thousands : std::numpunct<char> {
    std::string do_grouping() const override { return "\3"; }
  };
  static const std::locale locale(std::locale::classic(), new Thousands);
  return locale;
}

std::string to_text(Number number) {
  return std::visit([](auto value) { return fmt::format("{}", value); }, number.value());
}

std::string type_name(DataType type) {
  if (type == DataType::bf16) return "bfloat16";
  const char* whole = is_unsigned(type) ? "uint" : "int";
  return fmt::format("{}{}", is_float(type) ? "float" : whole, 8 * bytes_of(type));
}

std::string canonical_label(std::string_view text) {
  text = trimmed(text);
  const auto number = parse_number(text);
  if (!number || !std::isfinite(*number)) return std::string(text);
  // Integers past 64 bits would be rounded into one another.
  const bool too_long = std::holds_alternative<double>(number->value()) && text.find_first_of(".eE") == text.npos;
  return too_long ? std::string(text) : canonical_text(*number);
}

std::string label_of(const Codec& codec, Key key) {
  const Number number = number_of(codec, key);
  const bool fractional = is_float(codec.type()) && number != std::trunc(number);
  return canonical_text(fractional ? shortened(number, codec.type()) : number);
}

bool label_less(const std::string& a, const std::string& b) {
  const auto rank = [](const std::string& label) {
    const auto number = parse_number(label);
    return number && std::isfinite(*number) ? exactly(*number) : std::numeric_limits<long double>::infinity();
  };
  const long double x = rank(a), y = rank(b);
  return x != y ? x < y : a < b;
}

Number number_of(const Codec& codec, Key key) {
  if (is_float(codec.type())) return codec.value(key) + 0.0;  // never -0.0
  if (is_unsigned(codec.type())) return codec.bits(key);
  const int spare = 64 - codec.key_bits();
  return static_cast<std::int64_t>(codec.bits(key) << spare) >> spare;
}

double round_to(DataType type, double value) {
  if (type == DataType::f64 || !std::isfinite(value) || value == 0) return value;
  const int top_exponent = type == DataType::f16 ? 15 : 127;
  const int exponent = std::max(std::ilogb(value), 1 - top_exponent) - Codec(type, Order::lowest_first).mantissa_bits();
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -exponent)), exponent);
  return rounded != 0 && std::ilogb(rounded) > top_exponent ? value * std::numeric_limits<double>::infinity() : rounded;
}

Number shortened(Number value, DataType type) {
  const double exact = value;
  if (!is_float(type) || type == DataType::f64 || !std::isfinite(exact)) return value;
  std::array<char, 32> text{};
  for (int digits = type == DataType::f32 ? 0 : 1; digits <= 9; ++digits) {
    char* const limit = text.data() + text.size();
    const char* end = digits == 0 ? std::to_chars(text.data(), limit, static_cast<float>(exact)).ptr
                                  : std::to_chars(text.data(), limit, exact, std::chars_format::general, digits).ptr;
    double decimal = 0;
    std::from_chars(text.data(), end, decimal);
    if (round_to(type, decimal) == exact) return decimal;
  }
  return value;
}

std::optional<Key> last_key_where(const Codec& codec, const std::function<bool(Key)>& holds) {
  Key low = 0;
  Key high = codec.last_key();
  if (is_float(codec.type())) {
    low = std::min(codec.key(codec.largest()), codec.last_key() - codec.key(codec.largest()));
    high -= low;
  }
  if (!holds(low)) return std::nullopt;
  while (low < high) {
    const Key middle = high - (high - low) / 2;
    if (holds(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

std::optional<Key> last_key_reaching(const Codec& codec, Number threshold) {
  const long double bound = is_float(codec.type()) ? round_to(codec.type(), threshold) : exactly(threshold);
  return last_key_where(codec, [&](Key key) {
    const long double value = exactly(number_of(codec, key));
    return codec.order() == Order::highest_first ? value >= bound : value <= bound;
  });
}

}  // namespace scoresweep::detail
