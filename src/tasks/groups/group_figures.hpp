// The figures of the rankings within groups.
#pragma once

#include "tasks/binary/binary_rows.hpp"
#include "tasks/figures/rules.hpp"

namespace scoresweep::detail {

/// Gives `table` each group's figures. `name_of` names a segment.
template <class WeightT>
void list_groups(Tally<WeightT>& tally, const ChosenThreshold& choice,
                 const std::function<std::string(std::uint64_t)>& name_of, const GroupSink& table);

/// Sets each model's group figures, from its tally by group. `rows` is null unless they are kept.
/// Returns the difference in the mean group AUC, with its interval, for each of `pairs`.
template <class WeightT>
std::vector<std::pair<double, Interval>> set_group_figures(
    const std::vector<Tally<WeightT>*>& tallies, BinaryRows* rows,
    const std::vector<std::pair<std::size_t, std::size_t>>& pairs, const BinaryOptions& options,
    std::vector<ModelFigures>& models, Warnings& warnings);

}  // namespace scoresweep::detail
