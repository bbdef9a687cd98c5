// The loops of byte_table.cpp in NEON.
#pragma once

#include "backend/cpu/neon.hpp"
#include "backend/cpu/table_piece.hpp"

#ifdef SCORESWEEP_NEON

#include <bit>

namespace scoresweep::detail::cpu::neon {

inline constexpr hn::Full128<std::int16_t> shorts;
inline constexpr hn::Full128<std::int32_t> ints;

/// The lower (0) or upper (1) eight bytes, each in a lane of 16 bits.
HWY_ATTR inline hn::Vec128<std::int16_t> half_of(Bytes values, int half) {
  const Bytes zero = hn::Zero(bytes);
  return hn::BitCast(shorts,
                     half == 0 ? hn::InterleaveLower(bytes, values, zero) : hn::InterleaveUpper(bytes, values, zero));
}

/// A sum of products of 16-bit lanes, modulo 2^32.
class Products {
 public:
  HWY_ATTR Products() : low_(hn::Zero(ints)), high_(low_) {}
  HWY_ATTR void add(hn::Vec128<std::int16_t> a, hn::Vec128<std::int16_t> b) {
    low_ = hn::ReorderWidenMulAccumulate(ints, a, b, low_, high_);
  }
  HWY_ATTR std::int32_t sum() const { return sum_of_lanes(low_ + high_); }

 private:
  hn::Vec128<std::int32_t> low_, high_;
};

[[gnu::noinline]] HWY_ATTR inline void find_moments(TablePiece piece, PieceMoments& found) {
  constexpr int lanes = vector_slots / 2;
  const Bytes zero = hn::Zero(bytes);
  Bytes most = zero;
  for (Index span = 0; span < TablePiece::spans; ++span) {
    Bytes steps = zero;
    auto rows = hn::Zero(shorts), offsets = hn::Iota(shorts, -span_slots / 2);
    Products first, second, cubes;
    for (Index slot = span * span_slots; slot < (span + 1) * span_slots; slot += vector_slots) {
      const Bytes negatives = hn::LoadU(bytes, piece.negatives + slot);
      const Bytes both = hn::SaturatedAdd(negatives, hn::LoadU(bytes, piece.positives + slot));
      most = hn::Max(most, both);
      steps -= hn::VecFromMask(bytes, both > zero);
#pragma GCC unroll 2
      for (int half = 0; half < 2; ++half) {
        const auto own = half_of(negatives, half);
        const auto tied = half_of(both, half);
        rows += own;
        first.add(own, offsets);
        second.add(own, offsets * offsets);
        cubes.add(tied * tied, tied);
        offsets += hn::Set(shorts, lanes);
      }
    }
    found.spans[span] = {static_cast<std::uint16_t>(sum_of_lanes(rows)), first.sum(), second.sum(), cubes.sum()};
    found.cubes += static_cast<std::uint32_t>(found.spans[span][3]);
    found.steps += sum_of_lanes(hn::SumsOf8(steps));
  }
  for (const int lane : std::bit_cast<std::array<std::uint8_t, vector_slots>>(most))
    found.most_rows = greater(found.most_rows, lane);
}

[[gnu::noinline]] HWY_ATTR inline void find_positives(TablePiece piece, PiecePositives& found) {
  constexpr int word_slots = 64, at_once = 4;
  hn::Vec128<std::uint64_t> before[TablePiece::slots / vector_slots];  // negatives, as two partial sums
  auto passed = hn::Zero(hn::Full128<std::uint64_t>());
  int size = 0;
  for (int first = 0; first < TablePiece::slots; first += word_slots) {
    std::uint64_t held = 0;
#pragma GCC unroll 4
    for (int slot = 0; slot < word_slots; slot += vector_slots) {
      before[(first + slot) / vector_slots] = passed;
      passed += hn::SumsOf8(hn::LoadU(bytes, piece.negatives + first + slot));
      held |= nonzero_bits(hn::LoadU(bytes, piece.positives + first + slot)) << slot;
    }
    std::uint16_t* out = &found.places[size];
    size += std::popcount(held);
    do {  // some are written in vain, since their number cannot be predicted
#pragma GCC unroll 4
      for (int i = 0; i < at_once; ++i, held &= held - 1)
        *out++ = static_cast<std::uint16_t>(first + std::countr_zero(held));
    } while (held != 0);
  }
  for (int i = 0; i < size; ++i) {
    const unsigned place = found.places[i], lane = place % vector_slots;
    const Bytes earlier =
        hn::IfThenElseZero(hn::FirstN(bytes, lane), hn::LoadU(bytes, piece.negatives + (place - lane)));
    found.negatives_above[i] = sum_of_lanes(before[place / vector_slots] + hn::SumsOf8(earlier));
  }
  found.size = size;
  found.negatives = sum_of_lanes(passed);
}

}  // namespace scoresweep::detail::cpu::neon

#endif
