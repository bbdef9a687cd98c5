// The figures of the rankings within groups.
#pragma once

#include "tasks/binary/binary_rows.hpp"
#include "tasks/figures/rules.hpp"
#include "tasks/groups/group_scores.hpp"

namespace scoresweep::detail {

/// Sets the counts of groups and the means of their AUCs. `keep`, if given, is told of each group that has an AUC.
/// `scores`, if given, is told of every group.
template <class WeightT>
void set_group_aucs(Tally<WeightT>& tally, BinaryFigures& figures,
                    const std::function<void(std::uint64_t segment, double auc)>& keep = {},
                    GroupScores* scores = nullptr);

/// Gives `table` each group's figures. `name_of` names a segment.
template <class WeightT>
void list_groups(Tally<WeightT>& tally, const ChosenThreshold& choice,
                 const std::function<std::string(std::uint64_t)>& name_of, const GroupSink& table);

/// Sets each model's group figures, from its tally by group. `rows` may be null if there are no `pairs`.
/// Returns the difference in the mean group AUC, with its interval, for each of `pairs`. Collective.
template <class WeightT>
std::vector<std::pair<double, Interval>> set_group_figures(
    Workspace& workspace, const std::vector<Tally<WeightT>*>& tallies, BinaryRows* rows,
    const std::vector<std::pair<std::size_t, std::size_t>>& pairs, const BinaryOptions& options,
    std::vector<ModelFigures>& models, Warnings& warnings);

}  // namespace scoresweep::detail
