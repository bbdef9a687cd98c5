// Two classes: the sweep, the rules, the curves and the labels.
#include <gmock/gmock.h>

#include <bit>
#include <limits>
#include <numeric>

#include "support/reference.hpp"

namespace scoresweep::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

ON_EACH_BACKEND(Binary);

BinaryOptions with_every_rule(BinaryOptions options) {
  options.at = {"threshold=0.25",    "max-fpr=0.1", "max-fpr=0", "min-recall=0.8", "min-recall=1",
                "min-precision=0.6", "top=7",       "top=25%",   "cost=1:5",       "cost=3:0",
                "best-f1",           "best-youden", "best-mcc"};
  return options;
}

TEST_P(Binary, TheHeadersExample) {
  const BinaryReport report = binary(std::vector{1, 0, 1, 0}, std::vector{0.9, 0.9, 0.4, 0.1}, options());
  EXPECT_EQ(report.roc_auc, 0.625);
  EXPECT_EQ(report.backend, on_gpu() ? "cuda" : "cpu");
}

TEST_P(Binary, MatchesTheReferenceAroundTileEdges) {
  for (const std::size_t rows : {2, 3, 31, 33, 255, 256, 257, 1023, 1025, 2049, 4097}) {
    for (const double levels : {1.0, 5.0, 1e6}) {
      SCOPED_TRACE(testing::Message() << rows << " rows, " << levels << " levels");
      const auto sample = probabilities(rows, levels, rows);
      const BinaryReport report = evaluate(with_every_rule(options()), sample.batch());
      expect_reference(report, rows_of(sample));
      if (rows < 1100) {
        EXPECT_EQ(report.roc_auc, auc_by_pairs(rows_of(sample)));
      }
    }
  }
}

TEST_P(Binary, RulesHoldForModelsNoBetterThanChance) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    auto sample = probabilities(40 + 130 * seed, seed % 2 == 0 ? 30 : 1e6, seed, seed % 3 == 0 ? 0.95 : 0.3);
    if (seed < 8) std::ranges::shuffle(sample.labels, std::mt19937(seed));
    for (float& score : sample.scores) score = 1 - score;
    expect_reference(evaluate(with_every_rule(options()), sample.batch()), rows_of(sample));
  }
}

TEST_P(Binary, ManyRowsTakeTheBucketsAndHistograms) {
  constexpr std::size_t rows = 540'000;
  const auto check = [&](const auto& sample) {
    BinaryEvaluator evaluator(options());
    evaluator.update(sample.batch(0, 1000));  // these must be carried over when the store changes its form
    evaluator.update(sample.batch(1000, rows));
    expect_reference(evaluator.compute(), rows_of(sample));
  };
  auto narrow = probabilities(rows, 1e9, 1);
  for (std::size_t row = 0; row < rows; row += 2)
    narrow.scores[row] = 0.5F + narrow.scores[row] / 200;  // full buckets too
  check(narrow);
  auto tied = narrow;  // with a score that just fits a byte's count, or just does not, in each class and its own bucket
  for (std::size_t run = 0, row = 0; run < 6; ++run) {
    for (const std::size_t end = row + 255 + run / 2; row < end; ++row) {
      tied.scores[row] = 2 + static_cast<float>(run);
      tied.labels[row] = run % 2;
    }
    for (const std::size_t end = row + 5000; row < end; ++row)
      tied.scores[row] = 2.001F + static_cast<float>(run) + narrow.scores[row] / 200;
  }
  check(tied);
  check(probabilities<double>(rows, 5000, 2));
  auto close = probabilities<double>(rows, 0x1p52, 5);  // all distinct, and half of them alike in their leading bits
  for (std::size_t row = 0; row < rows; row += 2) close.scores[row] = 0.5 + close.scores[row] * 0x1p-30;
  check(close);
  auto saturated = narrow;
  for (float& score : saturated.scores) score = score < 0.5F ? std::pow(score, 12.0F) : 1 - std::pow(1 - score, 12.0F);
  check(saturated);
  check(Sample<std::int16_t>{narrow.labels, integers<std::int16_t>(rows, 1 << 16, 3)});
  if (on_gpu()) return;  // whose weighted path does not change with size
  narrow.weights = integers<double>(rows, 3, 4);
  check(narrow);
  narrow.weights = close.weights = probabilities<double>(rows, 0x1p52, 6).scores;  // which no float holds
  check(narrow);
  check(close);
}

