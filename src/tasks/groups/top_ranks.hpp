// The figures of each group's first rows: NDCG, recall, precision and hit rate at K, and MRR.
#pragma once

#include "engine/tally/tally.hpp"
#include "scoresweep/binary.hpp"

namespace scoresweep::detail {

/// Sets them for each of `options.top_k`, in one pass over a tally by group. Returns a warning, or no text. Collective.
template <class WeightT>
std::string set_top_ranks(Tally<WeightT>& tally, const BinaryOptions& options, BinaryFigures& figures);

}  // namespace scoresweep::detail
