// What verification trials are judged by: the detection cost, min-specificity, and the equal error rate's interval.
#include <gmock/gmock.h>

#include "report/model/numbers.hpp"
#include "support/placements.hpp"
#include "support/reference.hpp"

namespace scoresweep::test {
namespace {

ON_EACH_BACKEND(Verification);

/// A rule, and its MISS x P and FALSE x (1 - P) as whole numbers in the same ratio.
struct CostedRule {
  const char* text;
  long double miss, false_alarm;

  /// The normalised cost times both totals and the lesser cost, so that it is exact.
  [[nodiscard]] long double whole_cost(const Point& at, const Point& end) const {
    return miss * (end.tp - at.tp) * end.fp + false_alarm * at.fp * end.tp;
  }
  [[nodiscard]] double dcf(const Point& at, const Point& end) const {
    return static_cast<double>(whole_cost(at, end) / end.tp / end.fp / std::min(miss, false_alarm));
  }
  [[nodiscard]] Point cheapest(const std::vector<Point>& curve) const {
    return std::ranges::min(curve, {}, [&](const Point& at) { return whole_cost(at, curve.back()); });
  }
};

constexpr std::array<CostedRule, 4> costed_rules{
    {{"dcf=0.01:10:1", 10, 99}, {"dcf=0.5:1:1", 1, 1}, {"dcf=0.7:0.3:0.1", 7, 1}, {"dcf=1e-9:1:1", 1, 999'999'999}}};

TEST_P(Verification, DcfPicksTheLeastCost) {
  BinaryOptions chosen = options();
  for (const CostedRule& rule : costed_rules) chosen.at.emplace_back(rule.text);
  chosen.at.emplace_back("best-youden");
  for (const auto& [rows, levels] : {std::pair(12, 3), {300, 7}, {4100, 1 << 20}}) {
    auto sample = probabilities(rows, levels, rows);
    for (const bool weighted : {false, true}) {
      if (weighted) sample.weights = draws<double>(rows, {1, 2, 7}, 1);
      const std::vector<Point> curve = reference_curve(rows_of(sample));
      const std::vector<OperatingPoint> points = evaluate(chosen, sample.batch()).operating_points;
      for (std::size_t place = 0; place < costed_rules.size(); ++place) {
        const CostedRule& rule = costed_rules[place];
        EXPECT_EQ(double{points[place].threshold}, rule.cheapest(curve).threshold) << rule.text << ", " << rows;
        EXPECT_AGREES(points[place].dcf.value_or(undefined), rule.dcf(rule.cheapest(curve), curve.back()));
      }
      EXPECT_FALSE(points.back().dcf.has_value());
    }
  }
}

TEST_P(Verification, EqualCostsGoToTheHighestThresholdUnlessOneRowDecides) {
  // 0.7 x 0.3 of a miss equals 0.3 x 0.7 of a false alarm, which it does not in doubles.
  constexpr std::uint64_t many = 100'000'000'000'000'000;
  const std::vector<double> scores{3, 2, 1};
  const std::vector<std::uint64_t> negatives{0, 3 * many, 6 * many};
  BinaryOptions chosen = options();
  chosen.at = {"dcf=0.7:0.3:0.7"};
  for (const std::uint64_t extra : {0, 1}) {
    const std::vector<std::uint64_t> positives{many, many + extra, many - extra};
    const BinaryReport report = evaluate(chosen, BinaryBatch{{}, {}, scores, {}, positives, negatives});
    EXPECT_EQ(double{report.operating_points[0].threshold}, extra == 0 ? 3 : 2);
  }
}

TEST_P(Verification, EachLabelHasItsOwnLeastCost) {
  constexpr int columns = 3;
  const auto cells = probabilities(600, 40, 2);
  const std::vector<Row> all = rows_of(cells);
  auto chosen = options<MultilabelOptions>();
  chosen.at = costed_rules[0].text;
  const MultilabelReport report =
      evaluate<MultilabelEvaluator>(chosen, MultilabelBatch{{}, {cells.labels, columns}, {cells.scores, columns}});
  for (int column = 0; column < columns; ++column) {
    std::vector<Row> own;
    for (std::size_t cell = column; cell < all.size(); cell += columns) own.push_back(all[cell]);
    EXPECT_EQ(double{report.per_class[column].threshold}, costed_rules[0].cheapest(reference_curve(own)).threshold);
  }
}

TEST_P(Verification, MinSpecificityIsMaxFprWithNoRounding) {
  // In doubles, 1 - 0.9 is less than 1 in 10.
  const std::vector<double> scores{3, 2, 1};
  const std::vector<std::uint64_t> positives{5, 3, 2}, negatives{0, 1, 9};
  BinaryOptions chosen = options();
  chosen.at = {"min-specificity=0.9", "max-fpr=0.1", "min-specificity=1", "min-specificity=0", "min-specificity=1e-19"};
  const BinaryReport report = evaluate(chosen, BinaryBatch{{}, {}, scores, {}, positives, negatives});
  const std::vector<OperatingPoint>& points = report.operating_points;
  std::vector<double> found(points.size());
  std::ranges::transform(points, found.begin(), [](const OperatingPoint& point) { return double{point.tp}; });
  EXPECT_THAT(found, testing::ElementsAre(8, 8, 5, 10, 10));
  EXPECT_EQ(points[0].recall_at_cap_ci.low, points[1].recall_at_cap_ci.low);
  EXPECT_EQ(points[0].recall_at_cap_ci.high, points[1].recall_at_cap_ci.high);
  EXPECT_THAT(report.warnings, testing::Contains(testing::HasSubstr("min-specificity=0.9 allows fewer than 10")));
}

/// Where one class has all but no error, the interval is that of the other's share, which here is known.
TEST_P(Verification, EerIntervalIsWilsonsWhereOnlyOneClassIsUncertain) {
  constexpr std::uint64_t many = 1'000'000'000'000'000;
  constexpr double z = 1.959963984540054, rows = 200;
  const auto wilson = [&](double errors, double side) {
    return (errors + z * z / 2 + side * z * std::sqrt(errors * (1 - errors / rows) + z * z / 4)) / (rows + z * z);
  };
  const std::vector<double> scores{3, 2, 1};
  for (const std::uint64_t errors : {0, 1, 30}) {
    const std::vector<std::uint64_t> few{200 - errors, 0, errors}, reversed{errors, 0, 200 - errors}, all{0, many, 0};
    for (const auto& [positives, negatives] : {std::pair(few, all), {all, reversed}}) {
      const BinaryReport report = evaluate(options(), BinaryBatch{{}, {}, scores, {}, positives, negatives});
      EXPECT_NEAR(report.eer_ci.low, errors > 0 ? wilson(static_cast<double>(errors) - 0.5, -1) : 0, 1e-9);
      EXPECT_NEAR(report.eer_ci.high, wilson(static_cast<double>(errors), 1), 1e-9);
    }
  }
}

TEST_P(Verification, EerIntervalIgnoresTheScaleOfWeightsAndTheBackEnd) {
  auto sample = probabilities(4100, 1 << 20, 5);
  BinaryOptions on_cpu;
  on_cpu.backend = BackendChoice::cpu;
  const Interval plain = evaluate(on_cpu, sample.batch()).eer_ci;
  EXPECT_LT(plain.low, plain.high);
  EXPECT_EQ(evaluate(options(), sample.batch()).eer_ci.low, plain.low);
  sample.weights.assign(4100, 0.37);
  const Interval weighted = evaluate(options(), sample.batch()).eer_ci;
  EXPECT_NEAR(weighted.low, plain.low, 1e-9);
  EXPECT_NEAR(weighted.high, plain.high, 1e-9);
}

/// Normal scores, whose classes are `distance` apart and are rounded to steps of `grain`, unless that is 0.
struct TrialDesign {
  int targets, nontargets;
  double distance, grain = 0;
  bool weighted = false;

