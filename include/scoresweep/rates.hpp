// A 2 x 2 table and all that follows from it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "scoresweep/number.hpp"
#include "scoresweep/options.hpp"

namespace scoresweep {

/// docs/metrics.md defines each figure.
struct Rates {
  Number tp, fp, fn, tn;
  double prevalence = undefined;
  double accuracy = undefined;
  double balanced_accuracy = undefined;
  double recall = undefined;
  double specificity = undefined;
  double precision = undefined;
  double npv = undefined;
  double fnr = undefined;
  double fpr = undefined;
  double fdr = undefined;
  double false_omission_rate = undefined;
  double f1 = undefined;
  double fowlkes_mallows = undefined;
  double g_mean = undefined;
  double mcc = undefined;
  double kappa = undefined;
  double informedness = undefined;
  double markedness = undefined;
  double jaccard = undefined;
  double lr_positive = undefined;
  double lr_negative = undefined;
  double diagnostic_odds_ratio = undefined;
  double prevalence_threshold = undefined;
  double predicted_positive_rate = undefined;
  double lift = undefined;
  std::optional<double> f_beta;
  std::optional<double> power_mean;
  Interval accuracy_ci, recall_ci, specificity_ci, precision_ci, npv_ci;
  Interval f1_ci, mcc_ci;  ///< With `bootstrap`.
  double no_information_rate = undefined;
  double accuracy_p_value = undefined;
  double mcnemar_p_value = undefined;
};

/// The rates of a table: `confusion(5, 3, 7, 7)` has precision 5/8 and recall 5/12.
/// Throws InputError if a count is negative or not finite.
[[nodiscard]] Rates confusion(Number tp, Number fp, Number fn, Number tn, const RateOptions& options = {});

}  // namespace scoresweep
