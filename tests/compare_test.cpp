// Several models on the same rows.
#include <gmock/gmock.h>
#include <unistd.h>

#include <numeric>

#include "support/placements.hpp"

namespace scoresweep::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

ON_EACH_BACKEND(Comparison);

template <class Score>
std::vector<double> placements_by(const std::vector<std::uint8_t>& labels, const std::vector<Score>& scores) {
  return placements_of(rows_of(Sample<Score>{labels, scores}));
}

CompareReport run(CompareOptions options, const CompareBatch& batch) {
  for (std::size_t model = 0; model < batch.scores.size(); ++model)
    options.names.emplace_back(1, static_cast<char>('a' + model));
  return evaluate<CompareEvaluator>(options, batch);
}

TEST_P(Comparison, PairedTestsMatchTheirDefinitions) {
  const Trial trial(700, 10, 1);
  std::vector<double> a, b;
  std::vector<std::int16_t> coarse;
  for (std::size_t row = 0; row < 700; ++row) {
    a.push_back(1 / (1 + std::exp(0.5 - trial.a[row])));
    b.push_back(std::round(90 / (1 + std::exp(-trial.b[row]))) / 100 + 0.05);
    coarse.push_back(static_cast<std::int16_t>(trial.a[row]));
  }
  auto wanted = options<CompareOptions>();
  wanted.at = {"threshold=0.5"};
  for (const std::vector<std::int32_t>& clusters : {std::vector<std::int32_t>{}, trial.clusters}) {
    const CompareReport report = run(wanted, {{}, trial.labels, {a, b, coarse}, {}, {}, {}, clusters});
    ASSERT_EQ(report.pairs.size(), 3);
    const std::vector placements{placements_by(trial.labels, a), placements_by(trial.labels, b),
                                 placements_by(trial.labels, coarse)};
    for (const PairFigures& pair : report.pairs) {
      const double error =
          error_of(minus(placements[pair.a[0] - 'a'], placements[pair.b[0] - 'a']), trial.labels, clusters);
      EXPECT_AGREES(pair.delong_z, pair.roc_auc_difference / error);
    }
    std::vector<PairFigures> sorted = report.pairs;
    std::ranges::sort(sorted, {}, &PairFigures::delong_p_value);
    EXPECT_AGREES(sorted[0].delong_p_value_holm, std::min(3 * sorted[0].delong_p_value, 1.0));
    EXPECT_AGREES(sorted[2].delong_p_value_holm, std::max(sorted[1].delong_p_value_holm, sorted[2].delong_p_value));

    const PairFigures& pair = report.pairs[0];
    const int units = clusters.empty() ? 700 : 70;
    std::vector<double> losses(units), errors(units);
    for (int row = 0; row < 700; ++row) {
      const bool positive = trial.labels[row] != 0;
      losses[row * units / 700] +=
          std::log(positive ? b[row] / a[row] : (1 - b[row]) / (1 - a[row])) - pair.log_loss_difference;
      errors[row * units / 700] += ((a[row] >= 0.5) != positive) - ((b[row] >= 0.5) != positive);
    }
    const auto squares = [](const std::vector<double>& values) {
      return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    };
    EXPECT_AGREES(pair.log_loss_difference_ci.high - pair.log_loss_difference,
                  1.959963984540054 * std::sqrt(squares(losses) * units / (units - 1)) / 700);
    const double excess = std::abs(std::accumulate(errors.begin(), errors.end(), 0.0));
    EXPECT_AGREES(pair.mcnemar_p_value,
                  clusters.empty() ? std::min(1.0, 2 * binomial_up_to(static_cast<int>(squares(errors) - excess) / 2,
                                                                      static_cast<int>(squares(errors)), 0.5))
                                   : std::erfc(excess / std::sqrt(2 * squares(errors))));
    EXPECT_TRUE(std::isnan(report.pairs[1].log_loss_difference));
  }
}

// Two models alone take a job of their own.
TEST_P(Comparison, APairIsTheSameWithAndWithoutAThirdModel) {
  constexpr int rows = 21'001;
  const Trial trial(rows, 1, 5);
  std::vector<float> a, b;
  for (int row = 0; row < rows; ++row) {
    a.push_back(1 / (1 + std::exp(-trial.a[row])));
    b.push_back(std::round(900 / (1 + std::exp(-trial.b[row]))) / 1000);
  }
  for (const std::vector<double>& weights : {{}, draws<double>(rows, {0, 0.1, 1, 7}, 1)}) {
    const CompareReport two = run(options<CompareOptions>(), {{weights}, trial.labels, {a, b}});
    const CompareReport three = run(options<CompareOptions>(), {{weights}, trial.labels, {a, b, trial.a}});
    EXPECT_AGREES(two.pairs.at(0).delong_z, three.pairs.at(0).delong_z);
    EXPECT_AGREES(two.pairs[0].log_loss_difference_ci.high, three.pairs[0].log_loss_difference_ci.high);
    EXPECT_AGREES(two.pairs[0].normalized_entropy_difference_ci.high,
                  three.pairs[0].normalized_entropy_difference_ci.high);
    EXPECT_AGREES(two.models[0].roc_auc_se, three.models[0].roc_auc_se);
    EXPECT_AGREES(two.models[1].roc_auc_se, three.models[1].roc_auc_se);
  }
}

