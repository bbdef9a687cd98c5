// The loops of byte_table.cpp in AVX2.
#pragma once

#include "backend/cpu/table_piece.hpp"

#ifdef SCORESWEEP_X86

#include <immintrin.h>

#include <algorithm>
#include <bit>

namespace scoresweep::detail::cpu::avx2 {

inline constexpr int vector_slots = 32;

[[gnu::target("avx2")]] inline __m256i vector_at(const void* first) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(first));
}

/// Each slot's offset from the middle of its span, and its square, in the order in which a vector's bytes are widened.
alignas(64) inline constexpr auto span_powers = [] {
  std::array<std::array<std::int16_t, span_slots>, 2> powers{};
  for (int lane = 0; lane < span_slots; ++lane) {
    const int offset = ((lane & ~24) | (lane & 8) << 1 | (lane & 16) >> 1) - span_slots / 2;
    powers[0][lane] = static_cast<std::int16_t>(offset);
    powers[1][lane] = static_cast<std::int16_t>(offset * offset);
  }
  return powers;
}();

[[gnu::target("avx2")]] inline void find_moments(TablePiece piece, PieceMoments& found) {
  const __m256i zero = _mm256_setzero_si256();
  __m256i most = zero, empty = zero;
  Count cubes = 0;
  for (Index span = 0; span < TablePiece::spans; ++span) {
    __m256i rows = zero, first = zero, second = zero, own_cubes = zero;
#pragma GCC unroll 2
    for (int slot = 0; slot < span_slots; slot += vector_slots) {
      const __m256i negatives = vector_at(piece.negatives + span * span_slots + slot);
      const __m256i both = _mm256_adds_epu8(negatives, vector_at(piece.positives + span * span_slots + slot));
      most = _mm256_max_epu8(most, both);
      empty = _mm256_sub_epi8(empty, _mm256_cmpeq_epi8(both, zero));
      rows = _mm256_add_epi32(rows, _mm256_sad_epu8(negatives, zero));
#pragma GCC unroll 2
      for (int half = 0; half < vector_slots; half += vector_slots / 2) {
        const __m256i own = half == 0 ? _mm256_unpacklo_epi8(negatives, zero) : _mm256_unpackhi_epi8(negatives, zero);
        const __m256i tied = half == 0 ? _mm256_unpacklo_epi8(both, zero) : _mm256_unpackhi_epi8(both, zero);
        first = _mm256_add_epi32(first, _mm256_madd_epi16(own, vector_at(&span_powers[0][slot + half])));
        second = _mm256_add_epi32(second, _mm256_madd_epi16(own, vector_at(&span_powers[1][slot + half])));
        own_cubes = _mm256_add_epi32(own_cubes, _mm256_madd_epi16(_mm256_mullo_epi16(tied, tied), tied));
      }
    }
    const __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32(rows, first), _mm256_hadd_epi32(second, own_cubes));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(&found.spans[span]),
                     _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
    cubes += static_cast<std::uint32_t>(found.spans[span][3]);
  }
  found.cubes += cubes;
  found.steps += TablePiece::slots;
  for (const std::uint8_t lane : std::bit_cast<std::array<std::uint8_t, vector_slots>>(empty)) found.steps -= lane;
  for (const int lane : std::bit_cast<std::array<std::uint8_t, vector_slots>>(most))
    found.most_rows = greater(found.most_rows, lane);
}

/// The vector at `vector_slots - n` keeps the first n bytes.
alignas(64) inline constexpr auto first_bytes = [] {
  std::array<std::uint8_t, std::size_t{2} * vector_slots> mask{};
  std::fill_n(mask.begin(), vector_slots, UINT8_MAX);
  return mask;
}();

[[gnu::target("avx2")]] inline std::uint32_t sum_of_quarters(__m256i quarters) {
  const __m128i halves = _mm_add_epi32(_mm256_castsi256_si128(quarters), _mm256_extracti128_si256(quarters, 1));
  return _mm_cvtsi128_si32(_mm_add_epi32(halves, _mm_unpackhi_epi64(halves, halves)));
}

[[gnu::target("avx2,bmi")]] inline void find_positives(TablePiece piece, PiecePositives& found) {
  constexpr int word_slots = 64, at_once = 4;
  const __m256i zero = _mm256_setzero_si256();
  __m256i before[TablePiece::slots / vector_slots], passed = zero;  // negatives, as four partial sums
  int size = 0;
  for (int first = 0; first < TablePiece::slots; first += word_slots) {
    std::uint64_t held = 0;
#pragma GCC unroll 2
    for (int slot = 0; slot < word_slots; slot += vector_slots) {
      before[(first + slot) / vector_slots] = passed;
      passed = _mm256_add_epi32(passed, _mm256_sad_epu8(vector_at(piece.negatives + first + slot), zero));
      const __m256i lacks = _mm256_cmpeq_epi8(vector_at(piece.positives + first + slot), zero);
      held |= std::uint64_t{~static_cast<std::uint32_t>(_mm256_movemask_epi8(lacks))} << slot;
    }
    std::uint16_t* out = &found.places[size];
    size += std::popcount(held);
    do {  // some are written in vain, since their number cannot be predicted
#pragma GCC unroll 4
      for (int i = 0; i < at_once; ++i, held &= held - 1) *out++ = static_cast<std::uint16_t>(first + _tzcnt_u64(held));
    } while (held != 0);
  }
#pragma GCC unroll 2
  for (int i = 0; i < size; ++i) {
    const unsigned place = found.places[i], lane = place % vector_slots;
    const __m256i earlier = vector_at(piece.negatives + (place - lane)) & vector_at(&first_bytes[vector_slots - lane]);
    found.negatives_above[i] =
        sum_of_quarters(_mm256_add_epi32(before[place / vector_slots], _mm256_sad_epu8(earlier, zero)));
  }
  found.size = size;
  found.negatives = sum_of_quarters(passed);
}

}  // namespace scoresweep::detail::cpu::avx2

#endif
