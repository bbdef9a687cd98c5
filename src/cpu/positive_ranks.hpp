// Ranking many negatives against a few sorted positives, which is all that the areas need, without sorting them.
#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "cpu/tally_block.hpp"

namespace scoresweep::detail::cpu {

template <class Mass>
class PositiveRanks {
 public:
  /// Starts again, with no rows.
  void clear() {
    keys_.clear();
    positives_.clear();
  }

  /// Positives come first, in ascending order.
  void add_positive(Key key, Mass mass) {
    if (keys_.empty() || keys_.back() != key) {
      keys_.push_back(key);
      positives_.emplace_back();
    }
    positives_.back() += mass;
  }

  /// Call between the positives, of which there must be some, and the negatives. It builds a table that takes a key
  /// nearly to its rank.
  void index() {
    constexpr std::size_t slots_per_key = 32, most_slots = 1 << 16;
    negatives_.assign(2 * keys_.size() + 2, Mass{});
    first_ = keys_.front();
    const Key span = keys_.back() - first_;
    shift_ = static_cast<int>(std::bit_width(span / std::min(slots_per_key * keys_.size(), most_slots)));
    starts_.resize((span >> shift_) + 3);  // with a slot for all keys past the last
    std::size_t rank = 0;
    for (std::size_t slot = 0; slot < starts_.size(); ++slot) {
      while (rank < keys_.size() && (keys_[rank] - first_) >> shift_ < slot) ++rank;
      starts_[slot] = static_cast<std::uint32_t>(rank);
    }
    keys_.push_back(~Key{0});
  }

  template <class Entry, class KeyOf, class MassOf>
  void add_negatives(std::span<const Entry> entries, KeyOf key_of, MassOf mass_of) {
    const Key* const keys = keys_.data();
    const std::uint32_t* const starts = starts_.data();
    Mass* const negatives = negatives_.data();
    const Key first = first_, last_slot = starts_.size() - 2;
    const int shift = shift_;
    for (const Entry entry : entries) {
      const Key key = key_of(entry);
      const Key slot = lesser((greater(key, first) - first) >> shift, last_slot);
      std::size_t rank = starts[slot];
      if (starts[slot + 1] > rank + 1) [[unlikely]] {
        rank = std::lower_bound(keys + rank, keys + starts[slot + 1] - 1, key) - keys;
      }
      negatives[2 * rank + std::size_t{keys[rank] < key} + std::size_t{keys[rank] <= key}] += mass_of(entry);
    }
  }

  /// Gives `block` each positive's step, and one step for all the negatives between two of them.
  void emit(Key base, TallyBlock<Mass>& block) const {
    for (std::size_t rank = 0; rank < keys_.size(); ++rank) {
      const Key between = rank == 0 ? 0 : keys_[rank - 1] + 1;
      const bool past_last = rank == positives_.size();
      const Mass before = past_last ? negatives_[2 * rank] + negatives_[2 * rank + 1] : negatives_[2 * rank];
      if (!is_zero(before)) block.add(base + between, {{}, before});
      if (!past_last) block.add(base + keys_[rank], {positives_[rank], negatives_[2 * rank + 1]});
    }
  }

 private:
  std::vector<Key> keys_;  ///< Once indexed, with one more that no key is past.
  std::vector<Mass> positives_;
  std::vector<Mass> negatives_;        ///< Before each key, and tied with it; then after the last.
  std::vector<std::uint32_t> starts_;  ///< For each slot, the rank of the first key in or after it.
  Key first_ = 0;
  int shift_ = 0;
};

}  // namespace scoresweep::detail::cpu
