// The dearest loop of packing.cpp, in AVX2, which has no compress instruction.
#pragma once

#include "backend/cpu/packing.hpp"
#include "platform/vectors.hpp"

#ifdef SCORESWEEP_X86

#include <immintrin.h>

#include <bit>

namespace scoresweep::detail::cpu::avx2 {

/// Adds as many slots from `slot` on as fill whole vectors and fit the block, and returns the next. It lists the slots
/// that have rows, and reads only those again.
[[gnu::target("avx2")]] inline Index add_slots(TallyBlock<Count>& block, Key first, const std::uint8_t* positives_at,
                                               const std::uint8_t* negatives_at, Index slot, Index end) {
  constexpr int stride = 32, lanes = 8;
  std::array<std::uint16_t, TallyBlock<Count>::capacity> places;
  const int start = block.size, room = block.capacity - start;
  const Index slots = lesser<Index>(end - slot, UINT16_MAX);
  positives_at += slot;
  negatives_at += slot;
  __m128i base = _mm_setzero_si128();
  int count = 0, passed = 0;
  for (; passed + stride <= slots && count + stride <= room; passed += stride) {
    const __m256i rows = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(positives_at + passed)) |
                         _mm256_loadu_si256(reinterpret_cast<const __m256i*>(negatives_at + passed));
    const auto used = ~static_cast<unsigned>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(rows, _mm256_setzero_si256())));
#pragma GCC unroll 4
    for (int part = 0; part < stride; part += lanes) {
      const unsigned mask = used >> part & 0xFF;
      const __m128i own = _mm_cvtepu8_epi16(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(&lanes_of[mask])));
      _mm_storeu_si128(reinterpret_cast<__m128i*>(&places[count]), base | own);
      base = _mm_add_epi16(base, _mm_set1_epi16(lanes));
      count += std::popcount(mask);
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

}  // namespace scoresweep::detail::cpu::avx2

#endif
