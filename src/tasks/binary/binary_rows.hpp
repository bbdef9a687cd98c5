// A copy of the rows of two classes, for the figures that a tally cannot give: those that pair, cluster or redraw rows.
#pragma once

#include "core/pairing.hpp"
#include "engine/resident_rows.hpp"
#include "tasks/binary/rounds.hpp"
#include "tasks/groups/group_clusters.hpp"
#include "tasks/task.hpp"

namespace scoresweep::detail {

class BinaryRows {
 public:
  using Visitor = std::function<void(const KeptBatch& batch, const std::vector<Column>& scores)>;

  /// `clusters` are the names that the rows' cluster codes number.
  BinaryRows(const Task& task, const Names& clusters, double negative_weight, bool slice);

  const Task& task() const { return task_; }
  const Names& clusters() const { return clusters_; }
  /// Null unless there are groups, clusters and several models.
  GroupClusters* group_clusters() const { return group_clusters_.get(); }

  /// The chunk is coded. Its columns of rows are all in host memory, or all on the first processor's device. Hard
  /// predictions are kept as 8-bit scores.
  void add(const Chunk& chunk);
  /// How many rows to replay at once, if the work on each takes `words` words of the first processor's memory.
  Index batch_rows(Index words) const;
  /// Gives `visit` this process's rows in the first processor's memory, with the scores of each model.
  void replay(Index most_rows, const Visitor& visit);
  void replay_on_host(const Visitor& visit);

  /// Each class's rows whose weight is not 0. Collective.
  Counts<double> count_rows();

  /// In a second round, that of the rows that it kept.
  std::uint64_t digest() const { return kept_.digest; }
  /// Has the sums of all partitions stand in for the rows. Throws InputError if they are of other rows.
  void replace_by(PartitionSums sums);
  const std::optional<PartitionSums>& replacement() const { return replacement_; }

  void write(Archive& out);
  void merge_from(ArchiveReader& in, const Renumbering& renumbering);

  /// The order of the kept columns.
  enum Place : std::uint8_t { codes, weights, copies, cluster_codes, first_scores };
  static std::vector<Index> widths_of(const Shape& shape);
  /// A block whose columns start like those.
  KeptBatch batch_of(const KeptRows::RowBlock& block) const;

 private:
  void add(const Chunk& chunk, const std::int8_t* labels, const Count* counts);
  void add_on_device(const Chunk& chunk);
  KeptRows& on_host();
  KeptRows::Visitor with_scores(const Visitor& visit) const;

  const Task& task_;
  const Names& clusters_;
  double negative_weight_;
  KeptRows columns_;
  std::unique_ptr<ResidentRows> on_device_;
  std::unique_ptr<GroupClusters> group_clusters_;
  RowCensus tallied_, kept_;  ///< In the first round, and in the second.
  std::optional<PartitionSums> replacement_;
};

}  // namespace scoresweep::detail
