// Highway's operations on NEON's vectors, as far as Highway 1.0 has them. A function that uses them is HWY_ATTR.
#pragma once

#include "platform/vectors.hpp"

#ifdef SCORESWEEP_NEON

// Whatever -mcpu says: these loops are laid out for 16 bytes, so SVE would gain them nothing. They use none of this
// target's AES instructions, and so run on any aarch64.
#define HWY_BASELINE_TARGETS HWY_NEON
#include <hwy/highway.h>

#include <cstdint>

namespace scoresweep::detail::cpu::neon {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr int vector_slots = 16;
inline constexpr hn::Full128<std::uint8_t> bytes;
using Bytes = hn::Vec<hn::Full128<std::uint8_t>>;

/// A bit for each byte that is not 0.
HWY_ATTR inline std::uint64_t nonzero_bits(Bytes values) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(bytes, values > hn::Zero(bytes), reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

template <class Lane>
HWY_ATTR Lane sum_of_lanes(hn::Vec128<Lane> values) {
  return hn::GetLane(hn::SumOfLanes(hn::Full128<Lane>(), values));
}

}  // namespace scoresweep::detail::cpu::neon

#endif
