// A comparison's result in words. A sentence claims a difference only where a test or an interval backs it.
#pragma once

#include "tasks/compare/merits.hpp"

namespace scoresweep::detail {

/// A difference in merit, and what says whether it could be chance.
struct TestedDifference {
  Merit merit;
  double size;
  Interval interval;  ///< An accuracy's test needs none.
  double p_value;
};

/// The interval of the same difference, taken the other way round. It never has -0.
inline Interval negated(Interval interval) { return {0 - interval.high, 0 - interval.low}; }

/// Such as "p = 0.012".
std::string p_value_in_words(double p_value);

/// Which of two models has the higher merit. `corrected` says that the pair is one of several.
std::string verdict_on(const PairFigures& pair, const TestedDifference& difference, bool corrected, double confidence);

/// Whether the best of the other models is better or worse than the baseline, in the whole set and then in its slices.
/// The report must have its `changes` and `regressions`, the first of which changes the merit by `worst_change`.
std::string launch_verdict(const CompareReport& report, double worst_change, const CompareOptions& options);

/// The same within one slice, of the weakest of the other models.
std::string slice_verdict(const CompareFigures& slice, const CompareOptions& options);

}  // namespace scoresweep::detail
