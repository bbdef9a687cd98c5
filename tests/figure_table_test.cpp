// Every figure of the table, against its definition. A figure that is added to the table needs its value here.
#include "schema/figure_table.hpp"

#include <gmock/gmock.h>

#include "report/forms.hpp"
#include "report/model/document.hpp"
#include "support/definitions.hpp"

namespace scoresweep::test {
namespace {

using detail::Figure;

ON_EACH_BACKEND(FigureTable);

/// The numbers in a member: none in text, and two in an interval.
template <class Of>
std::vector<double> numbers_of(const Figure<Of>& figure, const Of& source) {
  return std::visit(
      [&](auto member) -> std::vector<double> {
        if constexpr (std::is_member_pointer_v<decltype(member)>) {
          const auto& value = source.*member;
          if constexpr (requires { value.low; }) return {value.low, value.high};
          if constexpr (requires { value.value_or(0); }) return {value.value_or(undefined)};
          if constexpr (std::is_convertible_v<decltype(value), double>) return {static_cast<double>(value)};
        }
        return {};
      },
      figure.member);
}

/// The bootstrap's intervals, the EER's and those at a cap have no exact value, and are tested by their coverage.
template <class Of, std::size_t size>
void expect_table(const std::array<Figure<Of>, size>& table, const std::type_identity_t<Of>& got,
                  const detail::Document& json, const Definitions& want) {
  for (const Figure<Of>& figure : table) {
    const std::string key(figure.key);
    const std::vector<double> numbers = numbers_of(figure, got);
    const bool is_drawn = (figure.needs & detail::needs::bootstrap) != 0;
    if (numbers.empty() || is_drawn || key.ends_with("_at_cap_ci") || key == "eer_ci") continue;
    ASSERT_TRUE(want.contains(key)) << key << " has no definition in tests/support/definitions.cpp";
    const std::vector<double>& defined = want.at(key);
    ASSERT_EQ(json.contains(key), !defined.empty()) << key;
    for (std::size_t end = 0; end < defined.size(); ++end) {
      EXPECT_NEAR(numbers.at(end), defined[end], 1e-9 * std::abs(defined[end]) + 1e-300) << key;
      const detail::Document& written = numbers.size() == 2 ? json[key][end] : json[key];
      EXPECT_EQ(written.is_boolean() ? written.get<bool>() : detail::number_in(written), numbers[end]) << key;
    }
  }
}

void expect_shown(detail::Document json, std::initializer_list<detail::Section> sections) {
  json["run"] = nullptr;
  const std::string text = detail::report_text(json, false), page = detail::html_text(json);
  for (const detail::Section section : sections) {
    for (const detail::Term& term : detail::terms_in(section)) {
      const bool at_a_point = json.contains("operating_points") && json["operating_points"][0].contains(term.path);
      if (!json.contains(term.path) && !at_a_point) continue;
      EXPECT_THAT(text, testing::HasSubstr("  " + term.label + "  "));
      EXPECT_THAT(page, testing::HasSubstr(term.label + "</td>"));
      EXPECT_THAT(page, testing::HasSubstr(term.meaning));
    }
  }
}

template <class TaskOptions>
TaskOptions with_every_rate(TaskOptions options) {
  options.beta = 2;
  options.power_mean = 3;
  return options;
}

TEST_P(FigureTable, Binary) {
  const auto sample = probabilities<double>(400, 37, 1);
  const std::vector<Row> rows = rows_of(sample);
  const auto groups = integers(400, 60, 2);
  BinaryOptions chosen = with_every_rate(options());
  chosen.at = {"threshold=0.4", "dcf=0.2:3:1"};
  chosen.aupro = 0.3;
  chosen.group_score = GroupScore::max;
  chosen.partial_auc = 0.2;
  chosen.top_k = {3};
  BinaryBatch batch = sample.batch();
  batch.groups = groups;
  batch.height = batch.width = 10;
  BinaryEvaluator evaluator(chosen);
  evaluator.update(batch);
  const BinaryReport got = evaluator.compute();
  const detail::Document json = detail::document_of(got, chosen);
  Definitions whole = define_binary(rows, 0.2, groups);
  whole["aupro"] = {define_aupro(rows, 10, 10, 0.3)};
  expect_table(detail::binary_figures, got, json, whole);
  Definitions cheapest = define_point(rows, got.operating_points.at(1).threshold);
  cheapest["dcf"] = {define_dcf(rows, 0.2, 3, 1)};
  expect_table(detail::operating_point_figures, got.operating_points.at(1), json["operating_points"][1], cheapest);
  const Definitions point = define_point(rows, 0.4);
  expect_table(detail::rate_figures, got.operating_points.at(0), json["operating_points"][0], point);
  expect_table(detail::operating_point_figures, got.operating_points.at(0), json["operating_points"][0], point);
  for (int tenth = 0; tenth < 10; ++tenth) {
    expect_table(detail::decile_figures, got.deciles.at(tenth), json["deciles"][tenth], define_decile(rows, tenth + 1));
    expect_table(detail::calibration_bin_figures, got.calibration.at(tenth), json["calibration"][tenth],
                 define_bin(rows, tenth));
  }
  expect_shown(json, {detail::Section::ranking, detail::Section::rates, detail::Section::calibration});

  std::size_t checked = 0;
  evaluator.group_table([&](std::span<const GroupFigures> table) {
    for (const GroupFigures& one : table) {
      const std::vector<Row> own = rows_in(rows, groups, std::stoi(one.group));
      if (std::isnan(one.roc_auc)) continue;
      Definitions want = define_binary(own);
      want.merge(define_point(own, 0.4));
      for (const auto& figure : std::span(detail::group_figures).subspan(1))
        EXPECT_AGREES(figure.number_in(one), want.at(std::string(figure.key)).at(0)) << figure.key;
      ++checked;
    }
  });
  EXPECT_EQ(checked, got.group_count - got.groups_skipped);
}

TEST_P(FigureTable, Compare) {
  Sample<double> a = probabilities<double>(300, 41, 3), b = a;
  const auto noise = integers<double>(300, 20, 4);
  for (std::size_t row = 0; row < 300; ++row) {
    a.scores[row] = 0.01 + 0.98 * a.scores[row];
    b.scores[row] = 0.01 + 0.3 * b.scores[row] + noise[row] / 30;
  }
  auto chosen = options<CompareOptions>();
  chosen.at = {"threshold=0.5"};
  chosen.names = {"a", "b"};
  chosen.baseline = "a";
  chosen.by = {"all"};
  const auto groups = integers(300, 30, 5), one_slice = integers(300, 1, 6);
  const CompareReport got = evaluate<CompareEvaluator>(
      chosen, CompareBatch{{{}, {one_slice}}, a.labels, {a.scores, b.scores}, {}, {}, groups});
  const detail::Document json = detail::document_of(got, chosen);
  const Definitions want = define_pair(rows_of(a), rows_of(b), 0.5, groups);
  expect_table(detail::compare_figures, got, json, want);
  expect_table(detail::pair_figures, got.pairs.at(0), json["pairs"][0], want);
  const Definitions change = define_change(define_pair(rows_of(b), rows_of(a), 0.5, groups));
  expect_table(detail::change_figures, got.changes.at(0), json["changes"][0], change);
  expect_table(detail::regression_figures, got.regressions.at(0), json["regressions"][0], change);
}

/// Each column is a class against the rest, and `predicted` says which cells are predicted.
void expect_classes(const PerClassFigures& got, const detail::Document& json, const Columns& columns,
                    const Columns& predicted, std::optional<double> threshold) {
  std::vector<Definitions> classes;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    classes.push_back(define_class(columns[index], predicted[index], threshold));
    expect_table(detail::class_figures, got.per_class.at(index), json["per_class"][index], classes.back());
    expect_table(detail::rate_figures, got.per_class.at(index), json["per_class"][index], classes.back());
  }
  expect_table(detail::per_class_figures, got, json, classes.front());
  expect_table(detail::average_figures, got.macro, json["macro"], define_mean(classes, false));
  expect_table(detail::average_figures, got.weighted, json["weighted"], define_mean(classes, true));
  expect_table(detail::average_figures, got.micro, json["micro"], define_class(pooled(columns), pooled(predicted), {}));
  expect_shown(json, {detail::Section::overall});
}

/// The columns of a matrix of four classes, and those of its predictions.
std::pair<Columns, Columns> columns_of_four(const std::vector<std::int32_t>& labels, const std::vector<float>& scores) {
  Columns columns(4), predicted(4);
  for (std::size_t cell = 0; cell < scores.size(); ++cell) {
    const auto row = scores.begin() + static_cast<int>(cell / 4 * 4);
    const bool is_true = labels[cell / 4] == static_cast<int>(cell % 4);
    columns[cell % 4].push_back({scores[cell], is_true});
    predicted[cell % 4].push_back(
        {std::max_element(row, row + 4) == row + static_cast<int>(cell % 4) ? 1.0L : 0, is_true});
  }
  return {columns, predicted};
}

TEST_P(FigureTable, Multiclass) {
  const auto labels = integers(300, 4, 5);
  const std::vector<float> scores = class_scores(labels, 4, 6);
  auto chosen = with_every_rate(options<MulticlassOptions>());
  chosen.ovo = true;
  const MulticlassReport got = multiclass(labels, MatrixView{scores, 4}, chosen);
  const detail::Document json = detail::document_of(got, chosen);
  const auto [columns, predicted] = columns_of_four(labels, scores);
  const Definitions want = define_multiclass(columns, predicted);
  expect_table(detail::multiclass_figures, got, json, want);
  expect_table(detail::one_vs_one_figures, got.ovo.value_or(OneVsOne{}), json["ovo"], want);
  expect_classes(got, json, columns, predicted, std::nullopt);
}

TEST_P(FigureTable, MulticlassCompare) {
  const auto labels = integers(300, 4, 5);
  const std::vector<float> a = class_scores(labels, 4, 6), b = class_scores(labels, 4, 7);
  auto chosen = options<MulticlassCompareOptions>();
  chosen.names = {"a", "b"};
  const MulticlassCompareReport got = compare(labels, {MatrixView{a, 4}, MatrixView{b, 4}}, chosen);
  const detail::Document json = detail::document_of(got, chosen);
  const auto [of_a, a_predicted] = columns_of_four(labels, a);
  const auto [of_b, b_predicted] = columns_of_four(labels, b);
  const Definitions want = define_multiclass_pair(of_a, a_predicted, of_b, b_predicted);
  expect_table(detail::multiclass_compare_figures, got, json, want);
  expect_table(detail::multiclass_pair_figures, got.pairs.at(0), json["pairs"][0], want);
  expect_table(detail::multiclass_figures, got.models.at(1), json["models"][1], define_multiclass(of_b, b_predicted));
  const double places = want.at("mcnemar_p_value_holm").at(0) <= 0.05 ? 1 : 2;
  expect_table(detail::standing_figures, got.leaderboard.at(0), json["leaderboard"][0],
               {{"best_rank", {1}}, {"worst_rank", {places}}});
}

TEST_P(FigureTable, Multilabel) {
  const auto cells = probabilities<double>(900, 23, 7, 0.4);
  const auto chosen = with_every_rate(options<MultilabelOptions>());
  const MultilabelReport got = multilabel({cells.labels, 3}, {cells.scores, 3}, chosen);
  const detail::Document json = detail::document_of(got, chosen);
  Columns columns(3), predicted(3);
  for (std::size_t cell = 0; cell < 900; ++cell) {
    columns[cell % 3].push_back({cells.scores[cell], cells.labels[cell] == 1});
    predicted[cell % 3].push_back({cells.scores[cell] >= 0.5 ? 1.0L : 0, cells.labels[cell] == 1});
  }
  const Definitions want = define_multilabel(columns, 0.5);
  expect_table(detail::multilabel_figures, got, json, want);
  expect_table(detail::sample_average_figures, got.samples, json["samples"], want);
  expect_classes(got, json, columns, predicted, 0.5);
}

TEST_P(FigureTable, Logistic) {
  std::vector<Row> rows = rows_of(probabilities<double>(300, 2, 8));  // a feature that is 0 or 1/2
  std::vector<std::uint8_t> labels;
  std::vector<double> feature;
  for (Row& row : rows) {
    labels.push_back(row.positive);
    feature.push_back(static_cast<double>(row.score *= 2));
  }
  const auto chosen = options<LogisticOptions>();
  const LogisticReport got = logistic(labels, {feature}, chosen);
  const detail::Document json = detail::document_of(got, chosen);
  Definitions want = define_logistic(rows);
  EXPECT_THAT(got.iterations, testing::AllOf(testing::Gt(1), testing::Lt(10)));
  want["iterations"] = {static_cast<double>(got.iterations)};
  expect_table(detail::logistic_figures, got, json, want);
  expect_table(detail::coefficient_figures, got.coefficients.at(1), json["coefficients"][1], want);
  expect_shown(json, {detail::Section::fit});
}

TEST(FigureTableOfCounts, Binomial) {
  const BinomialReport got = binomial(15, 20);
  const detail::Document json = detail::document_of(got);
  expect_table(detail::binomial_figures, got, json, define_fair_coin(15, 20));
  expect_shown(json, {detail::Section::test});
}

TEST(FigureTableOfCounts, EveryListedFigureIsExplained) {
  for (const detail::Record& record : detail::records()) {
    for (const detail::Term& term : record.terms) {
      EXPECT_FALSE(term.type.empty()) << term.path;
      EXPECT_TRUE(term.section == detail::Section::none || !detail::term_of(term.path).meaning.empty()) << term.path;
    }
  }
}

}  // namespace
}  // namespace scoresweep::test
