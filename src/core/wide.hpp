// Unsigned integers wide enough to compare two thresholds' merits without rounding.
#pragma once

#include "core/portable.hpp"

namespace scoresweep::detail {

/// Sizes are fixed and loops unrolled, so that these live in registers. Keep it so: with sizes known only at run
/// time they went on the stack, where nvcc 13.0 gave two live ones the same slot.
template <int limbs>
struct Wide {
  std::uint64_t limb[limbs] = {};
};

SCORESWEEP_HOST_DEVICE inline Wide<2> wide(Uint128 value) {
  return {{static_cast<std::uint64_t>(value), static_cast<std::uint64_t>(value >> 64)}};
}

template <int m, int n>
SCORESWEEP_HOST_DEVICE inline Wide<m + n> operator*(Wide<m> a, Wide<n> b) {
  Wide<m + n> product;
  SCORESWEEP_UNROLL
  for (int i = 0; i < m; ++i) {
    Uint128 carry = 0;
    SCORESWEEP_UNROLL
    for (int j = 0; j < n; ++j) {
      carry += Uint128{a.limb[i]} * b.limb[j] + product.limb[i + j];
      product.limb[i + j] = static_cast<std::uint64_t>(carry);
      carry >>= 64;
    }
    product.limb[i + n] = static_cast<std::uint64_t>(carry);
  }
  return product;
}

/// The sum must fit.
template <int limbs>
SCORESWEEP_HOST_DEVICE inline Wide<limbs> operator+(Wide<limbs> a, Wide<limbs> b) {
  Wide<limbs> sum;
  Uint128 carry = 0;
  SCORESWEEP_UNROLL
  for (int i = 0; i < limbs; ++i) {
    carry += Uint128{a.limb[i]} + b.limb[i];
    sum.limb[i] = static_cast<std::uint64_t>(carry);
    carry >>= 64;
  }
  return sum;
}

/// The sign of a - b.
template <int limbs>
SCORESWEEP_HOST_DEVICE inline int compare(Wide<limbs> a, Wide<limbs> b) {
  int sign = 0;
#ifdef __CUDA_ARCH__  // going up takes fewer registers
  SCORESWEEP_UNROLL
  for (int i = 0; i < limbs; ++i) {
    if (a.limb[i] != b.limb[i]) sign = a.limb[i] > b.limb[i] ? 1 : -1;
  }
#else  // g++ 12 for aarch64 miscompiles that loop: it keeps the least sign, not the last
  for (int i = limbs - 1; i >= 0; --i) {
    if (sign == 0 && a.limb[i] != b.limb[i]) sign = a.limb[i] > b.limb[i] ? 1 : -1;
  }
#endif
  return sign;
}

/// |a - b|
template <int limbs>
SCORESWEEP_HOST_DEVICE inline Wide<limbs> distance(Wide<limbs> a, Wide<limbs> b) {
  const bool ordered = compare(a, b) >= 0;
  Wide<limbs> rest;
  Uint128 borrow = 0;
  SCORESWEEP_UNROLL
  for (int i = 0; i < limbs; ++i) {
    const std::uint64_t x = a.limb[i], y = b.limb[i];
    const Uint128 digit = Uint128{ordered ? x : y} - (ordered ? y : x) - borrow;
    rest.limb[i] = static_cast<std::uint64_t>(digit);
    borrow = digit >> 127;
  }
  return rest;
}

}  // namespace scoresweep::detail
