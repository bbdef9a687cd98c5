// Pairs of models, and the ranks that their tests allow. Comparisons of two classes and of many share these.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scoresweep/compare.hpp"

namespace scoresweep::detail {

/// The models of a pair, by their places.
using ModelPair = std::pair<std::size_t, std::size_t>;

/// The largest corrected p-value that moves a rank, or marks a regression.
inline constexpr double significance = 0.05;

/// Throws InputError unless the names differ, are at least two, and include the baseline.
void validate_models(const std::vector<std::string>& names, const std::optional<std::string>& baseline);

/// In the order 1-2, 1-3, ..., 2-3, ...
std::vector<ModelPair> all_pairs(std::size_t models);

/// Whether a report lists a pair: with a baseline, only those that include it.
template <class PairOfNames>
bool is_listed(const PairOfNames& pair, const std::optional<std::string>& baseline) {
  return !baseline || baseline == pair.a || baseline == pair.b;
}

/// The models by falling merit, with ties in the order given and undefined merits last. `p_values` are those of
/// `all_pairs`, not yet corrected. A model's best rank is behind all that are shown to beat it, and its worst is ahead
/// of all that it is shown to beat.
std::vector<Standing> leaderboard_of(const std::vector<std::string>& names, const std::vector<double>& merits,
                                     const std::vector<double>& p_values);

}  // namespace scoresweep::detail