TEST_P(Comparison, IdenticalModelsDoNotDiffer) {
  const Trial trial(500, 5, 2);
  auto wanted = options<CompareOptions>();
  wanted.bootstrap = 16;
  for (const std::vector<std::int32_t>& clusters : {std::vector<std::int32_t>{}, trial.clusters}) {
    const PairFigures pair = run(wanted, {{}, trial.labels, {trial.a, trial.a}, {}, {}, {}, clusters}).pairs.at(0);
    EXPECT_EQ(pair.roc_auc_difference, 0);
    EXPECT_EQ(pair.delong_p_value, 1);
    EXPECT_EQ(pair.mcnemar_p_value, 1);
    EXPECT_EQ(pair.average_precision_difference_ci.low, 0);
    EXPECT_EQ(pair.f1_difference_ci.high, 0);
    EXPECT_FALSE(pair.curves_cross);
  }
}

TEST_P(Comparison, PValuesAreUniformWhenModelsAreEquallyGood) {
  const int trials = on_gpu() ? 40 : 400;
  auto wanted = options<CompareOptions>();
  wanted.only = {true, false, false};
  for (const int cluster_rows : {1, 10}) {
    std::vector<double> p_values;
    for (int seed = 0; seed < trials; ++seed) {
      const Trial trial(600, cluster_rows, seed);
      const ArrayView clusters = cluster_rows > 1 ? ArrayView(trial.clusters) : ArrayView();
      p_values.push_back(
          run(wanted, {{}, trial.labels, {trial.a, trial.b}, {}, {}, {}, clusters}).pairs.at(0).delong_p_value);
    }
    std::ranges::sort(p_values);
    for (int rank = 0; rank < trials; ++rank)
      ASSERT_NEAR(p_values[rank], (rank + 0.5) / trials, 1.63 / std::sqrt(trials));  // Kolmogorov's 1%
  }
}

TEST_P(Comparison, TheVerdictLeadsWithTheDifferenceAndSaysWhenCurvesCross) {
  const Trial trial(4000, 1, 3);
  std::vector<float> wide = trial.a, worse = trial.a;
  for (std::size_t row = 0; row < wide.size(); ++row) {
    if (trial.labels[row] != 0) wide[row] = 4 * wide[row] - 2;
    worse[row] -= 0.7F * static_cast<float>(trial.labels[row]);
  }
  auto wanted = options<CompareOptions>();
  wanted.baseline = "a";
  const CompareReport report = run(wanted, {{}, trial.labels, {trial.a, worse, wide}});
  ASSERT_EQ(report.pairs.size(), 2);
  EXPECT_THAT(report.pairs[0].verdict, StartsWith("The ROC AUC of a is 0.1"));
  EXPECT_THAT(report.pairs[0].verdict, HasSubstr("unlikely to be chance"));
  EXPECT_FALSE(report.pairs[0].curves_cross);
  EXPECT_TRUE(report.pairs[1].curves_cross);
  EXPECT_THAT(report.verdict, HasSubstr("neither wins everywhere"));
}

TEST(Crossing, EqualCurvesSeldomSeemToCross) {
  constexpr int trials = 200;
  CompareOptions wanted;
  wanted.backend = BackendChoice::cpu;
  for (const int cluster_rows : {1, 40}) {
    int crossed = 0;
    for (unsigned seed = 0; seed < trials; ++seed) {
      const Trial trial(2000, cluster_rows, seed);
      const std::vector<std::int32_t> clusters = cluster_rows > 1 ? trial.clusters : std::vector<std::int32_t>{};
      crossed += int{run(wanted, {{}, trial.labels, {trial.a, trial.b}, {}, {}, {}, clusters}).pairs[0].curves_cross};
    }
    EXPECT_LE(crossed, trials / 20) << cluster_rows;
  }
}

TEST_P(Comparison, RowsThatShowNoNoiseGiveNoCertainty) {
  const std::vector labels{1, 1, 0, 0};
  const std::vector<double> perfect{0.9, 0.8, 0.2, 0.1}, constant(4, 0.5), ones(4, 1.0);
  auto wanted = options<CompareOptions>();
  const CompareReport report = run(wanted, {{}, labels, {perfect, constant}});
  EXPECT_TRUE(std::isnan(report.pairs[0].delong_p_value));
  EXPECT_THAT(report.verdict, HasSubstr("cannot say whether that is chance"));
  wanted.bootstrap = 50;
  EXPECT_THAT(run(wanted, {{ones}, labels, {perfect, constant}, {}, {}, {}, std::vector{0, 1, 0, 1}}).warnings,
              testing::Contains(HasSubstr("only 2 clusters")));
}

