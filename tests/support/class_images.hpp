// Rows of K classes that come in images, whose classes and difficulty differ.
#pragma once

#include "sample.hpp"

namespace scoresweep::test {

/// Every class is equally common and is mistaken for the next, so that the true figures are known.
struct ClassImages {
  static constexpr int classes = 4;
  static constexpr double accuracy = 0.7, top_two = 0.85, jaccard = 0.7 / 1.3, mcc = 0.6;

  std::vector<std::int32_t> labels, predicted;
  std::vector<float> scores;
  std::vector<std::int64_t> images;
  std::vector<double> weights;

  ClassImages(int count, int pixels, unsigned seed, bool weighted = false) {
    std::mt19937_64 random(seed);
    std::uniform_real_distribution<double> uniform;
    for (int image = 0; image < count; ++image) {
      const double skill = 0.45 + 0.5 * uniform(random), weight = 0.2 + 3 * uniform(random) * uniform(random);
      const auto commonest = static_cast<int>(random() % classes);
      for (int pixel = 0; pixel < pixels; ++pixel) {
        const int label = uniform(random) < 0.4 ? commonest : static_cast<int>(random() % classes);
        const int rank = uniform(random) < skill ? 0 : 1 + static_cast<int>(random() % 2);
        labels.push_back(label);
        predicted.push_back((label + int{rank > 0}) % classes);
        images.push_back(7 * image - 10);
        if (weighted) weights.push_back(weight);
        for (int column = 0; column < classes; ++column)
          scores.push_back(column == label ? 3.5F - rank : 3.0F - (column - label - 1 + classes) % classes);
      }
    }
  }

  [[nodiscard]] MulticlassBatch batch(bool scored, std::size_t begin, std::size_t end) const {
    const auto cut = [&](const auto& values) { return ArrayView(std::span(values).subspan(begin, end - begin)); };
    MulticlassBatch some{{}, cut(labels)};
    if (scored) some.scores = {std::span(scores).subspan(begin * classes, (end - begin) * classes), classes};
    if (!scored) some.predicted = cut(predicted);
    if (!weights.empty()) some.weights = cut(weights);
    some.groups = some.clusters = cut(images);
    return some;
  }
  [[nodiscard]] MulticlassBatch batch(bool scored) const { return batch(scored, 0, labels.size()); }
};

inline std::vector<MulticlassGroupFigures> class_groups_of(MulticlassEvaluator& evaluator) {
  std::vector<MulticlassGroupFigures> all;
  group_table(evaluator, [&](auto block) { all.insert(all.end(), block.begin(), block.end()); });
  return all;
}

/// The figures that groups and clusters change.
inline void expect_same_intervals(const MulticlassFigures& got, const MulticlassFigures& want) {
  const auto expect_same = [](const Interval& a, const Interval& b) {
    EXPECT_NEAR(a.low, b.low, 1e-10);
    EXPECT_NEAR(a.high, b.high, 1e-10);
  };
  EXPECT_EQ(got.rows, want.rows);
  EXPECT_EQ(got.group_count, want.group_count);
  EXPECT_EQ(got.cluster_count, want.cluster_count);
  using Figures = MulticlassFigures;
  for (const auto member : {&Figures::accuracy_ci, &Figures::mcc_ci, &Figures::macro_f1_ci, &Figures::macro_jaccard_ci})
    expect_same(got.*member, want.*member);
  ASSERT_EQ(got.classes, want.classes);
  for (std::size_t place = 0; place < want.classes.size(); ++place) {
    expect_same(got.per_class[place].recall_ci, want.per_class[place].recall_ci);
    expect_same(got.per_class[place].npv_ci, want.per_class[place].npv_ci);
  }
  for (const auto& [k, interval] : want.top_k_accuracy_ci) expect_same(got.top_k_accuracy_ci.at(k), interval);
}

}  // namespace scoresweep::test
