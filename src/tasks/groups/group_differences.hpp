// The intervals of the differences between models' mean group AUCs.
#pragma once

#include "tasks/binary/binary_rows.hpp"
#include "tasks/groups/group_values.hpp"

namespace scoresweep::detail {

/// The groups that have both classes, which are the same for every model, and each model's AUC in them.
class GroupAucs {
 public:
  GroupAucs(BinaryRows& rows, std::size_t models);

  /// Each model's groups come in order.
  void add(std::size_t model, std::uint64_t segment, double auc) {
    aucs_[model].push_back(auc);
    if (model == 0 && rows_.group_clusters() != nullptr) segments_.push_back(segment);
  }

  /// Call it once all have been added. Returns a warning if there can be no errors, or no text. Collective.
  std::string find_clusters();

  /// The standard error of the `mean` of the groups' differences, which are first summed within any clusters.
  double error_of_difference(std::size_t a, std::size_t b, double mean) const;

 private:
  BinaryRows& rows_;
  std::vector<GroupValues<double>> aucs_;
  GroupValues<std::uint64_t> segments_;
  std::optional<GroupValues<std::int32_t>> clusters_;
  Index independent_ = 0;  ///< How many groups, or clusters of them, there are; 0 if a group spans clusters.
};

}  // namespace scoresweep::detail
