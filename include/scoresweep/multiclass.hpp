// One of K classes.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scoresweep/classes.hpp"
#include "scoresweep/evaluator.hpp"
#include "scoresweep/options.hpp"

namespace scoresweep {

struct MulticlassOptions : Options {
  /// The classes, in the order of the score columns. If empty, integer labels index the columns; without scores,
  /// the classes are the labels seen, sorted.
  std::vector<std::string> classes;
  std::vector<int> top_k;
  bool ovo = false;
  std::vector<std::string> class_names;  ///< Names for the integer classes from 0. An empty one leaves the number.
};

/// Give `labels` with `scores`, `predicted` or both. Without `predicted`, the first highest score is the prediction.
/// With it, one column of `scores` is the confidence in each prediction, which gives `ece`.
struct MulticlassBatch : BatchBase {
  ArrayView labels;
  MatrixView scores;
  ArrayView predicted;
  MatrixView one_hot;  ///< In place of `labels`: a 0 or 1 for each class.
  ArrayView groups;    ///< Ids, such as of images, that get a row each in the group table.
  ArrayView clusters;  ///< Ids of rows that are not independent.
};

/// A cell of the confusion matrix. `actual` and `predicted` index the classes.
struct ConfusionCell {
  std::int64_t actual = 0;
  std::int64_t predicted = 0;
  Number count;
};

struct OneVsOne {
  double macro = undefined;
  double weighted = undefined;
};

/// docs/metrics.md defines each figure.
struct MulticlassFigures : PerClassFigures {
  std::vector<ConfusionCell> confusion_matrix;  ///< The cells that are not zero, row by row.
  std::vector<ConfusionCell> top_confusions;    ///< The 20 largest cells off the diagonal.
  double accuracy = undefined;
  double balanced_accuracy = undefined;
  double kappa = undefined;
  double kappa_linear = undefined;
  double kappa_quadratic = undefined;
  double mcc = undefined;
  double log_loss = undefined;
  double brier = undefined;
  double ece = undefined;
  std::map<int, double> top_k_accuracy;
  std::optional<OneVsOne> ovo;
  Interval accuracy_ci;
  double no_information_rate = undefined;
  double accuracy_p_value = undefined;
  Interval mcc_ci, macro_f1_ci;  ///< With `bootstrap`.
  std::map<int, Interval> top_k_accuracy_ci;
  Interval macro_jaccard_ci;        ///< With `bootstrap`.
  std::uint64_t group_count = 0;    ///< 0 without groups.
  std::uint64_t cluster_count = 0;  ///< 0 without clusters.
};

using MulticlassReport = Report<MulticlassFigures>;
using MulticlassEvaluator = Evaluator<MulticlassOptions, MulticlassBatch, MulticlassFigures>;

/// One group's figures.
struct MulticlassGroupFigures {
  std::string group;
  Number rows;
  double accuracy = undefined;
  double macro_jaccard = undefined;  ///< Over the classes that the group has or is said to have.
};

using MulticlassGroupSink = std::function<void(std::span<const MulticlassGroupFigures>)>;

/// Streams every group's figures: integer ids in ascending order, others in order of first appearance.
void group_table(MulticlassEvaluator& evaluator, const MulticlassGroupSink& sink);

/// Exact metrics from a score for each class.
[[nodiscard]] MulticlassReport multiclass(ArrayView labels, MatrixView scores, const MulticlassOptions& options = {});

/// Exact metrics from hard predictions.
[[nodiscard]] MulticlassReport multiclass(ArrayView labels, ArrayView predicted, const MulticlassOptions& options = {});

/// The figures that counts allow. The cells index `options.classes`, and repeated ones add up.
[[nodiscard]] MulticlassReport confusion(std::span<const ConfusionCell> cells, const MulticlassOptions& options);

}  // namespace scoresweep
