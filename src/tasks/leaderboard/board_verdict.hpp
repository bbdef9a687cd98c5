// A leaderboard of K-class models in words.
#pragma once

#include "scoresweep/multiclass_compare.hpp"

namespace scoresweep::detail {

/// Who leads, who else could, how the others stand to a baseline, and what the ranks leave open. All else in `figures`
/// has been set.
std::string board_verdict(const MulticlassCompareFigures& figures, const std::optional<std::string>& baseline);

}  // namespace scoresweep::detail
