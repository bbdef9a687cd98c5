// Several models of K classes on the same rows.
#pragma once

#include "sample.hpp"

namespace scoresweep::test {

struct Contest {
  int classes;
  std::vector<std::int32_t> labels;
  std::vector<std::vector<float>> scores;  ///< Probabilities with many ties.
  std::vector<double> weights;
  std::vector<std::int32_t> clusters;

  Contest(std::size_t rows, int class_count, unsigned models)
      : classes(class_count), labels(integers(rows, class_count, 1)) {
    for (unsigned model = 0; model < models; ++model) scores.push_back(class_scores(labels, classes, 2 + model));
  }

  [[nodiscard]] MulticlassCompareBatch batch(std::size_t begin, std::size_t end) const {
    MulticlassCompareBatch part{{}, std::span(labels).subspan(begin, end - begin)};
    for (const std::vector<float>& matrix : scores)
      part.scores.push_back({std::span(matrix).subspan(begin * classes, (end - begin) * classes), classes});
    if (!weights.empty()) part.weights = std::span(weights).subspan(begin, end - begin);
    if (!clusters.empty()) part.clusters = std::span(clusters).subspan(begin, end - begin);
    return part;
  }
  [[nodiscard]] MulticlassCompareBatch batch() const { return batch(0, labels.size()); }

  [[nodiscard]] MulticlassCompareOptions options(BackendChoice backend) const {
    MulticlassCompareOptions made;
    made.backend = backend;
    made.threads = 3;
    made.top_k = {3, 2};
    for (std::size_t model = 0; model < scores.size(); ++model) made.names.push_back("m" + std::to_string(model));
    return made;
  }
};

inline void expect_same_contest(const MulticlassCompareFigures& got, const MulticlassCompareFigures& want) {
  EXPECT_EQ(got.rows, want.rows);
  EXPECT_EQ(got.verdict, want.verdict);
  ASSERT_EQ(got.pairs.size(), want.pairs.size());
  for (std::size_t index = 0; index < want.pairs.size(); ++index) {
    const MulticlassPairFigures &ours = got.pairs[index], &theirs = want.pairs[index];
    EXPECT_AGREES(ours.accuracy_difference_ci.low, theirs.accuracy_difference_ci.low);
    EXPECT_AGREES(ours.top_k_accuracy_difference_ci.at(2).high, theirs.top_k_accuracy_difference_ci.at(2).high);
    EXPECT_AGREES(ours.log_loss_difference_ci.high, theirs.log_loss_difference_ci.high);
    EXPECT_AGREES(ours.macro_f1_difference, theirs.macro_f1_difference);
    EXPECT_AGREES(ours.mcnemar_p_value_holm, theirs.mcnemar_p_value_holm);
  }
  for (std::size_t index = 0; index < want.models.size(); ++index) {
    EXPECT_AGREES(got.models[index].brier, want.models[index].brier);
    EXPECT_AGREES(got.models[index].ece, want.models[index].ece);
    EXPECT_EQ(got.models[index].cluster_count, want.models[index].cluster_count);
  }
}

}  // namespace scoresweep::test
