// Arithmetic with 11 more bits than a double and a far wider range, which rounds alike on every processor.
#pragma once

#include <cmath>
#include <compare>
#include <limits>

#include "core/portable.hpp"

namespace scoresweep::detail {

/// The `long double` of x86-64. Where that type has 113 bits, as on aarch64, each result is rounded to 64 of them.
class Extended {
 public:
  Extended(long double value = 0) : value_(rounded(value)) {}
  explicit operator double() const { return static_cast<double>(value_); }
  long double value() const { return value_; }

  friend Extended operator+(Extended a, Extended b) { return a.value_ + b.value_; }
  friend Extended operator-(Extended a, Extended b) { return a.value_ - b.value_; }
  friend Extended operator*(Extended a, Extended b) { return a.value_ * b.value_; }
  friend Extended operator/(Extended a, Extended b) { return a.value_ / b.value_; }
  friend Extended sqrt(Extended a) { return std::sqrt(a.value_); }
  Extended& operator+=(Extended other) { return *this = *this + other; }
  friend auto operator<=>(const Extended&, const Extended&) = default;

 private:
  /// To the nearest, and ties to even. A carry passes into the exponent, as it should.
  static long double rounded(long double value) {
    constexpr int spare_bits = std::numeric_limits<long double>::digits - 64;
    if constexpr (spare_bits == 0) return value;
    constexpr Uint128 unit = Uint128{1} << spare_bits;
    const auto bits = reinterpret_bits<Uint128>(value);
    return reinterpret_bits<long double>((bits + unit / 2 - 1 + (bits >> spare_bits & 1)) & -unit);
  }

  long double value_;
};

}  // namespace scoresweep::detail
