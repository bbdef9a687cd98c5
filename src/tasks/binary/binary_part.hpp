// What `binary` and `compare` hold for a test set or a slice: each model's tallies, and perhaps the rows.
#pragma once

#include "scoresweep/compare.hpp"
#include "tasks/binary/binary_figures.hpp"
#include "tasks/binary/rounds.hpp"
#include "tasks/task.hpp"

namespace scoresweep::detail {

Codec codec_of(DataType type, const BinaryOptions& options);
bool is_weighted(const Shape& shape, const BinaryOptions& options);
/// Whether some figure that is asked for needs more than tallies.
bool needs_rows(const Shape& shape, const BinaryOptions& options);

class BinaryPart : public Part {
 public:
  virtual RowStats row_stats_of(std::size_t model) = 0;
  /// There is a query for each model. With one model, there are no pairs and no verdict.
  virtual CompareFigures figures(std::vector<BinaryQuery>& queries, Warnings& warnings) = 0;
  /// For a second round, as in TwoRounds.
  virtual PartitionSums sum_own_rows(std::vector<BinaryQuery>& queries) = 0;
  virtual void take_sums(PartitionSums sums) = 0;
  virtual void group_table(std::size_t model, const ChosenThreshold& choice, const NameOf& name_of,
                           const GroupSink& sink) = 0;
  /// Of the first model, without their names.
  virtual std::vector<GroupCurve> group_curves(std::size_t count, Index max_points) = 0;
};

/// `clusters` are the names that the chunks' cluster codes number.
std::unique_ptr<BinaryPart> make_binary_part(const Task& task, const CompareOptions& options, const Names& clusters,
                                             bool slice);

}  // namespace scoresweep::detail
