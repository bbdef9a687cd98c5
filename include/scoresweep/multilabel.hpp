// K truths and K scores a row.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scoresweep/classes.hpp"
#include "scoresweep/evaluator.hpp"
#include "scoresweep/options.hpp"

namespace scoresweep {

struct MultilabelOptions : Options {
  std::vector<std::string> classes;  ///< Names for the columns; by default they are numbered from 0.
  /// The rule that gives each label its threshold: by default "threshold=0.5", or "threshold=0" for logits.
  /// Any other kind of rule makes the evaluator keep a copy of the rows, which the per-sample figures need.
  std::optional<std::string> at;
  std::vector<CarriedThreshold> at_from;  ///< In place of `at`: a threshold for each label.
};

/// Give the truths as `labels`, or as `label_lists` with `label_offsets`.
struct MultilabelBatch : BatchBase {
  MatrixView labels;  ///< 0 or 1 in each cell.
  MatrixView scores;
  ArrayView label_lists;  ///< Classes, as Arrow stores a list column: row r has those from offset r to offset r + 1.
  std::span<const std::int64_t> label_offsets;  ///< One more than there are rows, in host memory.
};

/// Means over rows.
struct SampleAverages {
  double precision = undefined;
  double recall = undefined;
  double f1 = undefined;
  double jaccard = undefined;
};

/// docs/metrics.md defines each figure.
struct MultilabelFigures : PerClassFigures {
  std::uint64_t cells_dropped = 0;
  std::string rule;
  SampleAverages samples;
  double subset_accuracy = undefined;
  double hamming_loss = undefined;
  double lrap = undefined;
  double coverage_error = undefined;
  double ranking_loss = undefined;
};

using MultilabelReport = Report<MultilabelFigures>;
using MultilabelEvaluator = Evaluator<MultilabelOptions, MultilabelBatch, MultilabelFigures>;

/// Exact metrics for each label, their averages and the ranking measures.
[[nodiscard]] MultilabelReport multilabel(MatrixView labels, MatrixView scores, const MultilabelOptions& options = {});

}  // namespace scoresweep
