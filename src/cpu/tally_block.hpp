// A stretch of one segment's tally, small enough to stay in the first-level cache while it is folded.
#pragma once

#include <array>
#include <functional>
#include <span>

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

  /// Adds rows that count once, from words of (key - first, class) whose keys ascend and are past the last one.
  template <class Word>
  void add_sorted(Key first, std::span<const Word> words) {
    while (!words.empty()) {
      if (size > capacity - capacity / 4) flush();
      std::size_t taken = 0;
      Index last = size - 1;
      Word key = ~(words.front() >> 1);
      Count rows = 0, of_positives = 0;
      const auto take = [&](Word word) {  // with no branch, since ties cannot be predicted
        const Count tied = -Count{word >> 1 == key};
        key = word >> 1;
        last += static_cast<Index>(tied + 1);
        rows = (rows & tied) + 1;
        of_positives = (of_positives & tied) + (word & 1);
        keys[last] = first + key;
        positives[last] = of_positives;
        negatives[last] = rows - of_positives;
      };
      for (const std::size_t end = lesser<std::size_t>(words.size(), capacity - size); taken < end; ++taken)
        take(words[taken]);
      for (; taken < words.size() && words[taken] >> 1 == key; ++taken) take(words[taken]);
      size = static_cast<int>(last + 1);
      words = words.subspan(taken);
    }
  }

  /// Adds the keys from `first` on that have any rows in a dense table.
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
        filled += static_cast<int>(!is_zero(rows.positives)) | static_cast<int>(!is_zero(rows.negatives));
      }
      size = filled;
    }
  }
};

}  // namespace scoresweep::detail::cpu
