// Models against a baseline: their changes, the intervals of those, the regressions and the verdict.
#include <gmock/gmock.h>

#include <numeric>

#include "support/placements.hpp"

namespace scoresweep::test {
namespace {

ON_EACH_BACKEND(Changes);

/// Probabilities from one signal, which each model blurs with noise of its own.
struct Candidates {
  std::vector<std::uint8_t> labels;
  std::vector<double> signal;
  std::mt19937_64 random;

  /// The rows of a cluster share a part of their signal, and of their chance to be positive.
  Candidates(int rows, unsigned seed, int cluster_rows = 1) : random(seed) {
    double shared = 0;
    for (int row = 0; row < rows; ++row) {
      if (row % cluster_rows == 0) shared = normal();
      labels.push_back(shared + normal() > 1);
      signal.push_back(2.0 * labels.back() - 2 + 0.5 * shared + normal());
    }
  }
  double normal() { return std::normal_distribution<double>()(random); }
  /// `noise(row)` is its size.
  std::vector<double> model(const std::function<double(std::size_t)>& noise, double bias = 0) {
    std::vector<double> scores(signal.size());
    for (std::size_t row = 0; row < signal.size(); ++row)
      scores[row] = 1 / (1 + std::exp(-signal[row] - bias - noise(row) * normal()));
    return scores;
  }
  std::vector<double> model(double noise, double bias = 0) {
    return model([noise](std::size_t /*row*/) { return noise; }, bias);
  }
};

CompareOptions against_old(CompareOptions options, std::vector<std::string> names = {"old", "new"}) {
  options.names = std::move(names);
  options.baseline = "old";
  return options;
}

TEST_P(Changes, AreTheModelMinusTheBaselineWhereverThatStands) {
  Candidates rows(800, 1);
  const auto worse = rows.model(3), old = rows.model(1.5), better = rows.model(0.2);
  CompareOptions wanted = against_old(options<CompareOptions>(), {"worse", "old", "better"});
  wanted.bootstrap = 16;
  const CompareReport report = compare(rows.labels, {worse, old, better}, wanted);
  ASSERT_EQ(report.changes.size(), 2);
  for (const std::size_t index : {0, 1}) {
    const Change& change = report.changes[index];
    const ModelFigures &model = report.models[2 * index], &baseline = report.models[1];
    EXPECT_EQ(change.model, model.name);
    EXPECT_EQ(change.roc_auc_change, model.roc_auc - baseline.roc_auc);
    EXPECT_EQ(change.normalized_entropy_change, model.normalized_entropy - baseline.normalized_entropy);
    EXPECT_EQ(change.mcc_change, model.operating_points[0].mcc - baseline.operating_points[0].mcc);
  }
  EXPECT_EQ(report.changes[0].f1_change_ci.low, report.pairs[0].f1_difference_ci.low);
  EXPECT_EQ(report.changes[1].f1_change_ci.low, -report.pairs[1].f1_difference_ci.high);
  EXPECT_THAT(report.verdict, testing::StartsWith("better, the best of 2 candidates, is better than the baseline old. "
                                                  "Its ROC AUC changes by +0."));
  wanted.baseline.reset();
  EXPECT_TRUE(compare(rows.labels, {worse, old, better}, wanted).changes.empty());
}

TEST_P(Changes, TheVerdictClaimsNoMoreThanTheTest) {
  Candidates rows(800, 2);
  const auto old = rows.model(1);
  const auto verdict_with = [&](const std::vector<double>& scores) {
    return compare(rows.labels, {old, scores}, against_old(options<CompareOptions>())).verdict;
  };
  EXPECT_THAT(verdict_with(rows.model(4)),
              testing::StartsWith("new is worse than the baseline old. Its ROC AUC changes by -0."));
  EXPECT_THAT(verdict_with(rows.model(1)), testing::StartsWith("new is not shown to differ from the baseline old."));
  EXPECT_THAT(verdict_with(old), testing::HasSubstr("changes by +0 (95% interval +0 to +0, p = 1)"));
  EXPECT_THAT(verdict_with(rows.model(0, 3)),
              testing::AllOf(testing::StartsWith("new is better"), testing::HasSubstr("Its log loss is worse")));
}

TEST_P(Changes, RegressionsAreCorrectedOverAllSlicesAndModels) {
  constexpr int count = 4000;
  Candidates rows(count, 3);
  std::vector<std::int32_t> region = integers(count, 6, 4);
  for (int row = 0; row < 100; ++row) region[row] = rows.labels[row] == 0 ? 6 : 0;  // a slice that has no test
  const auto old = rows.model(1.5), steady = rows.model(1);
  const auto broken = rows.model([&](std::size_t row) { return region[row] == 4 ? 12 : region[row] == 1 ? 4 : 0; });
  CompareOptions wanted = against_old(options<CompareOptions>(), {"steady", "old", "new"});
  wanted.by = {"region"};
  const CompareReport report =
      evaluate<CompareEvaluator>(wanted, CompareBatch{{{}, {region}}, rows.labels, {steady, old, broken}});
  ASSERT_EQ(report.regressions.size(), 2);
  const SliceRegression &worst = report.regressions[0], &next = report.regressions[1];
  EXPECT_EQ(std::tie(worst.model, worst.by, worst.value, next.value), std::tuple("new", "region", "4", "1"));
  EXPECT_EQ(worst.rows, std::ranges::count(region, 4));
  EXPECT_EQ(worst.roc_auc_change, report.slices[4].models[2].roc_auc - report.slices[4].models[1].roc_auc);
  EXPECT_THAT(report.verdict, testing::HasSubstr("The worst of 2 regressions is in region=4 ("));
  EXPECT_THAT(report.slices[4].verdict, testing::StartsWith("new, the weakest of 2 candidates, is worse"));
  EXPECT_TRUE(std::isnan(report.slices.at(6).changes.at(0).p_value_holm));

  std::vector<std::pair<double, double>> tests;  // as they are, and corrected
  for (const auto& slice : std::span(report.slices).first(6)) {
    for (const std::size_t model : {0, 1})
      tests.emplace_back(slice.pairs[model].delong_p_value, slice.changes[model].p_value_holm);
  }
  std::ranges::sort(tests);
  double holm = 0;
  for (int rank = 0; rank < 12; ++rank) {
    holm = std::clamp((12 - rank) * tests[rank].first, holm, 1.0);
    EXPECT_EQ(tests[rank].second, holm) << rank;
  }
}

// A unit's influence is the slope of the figure in that unit's weight, which is taken here by moving the weight.
TEST_P(Changes, TheEntropysErrorFollowsFromItsSlopes) {
  constexpr int count = 240;
  Candidates rows(count, 5, 4);
  const auto old = rows.model(1.5, 1), fresh = rows.model(0.5), third = rows.model(1);
  const auto weights = draws<double>(count, {0.1, 1, 7}, 6);
  for (const int cluster_rows : {1, 4}) {
    const auto change_with = [&](int unit, long double factor) {
      long double classes[2] = {}, loss = 0;
      for (int row = 0; row < count; ++row) {
        const bool positive = rows.labels[row] != 0;
        const long double weight = weights[row] * (positive ? 1 : 4) * (row / cluster_rows == unit ? factor : 1);
        classes[positive] += weight;
        loss += weight * std::log(positive ? old[row] / fresh[row] : (1 - old[row]) / (1 - fresh[row]));
      }
      const long double all = classes[0] + classes[1];
      return loss / (classes[0] * std::log(all / classes[0]) + classes[1] * std::log(all / classes[1]));
    };
    const int units = count / cluster_rows;
    long double squares = 0;
    for (int unit = 0; unit < units; ++unit)
      squares += std::pow((change_with(unit, 1 + 1e-5L) - change_with(unit, 1 - 1e-5L)) / 2e-5L, 2);
    const auto reach = static_cast<double>(1.959963984540054 * std::sqrt(squares * units / (units - 1)));

    std::vector<std::int32_t> clusters(cluster_rows > 1 ? count : 0);
    for (int row = 0; row < std::ssize(clusters); ++row) clusters[row] = row / cluster_rows;
    CompareOptions wanted = against_old(options<CompareOptions>());
    wanted.negative_rate = 0.25;
    CompareBatch batch{{weights}, rows.labels, {old, fresh}, {}, {}, {}, clusters};
    const Change of_two = evaluate<CompareEvaluator>(wanted, batch).changes.at(0);
    wanted.names.emplace_back("third");
    batch.scores.emplace_back(third);
    for (const Change& change : {of_two, evaluate<CompareEvaluator>(wanted, batch).changes.at(0)}) {
      EXPECT_AGREES(change.normalized_entropy_change, static_cast<double>(change_with(-1, 1)));
      EXPECT_NEAR(change.normalized_entropy_change_ci.high - change.normalized_entropy_change, reach, 1e-8 * reach);
    }
  }
}

TEST_P(Changes, ASliceOfSomeClustersHasTheIntervalsOfItsRows) {
  constexpr int count = 900, first = 300, own = 310;
  Candidates rows(count, 7, 6);
  const auto old = rows.model(1.5), fresh = rows.model(0.5);
  std::vector<std::int32_t> clusters(count), part(count);
  for (int row = 0; row < count; ++row) {
    clusters[row] = row / 6;
    part[row] = row >= first && row < first + own;
  }
  CompareOptions wanted = against_old(options<CompareOptions>());
  const auto some = [](const auto& column) { return ArrayView(std::span(column).subspan(first, own)); };
  const CompareReport want = evaluate<CompareEvaluator>(
      wanted, CompareBatch{{}, some(rows.labels), {some(old), some(fresh)}, {}, {}, {}, some(clusters)});
  wanted.by = {"part"};
  const CompareFigures got =
      evaluate<CompareEvaluator>(wanted, CompareBatch{{{}, {part}}, rows.labels, {old, fresh}, {}, {}, {}, clusters})
          .slices.at(1);
  EXPECT_EQ(got.models[0].cluster_count, 52);
  for (const auto interval :
       {&Change::roc_auc_change_ci, &Change::log_loss_change_ci, &Change::normalized_entropy_change_ci})
    EXPECT_AGREES((got.changes.at(0).*interval).low, (want.changes.at(0).*interval).low);
}

enum class Sampling : std::uint8_t { plain, weights, fewer_negatives, counts, weights_and_clusters };

/// The old model is so far off that the prevalence's own error is a large part of the entropy's.
Change sampled_change(Sampling sampling, int count, unsigned seed) {
  constexpr int cluster_rows = 5;
  Candidates rows(count, seed, sampling == Sampling::weights_and_clusters ? cluster_rows : 1);
  const auto old = rows.model(1, -1.5), fresh = rows.model(0.5);
  CompareOptions wanted = against_old({});
  wanted.backend = BackendChoice::cpu;
  wanted.threads = 1;
  wanted.only.confusion = false;
  std::vector<double> weights(count), kept_old, kept_fresh;
  std::vector<std::int32_t> clusters(count);
  std::vector<std::uint8_t> kept_labels;
  std::map<std::pair<double, double>, std::array<int, 2>> cells;
  const auto coarse = [](double score) { return (std::floor(8 * score) + 0.5) / 8; };
  for (int row = 0; row < count; ++row) {
    weights[row] = std::exp(0.4 * rows.normal() + 0.1 * rows.signal[row]);
    clusters[row] = row / cluster_rows;
    if (sampling == Sampling::counts) ++cells[{coarse(old[row]), coarse(fresh[row])}][rows.labels[row]];
    if (sampling != Sampling::fewer_negatives || (rows.labels[row] == 0 && rows.random() % 2 == 0)) continue;
    kept_labels.push_back(rows.labels[row]);
    kept_old.push_back(old[row]);
    kept_fresh.push_back(fresh[row]);
  }
  std::vector<int> positives, negatives;
  for (const auto& [scores, counts] : cells) {
    kept_old.push_back(scores.first);
    kept_fresh.push_back(scores.second);
    negatives.push_back(counts[0]);
    positives.push_back(counts[1]);
  }
  CompareBatch batch{{}, rows.labels, {old, fresh}};
  if (sampling == Sampling::weights || sampling == Sampling::weights_and_clusters) batch.weights = weights;
  if (sampling == Sampling::weights_and_clusters) batch.clusters = clusters;
  if (sampling == Sampling::counts) batch = {{}, {}, {kept_old, kept_fresh}, positives, negatives};
  if (sampling == Sampling::fewer_negatives) {
    batch = {{}, kept_labels, {kept_old, kept_fresh}};
    wanted.negative_rate = 0.5;
  }
  return evaluate<CompareEvaluator>(wanted, batch).changes.at(0);
}

TEST(ChangeIntervals, HoldTheTruthUnderEveryKindOfSampling) {
  constexpr int trials = 400;
  const std::pair<double Change::*, Interval Change::*> figures[] = {
      {&Change::roc_auc_change, &Change::roc_auc_change_ci},
      {&Change::log_loss_change, &Change::log_loss_change_ci},
      {&Change::normalized_entropy_change, &Change::normalized_entropy_change_ci}};
  for (const Sampling sampling : {Sampling::plain, Sampling::weights, Sampling::fewer_negatives, Sampling::counts,
                                  Sampling::weights_and_clusters}) {
    const Change truth = sampled_change(sampling, 150'000, 0);
    std::vector<Change> changes;
    for (unsigned seed = 1; seed <= trials; ++seed) changes.push_back(sampled_change(sampling, 1000, seed));
    for (const auto& figure : figures) {
      const auto held = std::ranges::count_if(changes, [&](const Change& change) {
        return (change.*figure.second).low <= truth.*figure.first &&
               truth.*figure.first <= (change.*figure.second).high;
      });
      EXPECT_NEAR(static_cast<double>(held) / trials, 0.95, 0.033)  // three standard errors
          << "sampling " << static_cast<int>(sampling) << ", figure " << &figure - figures;
    }
  }
}

}  // namespace
}  // namespace scoresweep::test
