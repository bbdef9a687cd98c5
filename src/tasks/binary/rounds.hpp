// Paired and clustered tests on rows that stay in the partitions of an engine such as Spark.
//
// The first round tallies each partition, and the engine merges the tallies. In the second, each partition is read
// again beside those merged tallies, and gives only the sums that its rows add to the standard errors.
#pragma once

#include "core/pairing.hpp"
#include "engine/store/archive.hpp"
#include "platform/names.hpp"

namespace scoresweep::detail {

/// What must be known of rows that are not kept. It does not depend on their order, or on how they were divided.
struct RowCensus {
  Counts<Count> used;        ///< Those whose weight is not 0.
  std::uint64_t digest = 0;  ///< The sum of their hashes.

  /// The batch is in host memory, and `clusters` are the names that its codes number.
  void add(const KeptBatch& batch, const std::vector<Column>& scores, const Names& clusters);
  void write(Archive& out) const;
  void merge_from(Reader& in);
};

/// What the second round finds for the whole test set, or for one slice. Those of partitions add up, key by key.
struct PartitionSums {
  std::uint64_t digest = 0;    ///< Of the rows that were read.
  std::vector<Index> keys;     ///< Ascending: twice a cluster's number plus a class, or without clusters only 0.
  std::vector<double> values;  ///< Equally many for each key.
};

/// A task that can take a second round. Its lists have the whole set's sums, and then each reported slice's.
class TwoRounds {
 public:
  virtual ~TwoRounds() = default;
  virtual bool needs_second_round() const = 0;
  virtual std::vector<PartitionSums> sum_own_rows() = 0;
  /// Throws InputError unless they are of the rows that the first round saw.
  virtual void take_sums(std::vector<PartitionSums> sums) = 0;
};

}  // namespace scoresweep::detail
