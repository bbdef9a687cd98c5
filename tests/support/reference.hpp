// The definitions in docs/metrics.md, computed the slow and obvious way. It shares no code with src.
#pragma once

#include <string>
#include <vector>

#include "sample.hpp"

namespace scoresweep::test {

struct Row {
  long double score;
  bool positive;
  long double weight = 1;
};

template <class Score>
std::vector<Row> rows_of(const Sample<Score>& sample) {
  std::vector<Row> rows(sample.labels.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row] = {static_cast<long double>(sample.scores[row]), sample.labels[row] != 0,
                 sample.weights.empty() ? 1 : sample.weights[row]};
  }
  return rows;
}

struct Point {
  long double threshold, tp, fp;
};

/// The origin, then each distinct score from the highest.
std::vector<Point> reference_curve(const std::vector<Row>& rows);

/// By comparing every positive with every negative.
double auc_by_pairs(const std::vector<Row>& rows);

/// The ranking figures, and the calibration figures if the scores are probabilities or `logits`.
BinaryFigures reference_figures(const std::vector<Row>& rows, bool logits = false);

/// The point that a rule of --at picks, for whole-number weights. Its `tp` is -1 if there is none.
Point reference_point(const std::vector<Row>& rows, const std::string& rule);

/// Expects every ranking and calibration figure, and every operating point, to be the reference's.
void expect_reference(const BinaryFigures& got, const std::vector<Row>& rows, bool logits = false);

/// Expects what must not depend on batches, threads, budgets or back ends to be equal to the bit.
void expect_identical(const BinaryFigures& got, const BinaryFigures& want);

}  // namespace scoresweep::test
