// `fold_step` over a block: the formulas of core/sums.hpp, arranged in loops that vectorise.
#pragma once

#include "backend/cpu/packing.hpp"

namespace scoresweep::detail::cpu {

/// Adds steps [begin, end) of `block` to `sums`, and moves `above` past them.
template <class WeightT>
void fold_block(Sums<WeightT>& sums, const FoldPlan& plan, const TallyBlock<WeightT>& block, int begin, int end,
                Counts<WeightT>& above, const Counts<WeightT>& total);

/// The same, less what the steps without positives add: to the steps, the ties and the negatives' forecasts.
template <class WeightT>
void fold_positives(Sums<WeightT>& sums, const FoldPlan& plan, const PositiveSteps<WeightT>& steps,
                    Counts<WeightT>& above, const Counts<WeightT>& total);

}  // namespace scoresweep::detail::cpu