template <class Score>
void check_extremes(const BinaryOptions& options) {
  using Limits = std::numeric_limits<Score>;
  std::vector<Score> pool{
      Limits::lowest(), Limits::max(), Limits::min(), 0, 1, 2, static_cast<Score>(Limits::max() - 1)};
  if constexpr (Limits::has_infinity) {
    pool.insert(pool.end(), {-Score{0}, Limits::infinity(), -Limits::infinity(), Limits::denorm_min(),
                             -Limits::denorm_min(), 1 + Limits::epsilon()});
  }
  const Sample<Score> sample{integers<std::uint8_t>(700, 2, 1), draws(700, pool, 2)};
  expect_reference(evaluate(options, sample.batch()), rows_of(sample));
}

// Full buckets of float32 are folded from their moments, and the same scores as float64 one step at a time.
TEST(CpuBuckets, MomentsGiveTheSumsOfTheSteps) {
  constexpr std::size_t rows = 540'000;
  const std::vector<float> starts{1e-30F, 3e-9F, 0.003F, 0.124F, 0.26F, 0.49F, 0.74F, 0.93F, 0.996F};
  for (const bool logits : {false, true}) {
    Sample sample = probabilities(rows, 1e9, 7, logits ? 0.05 : 0.4);
    for (std::size_t row = 0; row < rows; ++row) {
      const float start = starts[row % starts.size()], spread = row % 5000 == 0 ? 0 : sample.scores[row] / 300;
      sample.scores[row] = (logits ? 24 * start - 12 : start) * (1 + spread);
    }
    std::fill_n(sample.scores.begin(), 182, 0.26001F);  // more than is folded so, and less than a byte holds
    const std::vector<double> wide(sample.scores.begin(), sample.scores.end());
    for (const bool lower_is_positive : {false, true}) {
      BinaryOptions chosen;
      chosen.backend = BackendChoice::cpu;
      chosen.logits = logits;
      chosen.lower_is_positive = lower_is_positive;
      for (const bool ranking : {true, false}) {  // without its searches, nearly every bucket is folded whole
        chosen.only.ranking = chosen.only.confusion = ranking;
        const BinaryReport got = binary(sample.labels, sample.scores, chosen),
                           want = binary(sample.labels, wide, chosen);
        EXPECT_EQ(got.distinct_scores, want.distinct_scores);
        for (const auto figure : {&BinaryReport::roc_auc, &BinaryReport::roc_auc_se, &BinaryReport::roc_auc_p_value,
                                  &BinaryReport::average_precision, &BinaryReport::log_loss, &BinaryReport::brier,
                                  &BinaryReport::mean_score, &BinaryReport::ece})
          EXPECT_AGREES(got.*figure, want.*figure);
      }
    }
  }
}

TEST_P(Binary, OrdersTheExtremesOfEveryType) {
  std::apply([&](auto... zeros) { (check_extremes<decltype(zeros)>(options()), ...); },
             std::tuple<float, double, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                        std::uint32_t, std::int64_t, std::uint64_t>{});
}

TEST_P(Binary, ReadsHalfPrecision) {
  const std::vector<std::uint16_t> halves{0x0000, 0x8000, 0x0001, 0x0400, 0x3800, 0x3BFF, 0x3C00};
  const std::vector<float> values{0, 0, 0x1p-24F, 0x1p-14F, 0.5F, 1 - 0x1p-11F, 1};
  const Sample<float> half{integers<std::uint8_t>(300, 2, 1), draws(300, values, 2)};
  expect_reference(binary(half.labels, {draws(300, halves, 2).data(), 300, DataType::f16}, options()), rows_of(half));

  auto brain = probabilities(300, 64, 3);
  std::vector<std::uint16_t> tops(300);
  std::ranges::transform(brain.scores, tops.begin(),
                         [](float score) { return std::bit_cast<std::uint32_t>(score) >> 16; });
  expect_reference(binary(brain.labels, {tops.data(), 300, DataType::bf16}, options()), rows_of(brain));
}

