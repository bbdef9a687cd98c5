// A count or threshold that loses no bits.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <variant>

namespace scoresweep {

/// The value of a figure that divides by zero or does not apply. Test for it with std::isnan.
inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// A confidence interval. Both ends are undefined where there is none.
struct Interval {
  double low = undefined;
  double high = undefined;
};

/// An exact 64-bit integer or a double. Counts are integers unless rows have weights, and thresholds are integers
/// when the scores are. It converts to double, so `point.tp / report.positives` works as written.
class Number {
 public:
  using Value = std::variant<double, std::int64_t, std::uint64_t>;

  Number() = default;
  Number(double value) : value_(value) {}
  template <std::signed_integral T>
  Number(T value) : value_(std::int64_t{value}) {}
  template <std::unsigned_integral T>
  Number(T value) : value_(std::uint64_t{value}) {}

  [[nodiscard]] const Value& value() const noexcept { return value_; }
  operator double() const noexcept {
    if (const auto* count = std::get_if<std::uint64_t>(&value_)) return static_cast<double>(*count);
    if (const auto* whole = std::get_if<std::int64_t>(&value_)) return static_cast<double>(*whole);
    return *std::get_if<double>(&value_);
  }

 private:
  Value value_ = undefined;
};

}  // namespace scoresweep
