// The figures that follow from a confusion matrix alone.
#pragma once

#include "engine/tally/pair_table.hpp"
#include "scoresweep/multiclass.hpp"
#include "tasks/figures/rates.hpp"

namespace scoresweep::detail {

/// `pairs` are sorted and summed, and index `figures.classes`. The averages are left for when the areas are known.
template <class WeightT>
void set_confusion(MulticlassFigures& figures, const std::vector<Pair<WeightT>>& pairs, const Options& options,
                   bool with_class_intervals = true);

/// Sets kappa, MCC and balanced accuracy from `per_class`.
void set_agreement(MulticlassFigures& figures);

/// The classes must still be known by their labels.
void warn_about_confusion(bool has_areas, const MulticlassOptions& options, MulticlassReport& report);

}  // namespace scoresweep::detail