TEST_P(Binary, WideIntegerThresholdsAreExact) {
  constexpr std::int64_t base = (std::int64_t{1} << 62) + 1;
  BinaryOptions chosen = options();
  chosen.at = {"best-f1", "threshold=" + std::to_string(base + 1), "threshold=0.5"};
  const BinaryReport report = binary(std::vector{0, 1, 1}, std::vector{base, base + 1, base + 2}, chosen);
  EXPECT_EQ(report.operating_points[0].threshold.value(), Number(base + 1).value());
  EXPECT_EQ(report.operating_points[1].fp, 0);
  EXPECT_EQ(report.operating_points[2].threshold, 1);
}

TEST_P(Binary, OneClassLeavesAreasUndefined) {
  for (const std::uint8_t label : {0, 1}) {
    auto sample = probabilities(300, 50, 1);
    std::ranges::fill(sample.labels, label);
    const BinaryReport report = evaluate(with_every_rule(options()), sample.batch());
    expect_reference(report, rows_of(sample));
    EXPECT_THAT(report.warnings, Contains(HasSubstr(label == 0 ? "no positives" : "no negatives")));
  }
}

TEST_P(Binary, AnySplitAndOrderGiveTheSameBits) {
  const auto sample = probabilities(9000, 3000, 1);
  BinaryOptions plain = with_every_rule({});
  plain.backend = BackendChoice::cpu;
  const BinaryReport whole = evaluate(plain, sample.batch());
  for (unsigned seed = 0; seed < 4; ++seed) {
    std::vector<std::size_t> cuts = integers<std::size_t>(6, 9000, seed);
    cuts.insert(cuts.end(), {0, 0, 9000});
    std::ranges::sort(cuts);
    BinaryEvaluator ours(with_every_rule(options())), other(plain);
    for (std::size_t part = cuts.size() - 1; part > 0; --part) {
      (seed % 2 == 1 && part % 3 == 0 ? other : ours).update(sample.batch(cuts[part - 1], cuts[part]));
      if (part == 4) static_cast<void>(ours.compute());  // more may come after a report
    }
    ours.merge(other);
    expect_identical(ours.compute(), whole);
  }
}

TEST_P(Binary, LogitsGiveProbabilitiesWithoutSaturating) {
  auto sample = probabilities<double>(2000, 1e6, 1);
  for (double& score : sample.scores) score = std::pow(score * 12 - 5, 3);
  BinaryOptions chosen = options();
  chosen.logits = true;
  expect_reference(evaluate(chosen, sample.batch()), rows_of(sample), true);
}

TEST_P(Binary, LowerIsPositiveMirrorsTheScores) {
  auto sample = probabilities<double>(900, 64, 1);
  const BinaryReport upright = evaluate(options(), sample.batch());
  for (double& score : sample.scores) score = 1 - score;
  BinaryOptions chosen = options();
  chosen.lower_is_positive = true;
  const BinaryReport mirrored = evaluate(chosen, sample.batch());
  EXPECT_EQ(mirrored.roc_auc, upright.roc_auc);
  EXPECT_AGREES(mirrored.ece, upright.ece);
  EXPECT_AGREES(mirrored.brier, upright.brier);
  EXPECT_EQ(mirrored.operating_points[1].threshold, 1 - upright.operating_points[1].threshold);
  EXPECT_THAT(evaluate(options(), sample.batch()).warnings, Contains(HasSubstr("`lower_is_positive`")));
}

TEST_P(Binary, PartialAreaIsInterpolatedAtItsEdge) {
  BinaryOptions chosen = options();
  chosen.partial_auc = 0.25;  // half of the diagonal step from (0, 1/2) to (1/2, 1)
  const BinaryReport report = binary(std::vector{1, 1, 0, 0}, std::vector{0.9, 0.5, 0.5, 0.1}, chosen);
  EXPECT_AGREES(report.partial_auc, 0.25 * 0.625);
  EXPECT_AGREES(report.partial_auc_standardized, (1 + 0.125 / 0.21875) / 2);
}

TEST_P(Binary, DecimalCostsTieExactly) {
  BinaryOptions chosen = options();
  chosen.at = {"cost=0.1:0.3"};  // three false positives cost one false negative, though not in doubles
  const BinaryReport report = binary(std::vector{1, 0, 0, 0, 1}, std::vector{9, 5, 5, 5, 5}, chosen);
  EXPECT_EQ(report.operating_points[0].threshold, 9);
}

