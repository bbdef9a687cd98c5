// Logarithm and exponential, good to a few units in the last place. Unlike libm's they have no branches, so loops
// over them vectorise, and they give the same bits on the host and on the device, which softmax's ranking needs.
#pragma once

#include "core/portable.hpp"

namespace scoresweep::detail {

inline constexpr double ln_2 = 0x1.62e42fefa39efp-1;
inline constexpr double root_2 = 0x1.6a09e667f3bcdp0;

/// log((1 + s) / (1 - s)) for |s| <= 0.172, by its Taylor series.
SCORESWEEP_HOST_DEVICE inline double log_ratio(double s) {
  const double z = s * s;
  const double z2 = z * z;
  const double z4 = z2 * z2;
  const double head = (2.0 / 3 + z * (2.0 / 5)) + z2 * (2.0 / 7 + z * (2.0 / 9));
  const double tail = (2.0 / 11 + z * (2.0 / 13)) + z2 * (2.0 / 15 + z * (2.0 / 17));
  return s * (2 + z * (head + z4 * tail));
}

/// log(x) for a positive, finite, normal x.
SCORESWEEP_HOST_DEVICE inline double natural_log(double x) {
  constexpr std::uint64_t one = 0x3FF0000000000000ULL;
  constexpr std::uint64_t half_root_2 = 0x3FE6A09E667F3BCDULL;
  const auto bits = reinterpret_bits<std::uint64_t>(x);
  const std::uint64_t biased = (bits + (one - half_root_2)) >> 52;
  const auto mantissa = reinterpret_bits<double>(bits - (biased << 52) + one);  // in [sqrt(1/2), sqrt(2))
  const double exponent = reinterpret_bits<double>(biased | 0x4330000000000000ULL) - (0x1p52 + 1023);
  return exponent * ln_2 + log_ratio((mantissa - 1) / (mantissa + 1));
}

/// log(1 + x) for x in [0, 1].
SCORESWEEP_HOST_DEVICE inline double log_one_plus(double x) {
  const bool halved = x > root_2 - 1;
  return (halved ? ln_2 : 0.0) + log_ratio((halved ? x - 1 : x) / (x + (halved ? 3.0 : 2.0)));
}

/// exp(x) for x <= 0, down to and including minus infinity.
SCORESWEEP_HOST_DEVICE inline double exp_of_negative(double x) {
  constexpr double rounder = 0x1.8p52;                // adding it leaves the nearest integer in the low bits
  constexpr double ln_2_high = 0x1.62e42fee00000p-1;  // short enough for its multiples to be exact
  constexpr double ln_2_low = 0x1.a39ef35793c76p-33;
  x = greater(x, -750.0);
  const double shifted = x * (1 / ln_2) + rounder;
  const double power = shifted - rounder;
  const double r = (x - power * ln_2_high) - power * ln_2_low;
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double head = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
  const double body = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
  const double tail = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));
  const double series = 1 + (r + r2 * (head + r4 * (body + r4 * tail)));
  // Scaling in two steps lets the result become subnormal.
  const auto scale = reinterpret_bits<double>((reinterpret_bits<std::uint64_t>(shifted) + 1023 + 128) << 52);
  return series * scale * 0x1p-128;
}

}  // namespace scoresweep::detail