  [[nodiscard]] Sample<double> draw(unsigned seed) const {
    std::mt19937_64 random(seed);
    std::normal_distribution<double> normal;
    Sample<double> sample;
    for (int row = 0; row < targets + nontargets; ++row) {
      const double noise = normal(random), score = noise + (row < targets ? distance : -distance) / 2;
      sample.labels.push_back(row < targets);
      sample.scores.push_back(grain > 0 ? std::floor(score / grain) : score);
      // These weights move each class by 0.5 towards the other.
      if (weighted) sample.weights.push_back(std::exp((row < targets ? -0.5 : 0.5) * noise));
    }
    return sample;
  }
  /// The classes mirror each other about 0, which rounding leaves as a threshold.
  [[nodiscard]] double eer() const { return std::erfc((distance / 2 - (weighted ? 0.5 : 0)) / std::sqrt(2)) / 2; }
};

TEST_P(Verification, EerIntervalCoversTheTruth) {
  const int trials = on_gpu() ? 8 : 400;
  const double slack = 3 * std::sqrt(0.95 * 0.05 / trials);
  BinaryOptions quick = options();
  quick.only.calibration = false;
  quick.at = {"threshold=0"};
  // Each has the most that it may cover: with a handful of errors, no interval can be close to 95%.
  for (const auto& [design, most] : {std::pair(TrialDesign{300, 300, 1.5}, 0.95),
                                     {{60, 900, 1.5}, 0.96},
                                     {{50, 900, 4.6}, 1},
                                     {{500, 500, 5}, 1},
                                     {{300, 300, 1.5, 0.5}, 0.96},
                                     {{300, 600, 3, 0, true}, 0.96}}) {
    double covered = 0;
    for (int seed = 0; seed < trials; ++seed) {
      const Interval interval = evaluate(quick, design.draw(seed).batch()).eer_ci;
      covered += interval.low <= design.eer() && design.eer() <= interval.high;
    }
    EXPECT_GE(covered / trials, 0.95 - slack) << design.targets << " targets, " << design.distance << " apart";
    EXPECT_LE(covered / trials, most + slack) << design.targets << " targets, " << design.distance << " apart";
  }
}

TEST_P(Verification, EerIntervalOfClustersIsTheBootstraps) {
  const int trials = on_gpu() ? 4 : 200;
  const double eer = std::erfc(0.5 / std::sqrt(2)) / 2;
  BinaryOptions quick = options();
  quick.only.calibration = false;
  quick.at = {"threshold=1"};
  BinaryOptions drawn = quick;
  drawn.bootstrap = 96;
  double clustered = 0, naive = 0;
  const auto holds = [&](Interval interval) { return interval.low <= eer && eer <= interval.high; };
  for (int seed = 0; seed < trials; ++seed) {
    const Trial speakers(1200, 20, seed);
    BinaryBatch batch{{}, speakers.labels, speakers.a};
    naive += holds(evaluate(quick, batch).eer_ci);
    batch.clusters = speakers.clusters;
    clustered += holds(evaluate(drawn, batch).eer_ci);
    if (seed > 0) continue;
    EXPECT_TRUE(std::isnan(evaluate(quick, batch).eer_ci.low));
  }
  EXPECT_NEAR(clustered / trials, 0.95, 3 * std::sqrt(0.95 * 0.05 / trials) + 0.01);
  if (on_gpu()) return;
  EXPECT_LT(naive / trials, 0.85);
}

TEST(SmallRates, PrintWithThreeDigitsOfTheirDistanceFromZeroOrOne) {
  for (const auto& [rate, text] : {std::pair(0.0, "0.0000"),
                                   {1.8342e-7, "1.83e-07"},
                                   {0.0018342, "0.00183"},
                                   {-0.0018342, "-0.00183"},
                                   {0.018342, "0.0183"},
                                   {0.99, "0.9900"},
                                   {0.9981658, "0.99817"},
                                   {0.9999, "0.999900"},
                                   {0.99999981658, "0.999999817"},
                                   {1.0, "1.0000"},
                                   {1.0018, "1.0018"}})
    EXPECT_EQ(detail::visual::figure_text(rate), text);
}

}  // namespace
}  // namespace scoresweep::test
