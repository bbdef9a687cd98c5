// A comparison seen from its baseline: what each model changed, and the slices where it got worse.
#pragma once

#include "scoresweep/compare.hpp"

namespace scoresweep::detail {

/// If there is a baseline, sets `changes` and `verdict`, in the slices too, and `regressions`. They follow from
/// `pairs`.
void set_changes(CompareReport& report, const CompareOptions& options);

}  // namespace scoresweep::detail
