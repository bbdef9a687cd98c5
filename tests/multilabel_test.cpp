#include <gmock/gmock.h>

#include "support/reference.hpp"

namespace scoresweep::test {
namespace {

ON_EACH_BACKEND(Multilabel);

constexpr int labels = 6;

MultilabelBatch batch_of(const Sample<float>& cells, const std::vector<double>& weights = {}) {
  return {{weights}, {cells.labels, labels}, {cells.scores, labels}};
}

/// One row's F1, exact match, LRAP, coverage and ranking loss.
std::array<double, 5> row_figures(const std::vector<Row>& cells, const std::vector<bool>& chosen) {
  double truths = 0, selected = 0, hits = 0, precisions = 0, deepest = 0, inversions = 0;
  for (std::size_t label = 0; label < cells.size(); ++label) {
    selected += chosen[label] ? 1 : 0;
    if (!cells[label].positive) continue;
    const auto level_or_above = [&](bool positive) {
      return static_cast<double>(std::ranges::count_if(
          cells, [&](const Row& cell) { return cell.positive == positive && cell.score >= cells[label].score; }));
    };
    ++truths;
    hits += chosen[label] ? 1 : 0;
    precisions += level_or_above(true) / (level_or_above(true) + level_or_above(false));
    deepest = std::max(deepest, level_or_above(true) + level_or_above(false));
    inversions += level_or_above(false);
  }
  return {hits > 0 ? 2 * hits / (truths + selected) : 0, hits == truths && hits == selected ? 1.0 : 0.0,
          truths > 0 ? precisions / truths : 1, deepest,
          inversions > 0 ? inversions / truths / (static_cast<double>(cells.size()) - truths) : 0};
}

/// Cells with a NaN score are left out.
void expect_figures(const MultilabelFigures& got, const Sample<float>& sample, const std::vector<double>& weights) {
  const std::vector<Row> all = rows_of(sample);
  std::vector<std::vector<Row>> columns(labels);
  std::vector<Row> pooled;
  std::array<double, 5> sums{};
  double mass = 0, wrong = 0, cell_mass = 0;
  for (std::size_t row = 0; row < all.size() / labels; ++row) {
    const double weight = weights.empty() ? 1 : weights[row];
    std::vector<Row> cells;
    std::vector<bool> chosen;
    for (int label = 0; label < labels; ++label) {
      const Row cell{all[row * labels + label].score, all[row * labels + label].positive, weight};
      if (std::isnan(cell.score)) continue;
      for (auto* list : {&cells, &columns[label], &pooled}) list->push_back(cell);
      chosen.push_back(cell.score >= double{got.per_class[label].threshold});
      wrong += chosen.back() == cell.positive ? 0 : weight;
      cell_mass += weight;
    }
    const std::array<double, 5> figures = row_figures(cells, chosen);
    for (std::size_t index = 0; index < sums.size() && !cells.empty(); ++index) sums[index] += weight * figures[index];
    mass += cells.empty() ? 0 : weight;
  }
  EXPECT_AGREES(got.samples.f1, sums[0] / mass);
  EXPECT_AGREES(got.subset_accuracy, sums[1] / mass);
  EXPECT_AGREES(got.lrap, sums[2] / mass);
  EXPECT_AGREES(got.coverage_error, sums[3] / mass);
  EXPECT_AGREES(got.ranking_loss, sums[4] / mass);
  EXPECT_AGREES(got.hamming_loss, wrong / cell_mass);
  EXPECT_AGREES(got.micro.roc_auc, reference_figures(pooled).roc_auc);
  for (int label = 0; label < labels; ++label) {
    EXPECT_AGREES(got.per_class[label].average_precision, reference_figures(columns[label]).average_precision);
    EXPECT_EQ(double{got.per_class[label].tp}, reference_point(columns[label], got.rule).tp);
  }
}

TEST_P(Multilabel, MatchesTheReferenceForGivenAndTunedThresholds) {
  const auto cells = probabilities(std::size_t{400} * labels, 16, 1);
  for (const char* rule : {"threshold=0.5", "best-f1"}) {
    auto chosen = options<MultilabelOptions>();
    chosen.at = rule;
    for (const std::vector<double>& weights : {std::vector<double>{}, integers<double>(400, 4, 2)}) {
      expect_figures(evaluate<MultilabelEvaluator>(chosen, batch_of(cells, weights)), cells, weights);
    }
  }
}

TEST_P(Multilabel, DropsCellsAndNotRows) {
  auto cells = probabilities(std::size_t{100} * labels, 16, 1);
  std::fill_n(cells.scores.begin() + 58, 9, std::numeric_limits<float>::quiet_NaN());  // all of row 10
  auto chosen = options<MultilabelOptions>();
  EXPECT_EQ(error_from([&] { evaluate<MultilabelEvaluator>(chosen, batch_of(cells)); }).row(), 9);
  chosen.missing = Missing::drop;
  const MultilabelReport report = evaluate<MultilabelEvaluator>(chosen, batch_of(cells));
  EXPECT_EQ(report.cells_dropped, 9);
  EXPECT_EQ(report.rows_dropped, 1);
  expect_figures(report, cells, {});
}

TEST_P(Multilabel, ListsOfLabelsEqualTheirMatrix) {
  const auto cells = probabilities(std::size_t{100} * labels, 16, 1);
  std::vector<std::int32_t> lists;
  std::vector<std::int64_t> offsets{0};
  for (int cell = 0; cell < std::ssize(cells.labels); ++cell) {
    if (cells.labels[cell] != 0) lists.push_back(cell % labels);
    if (cell % labels == labels - 1) offsets.push_back(std::ssize(lists));
  }
  const MultilabelBatch batch{{}, {}, {cells.scores, labels}, lists, offsets};
  expect_figures(evaluate<MultilabelEvaluator>(options<MultilabelOptions>(), batch), cells, {});
  lists.front() = labels;
  EXPECT_EQ(error_from([&] { evaluate<MultilabelEvaluator>(options<MultilabelOptions>(), batch); }).row(), 0);
}

TEST_P(Multilabel, SlicesAndMergesUseTheWholeSetsThresholds) {
  const auto cells = probabilities(std::size_t{200} * labels, 32, 1);
  const auto parity = integers(200, 2, 2);
  auto chosen = options<MultilabelOptions>();
  chosen.at = "best-youden";
  chosen.by = {"parity"};
  MultilabelEvaluator ours(chosen), other(chosen);
  for (const std::size_t half : {0, 1}) {
    const BinaryBatch part = cells.batch(half * 100 * labels, (half + 1) * 100 * labels);
    (half == 0 ? ours : other)
        .update({{{}, {std::span(parity).subspan(half * 100, 100)}}, {part.labels, labels}, {part.scores, labels}});
  }
  ours.merge(other);
  const MultilabelReport report = ours.compute();
  expect_figures(report, cells, {});
  const MultilabelFigures &even = report.slices.at(0), &odd = report.slices.at(1);
  for (int label = 0; label < labels; ++label)
    EXPECT_EQ(even.per_class[label].fp + odd.per_class[label].fp, report.per_class[label].fp);
  EXPECT_AGREES(even.samples.f1 * static_cast<double>(even.rows) + odd.samples.f1 * static_cast<double>(odd.rows),
                report.samples.f1 * 200);
}

TEST_P(Multilabel, RefusesTruthsThatAreNotZeroOrOne) {
  auto cells = probabilities(std::size_t{10} * labels, 16, 1);
  cells.labels[20] = 2;
  EXPECT_THAT(error_from([&] { evaluate<MultilabelEvaluator>(options<MultilabelOptions>(), batch_of(cells)); }).what(),
              testing::HasSubstr("row 4"));
}

}  // namespace
}  // namespace scoresweep::test
