// A report's result in plain words. A sentence claims a difference only where a test or an interval backs it.
#include <algorithm>
#include <cmath>

#include "report/model/model.hpp"

namespace scoresweep::detail::visual {
namespace {

std::string percent_at(Node source, const char* path) { return percent_text(source[path].number()); }
std::string quoted(Node name) { return '"' + abridged(name.text(), 60) + '"'; }

std::string ranking_sentence(Node report) {
  if (report["positives"].number() == 0 || report["negatives"].number() == 0) {
    return std::string("There are no ") + (report["positives"].number() == 0 ? "positives" : "negatives") +
           ", so these rows cannot show whether the classes are told apart. ";
  }
  if (!report["roc_auc"].defined()) return "";
  const std::string share = "A positive outranks a negative in " + percent_at(report, "roc_auc") + " of pairs";
  const double low = report["roc_auc_ci/0"].number(), high = report["roc_auc_ci/1"].number();
  if (std::isnan(low)) return share + ", where chance would give 50%. ";
  // With a handful of rows the interval can shrink to a point, so the test must agree.
  if (report["roc_auc_p_value"].number() > alpha_of(report) || (low <= 0.5 && high >= 0.5))
    return share + ", but these rows do not rule out chance. ";
  return share + (low > 0.5 ? ", which is better than chance. "
                            : ", which is worse than chance: check the positive class and the scores' direction. ");
}

std::string table_sentence(Node table) {
  if (!table["tp"].defined()) return "";
  const std::string rule = abridged(table["rule"].text(), 60);
  std::string text = "The predictions flag ";
  if (!rule.empty() && rule != "predicted")
    text = "At " + rule + (is_tuned(rule) ? ", tuned on these rows," : "") + " the model flags ";
  if (!table["precision"].defined()) return text + "no rows. ";
  if (table["recall"].defined()) text += percent_at(table, "recall") + " of the positives";
  if (table["recall"].defined() && table["fpr"].defined()) text += " and ";
  if (table["fpr"].defined()) text += percent_at(table, "fpr") + " of the negatives";
  return text + "; " + percent_at(table, "precision") + " of the flagged rows are positive. ";
}

std::string accuracy_sentence(Node report, Node figures) {
  if (!figures["accuracy"].defined()) return "";
  const std::string text = percent_at(figures, "accuracy") + " of the rows are predicted correctly";
  if (!figures["no_information_rate"].defined()) return text + ". ";
  const std::string guessing =
      " the " + percent_at(figures, "no_information_rate") + " of always guessing the commonest class. ";
  const double p = figures["accuracy_p_value"].number();
  if (figures["accuracy"].number() <= figures["no_information_rate"].number())
    return text + ", which is no better than" + guessing;
  if (std::isnan(p)) return text + ", against" + guessing;
  return text + (p <= alpha_of(report) ? ", which beats" : ", which is not clearly better than") + guessing;
}

/// `key` is the figure to judge by.
std::string weakest_sentence(Node report, const char* kind, const char* key, const char* name) {
  std::vector<Node> classes = report["per_class"].items();
  std::erase_if(classes, [&](Node one) { return !one[key].defined() || !(one["support"].number() > 0); });
  if (classes.size() < 2) return "";
  const auto figure = [&](Node one) { return double{one[key].number()}; };
  const Node worst = std::ranges::min(classes, {}, figure);
  const auto ties = static_cast<std::size_t>(std::ranges::count(classes, figure(worst), figure));
  if (ties == classes.size()) return "";
  return std::string("The ") + kind + " with the lowest " + name + " is " + quoted(worst["class"]) + ", at " +
         figure_text(figure(worst)) + (ties > 1 ? ", tied with " + count_text(ties - 1) + " more. " : ". ");
}

std::string multiclass_verdict(Node report) {
  std::string text = accuracy_sentence(report, report) + weakest_sentence(report, "class", "recall", "recall");
  if (const Node top = report["top_confusions"].at(0); top.exists()) {
    const bool tied = top["count"].number() == report["top_confusions/1/count"].number();
    text += std::string(tied ? "One of the commonest mistakes" : "The commonest mistake") + " is taking " +
            quoted(top["actual"]) + " for " + quoted(top["predicted"]) + " (" + count_text(top["count"].number()) +
            (top["count"].number() == 1 ? " row)." : " rows).");
  }
  return text;
}

std::string multilabel_verdict(Node report) {
  const std::string rule = abridged(report["rule"].text(), 60);
  std::string text;
  if (report["subset_accuracy"].defined()) {
    text = "At " + rule + (is_tuned(rule) ? ", tuned on these rows, " : ", ") + percent_at(report, "subset_accuracy") +
           " of the rows have every label right, and " + percent_at(report, "hamming_loss") +
           " of the single decisions are wrong. ";
  }
  return text + weakest_sentence(report, "label", "f1", "F1");
}

std::string binomial_verdict(Node report) {
  const std::string rate = " a true rate of " + rough_text(report["p"].number(), 6);
  const std::string evidence = " (" + p_is(report["p_value"].number()) + ", at a significance level of " +
                               rough_text(report["alpha"].number(), 6) + ").";
  const std::string result = count_text(report["successes"].number()) + " of " + count_text(report["trials"].number());
  return report["reject"].is_true()
             ? result + " is evidence against" + rate + evidence
             : result + " does not rule out" + rate + evidence + " That does not show the rate to be right.";
}

std::string logistic_verdict(Node report) {
  const double p = report["lr_p_value"].number(), alpha = alpha_of(report);
  std::string text = report["converged"].is_true() ? "" : "The fit did not converge, so its figures are not reliable. ";
  if (std::isnan(p)) return text;
  text += std::string("Together, the features ") + (p <= alpha ? "" : "do not clearly ") +
          "predict the label better than its prevalence alone (" + p_is(p) + "). ";
  std::vector<Node> terms = report["coefficients"].items();
  if (terms.size() < 2) return text;
  terms.erase(terms.begin());
  const Node best = std::ranges::max(terms, {}, [](Node one) { return std::abs(one["z"].number()); });
  if (p > alpha || !(best["p_value"].number() <= alpha)) return text;
  return text + "The clearest association is with " + quoted(best["name"]) + ", which has an odds ratio of " +
         rough_text(best["odds_ratio"].number(), 4) + '.';
}

std::string sentences_of(Node report) {
  const std::string task = report["task"].text();
  if (task == "history") {
    const std::string word = report["verdict"].text();
    return (word.empty() ? "" : "Verdict: " + word + ". ") + report["explanation"].text();
  }
  if (task == "compare") return report["verdict"].text();
  if (task == "binomial") return binomial_verdict(report);
  if (task == "logistic") return logistic_verdict(report);
  if (task == "multilabel") return multilabel_verdict(report);
  if (report["classes"].exists()) return multiclass_verdict(report);
  if (task != "binary") return table_sentence(report) + accuracy_sentence(report, report);
  const Node point = first_point(report);
  std::string text = ranking_sentence(report) + table_sentence(point);
  if (point["rule"].text() == "predicted") return text + accuracy_sentence(report, point);
  if (!text.empty() || !report["mean_score"].defined()) return text;
  const double positives = report["positives"].number();
  return "The mean probability is " + percent_at(report, "mean_score") + ", and " +
         percent_text(positives / (positives + report["negatives"].number())) + " of the rows are positive.";
}

}  // namespace

std::string verdict_of(Node report) {
  std::string text = sentences_of(report);
  return text.erase(text.find_last_not_of(' ') + 1);
}

}  // namespace scoresweep::detail::visual
