// A bucket's rows as a byte for each key and class. It is folded as it lies: only the keys that hold positives become
// steps, and all that the negatives add to the sums follows from a few moments.
#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "backend/cpu/packing.hpp"
#include "backend/cpu/table_piece.hpp"

namespace scoresweep::detail::cpu {

class ByteTable {
 public:
  /// The most rows that a key may have for `fold`.
  static constexpr int most_folded = 181;

  /// Makes room. The counters are 0 if the table is new, or was emptied.
  void resize(Index slots) { bytes_.resize(2 * slots); }
  std::uint8_t* of(bool positive) { return &bytes_[positive ? slots() : 0]; }
  void clear() { bytes_.clear(); }

  /// Whether `fold` can serve `slots` keys from `first` on.
  static bool can_fold(const FoldPlan& plan, Key first, Index slots);

  // Each of these empties the table, whose first key is `first`.

  /// Adds all the rows to `sums`; or, if a key has too many, returns false and adds nothing.
  bool fold(Sums<Count>& sums, const FoldPlan& plan, Key first, RangeOffset<Count> at);
  void move_to(TallyBlock<Count>& block, Key first);

 private:
  Index slots() const { return std::ssize(bytes_) / 2; }

  std::vector<std::uint8_t> bytes_;
};

}  // namespace scoresweep::detail::cpu