TEST_P(Binary, TheCurveHasEveryDistinctScore) {
  const auto sample = probabilities(5000, 2500, 1);
  BinaryEvaluator evaluator(options());
  evaluator.update(sample.batch());
  const std::vector<CurvePoint> got = curve_of(evaluator);
  const std::vector<Point> want = reference_curve(rows_of(sample));
  ASSERT_EQ(got.size(), want.size());
  for (std::size_t index = 0; index < got.size(); ++index) {
    ASSERT_TRUE(double{got[index].threshold} == want[index].threshold && double{got[index].tp} == want[index].tp &&
                double{got[index].fp} == want[index].fp)
        << index;
  }
  EXPECT_EQ(curve_of(evaluator, std::ssize(want)).size(), want.size());
}

TEST_P(Binary, AThinnedCurveKeepsItsShapeEndsAndCorner) {
  const auto sample = probabilities(50'000, 1e9, 1, 0.02);
  BinaryEvaluator evaluator(options());
  evaluator.update(sample.batch());
  EXPECT_EQ(curve_of(evaluator, 2).size(), 2);
  const std::vector<CurvePoint> thin = curve_of(evaluator, 300);
  double area = 0;
  for (std::size_t index = 1; index < thin.size(); ++index)
    area += (thin[index].fpr - thin[index - 1].fpr) * (thin[index].recall + thin[index - 1].recall) / 2;
  EXPECT_LE(thin.size(), 300);
  EXPECT_NEAR(area, evaluator.compute().roc_auc, 1e-3);
  EXPECT_EQ(thin.back().recall + thin.back().fpr, 2);
  EXPECT_GE(std::ranges::count_if(thin, [](const CurvePoint& point) { return point.fpr < 1e-3; }), 10);
}

TEST_P(Binary, CountsHardPredictions) {
  const auto labels = integers<std::int64_t>(10'001, 2, 1);
  const auto predicted = integers<float>(10'001, 2, 2);
  const BinaryReport report = evaluate(options(), BinaryBatch{{}, labels, {}, predicted});
  const double hits = std::inner_product(labels.begin(), labels.end(), predicted.begin(), 0.0);
  EXPECT_EQ(report.operating_points.at(0).tp, hits);
  EXPECT_EQ(report.operating_points.at(0).fp, std::reduce(predicted.begin(), predicted.end()) - hits);
  EXPECT_EQ(report.positives, std::reduce(labels.begin(), labels.end(), 0.0));
}

TEST_P(Binary, FindsThePositiveClassOnlyWhereItIsEvident) {
  const std::vector scores{0.9, 0.1, 0.8};
  const std::vector indices{0, 1, 2};
  const auto with = [&](const std::vector<std::string>& names, const std::optional<std::string>& positive = {}) {
    BinaryOptions chosen = options();
    chosen.positive = positive;
    return binary({indices, names}, scores, chosen);
  };
  EXPECT_EQ(with({"Yes", "no", " YES "}).roc_auc, 1);
  EXPECT_EQ(with({"+1", "-1", "1.0"}).positive_class, "1");
  EXPECT_EQ(with({"cat", "dog", "Cat"}, "cat").positives, 2);
  EXPECT_THAT(with({"cat", "dog", "eel"}, "cat").warnings, Contains(HasSubstr("dog, eel")));
  EXPECT_THAT(error_from([&] { with({"2", "1", "2"}); }).what(), HasSubstr("`positive`"));
  EXPECT_THAT(error_from([&] { with({"cat", "dog", "cat"}, "cow"); }).what(), HasSubstr("'cow' never occurs"));
  EXPECT_EQ(error_from([&] { with({"0", "1", "2"}); }).row(), 2);
}

TEST_P(Binary, NamesTheFirstMissingValueOrDropsThemAll) {
  auto sample = probabilities(9000, 100, 1);
  sample.scores[7000] = sample.scores[8500] = sample.scores[20] = std::numeric_limits<float>::quiet_NaN();
  sample.labels[20] = 9;
  BinaryOptions chosen = options();
  chosen.ignore_label = "9";
  BinaryEvaluator evaluator(chosen);
  const InputError error = error_from([&] {
    evaluator.update(sample.batch(0, 5000));
    evaluator.update(sample.batch(5000, 9000));
    static_cast<void>(evaluator.compute());
  });
  EXPECT_EQ(error.row(), 7000);
  EXPECT_EQ(error.field(), "scores");
  EXPECT_THROW(static_cast<void>(evaluator.compute()), InputError);
  evaluator.reset();
  evaluator.update(sample.batch(0, 5000));
  EXPECT_EQ(evaluator.compute().rows_dropped, 1);

  chosen.missing = Missing::drop;
  std::vector<Row> rows = rows_of(sample);
  std::erase_if(rows, [](const Row& row) { return std::isnan(row.score); });
  const BinaryReport report = evaluate(chosen, sample.batch());
  EXPECT_EQ(report.rows_dropped, 3);
  expect_reference(report, rows);
}

TEST_P(Binary, RefusesBatchesThatDoNotFitAndCarriesOn) {
  BinaryEvaluator evaluator(options());
  EXPECT_THAT(error_from([&] { static_cast<void>(evaluator.compute()); }).what(), HasSubstr("no rows"));
  evaluator.update(std::vector{0, 1}, std::vector{0.1F, 0.9F});
  EXPECT_THAT(error_from([&] { evaluator.update(std::vector{0, 1, 1}, std::vector{0.1F, 0.9F}); }).what(),
              HasSubstr("3"));
  EXPECT_THAT(error_from([&] { evaluator.update(std::vector{0, 1}, std::vector{0.1, 0.9}); }).what(),
              HasSubstr("float64"));
  EXPECT_EQ(evaluator.compute().rows, 2);
}

TEST_P(Binary, NetBenefitNeedsTheProbabilityOfTheThreshold) {
  const auto benefit = [&](const std::vector<double>& scores, const std::string& threshold, bool logits, bool lower) {
    BinaryOptions chosen = options();
    chosen.at = {"threshold=" + threshold};
    chosen.logits = logits;
    chosen.lower_is_positive = lower;
    return binary(std::vector{1, 1, 0, 0, 0}, scores, chosen).operating_points.at(0).net_benefit;
  };
  // Each selects both positives and one negative.
  EXPECT_AGREES(benefit({0.9, 0.3, 0.6, 0.1, 0.1}, "0.2", false, false), (2 - 0.25) / 5);
  EXPECT_AGREES(benefit({0.1, 0.7, 0.4, 0.9, 0.9}, "0.8", false, true), (2 - 0.25) / 5);
  EXPECT_AGREES(benefit({3, 2, 2, 0, 0}, "1", true, false), (2 - std::exp(1)) / 5);
  EXPECT_AGREES(benefit({-3, -2, -2, 0, 0}, "-1", true, true), (2 - std::exp(1)) / 5);
  EXPECT_TRUE(std::isnan(benefit({3, 2, 2, 0, 0}, "0.5", false, false)));
  EXPECT_TRUE(std::isnan(benefit({1, 0.3, 0.6, 0.1, 0.1}, "1", false, false)));
  EXPECT_TRUE(std::isnan(benefit({1, 0.3, 0.6, 0.1, 0.1}, "-2", false, false)));
}

TEST(BinaryOptionChecks, RefuseBadRules) {
  for (const char* rule :
       {"max-fpr=2", "top=1.5", "top=-1", "cost=1", "cost=0:0", "threshold=nan", "best-fbeta", "best", "best-f1=2"}) {
    BinaryOptions options;
    options.backend = BackendChoice::cpu;
    options.at = {rule};
    EXPECT_THAT(error_from([&] { const BinaryEvaluator evaluator(options); }).what(), HasSubstr(rule));
  }
}

TEST(Confusion, HoldsAtTheExtremes) {
  const Rates textbook = confusion(5, 2, 3, 17, {2.0, -1.0});
  EXPECT_AGREES(textbook.mcc, 79 / std::sqrt(7.0 * 8 * 19 * 20));
  EXPECT_AGREES(textbook.f_beta.value_or(0), 25.0 / 39);
  EXPECT_AGREES(textbook.power_mean.value_or(0), textbook.f1);
  EXPECT_AGREES(confusion(5e12, 2e12, 3e12, 17e12).kappa, textbook.kappa);
  EXPECT_TRUE(std::isinf(confusion(7, 0, 0, 9).lr_positive));
  EXPECT_TRUE(std::isnan(confusion(0, 0, 1, 99).precision));
  EXPECT_THROW(static_cast<void>(confusion(5, -1, 2, 3)), InputError);
}

}  // namespace
}  // namespace scoresweep::test