TEST_P(Comparison, ARowThatOneModelLacksIsDroppedForAll) {
  Trial trial(200, 1, 4);
  trial.b[0] = std::numeric_limits<float>::quiet_NaN();
  auto wanted = options<CompareOptions>();
  const InputError error = error_from([&] { run(wanted, {{}, trial.labels, {trial.a, trial.b}}); });
  EXPECT_EQ(error.field(), "scores[1]");
  EXPECT_EQ(error.row(), 0);
  wanted.missing = Missing::drop;
  const CompareReport got = run(wanted, {{}, trial.labels, {trial.a, trial.b}});
  const CompareReport want = run(
      wanted, {{}, std::span(trial.labels).subspan(1), {std::span(trial.a).subspan(1), std::span(trial.b).subspan(1)}});
  EXPECT_EQ(got.models[0].rows_dropped, 1);
  EXPECT_AGREES(got.pairs[0].delong_z, want.pairs[0].delong_z);
}

TEST_P(Comparison, CountedRowsAndSlicesGiveTheReportsOfTheirRows) {
  const Trial trial(120, 4, 5);
  const auto positives = integers<std::uint64_t>(120, 3, 1), negatives = integers<std::uint64_t>(120, 4, 2);
  const auto halves = integers(120, 2, 3);
  Trial rows(0, 1, 0);
  for (std::size_t row = 0; row < 120; ++row) {
    for (std::uint64_t copy = 0; halves[row] == 1 && copy < positives[row] + negatives[row]; ++copy) {
      rows.labels.push_back(copy < positives[row]);
      rows.a.push_back(trial.a[row]);
      rows.b.push_back(trial.b[row]);
      rows.clusters.push_back(trial.clusters[row]);
    }
  }
  auto whole = options<CompareOptions>();
  whole.at = {"threshold=0"};
  CompareOptions sliced = whole;
  sliced.by = {"half"};
  for (const bool clustered : {false, true}) {
    const PairFigures want =
        run(whole, {{}, rows.labels, {rows.a, rows.b}, {}, {}, {}, clustered ? rows.clusters : ArrayView()})
            .pairs.at(0);
    const PairFigures got = run(sliced, {{{}, {halves}},
                                         {},
                                         {trial.a, trial.b},
                                         positives,
                                         negatives,
                                         {},
                                         clustered ? trial.clusters : ArrayView()})
                                .slices.at(1)
                                .pairs.at(0);
    EXPECT_AGREES(got.delong_z, want.delong_z);
    EXPECT_AGREES(got.mcnemar_p_value, want.mcnemar_p_value);
  }
}

TEST_P(Comparison, ASmallBudgetChangesNothing) {
  const Trial trial(on_gpu() ? 30'000 : 250'000, 4, 6);
  auto tight = options<CompareOptions>();
  tight.memory = 32 << 20;
  tight.device_memory = 4 << 20;
  CompareOptions roomy;
  roomy.backend = BackendChoice::cpu;
  for (const std::vector<std::int32_t>& clusters : {std::vector<std::int32_t>{}, trial.clusters}) {
    const CompareBatch batch{{}, trial.labels, {trial.a, trial.b}, {}, {}, {}, clusters};
    const CompareReport got = run(tight, batch), want = run(roomy, batch);
    EXPECT_AGREES(got.pairs[0].delong_z, want.pairs[0].delong_z);
    EXPECT_AGREES(got.pairs[0].mcnemar_p_value, want.pairs[0].mcnemar_p_value);
    EXPECT_AGREES(got.models[1].roc_auc_se, want.models[1].roc_auc_se);
  }
}

TEST_P(Comparison, PlacementsHoldForScoresOfAnyShape) {
  const Trial trial(2500, 5, 3);
  const std::function<double(double)> shapes[] = {
      [](double x) { return std::exp(200 * x); },
      [](double x) { return x > 3 ? 1e300 : 1 + x * 1e-13; },  // nearly all in one cell of the index
      [](double x) { return std::round(x); },
      [](double x) { return x > 2    ? INFINITY
                            : x < -1 ? -INFINITY
                                     : std::round(x * 99) * 5e-324; },
      [](double /*x*/) { return 0.5; }};
  for (const auto& shape : shapes) {
    SCOPED_TRACE(&shape - shapes);
    std::vector<double> a(trial.a.size());
    std::ranges::transform(trial.a, a.begin(), shape);
    const PairFigures pair = run(options<CompareOptions>(), {{}, trial.labels, {a, trial.b}}).pairs.at(0);
    EXPECT_AGREES(pair.roc_auc_difference / pair.delong_z,
                  error_of(minus(placements_by(trial.labels, a), placements_by(trial.labels, trial.b)), trial.labels));
  }
}

