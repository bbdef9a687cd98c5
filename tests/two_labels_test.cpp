// Naming the negative label, and comparing the hard predictions of several models.
#include <gmock/gmock.h>

#include "support/definitions.hpp"

namespace scoresweep::test {
namespace {

ON_EACH_BACKEND(TwoLabels);

TEST_P(TwoLabels, AllButTheNegativeOneArePositive) {
  const std::vector<float> scores{0.1, 0.4, 0.35, 0.8};
  BinaryOptions chosen = options();
  chosen.negative = "0";
  const BinaryReport several = binary(std::vector{0, 0, 240, 255}, scores, chosen);
  EXPECT_EQ(several.roc_auc, 0.75);
  EXPECT_EQ(several.positive_class, "not 0");
  EXPECT_THAT(several.warnings, testing::Contains("2 labels all count as positive: 240, 255."));
  EXPECT_EQ(binary(std::vector{0, 0, 7, 7}, scores, chosen).positive_class, "7");
  EXPECT_THAT(error_from([&] { return binary(std::vector{1, 1, 2, 2}, scores, chosen); }).what(),
              testing::HasSubstr("the negative class '0' never occurs"));
  chosen.positive = "1";
  EXPECT_EQ(error_from([&] { BinaryEvaluator{chosen}; }).code(), ErrorCode::bad_option);
}

TEST_P(TwoLabels, TargetIsEvidentlyPositive) {
  const std::vector<std::string> names{"target", "nontarget"};
  const std::vector indices{1, 1, 0, 0};
  const BinaryReport got = binary(ArrayView(indices, names), std::vector{0.1, 0.4, 0.35, 0.8}, options());
  EXPECT_EQ(got.positive_class, "target");
  EXPECT_EQ(got.roc_auc, 0.75);
}

TEST_P(TwoLabels, ComparedPredictionsMatchTheirScoresAtAThreshold) {
  const auto sample = probabilities(500, 2, 1);  // its scores are 0 or 1/2
  std::vector<std::uint8_t> first(500);
  std::ranges::transform(sample.scores, first.begin(), [](float score) { return score > 0; });
  auto second = integers<double>(500, 2, 2);
  second[9] = NAN;
  const auto third = integers(500, 2, 3), clusters = integers(500, 40, 4);
  const std::vector<std::string> names{"false", "true"};
  const auto weights = draws<float>(500, {0, 1, 2.5}, 5);
  auto hard = options<CompareOptions>();
  hard.names = {"a", "b", "c"};
  hard.missing = Missing::drop;
  CompareOptions soft = hard;
  soft.at = {"threshold=0.5"};
  for (const int extras : {0, 1, 2, 3}) {
    CompareBatch scored{{}, sample.labels, {first, second, third}};
    if (extras % 2 == 1) scored.weights = weights;
    if (extras >= 2) scored.clusters = clusters;
    CompareBatch predicted = scored;
    predicted.scores.clear();
    predicted.predicted = {first, second, ArrayView(third, names)};
    CompareEvaluator part(hard), merged(hard);
    part.update(predicted);
    merged.merge(part);
    const CompareReport got = merged.compute(), want = evaluate<CompareEvaluator>(soft, scored);
    EXPECT_EQ(got.rows_dropped, 1);
    for (std::size_t index = 0; index < 3; ++index) {
      EXPECT_AGREES(got.models.at(index).operating_points.at(0).mcc, want.models.at(index).operating_points.at(0).mcc);
      EXPECT_GT(got.pairs.at(index).mcnemar_p_value, 0);
      EXPECT_AGREES(got.pairs.at(index).mcnemar_p_value, want.pairs.at(index).mcnemar_p_value) << extras;
    }
  }

  hard.missing = Missing::error;
  CompareBatch lacking{{}, sample.labels};
  lacking.predicted = {first, second, third};
  const InputError error = error_from([&] { evaluate<CompareEvaluator>(hard, lacking); });
  EXPECT_EQ(error.field(), "predicted[1]");
  EXPECT_EQ(error.row(), 9);
}

TEST_P(TwoLabels, ComparedPredictionsHaveMcNemarsTestAndABootstrap) {
  const auto a = integers<std::uint8_t>(200, 2, 6), b = integers<std::uint8_t>(200, 2, 7);
  std::vector<std::uint8_t> labels(200, 0);
  std::copy_n(a.begin(), 150, labels.begin());
  int only_a = 0, only_b = 0;
  for (std::size_t row = 0; row < 200; ++row) (a[row] == labels[row] ? only_a : only_b) += int{a[row] != b[row]};
  auto chosen = options<CompareOptions>();
  chosen.names = {"a", "b"};
  chosen.bootstrap = 50;
  CompareBatch batch{{}, labels};
  batch.predicted = {a, b};
  const PairFigures got = evaluate<CompareEvaluator>(chosen, batch).pairs.at(0);
  EXPECT_AGREES(got.mcnemar_p_value, define_fair_coin(only_a, only_a + only_b).at("p_value").at(0));
  EXPECT_LT(got.f1_difference_ci.low, got.f1_difference);
  EXPECT_GT(got.f1_difference_ci.high, got.f1_difference);
}

}  // namespace
}  // namespace scoresweep::test
