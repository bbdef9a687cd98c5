// Standard errors that need each row's placement: of differences between models, and of anything under clusters.
#pragma once

#include "tasks/binary/binary_figures.hpp"
#include "tasks/binary/binary_rows.hpp"
#include "tasks/compare/ranks.hpp"

namespace scoresweep::detail {

struct PairErrors {
  double roc_auc = undefined;
  double log_loss = undefined;
  /// The sum, over rows or clusters, of the squared difference in errors at the first operating point.
  double disagreement = undefined;
  double normalized_entropy = undefined;
};

struct PairedErrors {
  Count clusters = 0;
  std::vector<double> roc_auc;  ///< For each model.
  std::vector<PairErrors> pairs;
};

/// Collective. The models have been swept. `slice` says that the rows are only some of the test set's.
template <class WeightT>
PairedErrors paired_errors(BinaryRows& rows, const std::vector<SweptModel<WeightT>>& models,
                           const std::vector<ModelPair>& pairs, bool slice);

/// What these rows add to those errors, where the models were swept on the rows of all partitions.
template <class WeightT>
PartitionSums sum_partition(BinaryRows& rows, const std::vector<SweptModel<WeightT>>& models,
                            const std::vector<ModelPair>& pairs);

}  // namespace scoresweep::detail
