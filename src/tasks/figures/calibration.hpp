// Calibration bins as cuts of a sweep, and the figures that follow from their sums.
#pragma once

#include "engine/tally/tally.hpp"
#include "scoresweep/binary.hpp"

namespace scoresweep::detail {

/// The lower edge of a bin.
struct BinEdge {
  double probability = 0;
  std::optional<Key> last;  ///< The last key at or above it, if any is.
};

/// The edges between bins, from the top down. Bins of equal mass take a sweep, and are fewer where ties span an edge.
template <class WeightT>
std::vector<BinEdge> bin_edges(Tally<WeightT>& tally, const FoldPlan& fold, const Options& options);

/// How many sections lie at or before `last`, which is one of the `cuts`.
Index sections_through(const std::vector<Key>& cuts, std::optional<Key> last);

/// The log loss of always predicting the prevalence. It is undefined without both classes.
double prevalence_entropy(Counts<double> total);

/// The plan was cut at each edge.
template <class WeightT>
void set_calibration(const SweepResult<WeightT>& result, const SweepPlan& plan, const std::vector<BinEdge>& edges,
                     BinaryFigures& figures);

}  // namespace scoresweep::detail
