// Bootstrap replicates of a model's figures.
#pragma once

#include "tasks/binary/binary_figures.hpp"
#include "tasks/binary/binary_rows.hpp"
#include "tasks/binary/cap_intervals.hpp"

namespace scoresweep::detail {

/// A replicate's 2 x 2 table.
struct DrawnTable {
  Counts<double> selected, rest;

  Rates rates() const { return rates_of(selected.positives, selected.negatives, rest.positives, rest.negatives, {}); }
};

/// Each list has a value for each replicate.
struct Replicates {
  std::vector<double> roc_auc, average_precision;
  /// For each operating point, at the threshold that the real rows chose.
  std::vector<std::vector<DrawnTable>> tables;
  /// For each cap, recall or specificity at the threshold that the replicate chose for itself.
  std::vector<std::vector<double>> at_caps;
  std::vector<double> eer;  ///< Empty unless it is above 0 and lacks an interval.
};

/// For independent rows that count once, which a tally describes in full. `sink` gets the areas of each segment that
/// has positives. Collective.
void bootstrap_tally(Tally<Count>& tally, const Task& task, const RateOptions& options,
                     const std::function<void(std::uint64_t segment, const Replicates&)>& sink);

/// The same for a 2 x 2 table. `stream` picks its random numbers, and differs between a report's tables.
std::vector<DrawnTable> bootstrap_table(const Rates& rates, const RateOptions& options, std::uint64_t stream);

/// Draws rows, or clusters of them. Every model gets the same draws. Collective.
template <class WeightT>
Replicates bootstrap_rows(BinaryRows& rows, std::size_t index, const SweptModel<WeightT>& model, const Caps& caps,
                          const BinaryOptions& options);

}  // namespace scoresweep::detail
