#include "tasks/groups/group_figures.hpp"

#include <cmath>

#include "tasks/figures/areas.hpp"
#include "tasks/figures/rates.hpp"

namespace scoresweep::detail {
namespace {

template <class WeightT>
void sweep_groups(Tally<WeightT>& tally, const ChosenThreshold& choice,
                  const std::function<std::string(std::uint64_t)>& name_of, const GroupSink& table,
                  BinaryFigures& figures) {
  SweepPlan plan{{tally.layout().codec}};
  plan.roc_only = !table;
  if (table && choice.last) plan.cuts = {*choice.last};
  Weight plain, weighted, total_size;
  figures.group_count = figures.groups_skipped = 0;
  std::vector<GroupFigures> rows;
  tally.sweep(plan, [&](const SweepResult<WeightT>& result) {
    rows.clear();
    figures.group_count += result.size();
    for (Index place = 0; place < result.size(); ++place) {
      const Sums<WeightT> sums = result.sum(place);
      const double auc = roc_auc_of(sums), size = to_double(sums.counts.both());
      if (std::isnan(auc)) {
        ++figures.groups_skipped;
      } else {
        plain += Weight{auc};
        weighted += Weight{auc * size};
        total_size += Weight{size};
      }
      if (!table) continue;
      const Counts<WeightT> selected = result.sum(place, 0, result.sections - 1).counts;
      const Rates rates = choice.met ? rates_of(selected, sums.counts - selected, {}) : Rates{};
      rows.push_back({name_of(result.segments[place]), number_of(sums.counts.both()), number_of(sums.counts.positives),
                      auc, average_precision_of(sums), rates.tp, rates.fp, rates.fn, rates.tn, rates.f1});
    }
    if (table) table(rows);
  });
  figures.group_roc_auc_macro = ratio(to_double(plain), to_double(figures.group_count - figures.groups_skipped));
  figures.group_roc_auc_weighted = ratio(to_double(weighted), to_double(total_size));
}

}  // namespace

template <class WeightT>
void list_groups(Tally<WeightT>& tally, const ChosenThreshold& choice,
                 const std::function<std::string(std::uint64_t)>& name_of, const GroupSink& table) {
  BinaryFigures unused;
  sweep_groups(tally, choice, name_of, table, unused);
}

template <class WeightT>
std::vector<std::pair<double, Interval>> set_group_figures(
    const std::vector<Tally<WeightT>*>& tallies, BinaryRows* /*rows*/,
    const std::vector<std::pair<std::size_t, std::size_t>>& pairs, const BinaryOptions& /*options*/,
    std::vector<ModelFigures>& models, Warnings& /*warnings*/) {
  for (std::size_t model = 0; model < tallies.size(); ++model) sweep_groups(*tallies[model], {}, {}, {}, models[model]);
  std::vector<std::pair<double, Interval>> differences;
  for (const auto& [a, b] : pairs)
    differences.emplace_back(models[a].group_roc_auc_macro - models[b].group_roc_auc_macro, Interval{});
  return differences;
}

SCORESWEEP_FOR_BOTH_WEIGHTS(list_groups);
SCORESWEEP_FOR_BOTH_WEIGHTS(set_group_figures);

}  // namespace scoresweep::detail
