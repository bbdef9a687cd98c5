// The bootstrap of a confusion matrix: the intervals of MCC, macro F1 and macro Jaccard.
#pragma once

#include "scoresweep/multiclass.hpp"
#include "tasks/multiclass/margins.hpp"

namespace scoresweep::detail {

/// For independent rows: redraws each cell. `pairs` index `figures.classes`.
template <class WeightT>
void bootstrap_cells(MulticlassFigures& figures, const std::vector<Pair<WeightT>>& pairs, const Options& options);

/// Redraws whole clusters. A cluster's draws follow from its name, so the order in which they come does not matter.
class ClusterBootstrap {
 public:
  /// Throws MachineError if the replicates of so many classes do not fit the budget.
  ClusterBootstrap(Index classes, const Options& options, const Workspace& workspace);

  void add(std::string_view name, std::span<const ClassMargin> margins);
  /// Also sets each class's intervals of F1 and MCC.
  void set_intervals(MulticlassFigures& figures);

 private:
  struct Cluster {
    std::uint64_t stream = 0;
    Index first = 0, end = 0;  ///< In `margins_`.
  };

  /// Adds the waiting clusters to every replicate.
  void flush();
  void add_to_replicates(const Cluster& cluster, Index first, Index count);
  /// A class's tp in each replicate, which its fp and then its fn follow.
  double* sums_of(Index place) { return &sums_[3 * place * options_.bootstrap]; }

  const Options& options_;
  int threads_;
  std::vector<Cluster> waiting_;
  std::vector<ClassMargin> margins_;
  std::vector<double> sums_;
};

}  // namespace scoresweep::detail
