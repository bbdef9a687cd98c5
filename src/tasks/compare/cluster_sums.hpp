// The rows' influences, summed by cluster and class.
#pragma once

#include "tasks/compare/influences.hpp"

namespace scoresweep::detail {

/// One cluster that has weight.
struct ClusterSums {
  const Total* sums;  ///< By code, then column.
  Index columns;
  bool has_negatives, has_positives;
  Index number = 0;  ///< Among the task's clusters.

  double of(Index column, int code) const {
    const Total sum = sums[code * columns + column];
    return to_double(Weight{sum.high, sum.low});
  }
};

/// Gives its argument every batch of influences, once.
using InfluenceSource = std::function<void(const InfluenceVisitor&)>;
using ClusterVisitor = std::function<void(std::span<const ClusterSums>)>;

/// Sums the first `columns` influences, and gives the clusters to `visit` in order. If their sums do not all fit in
/// memory, the influences are divided among ranges of them first. A `slice` has sums only for its own clusters.
/// Collective.
void sum_by_cluster(BinaryRows& rows, Index columns, bool slice, const InfluenceSource& produce,
                    const ClusterVisitor& visit);

/// The sums of clusters as they travel between partitions, and back again.
void add_clusters(PartitionSums& sums, std::span<const ClusterSums> clusters);
void visit_clusters(const PartitionSums& sums, Index columns, const ClusterVisitor& visit);

}  // namespace scoresweep::detail
