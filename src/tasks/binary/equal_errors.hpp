// The equal error rate, where the curve crosses fpr = fnr, and its intervals.
#pragma once

#include <array>

#include "tasks/binary/binary_figures.hpp"

namespace scoresweep::detail {

inline constexpr int eer_search_count = 5;

/// What a sweep must find for `set_eer`: the crossing, and where it would be if either class's errors were at either
/// end of their own interval.
std::array<Search, eer_search_count> eer_searches(double confidence);

/// Sets the rate, and its interval for independent rows. `first` is the place of `eer_searches` among the sweep's. Both
/// classes must have rows.
template <class WeightT>
void set_eer(const SweepResult<WeightT>& result, Index first, BinaryFigures& figures);

/// Thresholds that outline the curve, the more closely the nearer they are to the crossing. Collective.
template <class WeightT>
std::vector<Key> cuts_around_eer(const SweptModel<WeightT>& model);

/// The rate of a bootstrap replicate, from its weights between such cuts.
double eer_of_sections(std::span<const Counts<Count>> sections, Counts<Count> total);

}  // namespace scoresweep::detail
