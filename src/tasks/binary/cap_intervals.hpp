// Intervals for a curve's height at a cap, where the threshold is itself an estimate.
#pragma once

#include "tasks/binary/binary_figures.hpp"

namespace scoresweep::detail {

inline bool is_cap(const Search& search) {
  return search.goal == Goal::recall_within_fpr || search.goal == Goal::reach_recall;
}

/// The share of a class that a cap allows to be wrong: of the negatives for max-fpr, and of the positives for
/// min-recall.
inline double allowed_share(const Search& cap) {
  return cap.goal == Goal::recall_within_fpr ? cap.limit : 1 - cap.limit;
}

/// The operating points whose thresholds met a cap, by their places.
using Caps = std::vector<std::pair<std::size_t, Search>>;
/// `rules` gave the operating points. A threshold that is carried over met its cap on other rows, and so is none.
Caps caps_of(const BinaryFigures& figures, const std::vector<Rule>& rules);

inline Interval& interval_at(const Search& cap, OperatingPoint& point) {
  return cap.goal == Goal::recall_within_fpr ? point.recall_at_cap_ci : point.specificity_at_cap_ci;
}

/// For independent rows. The operating points must have their rates' own intervals.
template <class WeightT>
void set_cap_intervals(const SweptModel<WeightT>& model, const Caps& caps, double confidence);

}  // namespace scoresweep::detail
