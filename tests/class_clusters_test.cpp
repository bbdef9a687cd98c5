// Groups and clusters of K classes, and the intervals of top-k accuracy and mIoU.
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <set>

#include "support/class_images.hpp"
#include "support/placements.hpp"

namespace scoresweep::test {
namespace {

ON_EACH_BACKEND(ClassClusters);

MulticlassOptions asking_for_intervals(MulticlassOptions chosen, bool scored, int replicates = 20) {
  chosen.bootstrap = replicates;
  if (scored) chosen.top_k = {1, 2};
  return chosen;
}

/// The normal interval of the share of `rows` that `is_right`, with the residuals summed within each image.
template <class IsRight>
void expect_linearised(const Interval& got, const ClassImages& rows, IsRight is_right) {
  std::map<std::int64_t, std::pair<double, double>> sums;
  double all = 0, right = 0, scatter = 0;
  for (std::size_t row = 0; row < rows.labels.size(); ++row) {
    const double weight = rows.weights.empty() ? 1 : rows.weights[row], own = is_right(row) ? weight : 0;
    sums[rows.images[row]].first += own;
    sums[rows.images[row]].second += weight;
    right += own;
    all += weight;
  }
  for (const auto& [image, own] : sums) scatter += std::pow(own.first - right / all * own.second, 2);
  const auto count = static_cast<double>(sums.size());
  const double reach = 1.959963984540054 * std::sqrt(scatter * count / (count - 1)) / all;
  EXPECT_NEAR(got.low, right / all - reach, 1e-11);
  EXPECT_NEAR(got.high, right / all + reach, 1e-11);
}

TEST_P(ClassClusters, AccuraciesSumTheirResidualsWithinClusters) {
  for (const bool weighted : {false, true}) {
    const ClassImages rows(25, 30, 1, weighted);
    for (const bool scored : {false, true}) {
      const auto got =
          evaluate<MulticlassEvaluator>(asking_for_intervals(options<MulticlassOptions>(), scored), rows.batch(scored));
      EXPECT_EQ(got.cluster_count, 25);
      expect_linearised(got.accuracy_ci, rows, [&](auto row) { return rows.labels[row] == rows.predicted[row]; });
      if (scored) {
        expect_linearised(got.top_k_accuracy_ci.at(2), rows,
                          [&](auto row) { return rows.scores[4 * row + rows.labels[row]] > 2; });
      }
      const ClassFigures& one = got.per_class[1];
      for (const double ignores_clusters : {got.accuracy_p_value, one.accuracy_p_value, one.mcnemar_p_value,
                                            one.roc_auc_se, one.roc_auc_ci.low, one.average_precision_ci.low})
        EXPECT_TRUE(std::isnan(ignores_clusters));
      EXPECT_THAT(got.warnings, testing::Contains(testing::HasSubstr("Rows are clustered")));
    }
  }
}

TEST_P(ClassClusters, OneClusterHasNoIntervalsAndAPerfectModelHasWideOnes) {
  const auto chosen = asking_for_intervals(options<MulticlassOptions>(), true);
  const auto alone = evaluate<MulticlassEvaluator>(chosen, ClassImages(1, 50, 1).batch(true));
  for (const Interval& interval : {alone.accuracy_ci, alone.top_k_accuracy_ci.at(2), alone.macro_jaccard_ci,
                                   alone.per_class[0].specificity_ci, alone.per_class[0].f1_ci})
    EXPECT_TRUE(std::isnan(interval.low));
  ClassImages rows(10, 50, 1);
  rows.predicted = rows.labels;
  EXPECT_NEAR(evaluate<MulticlassEvaluator>(options<MulticlassOptions>(), rows.batch(false)).accuracy_ci.low,
              std::pow(0.025, 0.1), 1e-9);
}

TEST_P(ClassClusters, TopKOfIndependentRowsIsAsAccuracyIs) {
  for (const bool weighted : {false, true}) {
    const ClassImages rows(200, 1, 2, weighted);
    MulticlassBatch batch = rows.batch(true);
    batch.groups = batch.clusters = {};
    auto chosen = options<MulticlassOptions>();
    chosen.top_k = {1, 2, 9};
    const auto got = evaluate<MulticlassEvaluator>(chosen, batch);
    EXPECT_NEAR(got.top_k_accuracy_ci.at(1).low, got.accuracy_ci.low, 1e-10);
    EXPECT_EQ(got.top_k_accuracy_ci.at(9).high, 1);
    const auto hits = static_cast<int>(std::lround(200 * got.top_k_accuracy.at(2)));
    if (!weighted) {
      EXPECT_NEAR(binomial_up_to(hits, 200, got.top_k_accuracy_ci.at(2).high), 0.025, 1e-9);
    }
  }
}

/// Class 9 is ignored.
void expect_class_groups(const std::vector<MulticlassGroupFigures>& got, const ClassImages& rows) {
  struct Image {
    double all = 0, right = 0;
    std::map<int, double> shared, joined;
  };
  std::map<std::int64_t, Image> want;
  for (std::size_t row = 0; row < rows.labels.size(); ++row) {
    const int label = rows.labels[row], guess = rows.predicted[row];
    if (label == 9) continue;
    const double weight = rows.weights.empty() ? 1 : rows.weights[row];
    Image& image = want[rows.images[row]];
    image.all += weight;
    image.right += label == guess ? weight : 0;
    image.shared[label] += label == guess ? weight : 0;
    for (const int own : std::set{label, guess}) image.joined[own] += weight;
    image.joined.erase(9);
  }
  ASSERT_EQ(got.size(), want.size());
  auto line = got.begin();
  for (auto& [id, image] : want) {
    double jaccards = 0;
    for (const auto& [own, joined] : image.joined) jaccards += image.shared[own] / joined;
    ASSERT_EQ(line->group, std::to_string(id));
    EXPECT_AGREES(line->rows, image.all);
    EXPECT_AGREES(line->accuracy, image.right / image.all);
    EXPECT_AGREES(line->macro_jaccard, jaccards / static_cast<double>(image.joined.size()));
    ++line;
  }
}

TEST_P(ClassClusters, GroupTableLeavesIgnoredLabelsOut) {
  for (const auto& [count, pixels] : {std::pair(4, 1500), {300, 3}}) {
    for (const bool weighted : {false, true}) {
      ClassImages rows(count, pixels, 3, weighted);
      for (std::size_t row = 0; row < rows.labels.size(); ++row) {
        if (row % 7 == 0 || rows.images[row] == 4) rows.labels[row] = 9;
        if (row % 11 == 0) rows.predicted[row] = 9;
      }
      auto chosen = options<MulticlassOptions>();
      chosen.ignore_label = "9";
      if (pixels > 3 && !weighted) chosen.classes = {"9", "3", "2", "1", "0"};
      MulticlassEvaluator evaluator(chosen);
      evaluator.update(rows.batch(false, 0, 700));
      evaluator.update(rows.batch(false, 700, rows.labels.size()));
      const auto table = class_groups_of(evaluator);
      expect_class_groups(table, rows);

      MulticlassBatch plain = rows.batch(false);
      plain.groups = plain.clusters = {};
      const auto got = evaluator.compute(), want = evaluate<MulticlassEvaluator>(chosen, plain);
      EXPECT_EQ(got.group_count, table.size());
      EXPECT_EQ(got.rows, want.rows);
      EXPECT_EQ(got.rows_dropped, want.rows_dropped);
      EXPECT_AGREES(got.macro.jaccard, want.macro.jaccard);
      EXPECT_AGREES(got.kappa_linear, want.kappa_linear);
    }
  }
}

TEST_P(ClassClusters, AMissingIdIsRefusedOrDropped) {
  const ClassImages rows(2, 600, 4);
  std::vector<float> ids(rows.images.begin(), rows.images.end());
  ids[700] = NAN;
  for (const bool scored : {false, true}) {
    for (const auto member : {&MulticlassBatch::groups, &MulticlassBatch::clusters}) {
      MulticlassBatch batch = rows.batch(scored);
      batch.*member = ids;
      auto chosen = options<MulticlassOptions>();
      const InputError error = error_from([&] { evaluate<MulticlassEvaluator>(chosen, batch); });
      EXPECT_EQ(error.field(), member == &MulticlassBatch::groups ? "groups" : "clusters");
      EXPECT_EQ(error.row(), 700);
      chosen.missing = Missing::drop;
      const auto got = evaluate<MulticlassEvaluator>(chosen, batch);
      EXPECT_EQ(got.rows_dropped, 1);
      EXPECT_EQ(got.group_count + got.cluster_count, 4);
    }
  }
}

TEST_P(ClassClusters, SummariesMergeInAnyOrder) {
  const std::string path = testing::TempDir() + "class_clusters_" + std::to_string(getpid()) + ".sweep";
  for (const auto& [scored, weighted, clustered] :
       {std::tuple(false, false, true), {true, true, true}, {true, true, false}, {false, false, false}}) {
    const ClassImages rows(12, 40, 5, weighted);
    const auto chosen = asking_for_intervals(options<MulticlassOptions>(), scored);
    const auto with = [&, own_scores = scored, own_clusters = clustered](std::size_t begin, std::size_t end) {
      MulticlassEvaluator evaluator(chosen);
      MulticlassBatch batch = rows.batch(own_scores, begin, end);
      if (!own_clusters) batch.clusters = {};
      evaluator.update(batch);
      return evaluator;
    };
    const auto want = with(0, 480).compute();
    with(0, 250).save(path);
    MulticlassEvaluator backwards = with(250, 480);
    backwards.merge(path);
    expect_same_intervals(backwards.compute(), want);
    expect_class_groups(class_groups_of(backwards), rows);

    backwards.save(path);
    MulticlassEvaluator without_top_k(asking_for_intervals(options<MulticlassOptions>(), false));
    without_top_k.merge(path);
    expect_same_intervals(want, without_top_k.compute());
  }
  std::filesystem::remove(path);
}

TEST_P(ClassClusters, ASliceHasTheFiguresOfItsOwnRows) {
  const ClassImages rows(20, 15, 6, true);
  std::vector<std::uint8_t> late(300);
  std::fill(late.begin() + 140, late.end(), 1);
  for (const bool scored : {false, true}) {
    auto chosen = asking_for_intervals(options<MulticlassOptions>(), scored);
    const auto want = evaluate<MulticlassEvaluator>(chosen, rows.batch(scored, 140, 300));
    chosen.by = {"late"};
    MulticlassBatch batch = rows.batch(scored);
    batch.by = {late};
    expect_same_intervals(evaluate<MulticlassEvaluator>(chosen, batch).slices.at(1), want);
  }
}

TEST(ClassClustersAtScale, ScatteredIdsSpillWithinTheLeastBudget) {
  constexpr std::size_t count = 150'000;
  ClassImages rows(1, 0, 7);
  rows.images = integers<std::int64_t>(count, 40'000, 1);
  rows.labels = integers(count, 9, 2);
  rows.predicted = integers(count, 9, 3);
  rows.weights = draws<double>(count, {0.3, 1.1, 2.7}, 4);
  MulticlassOptions chosen;
  chosen.backend = BackendChoice::cpu;
  chosen.memory = 32 << 20;
  MulticlassEvaluator evaluator(chosen);
  evaluator.update(rows.batch(false));
  const auto got = evaluator.compute();
  EXPECT_GT(got.bytes_spilled, 0);
  expect_linearised(got.accuracy_ci, rows, [&](auto row) { return rows.labels[row] == rows.predicted[row]; });
  expect_class_groups(class_groups_of(evaluator), rows);
}

TEST(ClassCoverage, EachIntervalHoldsItsTrueValue) {
  constexpr int trials = 800;
  for (const auto& [clustered, weighted] : {std::pair(true, false), {true, true}, {false, false}, {false, true}}) {
    std::map<std::string, int> held;
    for (int trial = 0; trial < trials; ++trial) {
      const ClassImages rows(clustered ? 60 : 500, clustered ? 30 : 1, trial, weighted);
      MulticlassOptions chosen = asking_for_intervals({}, true, 100);
      chosen.backend = BackendChoice::cpu;
      chosen.threads = 1;
      chosen.seed = trial;
      chosen.only.ranking = chosen.only.calibration = false;
      MulticlassBatch batch = rows.batch(true);
      batch.groups = {};
      if (!clustered) batch.clusters = {};
      const auto got = evaluate<MulticlassEvaluator>(chosen, batch);
      const auto count = [&](const char* name, const Interval& interval, double truth) {
        held[name] += int{interval.low <= truth && truth <= interval.high};
      };
      const ClassFigures& one = got.per_class[trial % ClassImages::classes];
      count("accuracy", got.accuracy_ci, ClassImages::accuracy);
      count("top 2", got.top_k_accuracy_ci.at(2), ClassImages::top_two);
      count("mIoU", got.macro_jaccard_ci, ClassImages::jaccard);
      count("macro F1", got.macro_f1_ci, ClassImages::accuracy);
      count("MCC", got.mcc_ci, ClassImages::mcc);
      count("recall", one.recall_ci, ClassImages::accuracy);
      count("precision", one.precision_ci, ClassImages::accuracy);
      count("specificity", one.specificity_ci, 0.9);
      count("npv", one.npv_ci, 0.9);
      count("a class's accuracy", one.accuracy_ci, 0.85);
      if (clustered) count("a class's F1", one.f1_ci, ClassImages::accuracy);
      if (clustered) count("a class's MCC", one.mcc_ci, ClassImages::mcc);
    }
    for (const auto& [name, times] : held) {
      SCOPED_TRACE(name + (clustered ? ", clustered" : "") + (weighted ? ", weighted" : ""));
      EXPECT_GE(times, 0.9 * trials);
      EXPECT_LE(times, 0.99 * trials);
    }
  }
}

}  // namespace
}  // namespace scoresweep::test
