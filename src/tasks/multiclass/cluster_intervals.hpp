// The intervals of K classes whose rows come in clusters, from each cluster's confusion matrix.
#pragma once

#include "engine/tally/id_matrices.hpp"
#include "platform/names.hpp"
#include "scoresweep/multiclass.hpp"
#include "tasks/figures/rates.hpp"
#include "tasks/multiclass/margins.hpp"

namespace scoresweep::detail {

/// Replaces the intervals and p-values that took the rows as independent, or makes them undefined. The matrices' ids
/// are codes of `names`.
void set_cluster_intervals(MulticlassFigures& figures, IdMatrices& clusters, const Names& names, Margins margins,
                           const Options& options, const Workspace& workspace);

/// For each of `figures.top_k_accuracy`. In `ranks`, a row's class is the number of classes ahead of its own.
void set_clustered_top_k(MulticlassFigures& figures, IdMatrices& ranks, double confidence);

void warn_about_clusters(const MulticlassFigures& figures, bool has_areas, Warnings& warnings);

}  // namespace scoresweep::detail
