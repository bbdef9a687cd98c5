// From the paired sums of K-class models to their tests, their ranks and the verdict.
#pragma once

#include "core/class_rows.hpp"
#include "scoresweep/multiclass_compare.hpp"
#include "tasks/leaderboard/paired_sums.hpp"

namespace scoresweep::detail {

/// Sets `pairs`, `leaderboard` and `verdict`, from `models`. McNemar's test is `exact` only for plain rows, and takes
/// its normal form for weights or clusters.
void test_pairs(MulticlassCompareFigures& figures, const PairedSums& sums, const ClassSums& slots, bool exact,
                const MulticlassCompareOptions& options);

}  // namespace scoresweep::detail