TEST_P(Comparison, ClustersAreKnownByTheirIdsWhateverTheBudget) {
  const std::size_t rows = on_gpu() ? 20'000 : 400'000;
  const Trial trial(static_cast<int>(rows), 1, 3);
  const auto dense = integers(rows, rows / 3, 1);
  const auto pool = integers<std::int64_t>(rows, UINT64_MAX, 2);
  std::vector<std::int64_t> sparse(rows);
  std::ranges::transform(dense, sparse.begin(), [&](std::int32_t id) { return id % 5 == 0 ? id : pool[id]; });
  const auto weights = draws<double>(rows, {0, 0.1, 1, 7}, 3);
  auto tight = options<CompareOptions>();
  tight.memory = 32 << 20;
  tight.device_memory = 4 << 20;
  CompareOptions roomy;
  roomy.backend = BackendChoice::cpu;
  const auto parts = draws<std::int32_t>(rows, {0, 0, 0, 1}, 4);
  roomy.by = tight.by = {"part"};
  const CompareReport want = run(roomy, {{weights, {parts}}, trial.labels, {trial.a, trial.b}, {}, {}, {}, dense});
  for (const CompareOptions& chosen : {roomy, tight}) {
    const CompareReport got = run(chosen, {{weights, {parts}}, trial.labels, {trial.a, trial.b}, {}, {}, {}, sparse});
    EXPECT_EQ(got.models[0].cluster_count, want.models[0].cluster_count);
    EXPECT_AGREES(got.models[0].roc_auc_se, want.models[0].roc_auc_se);
    EXPECT_AGREES(got.pairs[0].delong_z, want.pairs[0].delong_z);
    EXPECT_AGREES(got.slices.at(0).pairs[0].delong_z, want.slices.at(0).pairs[0].delong_z);
  }
}

TEST_P(Comparison, WeightedPairsMatchTheirDefinition) {
  const Trial trial(600, 6, 7);
  const Sample<float> a{trial.labels, trial.a, draws<double>(600, {0, 0.1, 1, 7}, 1)}, b{a.labels, trial.b, a.weights};
  const std::vector<double> gaps = minus(placements_of(rows_of(a)), placements_of(rows_of(b)));
  for (const std::vector<std::int32_t>& clusters : {{}, trial.clusters}) {
    const PairFigures pair =
        run(options<CompareOptions>(), {{a.weights}, a.labels, {a.scores, b.scores}, {}, {}, {}, clusters}).pairs.at(0);
    EXPECT_AGREES(pair.roc_auc_difference / pair.delong_z, error_of(gaps, a.labels, clusters, a.weights));
  }
}

TEST_P(Comparison, ASummaryKeepsTheModelsAndTheirRows) {
  const Trial trial(300, 6, 7);
  auto wanted = options<CompareOptions>();
  wanted.names = {"old", "new"};
  wanted.baseline = "new";
  CompareEvaluator evaluator(wanted);
  evaluator.update({{}, trial.labels, {trial.a, trial.b}, {}, {}, {}, trial.clusters});
  const std::string path = testing::TempDir() + "models-" + std::to_string(getpid()) + ".sweep";
  evaluator.save(path);
  CompareEvaluator loaded = CompareEvaluator::load(path);
  const CompareReport got = loaded.compute();
  EXPECT_EQ(got.changes.at(0).model, "old");
  EXPECT_AGREES(got.pairs.at(0).delong_z, evaluator.compute().pairs.at(0).delong_z);
  loaded.merge(path);
  EXPECT_EQ(loaded.compute().rows, 600);
  std::remove(path.c_str());
}

TEST_P(Comparison, TheBootstrapServesWeights) {
  const Trial trial(1500, 1, 7);
  auto wanted = options<CompareOptions>();
  const Interval want = run(wanted, {{}, trial.labels, {trial.a, trial.b}}).pairs.at(0).roc_auc_difference_ci;
  const std::vector<double> weights(1500, 1e6);
  EXPECT_AGREES(run(wanted, {{weights}, trial.labels, {trial.a, trial.b}}).pairs.at(0).roc_auc_difference_ci.low,
                want.low);
  wanted.bootstrap = 400;
  const Interval got = run(wanted, {{weights}, trial.labels, {trial.a, trial.b}}).pairs.at(0).roc_auc_difference_ci;
  EXPECT_NEAR(got.low, want.low, 0.15 * (want.high - want.low));
  EXPECT_NEAR(got.high, want.high, 0.15 * (want.high - want.low));
}

}  // namespace
}  // namespace scoresweep::test
