#include "report/model/findings.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "report/model/changes.hpp"
#include "report/render/escape.hpp"

namespace scoresweep::detail::visual {
namespace {

constexpr std::size_t most_worse_items = 5;

std::string failure_text(Node failure) {
  const std::string path = printable(abridged(failure["path"].text(), 300));
  if (!failure["value"].defined())
    return path + (path.find("*]") == std::string::npos ? " is undefined" : " matches nothing");
  const Number value = failure["value"].number(), bound = failure["bound"].number();
  if (std::isnan(bound)) return path + " is " + rough_text(value, 6) + ", and the earlier report has no such figure";
  // With enough digits to tell the two apart.
  int digits = 4;
  while (digits < 17 && value != bound && rough_text(value, digits) == rough_text(bound, digits)) ++digits;
  return path + " is " + rough_text(value, digits) + ", against a bound of " + rough_text(bound, digits);
}

bool has_passed(Node gate) { return gate["passed"].is_true(); }

Findings gate_findings(Node report, std::size_t most_failures) {
  std::vector<Node> gates = report["gates"].items();
  std::ranges::stable_sort(gates, {}, has_passed);
  Findings findings{"gates", "Gates"};
  for (const Node gate : gates) {
    std::string text = abridged(gate["condition"].text(), 300);
    const Number checked = gate["checked"].number();
    if (checked == 0) text += " (nothing to check)";
    if (checked > 1)
      text +=
          " (" + (has_passed(gate) ? "all " : count_text(gate["failures"].size()) + " of ") + count_text(checked) + ')';
    findings.items.push_back({has_passed(gate) ? Tone::good : Tone::bad, has_passed(gate) ? "passed" : "failed", text,
                              failures_of(gate, most_failures)});
  }
  return findings;
}

/// The figures in which a model's change on all rows has this tone.
Terms terms_with_tone(Node report, Node change, Tone tone) {
  Terms terms = change_terms();
  std::erase_if(terms, [&](const Term& term) { return tone_of(report, change, term) != tone; });
  return terms;
}

/// "log loss", for the change in it.
std::string figure_name(const Term& change) { return change.label.substr(std::string_view("Change in ").size()); }

Findings worse_findings(Node report) {
  const auto of_model = [&](Node item) {
    return report["changes"].size() > 1 ? abridged(item["model"].text(), 60) + " in " : "";
  };
  std::vector<Finding> overall, sliced;
  for (const Node change : changes_worst_first(report)) {
    std::vector<std::string> figures;
    for (const Term& term : terms_with_tone(report, change, Tone::bad))
      figures.push_back(figure_name(term) + ' ' + change_text(change[term.path].number()));
    if (!figures.empty())
      overall.push_back({Tone::bad, "worse", of_model(change) + "the whole set: " + joined(figures, ", ")});
  }
  for (const Node one : report["regressions"].items()) {
    sliced.push_back({Tone::bad, "worse",
                      of_model(one) + abridged(one["by"].text(), 60) + '=' + abridged(one["value"].text(), 60) +
                          ": ROC AUC " + change_text(one["roc_auc_change"].number()) + " (" +
                          joined({so_many(one["rows"].number(), "row"), p_is(one["p_value_holm"].number())}, ", ") +
                          ')'});
  }
  Findings findings{"worse", "What got worse"};
  const std::size_t all = overall.size() + sliced.size();
  // Many worse models must leave room for the worst slices.
  overall.resize(std::min(overall.size(), most_worse_items - std::min(sliced.size(), most_worse_items - 2)));
  sliced.resize(std::min(sliced.size(), most_worse_items - overall.size()));
  findings.items = std::move(overall);
  findings.items.insert(findings.items.end(), sliced.begin(), sliced.end());
  if (all == 0) findings.items.push_back({.text = "Nothing is shown to be worse than the baseline."});
  if (all > findings.items.size())
    findings.note = "These are the " + count_text(findings.items.size()) + " worst of " + count_text(all) + ". ";
  if (report["slices"].size() > 0)
    findings.note += "Slices are judged by ROC AUC, and p is corrected for their number. ";
  const auto is_untested = [](Node slice) { return !slice["changes/0/p_value_holm"].defined(); };
  if (const auto untested = std::ranges::count_if(report["slices"].items(), is_untested); untested > 0)
    findings.note += so_many(untested, "slice") + " could not be tested. ";
  if (report["slices_hidden"].number() > 0) findings.note += "Hidden slices are not judged.";
  return findings;
}

/// Such as "1 of 2 gates failed". Empty if there are none.
std::string gate_count(Node report) {
  const std::vector<Node> gates = report["gates"].items();
  const auto failed = std::ssize(gates) - std::ranges::count_if(gates, has_passed);
  if (gates.size() < 2) return gates.empty() ? "" : failed > 0 ? "the gate failed" : "the gate passed";
  return failed > 0 ? count_text(failed) + " of " + so_many(gates.size(), "gate") + " failed"
                    : "all " + so_many(gates.size(), "gate") + " passed";
}

/// How the best of the models stands to the baseline.
Finding advice_on_changes(Node report) {
  const Node change = best_change(report);
  const std::string name = change["model"].text(), is = abridged(name, 60) + " is ";
  const Terms worse = terms_with_tone(report, change, Tone::bad), better = terms_with_tone(report, change, Tone::good);
  const auto slices =
      std::ranges::count(report["regressions"].items(), name, [](Node one) { return one["model"].text(); });
  if (!worse.empty() && worse.front().path == "roc_auc_change") return {Tone::bad, "Do not ship", is + "worse overall"};
  if (!worse.empty() || slices > 0) {
    const std::string where = joined(
        {worse.empty() ? "" : figure_name(worse.front()), slices > 0 ? so_many(slices, "slice") : ""}, " and in ");
    return {Tone::doubtful, "Look closer before shipping", is + "worse in " + where};
  }
  if (better.empty()) return {Tone::none, "No clear gain", is + "not shown to be better or worse"};
  return {Tone::good, "Fit to ship on these rows",
          is + "better in " + figure_name(better.front()) + ", and not shown to be worse in anything"};
}

}  // namespace

Finding advice_on(Node report) {
  const bool passed = std::ranges::all_of(report["gates"].items(), has_passed);
  std::string gates = gate_count(report);
  if (!has_baseline(report)) {
    if (!gates.empty()) gates.front() = static_cast<char>(std::toupper(gates.front()));
    return {passed ? Tone::good : Tone::bad, gates};
  }
  const Finding advice = advice_on_changes(report);
  if (!passed)
    return {Tone::bad, "Do not ship", gates + (advice.tone >= Tone::doubtful ? "; " + advice.text : "") + '.'};
  return {advice.tone, advice.mark, joined({advice.text, gates}, "; ") + '.'};
}

std::vector<Findings> findings_of(Node report, std::size_t most_failures) {
  std::vector<Findings> all;
  if (has_baseline(report)) all.push_back(worse_findings(report));
  if (report["gates"].size() > 0) all.push_back(gate_findings(report, most_failures));
  return all;
}

std::vector<std::string> failures_of(Node gate, std::size_t most) {
  std::vector<Node> failures = gate["failures"].items();
  std::ranges::stable_sort(failures, std::greater{}, [](Node failure) {
    const double distance = std::abs(failure["value"].number() - failure["bound"].number());
    return std::isnan(distance) ? -1 : distance;
  });
  std::vector<std::string> phrases(std::min(failures.size(), most));
  std::transform(failures.begin(), failures.begin() + std::ssize(phrases), phrases.begin(), failure_text);
  if (failures.size() > most)
    phrases.push_back("and " + count_text(failures.size() - most) +
                      " more, none further from its bound; the JSON report has them all");
  return phrases;
}

}  // namespace scoresweep::detail::visual
