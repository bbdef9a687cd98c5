// The dearest loop of packing.cpp, in NEON, which has no compress instruction.
#pragma once

#include "backend/cpu/neon.hpp"
#include "backend/cpu/packing.hpp"

#ifdef SCORESWEEP_NEON

namespace scoresweep::detail::cpu::neon {

/// As `avx2::add_slots`. It takes as many slots at once, so that blocks end, and their sums round, in the same places.
[[gnu::noinline]] HWY_ATTR inline Index add_slots(TallyBlock<Count>& block, Key first, const std::uint8_t* positives_at,
                                                  const std::uint8_t* negatives_at, Index slot, Index end) {
  constexpr int stride = 2 * vector_slots, lanes = 8;
  constexpr hn::Full128<std::uint16_t> shorts;
  std::array<std::uint16_t, TallyBlock<Count>::capacity> places;
  const int start = block.size, room = block.capacity - start;
  const Index slots = lesser<Index>(end - slot, UINT16_MAX);
  positives_at += slot;
  negatives_at += slot;
  auto base = hn::Zero(shorts);
  int count = 0, passed = 0;
  for (; passed + stride <= slots && count + stride <= room; passed += stride) {
#pragma GCC unroll 2
    for (int at = passed; at < passed + stride; at += vector_slots) {
      const std::uint64_t used =
          nonzero_bits(hn::LoadU(bytes, positives_at + at) | hn::LoadU(bytes, negatives_at + at));
#pragma GCC unroll 2
      for (int part = 0; part < vector_slots; part += lanes) {
        const unsigned mask = used >> part & 0xFF;
        const auto own = hn::PromoteTo(shorts, hn::LoadU(hn::Full64<std::uint8_t>(), lanes_of[mask].data()));
        hn::StoreU(base | own, shorts, &places[count]);
        base += hn::Set(shorts, lanes);
        count += std::popcount(mask);
      }
    }
  }
  first += slot;
#pragma GCC unroll 4
  for (int i = 0; i < count; ++i) {
    const Key place = places[i];
    block.keys[start + i] = first + place;
    block.positives[start + i] = positives_at[place];
    block.negatives[start + i] = negatives_at[place];
  }
  block.size = start + count;
  return slot + passed;
}

}  // namespace scoresweep::detail::cpu::neon

#endif
