// From the models' figures and their paired errors to the tests and the verdicts.
#pragma once

#include "scoresweep/compare.hpp"
#include "tasks/binary/bootstrap.hpp"
#include "tasks/compare/paired_errors.hpp"

namespace scoresweep::detail {

inline void validate_models(const CompareOptions& options) { validate_models(options.names, options.baseline); }

/// The pairs that are tested. The ranks need them all, even where a baseline keeps some out of the report.
inline std::vector<ModelPair> pairs_of(const CompareOptions& options) { return all_pairs(options.names.size()); }

/// The corners of a ROC curve, in order, as the shares of positives and negatives that are selected.
using RocOutline = std::vector<Counts<double>>;

template <class WeightT>
RocOutline outline_roc(Tally<WeightT>& tally);

/// What is known of the models beyond their own figures. Any list may be empty.
struct Evidence {
  bool clustered = false;
  bool weighted = false;
  std::vector<PairErrors> errors;                              ///< For each pair.
  std::vector<Replicates> replicates;                          ///< For each model.
  std::vector<RocOutline> curves;                              ///< For each model.
  std::vector<std::pair<double, Interval>> group_differences;  ///< For each pair, if there are groups.
};

/// Sets `pairs`, `leaderboard` and `verdict`.
void compare_models(CompareFigures& figures, const Evidence& evidence, const CompareOptions& options);

}  // namespace scoresweep::detail
