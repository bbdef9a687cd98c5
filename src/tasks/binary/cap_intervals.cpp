#include "tasks/binary/cap_intervals.hpp"

#include <cmath>

#include "stats/inference.hpp"

namespace scoresweep::detail {
namespace {

/// Widens a rate's own interval by how far the rate moves between a stricter and a laxer cap.
Interval widened_by_cap(double rate, Interval own, double stricter, double laxer) {
  return {clip_to_unit(rate - std::hypot(rate - own.low, std::fdim(rate, stricter))),
          clip_to_unit(rate + std::hypot(own.high - rate, std::fdim(laxer, rate)))};
}

}  // namespace

Caps caps_of(const BinaryFigures& figures, const std::vector<Rule>& rules) {
  Caps caps;
  for (std::size_t place = 0; figures.positives > 0 && figures.negatives > 0 && place < rules.size(); ++place) {
    if (is_cap(rules[place].search) && !std::isnan(figures.operating_points[place].threshold))
      caps.emplace_back(place, rules[place].search);
  }
  return caps;
}

template <class WeightT>
void set_cap_intervals(const SweptModel<WeightT>& model, const Caps& caps, double confidence) {
  // The errors that the true cap's threshold makes on these rows are binomial, so each cap has a search at either end.
  SweepPlan plan{{model.codec}};
  plan.searches_only = true;
  for (const auto& [place, cap] : caps) {
    const auto& [selected, rest] = model.tables[place];
    const bool caps_fpr = cap.goal == Goal::recall_within_fpr;
    const Outcomes own = caps_fpr ? effective_rows(selected.negatives, rest.negatives)
                                  : effective_rows(rest.positives, selected.positives);
    const double rows = std::round(own.yes + own.no), tail = (1 - confidence) / 2;
    if (!(rows >= 1)) return;
    for (const double errors :
         {binomial_quantile(tail, rows, allowed_share(cap)) - 1, binomial_quantile(1 - tail, rows, allowed_share(cap))})
      plan.searches.push_back({cap.goal, (caps_fpr ? errors : rows - errors) / rows});
  }
  if (caps.empty()) return;
  model.tally->sweep(plan, [&](const SweepResult<WeightT>& result) {
    const Counts<WeightT> total = result.totals.front();
    const auto rate_at = [&](Index index) {
      const Search& search = plan.searches[index];
      Counts<WeightT> selected;
      if (!choose<WeightT>(plan.codec, {search, total}, result.best(0, index), selected).met) return 0.0;
      return search.goal == Goal::recall_within_fpr ? to_double(selected.positives) / to_double(total.positives)
                                                    : 1 - to_double(selected.negatives) / to_double(total.negatives);
    };
    for (Index index = 0; index < std::ssize(caps); ++index) {
      const auto& [place, cap] = caps[index];
      OperatingPoint& point = model.figures->operating_points[place];
      const bool caps_fpr = cap.goal == Goal::recall_within_fpr;
      interval_at(cap, point) =
          widened_by_cap(caps_fpr ? point.recall : point.specificity, caps_fpr ? point.recall_ci : point.specificity_ci,
                         rate_at(2 * index), rate_at(2 * index + 1));
    }
  });
}

SCORESWEEP_FOR_BOTH_WEIGHTS(set_cap_intervals);

}  // namespace scoresweep::detail
