// What a part keeps for its groups and clusters: a confusion matrix for each, and never their rows.
#pragma once

#include "engine/tally/id_matrices.hpp"
#include "scoresweep/multiclass.hpp"
#include "tasks/task.hpp"

namespace scoresweep::detail {

/// The ranks that a row's class may have among `columns`, as a renumbering that changes none.
std::vector<std::int32_t> every_rank(Index columns);

template <class WeightT>
class MatricesById {
 public:
  MatricesById(const Task& task, const MulticlassOptions& options, const Names& clusters, bool slice);

  /// `chunk` has the rows' ids. All is in host memory. Returns the cells that it counted.
  CountedCells<WeightT> add(const PairBatch& batch, const Chunk& chunk);
  /// For the intervals of top-k accuracy. Each row's two codes are the number of classes ahead of its own.
  void add_ranks(const PairBatch& batch, const Chunk& chunk);

  /// Sets the counts of groups and clusters, and the intervals that the clusters change.
  void set_figures(MulticlassFigures& figures, const ClassOrder& order);
  void group_table(const ClassOrder& order, const NameOf& name_of, const MulticlassGroupSink& sink);

  void write(Archive& out);
  void merge_from(ArchiveReader& in, const Renumbering& renumbering);

 private:
  const Task& task_;
  const MulticlassOptions& options_;
  const Names& cluster_names_;
  std::unique_ptr<IdMatricesOf<WeightT>> groups_, clusters_, ranks_;
};

}  // namespace scoresweep::detail
