#include "report/model/model.hpp"

#include <algorithm>
#include <cmath>

#include "report/model/changes.hpp"
#include "report/model/findings.hpp"
#include "report/model/leaderboard.hpp"
#include "report/model/table_builder.hpp"

namespace scoresweep::detail::visual {
namespace {

constexpr std::size_t most_headlines = 6;
constexpr std::size_t most_warnings = 20;
constexpr std::size_t most_failures = 10;
constexpr std::size_t most_inputs = 10;
constexpr std::size_t longest_sentence = 1500;

std::string title_of(const std::string& task) {
  for (const auto& [key, title] : {std::pair("binary", "Binary evaluation"),
                                   {"multiclass", "Multiclass evaluation"},
                                   {"multilabel", "Multilabel evaluation"},
                                   {"compare", "Model comparison"},
                                   {"confusion", "Confusion matrix"},
                                   {"binomial", "Exact binomial test"},
                                   {"logistic", "Logistic regression"},
                                   {"history", "Training history"}}) {
    if (task == key) return title;
  }
  return "Report";
}

/// Empty if there is none.
std::string filter_of(Node report) {
  std::vector<std::string> conditions;
  for (const Node condition : report["where"].items()) conditions.push_back(abridged(condition.text()));
  if (conditions.empty()) return "";
  return "where " + abridged(joined(conditions, " and "), 600) + " (" +
         so_many(report["rows_filtered"].number(), "row") + " filtered out)";
}

std::vector<std::string> subject_of(Node report) {
  const Node inputs = report["run/inputs"];
  std::vector<std::string> parts;
  if (inputs.size() > 0) {
    const std::string path = inputs.at(0).text() == "-" ? "standard input" : inputs.at(0).text();
    parts.push_back(abridged(path.substr(path.rfind('/') + 1), 60) +
                    (inputs.size() > 1 ? " and " + so_many(inputs.size() - 1, "more file") : ""));
  }
  if (report["models"].size() > 0) parts.push_back(so_many(report["models"].size(), "model"));
  parts.push_back(so_many(report["rows"].number(), "row"));
  if (report["rows_dropped"].number() > 0)
    parts.back() += " (" + count_text(report["rows_dropped"].number()) + " more dropped)";
  parts.push_back(filter_of(report));
  if (report["cells_dropped"].number() > 0)
    parts.push_back(so_many(report["cells_dropped"].number(), "cell") + " dropped");
  const Node model = report["models"].size() > 0 ? report["models"].at(0) : report;
  if (const std::size_t classes = model["classes"].size(); classes > 0)
    parts.push_back(report["rule"].defined() ? so_many(classes, "label") : so_many(classes, "class", "classes"));
  if (model["positives"].defined()) {
    const double positives = model["positives"].number();
    const double all =
        model["negatives"].defined() ? positives + model["negatives"].number() : double{model["rows"].number()};
    parts.push_back(so_many(model["positives"].number(), "positive") + " (" + percent_text(positives / all) + ')');
  }
  if (model["positive_class"].defined())
    parts.push_back("the positive class is \"" + abridged(model["positive_class"].text(), 60) + '"');
  if (report["orientation"].defined()) {
    parts.push_back(std::string("the file's rows are the ") +
                    (report["orientation"].text() == "actual-rows" ? "actual" : "predicted") + " classes");
  }
  if (report["trials"].defined())
    parts.push_back(so_many(report["successes"].number(), "success", "successes") + " in " +
                    so_many(report["trials"].number(), "trial"));
  if (report["tp"].defined())
    parts.push_back(
        so_many(report["tp"].number() + report["fp"].number() + report["fn"].number() + report["tn"].number(), "row"));
  if (model["cluster_count"].defined()) parts.push_back(so_many(model["cluster_count"].number(), "cluster"));
  if (report["slices_hidden"].number() > 0)
    parts.push_back(so_many(report["slices_hidden"].number(), "small slice") + " hidden");
  std::erase(parts, "");
  return parts;
}

/// Adds those of `terms` that are defined, while there is room.
void add_terms(std::vector<Headline>& headlines, Node source, const Terms& terms, const std::string& qualifier = "") {
  for (const Term& term : terms) {
    if (headlines.size() == most_headlines || !source[term.path].defined()) continue;
    const Cell cell = cell_of(source, term);
    // Where a name has another in brackets, the first will do.
    const std::string name = term.label.ends_with(')') ? term.brief : term.label;
    headlines.push_back({name + qualifier, cell.text, cell.interval, term.meaning});
  }
}

void add_headlines(std::vector<Headline>& headlines, Node source, const std::vector<std::string>& paths,
                   const std::string& qualifier = "") {
  add_terms(headlines, source, terms_of(paths), qualifier);
}

/// Of one model, each of its main changes. Of several, each one's change in ROC AUC, from the best.
void add_changes(std::vector<Headline>& headlines, Node report) {
  constexpr std::size_t most_of_one_model = 4;
  std::vector<Node> changes = changes_worst_first(report);
  std::ranges::reverse(changes);
  const bool is_alone = changes.size() == 1;
  for (const Node change : changes) {
    const std::string model = abridged(change["model"].text(), 60);
    for (const Term& term : is_alone ? change_terms() : terms_of({"roc_auc_change"})) {
      if (headlines.size() == (is_alone ? most_of_one_model : most_headlines) || !change[term.path].defined()) continue;
      add_terms(headlines, change, {term}, is_alone ? "" : " of " + model);
      headlines.back().tone = tone_of(report, change, term);
      headlines.back().meaning = "That of " + model + " minus that of " + abridged(report["baseline"].text(), 60) +
                                 (term.lower_is_better ? "; below" : "; above") + " 0 is better.";
      if (headlines.back().interval.empty()) headlines.back().meaning += " With no interval, it is not judged.";
    }
  }
}

void add_models(std::vector<Headline>& headlines, Node report) {
  if (leaderboard_leads(report)) return;
  const std::string figure = leading_figure(report);
  if (has_baseline(report)) {
    add_changes(headlines, report);
  } else if (report["pairs"].size() == 1) {
    const Node pair = report["pairs"].at(0);
    add_headlines(headlines, pair, {figure + "_difference"});
    if (!headlines.empty()) {
      headlines.front().meaning =
          "That of " + abridged(pair["a"].text(), 60) + " minus that of " + abridged(pair["b"].text(), 60) + '.';
    }
    add_headlines(headlines, pair, {leading_test(report)});
  }
  for (const Node model : models_best_first(report))
    add_headlines(headlines, model, {figure}, " of " + abridged(model["name"].text(), 60));
}

std::vector<Headline> headlines_of(Node report) {
  std::vector<Headline> all;
  const std::string task = report["task"].text();
  if (task == "binary") {
    const Node point = first_point(report);
    const std::string rule = point["rule"].text();
    add_headlines(all, report,
                  {"roc_auc", "average_precision", "aupro", "group_score_roc_auc", "group_roc_auc_weighted"});
    for (const Node costed : report["operating_points"].items()) {
      if (!costed["dcf"].defined()) continue;
      if (std::ranges::count(all, term_of("eer").label, &Headline::name) == 0) add_headlines(all, report, {"eer"});
      add_headlines(all, costed, {"dcf"}, " at " + abridged(costed["rule"].text(), 60));
    }
    const std::string at = rule == "predicted" ? "" : " at " + abridged(rule, 60);
    add_headlines(all, point, {"recall", "precision", "specificity"}, at);
    add_headlines(all, report, {"log_loss"});
    add_headlines(all, point, {"f1", "accuracy", "mcc"}, at);
    add_headlines(all, report, {"brier", "ece"});
  } else if (task == "compare") {
    add_models(all, report);
  } else if (task == "multilabel") {
    add_headlines(
        all, report,
        {"macro/f1", "micro/f1", "macro/roc_auc", "macro/average_precision", "subset_accuracy", "hamming_loss"});
  } else if (task == "binomial") {
    Terms terms = terms_in(Section::test);
    std::erase_if(terms,
                  [](const Term& t) { return t.path != "estimate" && t.path != "p_value" && t.path != "alpha"; });
    add_terms(all, report, terms);
  } else if (task == "logistic") {
    add_headlines(all, report, {"roc_auc"}, " on the fitted rows");
    add_headlines(all, report, {"pseudo_r2", "lr_p_value", "aic"});
  } else if (task == "history") {
    add_terms(all, report, terms_in(Section::losses));
  } else if (report["classes"].exists()) {
    add_headlines(all, report, {"accuracy"});
    if (const std::vector<std::string> ranks = report["top_k_accuracy"].keys(); !ranks.empty())
      add_headlines(all, report, {"top_k_accuracy/" + ranks.back()});
    add_headlines(all, report,
                  {"balanced_accuracy", "macro/f1", "mcc", "macro/roc_auc", "log_loss", "macro/jaccard", "kappa"});
  } else {
    add_headlines(all, report, {"recall", "precision", "specificity", "accuracy", "balanced_accuracy", "mcc", "f1"});
  }
  return all;
}

/// As a shell would need it.
std::string shell_word(const std::string& word) {
  constexpr const char* safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_=+.,:/@%";
  if (!word.empty() && word.find_first_not_of(safe) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + '\'';
}

std::vector<Fact> run_of(Node run) {
  std::vector<std::string> words{"scoresweep"}, inputs, phases;
  for (const Node word : run["options"].items()) words.push_back(shell_word(word.text()));
  for (std::size_t index = 0; index < std::min(run["inputs"].size(), most_inputs); ++index)
    inputs.push_back(abridged(run["inputs"].at(index).text(), 300));
  if (run["inputs"].size() > most_inputs)
    inputs.push_back("and " + count_text(run["inputs"].size() - most_inputs) + " more");
  for (const std::string& phase : run["phases"].keys())
    phases.push_back(phase + ' ' + rough_text(run["phases"][phase].number(), 2) + " s");
  const auto some = [&](const char* key, const char* unit, double least) {
    return run[key].number() >= least ? so_many(run[key].number(), unit) : "";
  };
  const auto bytes = [&](const char* key, const char* what) {
    return run[key].number() > 0 ? bytes_text(run[key].number()) + what : "";
  };
  std::vector<Fact> facts{
      {"Command", words.size() > 1 ? abridged(joined(words, " "), 2000) : ""},
      {"Inputs", joined(inputs, ", ")},
      {"Version", run["version"].defined() ? "scoresweep " + run["version"].text() : ""},
      {"Ran on",
       joined({run["backend"].text(), some("gpus", "GPU", 1), some("threads", "thread", 1), some("ranks", "rank", 2)},
              ", ")},
      {"Time", joined({run["seconds"].defined() ? rough_text(run["seconds"].number()) + " s" : "",
                       so_many(std::round(run["rows_per_second"].number()), "row a second", "rows a second")},
                      ", ")},
      {"Phases", joined(phases, ", ")},
      {"Memory", joined({bytes("peak_memory_bytes", " at the peak"), bytes("bytes_spilled", " spilled")}, ", ")}};
  std::erase_if(facts, [](const Fact& fact) { return fact.second.empty(); });
  return facts;
}

}  // namespace

std::string joined(const std::vector<std::string>& parts, const char* separator) {
  std::string text;
  for (const std::string& part : parts) text += (text.empty() || part.empty() ? "" : separator) + part;
  return text;
}

double alpha_of(Node report) { return report["confidence"].defined() ? 1 - report["confidence"].number() : 0.05; }

bool is_tuned(const std::string& rule) { return !rule.starts_with("threshold") && !rule.starts_with("from:"); }

Node first_point(Node figures) {
  for (const Node point : figures["operating_points"].items()) {
    if (point["tp"].defined()) return point;
  }
  return {};
}

ReportModel model_of(Node report, Form form, std::size_t most_rows) {
  const std::string task = report["task"].text();
  TableBuilder tables(report, form, most_rows);
  if (task == "devices" || task == "selftest") {
    add_machine_tables(tables, report);
    return {.tables = tables.take()};
  }
  add_task_tables(tables, report);
  ReportModel model{.title = report["title"].defined() ? abridged(report["title"].text(), 300) : title_of(task),
                    .subject = subject_of(report),
                    .advice = advice_on(report),
                    .verdict = abridged(verdict_of(report), longest_sentence),
                    .findings = findings_of(report, form == in_page ? most_rows : most_failures),
                    .interval_name = interval_name(report),
                    .headlines = headlines_of(report),
                    .tables = tables.take(),
                    .run = run_of(report["run"])};
  const Node warnings = report["warnings"];
  for (std::size_t index = 0; index < std::min(warnings.size(), most_warnings); ++index)
    model.warnings.push_back(abridged(warnings.at(index).text(), longest_sentence));
  if (warnings.size() > most_warnings)
    model.warnings.push_back("The JSON report has " + so_many(warnings.size() - most_warnings, "more warning") + '.');
  return model;
}

}  // namespace scoresweep::detail::visual
