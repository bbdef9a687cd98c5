// Two or more models of two classes, scored on the same rows.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "scoresweep/binary.hpp"

namespace scoresweep {

struct CompareOptions : BinaryOptions {
  std::vector<std::string> names;       ///< One for each model, and at least two.
  std::optional<std::string> baseline;  ///< Only the pairs that include this model are compared.
};

/// As BinaryBatch, with scores from each model. Their types may differ. A row that one model lacks is dropped for all.
struct CompareBatch : BatchBase {
  ArrayView labels;
  std::vector<ArrayView> scores;
  ArrayView positives, negatives;
  ArrayView groups;
  ArrayView clusters;
  std::vector<ArrayView> predicted;  ///< In place of `scores`: the hard predictions of each model.
};

struct ModelFigures : BinaryFigures {
  std::string name;
  DataType score_type = DataType::f64;  ///< The type whose values the thresholds are.
};

/// Every difference is a's figure minus b's. Those of F1 and MCC, and McNemar's test, are at the first operating point.
struct PairFigures {
  std::string a, b;
  double roc_auc_difference = undefined;
  Interval roc_auc_difference_ci;
  double delong_z = undefined;
  double delong_p_value = undefined;
  double delong_p_value_holm = undefined;
  double mcnemar_p_value = undefined;
  double log_loss_difference = undefined;
  Interval log_loss_difference_ci;
  double average_precision_difference = undefined;
  double f1_difference = undefined;
  double mcc_difference = undefined;
  Interval average_precision_difference_ci, f1_difference_ci, mcc_difference_ci;  ///< With `bootstrap`.
  bool curves_cross = false;
  std::string verdict;
  double normalized_entropy_difference = undefined;
  Interval normalized_entropy_difference_ci;
  double group_roc_auc_difference = undefined;  ///< Of the plain mean.
  Interval group_roc_auc_difference_ci;
};

/// A model's figures minus the baseline's.
struct Change {
  std::string model;
  double roc_auc_change = undefined;
  Interval roc_auc_change_ci;
  double p_value_holm = undefined;  ///< Of that change: corrected over the models, and in a slice over all slices too.
  double log_loss_change = undefined;
  Interval log_loss_change_ci;
  double normalized_entropy_change = undefined;
  Interval normalized_entropy_change_ci;
  double group_roc_auc_change = undefined;
  Interval group_roc_auc_change_ci;
  double average_precision_change = undefined;
  double f1_change = undefined;
  double mcc_change = undefined;
  Interval average_precision_change_ci, f1_change_ci, mcc_change_ci;  ///< With `bootstrap`.
};

/// A slice where a model's AUC is below the baseline's by more than chance.
struct SliceRegression {
  std::string model, by, value;
  std::uint64_t rows = 0;
  double roc_auc_change = undefined;
  Interval roc_auc_change_ci;
  double p_value_holm = undefined;
};

/// A model's place among all, and how far chance could have moved it.
struct Standing {
  std::string name;
  int best_rank = 0;
  int worst_rank = 0;
};

/// docs/statistics.md defines each figure.
struct CompareFigures {
  std::uint64_t rows = 0;
  std::uint64_t rows_dropped = 0;
  std::vector<ModelFigures> models;          ///< In the order given.
  std::vector<PairFigures> pairs;            ///< In the order 1-2, 1-3, ..., 2-3, ...
  std::string verdict;                       ///< On the two best models, or on the baseline and the best of the others.
  std::vector<Change> changes;               ///< With a baseline, one for each other model.
  std::vector<SliceRegression> regressions;  ///< Of the whole report, worst first.
  std::vector<Standing> leaderboard;         ///< Best first.
};

using CompareReport = Report<CompareFigures>;

/// An Evaluator that keeps its rows, since pairing needs them. Its summaries hold them too.
/// In `curve`, a point's `class_index` is its model's.
class CompareEvaluator : public Evaluator<CompareOptions, CompareBatch, CompareFigures> {
 public:
  explicit CompareEvaluator(const CompareOptions& options) : Evaluator(options) {}

  [[nodiscard]] static CompareEvaluator load(const std::string& path);

  /// As BinaryEvaluator's, for one model.
  void group_table(std::int64_t model, const GroupSink& sink);
};

/// Paired tests of whether the models differ. Without `options.names`, they are numbered from 1.
[[nodiscard]] CompareReport compare(ArrayView labels, const std::vector<ArrayView>& scores,
                                    const CompareOptions& options = {});

}  // namespace scoresweep
