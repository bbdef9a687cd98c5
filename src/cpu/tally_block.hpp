// A stretch of one segment's tally, small enough to stay in the first-level cache while it is folded.
#pragma once

#include <array>
#include <functional>

#include "core/sums.hpp"

namespace scoresweep::detail::cpu {

template <class Mass>
struct TallyBlock {
  static constexpr int capacity = 512;

  std::array<Key, capacity> keys;
  std::array<Mass, capacity> positives;
  std::array<Mass, capacity> negatives;
  int size = 0;
  bool areas_only = false;        ///< As in SweepPlan.
  std::function<void()> consume;  ///< Called with each full block, and the last.

  Counts<Mass> tied(int index) const { return {positives[index], negatives[index]}; }

  void flush() {
    if (size > 0) consume();
    size = 0;
  }

  /// Adds rows whose key is not less than the last one.
  void add(Key key, const Counts<Mass>& rows) {
    if (size > 0 && keys[size - 1] == key) {
      positives[size - 1] += rows.positives;
      negatives[size - 1] += rows.negatives;
      return;
    }
    if (size == capacity) flush();
    keys[size] = key;
    positives[size] = rows.positives;
    negatives[size++] = rows.negatives;
  }

  /// Adds the keys from `first` on that have any rows in a dense table, and flushes.
  template <class Counter>
  void add_table(Key first, const Counter* positives_at, const Counter* negatives_at, Index slots) {
    for (Index slot = 0; slot < slots;) {
      if (size > capacity - capacity / 4) flush();
      int filled = size;
      for (const Index end = lesser<Index>(slots, slot + capacity - size); slot < end; ++slot) {
        const Counts<Mass> rows{positives_at[slot], negatives_at[slot]};
        keys[filled] = first + slot;  // written either way, since a branch here cannot be predicted
        positives[filled] = rows.positives;
        negatives[filled] = rows.negatives;
        filled += static_cast<int>(!is_zero(rows.both()));
      }
      size = filled;
    }
    flush();
  }
};

}  // namespace scoresweep::detail::cpu
