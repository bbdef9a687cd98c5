// A comparison's result in words. A sentence claims a difference only where a test or an interval backs it.
#pragma once

#include "scoresweep/compare.hpp"

namespace scoresweep::detail {

/// Which of two models has the higher AUC. `corrected` says that the pair is one of several.
std::string verdict_on(const PairFigures& pair, bool corrected, double confidence);

/// Whether the best of the other models is better or worse than the baseline, in the whole set and then in its slices.
/// The report must have its `changes` and `regressions`.
std::string launch_verdict(const CompareReport& report, const CompareOptions& options);

/// The same within one slice, of the weakest of the other models.
std::string slice_verdict(const CompareFigures& slice, const CompareOptions& options);

}  // namespace scoresweep::detail
