// The option `trained_negative_rate`: the share of the negatives that each model saw in training.
#pragma once

#include "scoresweep/compare.hpp"

namespace scoresweep::detail {

/// One for each of `options.names`, or one in all if there are none. A model's own "NAME=R" goes before a plain "R".
/// Throws InputError.
std::vector<std::optional<double>> trained_rates_of(const CompareOptions& options);

}  // namespace scoresweep::detail
