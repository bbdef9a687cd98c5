// Going through the kept rows, with each one's influences on each model's figures.
#pragma once

#include "engine/processor_array.hpp"
#include "tasks/binary/binary_figures.hpp"
#include "tasks/binary/binary_rows.hpp"
#include "tasks/compare/paired_errors.hpp"

namespace scoresweep::detail {

/// `influences` has a column for each model, then each of its figures. The visitor may overwrite them.
using InfluenceVisitor = std::function<void(const KeptBatch& batch, double* influences)>;

/// One model has only its AUC.
inline Index influenced_figures(std::size_t models) { return models > 1 ? WriteInfluences::count : 1; }

/// `corrections` multiply each class's influences on the AUC. Collective.
template <class WeightT>
void for_each_influence(BinaryRows& rows, const std::vector<SweptModel<WeightT>>& models, Counts<double> corrections,
                        const InfluenceVisitor& visit);

/// The sums over this process's rows of the squares of: each pair's differences in each figure, and then, with
/// weights, each model's influences on the AUC. Collective.
template <class WeightT>
std::vector<Weight> sum_squares(BinaryRows& rows, const std::vector<SweptModel<WeightT>>& models,
                                Counts<double> corrections, const std::vector<ModelPair>& pairs);

}  // namespace scoresweep::detail
