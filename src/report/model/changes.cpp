#include "report/model/changes.hpp"

#include <algorithm>
#include <cmath>

namespace scoresweep::detail::visual {
namespace {

/// As for `regressions`, whatever the report's confidence.
constexpr double slice_alpha = 0.05;

/// What is undefined comes last.
double rank_of_change(Node change) {
  const double size = change["roc_auc_change"].number();
  return std::isnan(size) ? HUGE_VAL : size;
}

Tone tone_by_sign(double gain) { return gain > 0 ? Tone::good : gain < 0 ? Tone::bad : Tone::none; }

}  // namespace

Terms change_terms() {
  Terms terms = terms_of_record("Change");
  std::erase_if(terms, [](const Term& term) { return term.format != Format::change; });
  return terms;
}

Tone tone_of(Node report, Node change, const Term& term) {
  const double size = change[term.path].number();
  const double low = change[term.path + "_ci/0"].number(), high = change[term.path + "_ci/1"].number();
  const double p = term.path == "roc_auc_change" ? double{change["p_value_holm"].number()} : undefined;
  // An interval that has shrunk to a point measures no noise.
  const bool has_noise = high - low > 1e-12 * std::abs(size);
  if (!has_noise || !(std::isnan(p) ? low > 0 || high < 0 : p <= alpha_of(report))) return Tone::none;
  return tone_by_sign(term.lower_is_better ? -size : size);
}

std::vector<Node> changes_worst_first(Node report) {
  std::vector<Node> changes = report["changes"].items();
  std::ranges::stable_sort(changes, {}, rank_of_change);
  return changes;
}

Node best_change(Node report) {
  return std::ranges::max(report["changes"].items(), {}, [](Node change) {
    return change["roc_auc_change"].defined() ? rank_of_change(change) : -HUGE_VAL;
  });
}

Node model_named(Node figures, const std::string& name) {
  const std::vector<Node> models = figures["models"].items();
  const auto found = std::ranges::find(models, name, [](Node model) { return model["name"].text(); });
  return found == models.end() ? Node() : *found;
}

std::vector<SliceChange> slice_changes_worst_first(Node report) {
  std::vector<SliceChange> all;
  for (const Node slice : report["slices"].items()) {
    for (const Node change : slice["changes"].items()) {
      const bool is_clear = change["p_value_holm"].number() <= slice_alpha;
      all.push_back({slice, change, is_clear ? tone_by_sign(change["roc_auc_change"].number()) : Tone::none});
    }
  }
  std::ranges::stable_sort(
      all, {}, [](const SliceChange& one) { return std::pair(one.tone != Tone::bad, rank_of_change(one.change)); });
  return all;
}

}  // namespace scoresweep::detail::visual
