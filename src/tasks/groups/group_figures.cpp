#include "tasks/groups/group_figures.hpp"

#include <algorithm>
#include <cmath>

#include "stats/inference.hpp"
#include "tasks/figures/areas.hpp"
#include "tasks/figures/rates.hpp"
#include "tasks/groups/group_differences.hpp"
#include "tasks/groups/top_ranks.hpp"

namespace scoresweep::detail {

template <class WeightT>
void set_group_aucs(Tally<WeightT>& tally, BinaryFigures& figures,
                    const std::function<void(std::uint64_t segment, double auc)>& keep, GroupScores* scores) {
  SweepPlan plan{{tally.layout().codec}};
  plan.roc_only = scores == nullptr;
  if (scores != nullptr) plan.searches = {GroupScores::top_step};
  Weight plain, weighted, total_size;
  tally.sweep(plan, [&](const SweepResult<WeightT>& result) {
    figures.group_count += result.size();
    for (Index place = 0; place < result.size(); ++place) {
      const Sums<WeightT> sums = result.sum(place);
      const double auc = roc_auc_of(sums), size = to_double(sums.counts.both());
      if (scores != nullptr) scores->add(result.best(place, 0).key, !is_zero(sums.counts.positives));
      if (std::isnan(auc)) {
        ++figures.groups_skipped;
        continue;
      }
      plain += Weight{auc};
      weighted += Weight{auc * size};
      total_size += Weight{size};
      if (keep) keep(result.segments[place], auc);
    }
  });
  figures.group_roc_auc_macro = ratio(to_double(plain), to_double(figures.group_count - figures.groups_skipped));
  figures.group_roc_auc_weighted = ratio(to_double(weighted), to_double(total_size));
}

template <class WeightT>
void list_groups(Tally<WeightT>& tally, const ChosenThreshold& choice,
                 const std::function<std::string(std::uint64_t)>& name_of, const GroupSink& table) {
  SweepPlan plan{{tally.layout().codec}};
  if (choice.last) plan.cuts = {*choice.last};
  std::vector<GroupFigures> rows;
  tally.sweep(plan, [&](const SweepResult<WeightT>& result) {
    rows.clear();
    for (Index place = 0; place < result.size(); ++place) {
      const Sums<WeightT> sums = result.sum(place);
      const Counts<WeightT> selected = result.sum(place, 0, result.sections - 1).counts;
      const Rates rates = choice.met ? rates_of(selected, sums.counts - selected, {}) : Rates{};
      rows.push_back({name_of(result.segments[place]), number_of(sums.counts.both()), number_of(sums.counts.positives),
                      roc_auc_of(sums), average_precision_of(sums), rates.tp, rates.fp, rates.fn, rates.tn, rates.f1});
    }
    if (table) table(rows);
  });
}

template <class WeightT>
std::vector<std::pair<double, Interval>> set_group_figures(
    Workspace& workspace, const std::vector<Tally<WeightT>*>& tallies, BinaryRows* rows,
    const std::vector<std::pair<std::size_t, std::size_t>>& pairs, const BinaryOptions& options,
    std::vector<ModelFigures>& models, Warnings& warnings) {
  const auto warn_once = [&](const std::string& warning) {
    if (!warning.empty() && std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  };
  std::optional<GroupAucs> aucs;
  if (!pairs.empty()) aucs.emplace(*rows, models.size());
  for (std::size_t model = 0; model < models.size(); ++model) {
    const auto keep = [&](std::uint64_t segment, double auc) {
      if (aucs) aucs->add(model, segment, auc);
    };
    GroupScores scores(workspace);
    const bool scores_groups = options.group_score == GroupScore::max;
    set_group_aucs(*tallies[model], models[model], keep, scores_groups ? &scores : nullptr);
    if (scores_groups) scores.set_areas(models[model]);
    if (!options.top_k.empty()) warn_once(set_top_ranks(*tallies[model], options, models[model]));
  }
  if (!aucs) return {};

  warn_once(aucs->find_clusters());
  std::vector<std::pair<double, Interval>> differences;
  for (const auto& [a, b] : pairs) {
    const double difference = models[a].group_roc_auc_macro - models[b].group_roc_auc_macro;
    const double error = aucs->error_of_difference(a, b, difference);
    differences.emplace_back(difference, normal_interval(difference, error, options.confidence, -1, 1));
  }
  return differences;
}

SCORESWEEP_FOR_BOTH_WEIGHTS(set_group_aucs);
SCORESWEEP_FOR_BOTH_WEIGHTS(list_groups);
SCORESWEEP_FOR_BOTH_WEIGHTS(set_group_figures);

}  // namespace scoresweep::detail
