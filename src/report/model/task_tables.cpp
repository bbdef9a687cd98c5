// Which tables each task has.
#include <algorithm>

#include "report/model/table_builder.hpp"

namespace scoresweep::detail::visual {
namespace {

constexpr unsigned everywhere = TableBuilder::everywhere;
constexpr unsigned outside_text = TableBuilder::outside_text;

constexpr std::size_t most_matrix_columns = 24, most_narrow_matrix_columns = 12;  ///< On the page, and elsewhere.
constexpr std::size_t sources_in_text = 3;  ///< Side by side in a table of figures.
constexpr std::size_t most_classes_in_text = 30, worst_in_text = 10;

/// Puts columns of names before a table's own.
void prepend(FigureTable& table, const Row& head, const std::vector<Row>& names) {
  table.head.insert(table.head.begin(), head.begin(), head.end());
  table.names += head.size();
  for (std::size_t index = 0; index < table.rows.size(); ++index)
    table.rows[index].insert(table.rows[index].begin(), names[index].begin(), names[index].end());
}

/// The page draws this as a plot.
void add_two_by_two(TableBuilder& tables, const std::string& title, Node rates) {
  const auto count = [&](const char* key) { return count_text(rates[key].number()); };
  FigureTable table{.title = title, .items = {"No threshold meets it."}};
  if (rates["tp"].defined()) {
    table = {.title = title,
             .head = {"", "predicted positive", "predicted negative"},
             .rows = {{"actual positive", count("tp"), count("fn")}, {"actual negative", count("fp"), count("tn")}}};
  }
  tables.add(std::move(table), in_text);
}

void add_slices(TableBuilder& tables, Node report, const Terms& columns, const std::string& rank) {
  FigureTable table =
      tables.list({"Slices", report["slices"].items(), terms_of({"by", "value", "rows"}) + columns, rank});
  if (const Node point = report["operating_points/0"]; point["threshold"].defined())
    table.note += "Rates are at the whole set's " + abridged(point["rule"].text(), 60) + '.';
  if (report["rule"].defined()) table.note += "Rates are at the whole set's thresholds.";
  tables.add(std::move(table), everywhere);
}

void add_operating_points(TableBuilder& tables, const std::vector<Node>& points) {
  FigureTable brief =
      tables.list({"Operating points", points,
                   terms_of({"rule", "threshold", "tp", "fp", "fn", "tn", "recall", "fpr", "precision", "f1", "dcf"})});
  if (std::ranges::any_of(points, [](Node point) { return !point["tp"].defined(); }))
    brief.note += "A row of dashes is a rule that no threshold meets.";
  if (!points.empty() && points.front()["rule"].text() == "predicted") brief.meanings.erase(brief.meanings.begin());
  tables.add(std::move(brief), outside_text);

  TableBuilder::Sources met;
  for (const Node point : points) {
    const std::string rule = abridged(point["rule"].text(), 60);
    std::string title = rule == "predicted" ? "Confusion table" : "At " + rule;
    if (point["threshold"].defined() && !rule.starts_with("threshold")) {
      title += ": threshold " + exact_text(point["threshold"].number()) +
               (is_tuned(rule) ? ", tuned on this test set" : ", carried over");
    }
    add_two_by_two(tables, title, point);
    if (point["tp"].defined()) met.emplace_back(rule, point);
  }
  const auto some = [&](std::size_t first, std::size_t count) {
    return TableBuilder::Sources(met.begin() + first, met.begin() + std::min(first + count, met.size()));
  };
  for (std::size_t first = 0; first < met.size(); first += sources_in_text)
    tables.add(tables.figures("Rates", some(first, sources_in_text), terms_in(Section::rates)), in_text);
  const Terms all = terms_of({"threshold"}) + terms_in(Section::counts) + terms_in(Section::rates);
  tables.add(tables.figures("Rates", some(0, TableBuilder::most_sources), all), in_page);
}

void add_binary(TableBuilder& tables, Node report) {
  tables.add(tables.figures("Ranking", report, terms_in(Section::ranking)));
  add_ranking_by_k(tables, {report});
  add_operating_points(tables, report["operating_points"].items());
  tables.add(tables.list({"Gain and lift by decile", report["deciles"].items(),
                          terms_of({"decile", "threshold", "rows", "positives", "gain", "lift"})}));
  tables.add(tables.figures("Calibration", report, terms_in(Section::calibration)));
  tables.add(tables.list({"Calibration bins", report["calibration"].items(),
                          terms_of({"low", "high", "count", "mean_score", "positive_rate"})}));
  add_slices(tables, report,
             terms_of({"positives", "roc_auc", "average_precision", "aupro", "group_score_roc_auc",
                       "group_roc_auc_weighted", "log_loss"}) +
                 terms_of({"recall", "fpr", "precision", "f1"}, "operating_points/0/"),
             report["roc_auc"].defined() ? "roc_auc" : "operating_points/0/f1");
  add_gaps(tables, report);
}

void add_averages(TableBuilder& tables, Node report) {
  std::vector<Node> items;
  std::vector<Row> names;
  std::vector<Fact> kinds;
  for (const Fact& kind : {Fact("macro", "The plain mean over classes."),
                           {"weighted", "The mean over classes, weighted by their support."},
                           {"micro", "The figure for all classes' decisions pooled."},
                           {"samples", "The mean over rows."}}) {
    if (!report[kind.first].defined()) continue;
    items.push_back(report[kind.first]);
    names.push_back({kind.first});
    kinds.push_back(kind);
  }
  FigureTable table =
      tables.list({.title = "Averages",
                   .items = items,
                   .columns = terms_of({"precision", "recall", "f1", "jaccard", "roc_auc", "average_precision"}),
                   .rate_intervals_in_text = true});
  prepend(table, {"Average"}, names);
  if (!report["rule"].defined())
    table.note += "In segmentation, macro Jaccard is mIoU, and balanced accuracy is mean accuracy.";
  table.meanings.insert(table.meanings.begin(), kinds.begin(), kinds.end());
  tables.add(std::move(table), everywhere);
}

void add_matrix(TableBuilder& tables, Node report) {
  const Node classes = report["classes"], matrix = report["confusion_matrix"];
  if (matrix.size() == 0 ||
      matrix.size() > (tables.form() == in_page ? most_matrix_columns : most_narrow_matrix_columns)) {
    return tables.add(tables.list({.title = "The commonest confusions",
                                   .items = report["top_confusions"].items(),
                                   .columns = terms_of({"actual", "predicted", "count"}),
                                   .most_in_text = worst_in_text}),
                      everywhere);
  }
  FigureTable table{
      "Confusion matrix", "Actual classes are down the side, and predicted ones along the top.", {"Actual"}};
  for (std::size_t actual = 0; actual < matrix.size(); ++actual) {
    table.head.emplace_back(abridged(classes.at(actual).text(), 60));
    Row& row = table.rows.emplace_back(1, table.head.back());
    for (const Node count : matrix.at(actual).items()) row.emplace_back(count_text(count.number()));
  }
  tables.add(std::move(table), everywhere);
}

void add_classes(TableBuilder& tables, Node report) {
  std::vector<std::string> ranks = report["top_k_accuracy"].keys();
  if (tables.form() != in_text) ranks.resize(std::min<std::size_t>(ranks.size(), 20));
  const Terms mean_iou = report["rule"].defined() ? Terms() : terms_of({"macro/jaccard"});
  tables.add(tables.figures("Overall", report,
                            terms_in(Section::overall) + mean_iou + terms_of(ranks, "top_k_accuracy/") +
                                terms_of({"macro", "weighted"}, "ovo/")));
  add_averages(tables, report);
  const std::vector<Node> classes = report["per_class"].items();
  tables.add(tables.list({report["rule"].defined() ? "Each label" : "Each class against the rest", classes,
                          terms_of({"class", "support", "threshold", "precision", "recall", "f1", "f_beta",
                                    "power_mean", "jaccard", "roc_auc", "average_precision"}),
                          "f1", classes.size() > most_classes_in_text ? worst_in_text : most_classes_in_text}),
             everywhere);
  add_matrix(tables, report);
  add_slices(tables, report,
             terms_of({"accuracy", "balanced_accuracy", "mcc", "subset_accuracy", "hamming_loss", "macro/f1",
                       "macro/roc_auc", "log_loss", "lrap"}),
             "macro/f1");
}

void add_counts(TableBuilder& tables, Node report) {
  add_two_by_two(tables, "Counts", report);
  tables.add(tables.list({"Counts", {report}, terms_in(Section::counts)}), outside_text);
  tables.add(tables.figures("Rates", report, terms_in(Section::rates)));
}

void add_binomial(TableBuilder& tables, Node report) {
  tables.add(tables.figures("The test", report, terms_in(Section::test)));
  tables.add(
      {.title = "What these mean",
       .rows = {{"p-value", "How often a result at least this extreme would come if the stated chance were true."},
                {"alpha", "The p-value at or below which that chance is rejected. Choose it beforehand."},
                {"Type I error", "Rejecting the stated chance though it is true. Alpha caps how often that happens."},
                {"Type II error", "Not rejecting it though it is false. More trials make that rarer."}},
       .names = 2},
      in_text);
}

void add_logistic(TableBuilder& tables, Node report) {
  FigureTable table =
      tables.list({"Coefficients", report["coefficients"].items(),
                   terms_of({"name", "estimate", "std_error", "z", "p_value", "odds_ratio"}), "p_value"});
  std::vector<std::string> levels;
  for (const Node level : report["reference_levels"].items()) levels.push_back(level.text());
  if (!levels.empty()) table.note += "Categories are measured against " + abridged(joined(levels, ", "), 600) + '.';
  tables.add(std::move(table), everywhere);
  tables.add(tables.figures("Fit", report, terms_in(Section::fit)));
}

void add_history(TableBuilder& tables, Node report) {
  const std::string columns = joined({report["train_column"].text(), report["validation_column"].text()}, " and ");
  tables.add(tables.figures("From " + abridged(columns), report, terms_in(Section::losses)), in_text);
  const std::vector<Node> all = report["validation"].items();
  FigureTable table{.title = "Validation loss", .head = {"Epoch", "Loss"}, .names = 0};
  const std::size_t stride = all.empty() ? 1 : (all.size() - 1) / tables.most_rows() + 1;
  if (stride > 1) table.note = "This is 1 evaluation in " + count_text(stride) + "; the JSON report has more.";
  for (std::size_t index = 0; index < all.size(); index += stride)
    table.rows.push_back({rough_text(all[index].at(0).number(), 6), figure_text(all[index].at(1).number())});
  tables.add(std::move(table), in_page);
}

}  // namespace

void add_ranking_by_k(TableBuilder& tables, const std::vector<Node>& models) {
  if (models.empty()) return;
  const Terms by_k = terms_of({"group_ndcg", "group_recall", "group_precision", "group_hit_rate"});
  const Term mrr = term_of("group_mrr");
  const bool has_names = models.front()["name"].defined();
  FigureTable table{.title = "The first K rows of each group", .head = {"K"}, .names = has_names ? 2U : 1U};
  if (has_names) table.head.emplace_back("Model");
  for (const Term& term : by_k + Terms{mrr}) {
    table.head.emplace_back(term.brief);
    table.meanings.emplace_back(term.brief, term.meaning);
  }
  for (const std::string& k : models.front()["group_ndcg"].keys()) {
    for (const Node model : models) {
      Row& row = table.rows.emplace_back(1, k);
      if (has_names) row.emplace_back(abridged(model["name"].text()));
      for (const Term& term : by_k) row.emplace_back(figure_text(model[term.path][k].number()));
      row.push_back(cell_of(model, mrr));
    }
  }
  if (tables.form() != in_text && table.rows.size() > tables.most_rows()) {
    table.note = "These are the first " + count_text(tables.most_rows()) + " of " + count_text(table.rows.size()) +
                 "; the JSON report has them all. ";
    table.rows.resize(tables.most_rows());
  }
  table.note += "Each is a mean over the groups that have a positive. MRR does not depend on K.";
  tables.add(std::move(table), everywhere);
}

void add_gaps(TableBuilder& tables, Node report) {
  std::vector<Node> gaps = report["gaps"].items();
  std::ranges::stable_sort(gaps, std::greater{},
                           [](Node gap) { return gap["recall"].defined() ? double{gap["recall"].number()} : -1; });
  Terms columns = terms_of({"predicted_positive_rate", "recall", "fpr"}, "gaps/");
  for (Term& term : columns) term.path.erase(0, term.path.find('/') + 1);
  FigureTable table = tables.list({.title = "Gaps between slices",
                                   .items = gaps,
                                   .columns = terms_of({"by", "model"}) + columns,
                                   .kept = "widest"});
  table.note += "Each is the largest rate of a slice minus the smallest, at the first operating point.";
  if (table.head.size() > table.names) tables.add(std::move(table), everywhere);
}

void add_task_tables(TableBuilder& tables, Node report) {
  const std::string task = report["task"].text();
  if (task == "binary") return add_binary(tables, report);
  if (task == "compare") return add_compare_tables(tables, report);
  if (task == "binomial") return add_binomial(tables, report);
  if (task == "logistic") return add_logistic(tables, report);
  if (task == "history") return add_history(tables, report);
  (report["classes"].exists() ? add_classes : add_counts)(tables, report);
}

}  // namespace scoresweep::detail::visual
