// Stream compaction: from tables and sorted rows to a block's steps, and from those to the steps that hold positives.
// Compilers cannot vectorise these loops, so each also has a form in AVX-512, and the dearest in AVX2 and NEON.
#pragma once

#include <bit>
#include <span>

#include "backend/cpu/tally_block.hpp"

namespace scoresweep::detail::cpu {

/// The steps of a stretch of a block that hold positives. They are usually few.
template <class WeightT>
struct PositiveSteps {
  template <class T>
  using Array = typename TallyBlock<WeightT>::template Array<T>;

  alignas(64) Array<Key> keys;
  alignas(64) Array<WeightT> positives, negatives;
  alignas(64) Array<WeightT> positives_above, negatives_above;  ///< Within the stretch.
  Counts<WeightT> counts;                                       ///< Of all the stretch.
  int size = 0;
};

/// For each mask of eight lanes, the lanes that it has: for vectors with no compress instruction.
alignas(64) inline constexpr auto lanes_of = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (unsigned mask = 0; mask < table.size(); ++mask) {
    for (unsigned left = mask, place = 0; left != 0; left &= left - 1) table[mask][place++] = std::countr_zero(left);
  }
  return table;
}();

template <class WeightT>
void pack_positives(const TallyBlock<WeightT>& block, int begin, int end, PositiveSteps<WeightT>& steps);

/// Adds rows that count once, from words of (key - first, class) whose keys ascend and are past the block's last.
template <class Word>
void add_sorted(TallyBlock<Count>& block, Key first, std::span<const Word> words);

/// Adds the keys from `first` on that have any rows in a dense table.
template <class WeightT, class Counter>
void add_table(TallyBlock<WeightT>& block, Key first, const Counter* positives, const Counter* negatives, Index slots);

}  // namespace scoresweep::detail::cpu
