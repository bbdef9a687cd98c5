#include "tasks/binary/equal_errors.hpp"

#include <algorithm>
#include <cmath>

#include "stats/inference.hpp"

namespace scoresweep::detail {
namespace {

enum EerSearch : std::uint8_t { at_crossing, fewer_misses, more_misses, fewer_false_alarms, more_false_alarms };

/// The straight line that one step draws. Its points are named by the share of the step that they select.
struct StepLine {
  double recall_before, fpr_before, recall_added, fpr_added;

  template <class WeightT>
  StepLine(const Counts<WeightT>& through, const Counts<WeightT>& tied, const Counts<WeightT>& total)
      : recall_before(to_double((through - tied).positives) / to_double(total.positives)),
        fpr_before(to_double((through - tied).negatives) / to_double(total.negatives)),
        recall_added(to_double(tied.positives) / to_double(total.positives)),
        fpr_added(to_double(tied.negatives) / to_double(total.negatives)) {}

  double fnr(double share) const { return 1 - recall_before - share * recall_added; }
  double fpr(double share) const { return fpr_before + share * fpr_added; }
  double share_at_crossing() const { return clip_to_unit((fnr(0) - fpr(0)) / (recall_added + fpr_added)); }
  double eer() const { return fpr(share_at_crossing()); }
};

/// The equal error rate if one class's errors were at the bound that the search at `index` found.
template <class WeightT>
double eer_at_bound(const SweepResult<WeightT>& result, Index index) {
  const Searcher<WeightT> searcher{result.searches[index], result.totals.front()};
  const StepLine line(result.best(0, index).through, result.best(0, index).tied, searcher.total);
  constexpr Index parts = Index{1} << 52;
  const auto falls_short = [&](Index part) {
    const double share = to_double(part) / parts;
    return !searcher.reaches_bound(line.fnr(share), line.fpr(share));
  };
  const double share = to_double(first_failing(0, parts, falls_short)) / parts;
  return searcher.search.goal == Goal::reach_fnr_bound ? line.fpr(share) : line.fnr(share);
}

/// The searches take a class's errors to be a binomial share of Kish's rows. This is their true deviation over that
/// one, as weights may go with the scores.
template <class WeightT>
double deviation_ratio(WeightT wrong, WeightT all) {
  const Outcomes rows = effective_rows(wrong, without(all, wrong));
  return std::sqrt(kish_rows(all) / (rows.yes + rows.no));
}

}  // namespace

std::array<Search, eer_search_count> eer_searches(double confidence) {
  const double z = normal_critical_value(confidence);
  return {{{Goal::reach_equal_errors},
           {Goal::reach_fnr_bound, -z},
           {Goal::reach_fnr_bound, z},
           {Goal::reach_fpr_bound, z},
           {Goal::reach_fpr_bound, -z}}};
}

template <class WeightT>
void set_eer(const SweepResult<WeightT>& result, Index first, BinaryFigures& figures) {
  const Counts<WeightT> total = result.totals.front();
  const Step<WeightT>& crossing = result.best(0, first + at_crossing);
  const double eer = figures.eer = StepLine(crossing.through, crossing.tied, total).eer();
  const Counts<WeightT> unselected = total - (crossing.through - crossing.tied);
  const double of_misses = deviation_ratio(unselected.positives, total.positives),
               of_false_alarms = deviation_ratio(crossing.through.negatives, total.negatives);
  if (!std::isfinite(of_misses + of_false_alarms)) return;  // the weights lack their squares
  const auto reach = [&](EerSearch misses, EerSearch false_alarms) {
    return std::hypot(of_misses * (eer_at_bound(result, first + misses) - eer),
                      of_false_alarms * (eer_at_bound(result, first + false_alarms) - eer));
  };
  figures.eer_ci = {clip_to_unit(eer - reach(fewer_misses, fewer_false_alarms)),
                    clip_to_unit(eer + reach(more_misses, more_false_alarms))};
}

template <class WeightT>
std::vector<Key> cuts_around_eer(const SweptModel<WeightT>& model) {
  SweepPlan plan{{model.codec}};
  plan.searches_only = true;
  plan.searches = {{Goal::reach_equal_errors}};
  for (int power = -6; power <= 2; ++power) {
    const double gap = std::ldexp(model.figures->eer, power);
    if (gap < 1)
      plan.searches.insert(plan.searches.end(), {{Goal::reach_equal_errors, -gap}, {Goal::reach_equal_errors, gap}});
  }
  std::vector<Key> cuts;
  model.tally->sweep(plan, [&](const SweepResult<WeightT>& result) {
    for (const Step<WeightT>& step : result.found) cuts.push_back(step.key);
    if (cuts.front() > 0) cuts.push_back(cuts.front() - 1);  // so that the crossing's own step is a section
  });
  std::ranges::sort(cuts);
  cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
  return cuts;
}

double eer_of_sections(std::span<const Counts<Count>> sections, Counts<Count> total) {
  const Searcher<Count> searcher{{Goal::reach_equal_errors}, total};
  Counts<Count> through;
  for (const Counts<Count>& section : sections) {
    through += section;
    if (searcher.admits(through)) return StepLine(through, section, total).eer();
  }
  return undefined;
}

SCORESWEEP_FOR_BOTH_WEIGHTS(set_eer);
SCORESWEEP_FOR_BOTH_WEIGHTS(cuts_around_eer);

}  // namespace scoresweep::detail
