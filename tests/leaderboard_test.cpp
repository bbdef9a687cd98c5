// Comparisons of K-class models against plain sums, and the ranks of every comparison.
#include <gmock/gmock.h>

#include <filesystem>
#include <map>

#include "support/contest.hpp"

namespace scoresweep::test {
namespace leaderboards {
namespace {

using testing::HasSubstr;
using Ranks = std::vector<std::tuple<std::string, int, int>>;
using Guesses = std::vector<std::int32_t>;

ON_EACH_BACKEND(Leaderboard);

constexpr double normal_95 = 1.959963984540054;

Ranks ranks_in(const std::vector<Standing>& board) {
  Ranks ranks;
  for (const Standing& standing : board) ranks.emplace_back(standing.name, standing.best_rank, standing.worst_rank);
  return ranks;
}

/// For each row: whether its class is among the first k or, for k of 0, its log loss.
std::vector<double> values_of(const Contest& contest, std::size_t model, int k) {
  std::vector<double> values;
  for (std::size_t row = 0; row < contest.labels.size(); ++row) {
    const float* const own = &contest.scores[model][row * contest.classes];
    const int truth = contest.labels[row];
    int ahead = 0;
    for (int other = 0; other < contest.classes; ++other)
      ahead += int{own[other] > own[truth] || (own[other] == own[truth] && other < truth)};
    values.push_back(k == 0 ? -std::log(double{own[truth]}) : ahead < k ? 1 : 0);
  }
  return values;
}

struct PlainMean {
  double mean = 0, reach = 0, z = 0;
};

PlainMean plain_mean(const Contest& contest, const std::vector<double>& values) {
  std::map<std::size_t, std::pair<double, double>> units;
  double weight = 0, total = 0, scatter = 0, squares = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double own = contest.weights.empty() ? 1 : contest.weights[row];
    if (own == 0) continue;
    auto& unit = units[contest.clusters.empty() ? row : contest.clusters[row]];
    unit = {unit.first + own, unit.second + own * values[row]};
    weight += own;
    total += own * values[row];
  }
  for (const auto& [id, unit] : units) {
    scatter += std::pow(unit.second - unit.first * total / weight, 2);
    squares += unit.second * unit.second;
  }
  const auto count = static_cast<double>(units.size());
  return {total / weight, normal_95 * std::sqrt(scatter * count / (count - 1)) / weight, total / std::sqrt(squares)};
}

void expect_plain_pairs(const MulticlassCompareFigures& got, const Contest& contest) {
  std::size_t index = 0;
  for (std::size_t a = 0; a < contest.scores.size(); ++a) {
    for (std::size_t b = a + 1; b < contest.scores.size(); ++b) {
      const MulticlassPairFigures& pair = got.pairs.at(index++);
      const auto expect = [&](int k, double difference, Interval interval) {
        std::vector<double> values = values_of(contest, a, k);
        std::ranges::transform(values, values_of(contest, b, k), values.begin(), std::minus{});
        const PlainMean want = plain_mean(contest, values);
        EXPECT_NEAR(difference, want.mean, 1e-12) << k;
        EXPECT_NEAR(interval.low, want.mean - want.reach, 1e-12) << k;
        EXPECT_NEAR(interval.high, want.mean + want.reach, 1e-12) << k;
        return want.z;
      };
      const double z = expect(1, pair.accuracy_difference, pair.accuracy_difference_ci);
      expect(0, pair.log_loss_difference, pair.log_loss_difference_ci);
      for (const int k : {2, 3})
        expect(k, pair.top_k_accuracy_difference.at(k), pair.top_k_accuracy_difference_ci.at(k));
      if (contest.weights.empty() && contest.clusters.empty()) continue;
      EXPECT_NEAR(pair.mcnemar_p_value, std::erfc(std::abs(z) / std::sqrt(2)), 1e-12);
    }
  }
}

MulticlassCompareReport report_on(const Contest& contest, const MulticlassCompareOptions& options) {
  return evaluate<MulticlassCompareEvaluator>(options, contest.batch());
}

TEST_P(Leaderboard, PairsAreThePlainMeansOfRowsWeightsAndClusters) {
  for (const int variant : {0, 1, 2, 3}) {
    Contest contest(601, variant == 1 ? 40 : 5, 4);
    if (variant % 2 == 1) contest.weights = draws<double>(601, {0, 0.5, 1, 7}, 9);
    if (variant >= 2) contest.clusters = integers(601, 30, 8);
    const auto got = report_on(contest, contest.options(GetParam()));
    expect_plain_pairs(got, contest);
    if (variant < 2) continue;
    const PlainMean top = plain_mean(contest, values_of(contest, 3, 2));
    EXPECT_NEAR(got.models[3].top_k_accuracy_ci.at(2).low, top.mean - top.reach, 1e-12);
    const PlainMean right = plain_mean(contest, values_of(contest, 1, 1));
    EXPECT_NEAR(got.models[1].accuracy_ci.high, right.mean + right.reach, 1e-12);
    EXPECT_EQ(got.models[1].cluster_count, 30);
  }
}

TEST_P(Leaderboard, ModelsHaveTheFiguresOfMulticlassInAnyTypeAndLayout) {
  for (const bool logits : {false, true}) {
    Contest contest(300, 6, 2);
    if (logits) contest.weights = draws<double>(300, {0, 0.5, 3}, 9);
    const auto whole_numbers = integers<std::int8_t>(1800, 4, 5);
    const auto by_column = draws<double>(1800, {0.1, 0.2, 0.3}, 6);
    MulticlassCompareBatch batch = contest.batch();
    batch.scores = {batch.scores[0], {whole_numbers, 6}, {by_column, 6, 300}};
    auto chosen = contest.options(GetParam());
    chosen.names = {"floats", "whole", "columns"};
    chosen.logits = logits;
    const auto got = evaluate<MulticlassCompareEvaluator>(chosen, batch);
    for (std::size_t model = 0; model < 3; ++model) {
      const MulticlassFigures want = evaluate<MulticlassEvaluator>(
          MulticlassOptions(chosen), MulticlassBatch{{batch.weights}, batch.labels, batch.scores[model]});
      const MulticlassFigures& own = got.models[model];
      for (const auto figure : {&MulticlassFigures::accuracy, &MulticlassFigures::mcc, &MulticlassFigures::log_loss,
                                &MulticlassFigures::brier, &MulticlassFigures::ece})
        EXPECT_AGREES(own.*figure, want.*figure) << model;
      EXPECT_AGREES(own.macro.f1, want.macro.f1);
      EXPECT_AGREES(own.accuracy_ci.low, want.accuracy_ci.low);
      EXPECT_AGREES(own.top_k_accuracy.at(3), want.top_k_accuracy.at(3));
    }
    if (logits) continue;
    EXPECT_TRUE(std::isnan(got.pairs[0].log_loss_difference_ci.low));
    EXPECT_THAT(got.warnings, testing::Contains(HasSubstr("The scores of whole are not probabilities")));
    EXPECT_THAT(got.warnings, testing::Contains(HasSubstr("of columns do not sum to 1")));
  }
}

TEST_P(Leaderboard, ARowThatOneModelLacksIsRefusedOrDroppedForAll) {
  Contest contest(200, 4, 3);
  auto chosen = contest.options(GetParam());
  const auto want = evaluate<MulticlassCompareEvaluator>(chosen, contest.batch(0, 198));
  contest.scores[2][199 * 4 + 1] = NAN;
  contest.labels[198] = 255;
  chosen.ignore_label = "255";
  const InputError error = error_from([&] { report_on(contest, chosen); });
  EXPECT_EQ(error.field(), "scores[2]");
  EXPECT_EQ(error.row(), 199);
  chosen.missing = Missing::drop;
  const auto got = report_on(contest, chosen);
  expect_same_contest(got, want);
  EXPECT_EQ(got.rows_dropped, 2);
}

TEST_P(Leaderboard, SlicesFiltersMergesAndSummariesGiveThePlainReport) {
  const std::string path = testing::TempDir() + (on_gpu() ? "leaderboard_cuda.sweep" : "leaderboard_cpu.sweep");
  for (const bool clustered : {false, true}) {
    Contest contest(500, 4, 3);
    if (clustered) contest.clusters = integers(500, 40, 8);
    const auto chosen = contest.options(GetParam());
    MulticlassCompareEvaluator first(chosen), second(chosen), third(chosen);
    first.update(contest.batch(0, 100));
    second.update(contest.batch(100, 300));
    third.update(contest.batch(300, 500));
    const auto last_rows = third.compute();
    third.save(path);
    auto loaded = MulticlassCompareEvaluator::load(path);
    first.merge(second);
    loaded.merge(first);
    expect_same_contest(loaded.compute(), report_on(contest, chosen));

    auto other = chosen;
    other.top_k = {2};
    EXPECT_THAT(error_from([&] { MulticlassCompareEvaluator(other).merge(path); }).what(), HasSubstr("top_k"));

    std::vector<std::int32_t> late(500);
    std::fill(late.begin() + 300, late.end(), 1);
    MulticlassCompareBatch batch = contest.batch();
    other = chosen;
    other.by = {"late"};
    batch.by = {late};
    expect_same_contest(evaluate<MulticlassCompareEvaluator>(other, batch).slices.at(1), last_rows);
    other.where = {"late==1"};
    batch.where = {late};
    expect_same_contest(evaluate<MulticlassCompareEvaluator>(other, batch), last_rows);
  }
  std::filesystem::remove(path);
}

TEST(LeaderboardBudget, ClustersThatDoNotFitAreSummedInRanges) {
  Contest contest(30'000, 4, 4);
  contest.clusters = integers(30'000, 100'000, 8);
  auto chosen = contest.options(BackendChoice::cpu);
  chosen.memory = 32 << 20;
  const auto got = report_on(contest, chosen);
  expect_plain_pairs(got, contest);
  EXPECT_GT(got.bytes_spilled, 0);
}

TEST_P(Leaderboard, RefusesWhatItCannotCompare) {
  const Contest contest(12, 4, 2);
  auto chosen = contest.options(GetParam());
  MulticlassCompareBatch batch = contest.batch();
  const auto refusal = [&] {
    return std::string(error_from([&] { evaluate<MulticlassCompareEvaluator>(chosen, batch); }).what());
  };
  batch.scores[1] = {std::span(contest.scores[1]).first(36), 3};
  EXPECT_THAT(refusal(), HasSubstr("m1 has 3 columns of scores, but m0 has 4"));
  batch.scores.pop_back();
  EXPECT_THAT(refusal(), HasSubstr("each of the 2 models"));
  batch = {{}, contest.labels, {}, {contest.labels, contest.labels}};
  EXPECT_THAT(refusal(), HasSubstr("need scores"));
  chosen.ovo = true;
  EXPECT_THAT(refusal(), HasSubstr("need a ranking"));
}

TEST_P(Leaderboard, HardPredictionsMatchLabelsInAnySpellingAndClassesTakeTheirNames) {
  const std::vector<std::string> words{"2", "False", "true", "NA"};
  const Guesses labels{0, 1, 2, 1, 1}, spelled{1, 2, 0, 1, 3};
  const std::vector<double> numbers{0, 1, 2, 1, 1};
  auto chosen = options<MulticlassCompareOptions>();
  chosen.names = {"numbers", "words"};
  chosen.class_names = {"cat", "dog", "fox"};
  const MulticlassCompareBatch batch{{}, labels, {}, {numbers, {spelled, words}}};
  EXPECT_EQ(error_from([&] { evaluate<MulticlassCompareEvaluator>(chosen, batch); }).field(), "predicted[1]");
  chosen.missing = Missing::drop;
  const auto got = evaluate<MulticlassCompareEvaluator>(chosen, batch);
  EXPECT_EQ(got.pairs[0].accuracy_difference, 0.25);
  EXPECT_AGREES(got.pairs[0].accuracy_difference_ci.high, 0.25 + normal_95 / 4);
  EXPECT_EQ(got.models[1].classes, chosen.class_names);
}

/// Each model gets wrong so many of the first rows, of labels 0 and 1 in turn.
struct Staircase {
  Guesses labels;
  std::vector<Guesses> guesses;

  Staircase(int rows, const std::vector<int>& errors) {
    for (int row = 0; row < rows; ++row) labels.push_back(row % 2);
    for (const int wrong : errors) {
      Guesses& own = guesses.emplace_back(labels);
      for (int row = 0; row < wrong; ++row) own[row] = 1 - own[row];
    }
  }
  [[nodiscard]] std::vector<ArrayView> views() const { return {guesses.begin(), guesses.end()}; }
};

// Seven rows one way have p = 1/64, which is doubled among the three pairs of the baseline, and tripled among all six.
TEST_P(Leaderboard, RanksUseAllPairsWhileTheBaselinesPairsAreCorrectedAlone) {
  const Staircase steps(100, {7, 0, 40, 7});
  const Ranks want{{"best", 1, 1}, {"old", 2, 3}, {"twin", 2, 3}, {"weak", 4, 4}};
  auto many = options<MulticlassCompareOptions>();
  many.names = {"old", "best", "weak", "twin"};
  many.baseline = "old";
  const auto got =
      evaluate<MulticlassCompareEvaluator>(many, MulticlassCompareBatch{{}, steps.labels, {}, steps.views()});
  EXPECT_EQ(ranks_in(got.leaderboard), want);
  ASSERT_EQ(got.pairs.size(), 3);
  EXPECT_AGREES(got.pairs[0].mcnemar_p_value, 1.0 / 64);
  EXPECT_AGREES(got.pairs[0].mcnemar_p_value_holm, 2.0 / 64);
  EXPECT_THAT(got.verdict, HasSubstr("best has the highest accuracy, 1, and is shown to be better than every other"));
  EXPECT_THAT(got.verdict, HasSubstr("5 of the 6 pairs"));
  EXPECT_THAT(got.verdict, HasSubstr("old: 1 shown to be better, 1 worse, and 1 not shown to differ"));

  auto two = options<CompareOptions>();
  two.names = many.names;
  two.baseline = "old";
  const auto hard = evaluate<CompareEvaluator>(two, CompareBatch{{}, steps.labels, {}, {}, {}, {}, {}, steps.views()});
  EXPECT_EQ(ranks_in(hard.leaderboard), want);
  EXPECT_AGREES(hard.changes.at(0).p_value_holm, 2.0 / 64);
  EXPECT_THAT(hard.verdict, HasSubstr("is better than the baseline old. Its accuracy changes by +0.07 (McNemar's p"));
  EXPECT_THAT(hard.pairs[1].verdict,
              HasSubstr("The accuracy of old is 0.33 higher than that of weak. That is unlikely"));

  const auto with_baseline = compare(steps.labels, steps.views(), two);
  two.baseline.reset();
  const auto without = compare(steps.labels, steps.views(), two);
  EXPECT_EQ(ranks_in(with_baseline.leaderboard), want);
  EXPECT_EQ(ranks_in(without.leaderboard), want);
  EXPECT_EQ(with_baseline.pairs.size(), 3);
  EXPECT_AGREES(with_baseline.pairs[0].delong_p_value_holm, 2 * without.pairs[0].delong_p_value);
}

TEST_P(Leaderboard, HardPredictionsRegressInAccuracyAndTheVerdictNamesWhoElseCouldLead) {
  const Staircase steps(200, {0, 30, 3});
  Guesses part(200);
  std::fill(part.begin() + 10, part.end(), 1);
  auto two = options<CompareOptions>();
  two.names = {"old", "new", "close"};
  two.baseline = "old";
  two.by = {"part"};
  const auto got =
      evaluate<CompareEvaluator>(two, CompareBatch{{{}, {part}}, steps.labels, {}, {}, {}, {}, {}, steps.views()});
  ASSERT_EQ(got.regressions.size(), 2);
  EXPECT_THAT(got.verdict, HasSubstr("part=0 (10 rows), where the accuracy of new changes by -1 (McNemar's p"));

  auto many = options<MulticlassCompareOptions>();
  many.names = two.names;
  EXPECT_THAT(
      evaluate<MulticlassCompareEvaluator>(many, MulticlassCompareBatch{{}, steps.labels, {}, steps.views()}).verdict,
      HasSubstr("do not show that it is the best: close could also be first"));
}

// A model gives the true class of three a probability of 0.6, 0.3 or 0.1, by a draw that it shares with the other
// models in half of the rows. With clusters, five rows share each draw.
TEST(LeaderboardCoverage, IntervalsAndRankRangesHoldTheTruth) {
  constexpr int trials = 300, rows = 500;
  const std::vector<double> accuracies{0.7, 0.69, 0.68, 0.55};
  const auto loss_at = [](double right) {
    return -right * std::log(0.6) - (1 - right) * (std::log(0.3) + std::log(0.1)) / 2;
  };
  const Guesses labels(rows);
  std::mt19937_64 random(7);
  std::uniform_real_distribution<double> uniform;
  for (const int run : {1, 5}) {
    int accuracy = 0, top = 0, loss = 0, own_top = 0, ranks = 0, told_apart = 0;
    for (int trial = 0; trial < trials; ++trial) {
      Contest contest(0, 3, 4);
      contest.labels = labels;
      for (int first = 0; first < rows; first += run) {
        const double shared = uniform(random);
        for (std::size_t model = 0; model < 4; ++model) {
          const double draw = uniform(random) < 0.5 ? shared : uniform(random), right = accuracies[model];
          std::array scores{0.6F, 0.3F, 0.1F};
          std::swap(scores[0], scores[draw < right ? 0 : draw < (1 + right) / 2 ? 1 : 2]);
          for (int row = 0; row < run; ++row) std::ranges::copy(scores, std::back_inserter(contest.scores[model]));
        }
        if (run > 1) contest.clusters.resize(first + run, first);
      }
      if (run > 1) contest.weights = draws<double>(rows, {0.5, 1, 3}, trial);
      auto chosen = contest.options(BackendChoice::cpu);
      chosen.threads = 1;
      const auto got = report_on(contest, chosen);
      const auto holds = [](Interval interval, double truth) {
        return int{interval.low <= truth && truth <= interval.high};
      };
      const MulticlassPairFigures& pair = got.pairs[2];
      accuracy += holds(pair.accuracy_difference_ci, 0.15);
      top += holds(pair.top_k_accuracy_difference_ci.at(2), 0.075);
      loss += holds(pair.log_loss_difference_ci, loss_at(0.7) - loss_at(0.55));
      own_top += holds(got.models[0].top_k_accuracy_ci.at(2), 0.85);
      ranks += int{std::ranges::all_of(got.leaderboard, [](const Standing& standing) {
        const int truth = standing.name[1] - '0' + 1;
        return standing.best_rank <= truth && truth <= standing.worst_rank;
      })};
      told_apart += int{got.leaderboard.back().best_rank > 1};
    }
    for (const int held : {accuracy, top, loss, own_top}) EXPECT_NEAR(held, 0.95 * trials, 0.04 * trials) << run;
    EXPECT_GE(ranks, 0.95 * trials) << run;
    EXPECT_GE(told_apart, (run == 1 ? 0.95 : 0.3) * trials) << run;
  }
}

}  // namespace
}  // namespace leaderboards
}  // namespace scoresweep::test
