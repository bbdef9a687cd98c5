// Two or more models of K classes, on the same rows.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scoresweep/compare.hpp"
#include "scoresweep/multiclass.hpp"

namespace scoresweep {

struct MulticlassCompareOptions : MulticlassOptions {
  std::vector<std::string> names;       ///< One for each model, and at least two.
  std::optional<std::string> baseline;  ///< Only the pairs that include this model are listed.
};

/// Give `labels`, with either `scores` or `predicted` from each model. A row that one model lacks is dropped for all.
struct MulticlassCompareBatch : BatchBase {
  ArrayView labels;
  std::vector<MatrixView> scores;
  std::vector<ArrayView> predicted;
  ArrayView clusters;
};

/// A model's figures that need no ranking of its scores.
struct MulticlassModelFigures : MulticlassFigures {
  std::string name;
};

/// Every difference is a's figure minus b's.
struct MulticlassPairFigures {
  std::string a, b;
  double accuracy_difference = undefined;
  Interval accuracy_difference_ci;
  std::map<int, double> top_k_accuracy_difference;
  std::map<int, Interval> top_k_accuracy_difference_ci;
  double log_loss_difference = undefined;
  Interval log_loss_difference_ci;
  double macro_f1_difference = undefined;
  double mcnemar_p_value = undefined;
  double mcnemar_p_value_holm = undefined;
};

/// docs/statistics.md defines each figure.
struct MulticlassCompareFigures {
  std::uint64_t rows = 0;
  std::uint64_t rows_dropped = 0;
  std::vector<MulticlassModelFigures> models;  ///< In the order given.
  std::vector<MulticlassPairFigures> pairs;    ///< In the order 1-2, 1-3, ..., 2-3, ...
  std::vector<Standing> leaderboard;           ///< Best first.
  std::string verdict;
};

using MulticlassCompareReport = Report<MulticlassCompareFigures>;

/// It keeps what each model made of each row, and never the scores.
using MulticlassCompareEvaluator =
    Evaluator<MulticlassCompareOptions, MulticlassCompareBatch, MulticlassCompareFigures>;

/// Paired tests of whether the models differ. Without `options.names`, they are numbered from 1.
[[nodiscard]] MulticlassCompareReport compare(ArrayView labels, const std::vector<MatrixView>& scores,
                                              const MulticlassCompareOptions& options);

}  // namespace scoresweep
