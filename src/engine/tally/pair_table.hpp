// A confusion matrix of any number of classes, in memory that follows the pairs seen.
#pragma once

#include "engine/tally/tally.hpp"

namespace scoresweep::detail {

template <class WeightT>
struct Pair {
  std::int32_t actual = 0;
  std::int32_t predicted = 0;
  WeightT weight{};
};

/// Puts pairs in order, row by row, and adds up repeated ones.
template <class WeightT>
void sort_and_sum(std::vector<Pair<WeightT>>& pairs);

/// Counts in dense matrices while the classes are few. Past that, each pair is a 64-bit score, and their tally is
/// the sparse matrix. Classes may be added as rows come.
template <class WeightT>
class PairTable {
 public:
  PairTable(Workspace& workspace, bool one_of_many);

  /// Every code is below `classes`.
  void add(Processor& processor, PairBatch batch, Index classes);
  /// For rows that were counted elsewhere: one of their cells, and what became of them.
  void add_counted(const Pair<WeightT>& pair);
  void add_counted(const RowStats& row_stats) { collected_ += row_stats; }
  RowStats row_stats();
  /// The cells that are not zero, row by row.
  const std::vector<Pair<WeightT>>& pairs();

  void write(Archive& out);
  /// The archive's class c is class `renumbered[c]`.
  void merge_from(ArchiveReader& in, std::span<const std::int32_t> renumbered);

 private:
  /// Moves the counts from the processors to `pairs_`.
  void collect();

  Workspace& workspace_;
  Index dense_limit_;
  Index dense_classes_ = 0;
  std::vector<std::unique_ptr<Accumulator<WeightT>>> counters_;  ///< For each processor.
  std::unique_ptr<Tally<WeightT>> sparse_;
  Index sparse_rows_ = 0;
  std::vector<Pair<WeightT>> pairs_;
  std::vector<Pair<WeightT>> counted_;  ///< Not yet in `pairs_`.
  RowStats collected_;
};

}  // namespace scoresweep::detail
