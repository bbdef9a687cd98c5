// The tables of a comparison. With a baseline they speak of changes, and without one, of pairs.
#include <algorithm>

#include "report/model/changes.hpp"
#include "report/model/leaderboard.hpp"
#include "report/model/table_builder.hpp"

namespace scoresweep::detail::visual {
namespace {

constexpr std::size_t most_slice_changes_in_text = 30;

/// Leaves out a table that has only names.
void add_if_it_has_figures(TableBuilder& tables, FigureTable table, unsigned forms) {
  if (table.head.size() > table.names) tables.add(std::move(table), forms);
}

void add_pairs(TableBuilder& tables, Node report) {
  const ShownPairs shown = shown_pairs(report);
  const std::string rank = shown.note.empty() ? leading_test(report) : "";
  const auto add = [&](const char* title, const Terms& columns, unsigned forms = TableBuilder::everywhere) {
    FigureTable table = tables.list({title, shown.pairs, terms_of({"a", "b"}) + columns, rank});
    table.note.insert(0, shown.note);
    add_if_it_has_figures(tables, std::move(table), forms);
  };
  if (compares_classes(report)) {
    const Terms by_k = terms_of(report["pairs/0/top_k_accuracy_difference"].keys(), "top_k_accuracy_difference/");
    add("Pairs", terms_of({"accuracy_difference", "mcnemar_p_value", "mcnemar_p_value_holm"}));
    add("Other differences", by_k + terms_of({"log_loss_difference", "macro_f1_difference"}), TableBuilder::in_full);
  } else if (compares_predictions(report)) {
    add("Pairs", terms_of({"f1_difference", "mcc_difference", "mcnemar_p_value"}));
  } else {
    add("Pairs", terms_of({"roc_auc_difference", "delong_z", "delong_p_value", "delong_p_value_holm", "curves_cross"}));
    add("Differences in loss, and within groups",
        terms_of({"log_loss_difference", "normalized_entropy_difference", "group_roc_auc_difference"}));
    add("Other differences",
        terms_of({"average_precision_difference", "f1_difference", "mcc_difference", "mcnemar_p_value"}),
        TableBuilder::in_full);
  }
}

/// Text has each slice's models and verdict. The other forms have one table, with a row for each pair in each slice.
void add_slices_of_pairs(TableBuilder& tables, Node report) {
  const std::string figure = leading_figure(report), p = leading_test(report);
  TableBuilder::List list{.title = "Slices",
                          .columns = terms_of({"a", "b", figure + "_difference", p, p + "_holm"}),
                          .rank = p,
                          .owner_columns = terms_of({"by", "value"})};
  for (const Node slice : report["slices"].items()) {
    const std::string by = abridged(slice["by"].text()), value = abridged(slice["value"].text());
    const std::string title = joined({"Where", by, "is", value + ':', count_text(slice["rows"].number()), "rows"}, " ");
    FigureTable table = leaderboard_table(tables, title, report, slice);
    table.note += slice["verdict"].text();
    tables.add(std::move(table), in_text);
    for (const Node pair : slice["pairs"].items()) list.add(slice, pair);
  }
  tables.add(tables.list(std::move(list)), TableBuilder::outside_text);
}

std::string minus_the_baseline(Node report) {
  return "Each change is the model minus " + abridged(report["baseline"].text(), 60) + ". ";
}

/// The figures that have no sign are only in `pairs`.
Node pair_of(Node report, Node change) {
  const std::string model = change["model"].text();
  for (const Node pair : report["pairs"].items()) {
    if (pair["a"].text() == model || pair["b"].text() == model) return pair;
  }
  return {};
}

void add_changes(TableBuilder& tables, Node report) {
  const auto add = [&](const char* title, const std::vector<std::string>& paths,
                       const std::vector<std::string>& of_pair, unsigned forms) {
    TableBuilder::List list{.title = title,
                            .columns = terms_of(of_pair),
                            .owner_columns = terms_of({"model"}) + terms_of(paths),
                            .kept = "worst",
                            .tone = [&](Node change, const Term& term) { return tone_of(report, change, term); }};
    for (const Node change : changes_worst_first(report)) list.add(change, pair_of(report, change));
    FigureTable table = tables.list(std::move(list));
    table.note += minus_the_baseline(report);
    add_if_it_has_figures(tables, std::move(table), forms);
  };
  add("Changes in ranking", {"roc_auc_change", "p_value_holm", "group_roc_auc_change"}, {"curves_cross"},
      TableBuilder::everywhere);
  add("Changes in loss", {"log_loss_change", "normalized_entropy_change"}, {}, TableBuilder::everywhere);
  add("Other changes", {"average_precision_change", "f1_change", "mcc_change"}, {"mcnemar_p_value"},
      TableBuilder::in_full);
}

void add_slice_changes(TableBuilder& tables, Node report) {
  const std::vector<SliceChange> all = slice_changes_worst_first(report);
  TableBuilder::List list{.title = "Changes by slice, worst first",
                          .columns = terms_of({"roc_auc_change", "p_value_holm"}),
                          .most_in_text = most_slice_changes_in_text,
                          .owner_columns = terms_of({"by", "value", "rows"}),
                          .kept = "worst"};
  if (report["changes"].size() > 1) list.columns = terms_of({"model"}) + list.columns;
  if (tables.form() == in_page) list.columns = list.columns + terms_of({"log_loss_change", "group_roc_auc_change"});
  for (const SliceChange& one : all) list.add(one.slice, one.change);
  FigureTable table = tables.list(std::move(list));
  // The model's name joins the other names, before the rows.
  if (const std::size_t rows = table.names;
      rows + 1 < table.head.size() && table.head[rows + 1].text == term_of("model").brief) {
    std::swap(table.head[rows], table.head[rows + 1]);
    for (Row& row : table.rows) std::swap(row[rows], row[rows + 1]);
    ++table.names;
  }
  const auto column = std::ranges::find(table.head, term_of("roc_auc_change").brief, &Cell::text);
  for (std::size_t row = 0; column != table.head.end() && row < table.rows.size(); ++row)
    table.rows[row][column - table.head.begin()].tone = all[row].tone;
  table.note += minus_the_baseline(report) +
                "A slice is marked if its corrected p-value is at most 0.05, and those marked worse come first.";
  tables.add(std::move(table), TableBuilder::everywhere);
}

void add_models_of_classes(TableBuilder& tables, Node report) {
  add_leaderboard(tables, report);
  add_pairs(tables, report);
  const Terms columns = terms_of({"name", "balanced_accuracy", "macro/jaccard", "mcc", "kappa", "brier", "ece"});
  FigureTable table = tables.list({"Other figures of each model", models_best_first(report), columns});
  table.note += "In segmentation, balanced accuracy is mean accuracy.";
  tables.add(std::move(table));
  add_slices_of_pairs(tables, report);
}

}  // namespace

void add_compare_tables(TableBuilder& tables, Node report) {
  if (compares_classes(report)) return add_models_of_classes(tables, report);
  const bool has_changes = has_baseline(report);
  if (has_changes) {
    add_slice_changes(tables, report);
    add_changes(tables, report);
  }
  add_leaderboard(tables, report);
  if (!has_changes) add_pairs(tables, report);

  const std::vector<Node> models = models_best_first(report);
  add_ranking_by_k(tables, models);
  const Terms at_first =
      terms_of({"rule", "threshold", "tp", "fp", "fn", "tn", "recall", "fpr", "precision", "f1", "mcc", "dcf"},
               "operating_points/0/");
  if (report["models/0/operating_points"].size() > 0)
    tables.add(tables.list({"At the first operating point", models, terms_of({"name"}) + at_first}));

  TableBuilder::Sources best;
  for (std::size_t index = 0; index < std::min(models.size(), TableBuilder::most_sources); ++index)
    best.emplace_back(models[index]["name"].text(), models[index]);
  tables.add(tables.figures("Ranking", best, terms_in(Section::ranking)), in_page);
  tables.add(tables.figures("Calibration", best, terms_in(Section::calibration)), in_page);
  if (!has_changes) add_slices_of_pairs(tables, report);
  add_gaps(tables, report);
}

}  // namespace scoresweep::detail::visual
