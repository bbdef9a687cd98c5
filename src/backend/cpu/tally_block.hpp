// A stretch of one segment's tally, small enough to stay in the first-level cache while it is folded.
#pragma once

#include <array>
#include <functional>

#include "core/sums.hpp"

namespace scoresweep::detail::cpu {

template <class WeightT>
struct TallyBlock {
  static constexpr int capacity = 512;

  template <class T>
  using Array = std::array<T, capacity + 8>;  // a whole vector may be stored at the last place

  alignas(64) Array<Key> keys;
  alignas(64) Array<WeightT> positives;
  alignas(64) Array<WeightT> negatives;
  int size = 0;
  bool areas_only = false;        ///< As in SweepPlan.
  std::function<void()> consume;  ///< Called with each full block, and the last.

  Counts<WeightT> tied(int index) const { return {positives[index], negatives[index]}; }

  void flush() {
    if (size > 0) consume();
    size = 0;
  }

  /// Adds rows whose key is not less than the last one.
  void add(Key key, const Counts<WeightT>& rows) {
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

  /// Adds rows, if there are any, whose key is greater than the last one.
  void add_new(Key key, const Counts<WeightT>& rows) {
    if (size == capacity) flush();
    keys[size] = key;
    positives[size] = rows.positives;
    negatives[size] = rows.negatives;
    size += static_cast<int>(!is_zero(rows.both()));
  }
};

}  // namespace scoresweep::detail::cpu
