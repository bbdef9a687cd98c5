// What a model brings from its training and validation: the share of negatives that it saw, and its thresholds.
#include <gmock/gmock.h>

#include "support/reference.hpp"

namespace scoresweep::test {
namespace {

ON_EACH_BACKEND(TrainedRate);
ON_EACH_BACKEND(CarriedPoints);

template <class Score>
std::vector<double> corrected_by_hand(const std::vector<Score>& scores, double rate) {
  std::vector<double> corrected(scores.size());
  std::ranges::transform(scores, corrected.begin(), [&](double p) { return p / (p + (1 - p) / rate); });
  return corrected;
}

void expect_same_calibration(const BinaryFigures& got, const BinaryFigures& want) {
  for (const auto figure : {&BinaryFigures::roc_auc, &BinaryFigures::log_loss, &BinaryFigures::brier,
                            &BinaryFigures::ece, &BinaryFigures::normalized_entropy, &BinaryFigures::calibration_ratio})
    EXPECT_AGREES(got.*figure, want.*figure);
  ASSERT_EQ(got.calibration.size(), want.calibration.size());
  for (std::size_t bin = 0; bin < want.calibration.size(); ++bin) {
    EXPECT_AGREES(got.calibration[bin].low, want.calibration[bin].low);
    EXPECT_AGREES(got.calibration[bin].count, want.calibration[bin].count);
    EXPECT_AGREES(got.calibration[bin].mean_score, want.calibration[bin].mean_score);
  }
  EXPECT_EQ(got.operating_points.at(0).tp, want.operating_points.at(0).tp);
  EXPECT_AGREES(got.operating_points[0].net_benefit, want.operating_points[0].net_benefit);
}

TEST_P(TrainedRate, GivesTheFiguresOfCorrectedScores) {
  Sample<float> sample = probabilities(600, 256, 1);
  for (float& score : sample.scores) score += 0x1p-9F;
  const Sample<double> by_hand{sample.labels, corrected_by_hand(sample.scores, 0.3)};
  for (const bool weighted : {false, true}) {
    BinaryOptions plain = options();
    plain.at = {"best-f1"};
    if (weighted) plain.negative_rate = 0.25;
    if (weighted) plain.binning = Binning::mass;
    const BinaryReport want = evaluate(plain, by_hand.batch());
    BinaryOptions wanted = plain;
    wanted.trained_negative_rate = {"0.3"};
    const BinaryReport got = evaluate(wanted, sample.batch());
    expect_same_calibration(got, want);
    EXPECT_EQ(got.operating_points[0].threshold, evaluate(plain, sample.batch()).operating_points[0].threshold);
    for (const int form : {1, 2, 3}) {
      SCOPED_TRACE(form);
      wanted.logits = form >= 2;
      wanted.lower_is_positive = form % 2 == 1;
      std::vector<double> scores(sample.scores.begin(), sample.scores.end());
      for (double& score : scores) {
        if (wanted.lower_is_positive) score = 1 - score;
        if (wanted.logits) score = std::log(score / (1 - score));
      }
      expect_same_calibration(binary(sample.labels, scores, wanted), want);
    }
  }
}

TEST_P(TrainedRate, SureScoresStaySure) {
  const std::vector<float> scores{0, 1, 1.0005F, -0.0005F, 0.5};
  const std::vector labels{1, 0, 1, 0, 1};
  BinaryOptions wanted = options();
  wanted.trained_negative_rate = {"0.25"};
  const BinaryReport got = binary(labels, scores, wanted);
  EXPECT_AGREES(got.log_loss, (2 * 52 * std::log(2) + std::log(5)) / 5);
  EXPECT_EQ(got.calibration.at(2).count, 1);  // 0.5 becomes 0.2, which is an edge
}

TEST_P(TrainedRate, EachModelHasItsOwnInPairsAndSlices) {
  const Sample<float> a = probabilities(500, 1000, 2);
  std::vector<float> b = integers<float>(500, 50, 3);
  for (std::size_t row = 0; row < b.size(); ++row) b[row] = 0.01F + a.scores[row] / 2 + b[row] / 110;
  const auto halves = integers(500, 2, 4);
  const auto a_by_hand = corrected_by_hand(a.scores, 0.5), b_by_hand = corrected_by_hand(b, 0.1);
  auto plain = options<CompareOptions>();
  plain.names = {"a", "b=2"};
  plain.by = {"half"};
  plain.at = {"best-f1"};
  CompareOptions wanted = plain;
  wanted.trained_negative_rate = {"b=2=0.1", "0.5"};
  for (const std::vector<std::int32_t>& clusters : {{}, integers(500, 60, 5)}) {
    const CompareReport got =
        evaluate<CompareEvaluator>(wanted, CompareBatch{{{}, {halves}}, a.labels, {a.scores, b}, {}, {}, {}, clusters});
    const CompareReport want = evaluate<CompareEvaluator>(
        plain, CompareBatch{{{}, {halves}}, a.labels, {a_by_hand, b_by_hand}, {}, {}, {}, clusters});
    expect_same_calibration(got.slices.at(1).models[1], want.slices.at(1).models[1]);
    EXPECT_AGREES(got.pairs[0].log_loss_difference_ci.low, want.pairs[0].log_loss_difference_ci.low);
    EXPECT_AGREES(got.slices[0].pairs[0].normalized_entropy_difference_ci.high,
                  want.slices[0].pairs[0].normalized_entropy_difference_ci.high);
  }
}

TEST(TrainedRates, MustBeSharesOfKnownModels) {
  const auto refusal_of = [](std::vector<std::string> words) -> std::string {
    CompareOptions wanted;
    wanted.backend = BackendChoice::cpu;
    wanted.names = {"old", "new"};
    wanted.trained_negative_rate = std::move(words);
    return error_from([&] { const CompareEvaluator evaluator(wanted); }).what();
  };
  for (const char* const word : {"0", "1.5", "-0.1", "nan", "10%", "", "new=", "new"})
    EXPECT_THAT(refusal_of({word}), testing::HasSubstr("from 1e-30 to 1")) << word;
  EXPECT_THAT(refusal_of({"neu=0.1"}), testing::HasSubstr("(old, new)"));
  EXPECT_THAT(refusal_of({"new=0.1", "new=0.2"}), testing::HasSubstr("one rate"));
  EXPECT_THAT(refusal_of({"0.1", "0.2"}), testing::HasSubstr("one rate"));
}

TEST_P(TrainedRate, IsSuggestedWhereItWouldHelp) {
  Sample<float> sample = probabilities(3000, 1000, 6);
  const auto warnings_with = [&](std::optional<double> kept, std::vector<std::string> trained) {
    BinaryOptions wanted = options();
    wanted.negative_rate = kept;
    wanted.trained_negative_rate = std::move(trained);
    return evaluate(wanted, sample.batch()).warnings;
  };
  const auto says = [](const char* text) { return testing::Contains(testing::HasSubstr(text)); };
  EXPECT_THAT(warnings_with(0.1, {}), testing::AllOf(says("give that share"), testing::Not(says("multiply"))));
  EXPECT_THAT(warnings_with({}, {}), testing::Not(says("give that share")));
  EXPECT_THAT(warnings_with(0.1, {"0.03"}), testing::Not(says("the prevalence")));
  EXPECT_THAT(warnings_with({}, {"0.03"}), says("corrected already"));
  sample.weights.assign(3000, 2);
  EXPECT_THAT(warnings_with(0.1, {}), says("multiply"));
}

TEST_P(CarriedPoints, ComeFirstAndMeetNoCapOfTheirOwn) {
  Sample<float> sample = probabilities(1500, 200, 7);
  for (const int bootstrap : {0, 16}) {
    if (bootstrap > 0) sample.weights = draws<double>(1500, {1, 2}, 8);
    BinaryOptions wanted = options();
    wanted.bootstrap = bootstrap;
    wanted.at = {"threshold=0.75", "max-fpr=0.1"};
    const BinaryReport want = evaluate(wanted, sample.batch());
    wanted.at = {"max-fpr=0.1"};
    wanted.at_from = {{"", "max-fpr=0.01", 0.75}};
    const std::vector<OperatingPoint> got = evaluate(wanted, sample.batch()).operating_points;
    ASSERT_EQ(got.size(), 2);
    EXPECT_EQ(got[0].tp, want.operating_points[0].tp);
    EXPECT_TRUE(std::isnan(got[0].recall_at_cap_ci.low));
    EXPECT_AGREES(got[1].recall_at_cap_ci.low, want.operating_points[1].recall_at_cap_ci.low);
  }
}

TEST_P(CarriedPoints, OptionsThatTheRowsCannotServeAreRefusedAtOnce) {
  const std::vector labels{0, 1, 1};
  const auto refusal_of = [](const BinaryOptions& wanted, const BinaryBatch& batch) -> std::string {
    return error_from([&] { BinaryEvaluator(wanted).update(batch); }).what();
  };
  BinaryOptions carried = options(), trained = options(), ranked = options();
  carried.at_from = {{"", "best-f1", 0.5}};
  trained.trained_negative_rate = {"0.5"};
  ranked.top_k = {3};
  BinaryBatch hard{{}, labels};
  hard.predicted = labels;
  EXPECT_THAT(refusal_of(carried, hard), testing::HasSubstr("need scores"));
  EXPECT_THAT(refusal_of(trained, hard), testing::HasSubstr("need scores"));
  EXPECT_THAT(refusal_of(ranked, {{}, labels, labels}), testing::HasSubstr("no groups"));
}

}  // namespace
}  // namespace scoresweep::test
