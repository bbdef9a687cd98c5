#include "report/plot/plots.hpp"

#include <algorithm>
#include <cmath>

#include "report/model/changes.hpp"
#include "report/model/leaderboard.hpp"
#include "schema/figure.hpp"

namespace scoresweep::detail::visual {
namespace {

constexpr std::size_t most_forest_rows = 30;
constexpr std::size_t most_sliced_columns = 3;

ForestRow row_of(std::string name, Node figures, const std::string& key, std::string interval_key = "") {
  const Node interval = figures[interval_key.empty() ? interval_path(key) : std::move(interval_key)];
  return {std::move(name), "", figures[key].number(), interval.at(0).number(), interval.at(1).number()};
}

/// Of too many rows, it keeps those that come first by `rank`, which `kept` describes.
void add_forest(Plots& plots, Node report, About about, Forest forest, const char* kept = "lowest",
                const std::function<double(const ForestRow&)>& rank = &ForestRow::estimate) {
  std::erase_if(forest.rows, [](const ForestRow& row) { return std::isnan(row.estimate); });
  if (forest.rows.empty()) return;
  if (forest.rows.size() > most_forest_rows) {
    about.caption +=
        " These are the " + count_text(most_forest_rows) + ' ' + kept + " of " + count_text(forest.rows.size()) + '.';
    std::ranges::stable_sort(forest.rows, {}, rank);
    forest.rows.resize(most_forest_rows);
  }
  forest.interval_name = interval_name(report);
  plots.push_back(draw_forest(std::move(about), forest));
}

void add_rates(Plots& plots, Node report, Node table) {
  Forest forest{"Rate"};
  for (const char* key : {"recall", "specificity", "precision", "npv", "accuracy"})
    forest.rows.push_back(row_of(term_of(key).brief, table, key));
  add_forest(plots, report, {"rates", "The main rates", "Each rate, with the range that the counts leave open."},
             forest);
}

/// For each column that slices the rows: the slices' curves, and one figure of each slice beside the whole set's.
void add_slices(Plots& plots, Node report, const CurveData& data, const std::string& key, const std::string& figure) {
  std::vector<std::string> columns;
  for (const Node slice : report["slices"].items()) {
    if (std::ranges::count(columns, slice["by"].text()) == 0) columns.push_back(slice["by"].text());
  }
  for (std::size_t index = 0; index < std::min(columns.size(), most_sliced_columns); ++index) {
    const std::string name = index == 0 ? "slices" : "slices-" + std::to_string(index + 1);
    const std::string by = elided(columns[index], 300);
    add_part_curves(
        plots, slice_family(report, data, columns[index]),
        {name, "Curves by " + by, "A curve for each slice. Operating points are at the whole set's threshold."});
    Forest forest{figure, {}, report[key].number(), "the whole set"};
    for (const Node slice : report["slices"].items()) {
      if (slice["by"].text() == columns[index]) forest.rows.push_back(row_of(slice["value"].text(), slice, key));
    }
    add_forest(plots, report, {name, (figure + " by ").append(by), "Whether some slices are served worse than others."},
               forest);
  }
}

void add_binary(Plots& plots, Node report, const Family& family, const CurveData& data) {
  add_ranking_plots(plots, family);
  if (!family.named.empty()) add_threshold_plots(plots, family.named.front());
  add_reliability(plots, {{"", report}});
  add_error_plots(plots, family);
  add_gain_plots(plots, family);
  const std::vector<Node> points = report["operating_points"].items();
  if (const auto met = std::ranges::find_if(points, [](Node point) { return point["tp"].defined(); });
      met != points.end()) {
    add_table_plots(plots, *met);
    add_rates(plots, report, *met);
  }
  const bool ranked = report["roc_auc"].defined();
  add_slices(plots, report, data, ranked ? "roc_auc" : "operating_points/0/accuracy", ranked ? "ROC AUC" : "Accuracy");
  const Number ranked_groups = report["group_count"].number() - report["groups_skipped"].number();
  const std::string which = ranked_groups > static_cast<double>(data.groups.size())
                                ? "the " + count_text(data.groups.size()) + " largest of the " +
                                      count_text(ranked_groups) + " groups that have"
                                : "each group that has";
  add_part_curves(plots, group_family(data),
                  {"groups", "Curves by group", "The ranking within " + which + " both classes."});
}

void add_classes(Plots& plots, Node report, const Family& family, const CurveData& data) {
  const bool labels = report["task"].text() == "multilabel";
  const std::string kind = labels ? "label" : "class";
  add_matrix_plots(plots, report);
  add_ranking_plots(plots, family);
  if (data.figures) add_reliability(plots, {{"all " + plural_of(kind) + ", pooled", Node(*data.figures)}});
  add_class_points(plots, report["per_class"], kind);
  for (const auto& [key, name] : {std::pair("recall", "Recall"), {"precision", "Precision"}, {"roc_auc", "ROC AUC"}}) {
    Forest forest{name, {}, report["macro"][key].number(), "macro average"};
    for (const Node one : report["per_class"].items()) forest.rows.push_back(row_of(one["class"].text(), one, key));
    std::string file = std::string("classes-") + key;
    std::ranges::replace(file, '_', '-');
    add_forest(plots, report, {file, "Each " + kind + " against the rest", term_of(key).meaning, name}, forest);
  }
  add_slices(plots, report, {}, labels ? "macro/f1" : "accuracy", labels ? "Macro F1" : "Accuracy");
}

/// A figure that models are compared by. Its key is followed by "_difference" in a pair, and "_change" in a change.
struct ComparedFigure {
  std::string key, file, name;
};

const std::vector<ComparedFigure>& compared_figures() {
  static const std::vector<ComparedFigure> all{
      {"roc_auc", "differences", "ROC AUC"},
      {"accuracy", "differences", "Accuracy"},
      {"average_precision", "differences-average-precision", "Average precision"},
      {"log_loss", "differences-log-loss", "Log loss"},
      {"normalized_entropy", "differences-normalized-entropy", "Normalized entropy"},
      {"group_roc_auc", "differences-group-roc-auc", "Group AUC"}};
  return all;
}

std::string better_side(const ComparedFigure& figure) {
  return term_of(figure.key + "_change").lower_is_better ? "Left of the line" : "Right of the line";
}

void add_differences(Plots& plots, Node report, const ComparedFigure& figure) {
  Forest forest{figure.name + ": first minus second", {}, 0, "no difference"};
  const ShownPairs shown = shown_pairs(report);
  for (const Node pair : shown.pairs) {
    forest.rows.push_back(row_of(pair["a"].text(), pair, figure.key + "_difference"));
    forest.rows.back().more = "\u2212 " + pair["b"].text();
  }
  const std::string caption = shown.note + better_side(figure) +
                              ", the first model is better. An interval that crosses it may be chance." +
                              (forest.rows.size() > 1 ? " Intervals are not corrected for the number of pairs." : "");
  const bool are_all = shown.note.empty();
  add_forest(plots, report, {figure.file, "Differences between the models", caption, figure.name}, forest,
             are_all ? "largest" : "first",
             [&](const ForestRow& row) { return are_all ? -std::abs(row.estimate) : 0; });
}

Forest forest_of_changes(Node report, const std::string& figure) {
  const std::string model = report["changes"].size() == 1 ? report["changes/0/model"].text() : "the model";
  return {.axis_title = figure + ": " + elided(model, 120) + " minus " + elided(report["baseline"].text(), 120),
          .reference = 0,
          .reference_name = "no change",
          .of_changes = true};
}

void add_changes(Plots& plots, Node report, const ComparedFigure& figure) {
  const Term term = term_of(figure.key + "_change");
  Forest forest = forest_of_changes(report, figure.name);
  for (const Node change : changes_worst_first(report)) {
    forest.rows.push_back(row_of(change["model"].text(), change, term.path));
    forest.rows.back().tone = tone_of(report, change, term);
  }
  const std::string caption = better_side(figure) + ", the model is better than the baseline." +
                              (forest.rows.size() > 1 ? " Intervals are not corrected for the number of models." : "");
  add_forest(plots, report, {figure.file, "Changes from the baseline", caption, figure.name}, forest, "worst",
             [&](const ForestRow& row) { return term.lower_is_better ? -row.estimate : row.estimate; });
}

void add_slice_changes(Plots& plots, Node report) {
  const std::vector<Node> slices = report["slices"].items();
  const std::string first_by = report["slices/0/by"].text();
  const bool has_one_by = std::ranges::all_of(slices, [&](Node slice) { return slice["by"].text() == first_by; });
  Forest forest = forest_of_changes(report, "ROC AUC");
  for (const auto& [slice, change, tone] : slice_changes_worst_first(report)) {
    const std::string lead = joined(
        {report["changes"].size() > 1 ? change["model"].text() : "", has_one_by ? "" : slice["by"].text()}, ", ");
    ForestRow& row = forest.rows.emplace_back(row_of(lead + ':', change, "roc_auc_change"));
    (lead.empty() ? row.name : row.more) = slice["value"].text();
    const Node p = change["p_value_holm"];
    row.detail = joined({so_many(slice["rows"].number(), "row"), p.defined() ? p_is(p.number()) : ""}, ", ");
    row.tone = tone;
  }
  add_forest(
      plots, report,
      {"slice-changes", "Change in ROC AUC by " + (has_one_by ? elided(first_by, 300) : "slice"),
       "Left of the line, the model is worse than the baseline. Slices that are clearly worse come first. Each p "
       "is corrected for the number of tests, and the intervals are not."},
      forest, "worst", [](const ForestRow& /*row*/) { return 0.0; });
}

void add_compare(Plots& plots, Node report, const Family& family) {
  if (has_baseline(report)) add_slice_changes(plots, report);
  for (const ComparedFigure& compared : compared_figures())
    (has_baseline(report) ? add_changes : add_differences)(plots, report, compared);
  add_wins_plot(plots, report);
  add_ranking_plots(plots, family);
  const Term figure = term_of(leading_figure(report));
  Forest forest{figure.brief};
  for (const Node model : models_best_first(report))
    forest.rows.push_back(row_of(model["name"].text(), model, figure.path));
  add_forest(plots, report,
             {"models", figure.brief + " of each model",
              "These intervals may overlap even where the paired difference is clear, since the rows are shared."},
             forest, "highest", [](const ForestRow& row) { return -row.estimate; });
  std::vector<std::pair<std::string, Node>> models;
  models.reserve(family.named.size());
  for (const Series& series : family.named) models.emplace_back(series.name, series.figures);
  add_reliability(plots, models);
  add_error_plots(plots, family);
  add_gain_plots(plots, family);
}

void add_logistic(Plots& plots, Node report) {
  Forest estimates{"Coefficient (log odds for each unit)", {}, 0, "no effect"};
  Forest ratios{"Odds ratio (log scale)", {}, 1, "no effect", "", Scale::log};
  const Node coefficients = report["coefficients"];
  // The intercept is on a scale of its own, and would flatten the rest.
  for (std::size_t index = coefficients.size() > 1 ? 1 : 0; index < coefficients.size(); ++index) {
    const Node one = coefficients.at(index);
    estimates.rows.push_back(row_of(one["name"].text(), one, "estimate", "ci"));
    ratios.rows.push_back(row_of(one["name"].text(), one, "odds_ratio"));
  }
  add_forest(plots, report,
             {"coefficients", "Coefficients",
              "Right of the line, a feature makes a positive likelier. Sizes depend on each feature's unit."},
             estimates, "largest", [](const ForestRow& row) { return -std::abs(row.estimate); });
  add_forest(plots, report,
             {"odds-ratios", "Odds ratios", "What one more unit of a feature multiplies the odds by, the others held."},
             ratios, "strongest", [](const ForestRow& row) { return -std::abs(std::log(row.estimate)); });
}

}  // namespace

Plots plots_of(Node report, const Family& family, const CurveData& data) {
  Plots plots;
  const std::string task = report["task"].text();
  if (task == "binary") {
    add_binary(plots, report, family, data);
  } else if (task == "compare") {
    add_compare(plots, report, family);
  } else if (task == "binomial") {
    add_binomial_plot(plots, report);
  } else if (task == "logistic") {
    add_logistic(plots, report);
  } else if (task == "history") {
    add_history_plot(plots, report);
  } else if (report["per_class"].defined()) {
    add_classes(plots, report, family, data);
  } else {
    add_table_plots(plots, report);
    add_rates(plots, report, report);
  }
  return plots;
}

}  // namespace scoresweep::detail::visual
