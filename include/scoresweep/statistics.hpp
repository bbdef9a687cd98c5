// The exact binomial test, and logistic regression.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scoresweep/array.hpp"
#include "scoresweep/number.hpp"
#include "scoresweep/options.hpp"

namespace scoresweep {

struct BinomialOptions {
  double p = 0.5;  ///< The chance of a success, if the null hypothesis holds.
  double alpha = 0.05;
  std::optional<double> confidence;  ///< By default, 1 - alpha.
};

struct BinomialReport {
  std::uint64_t successes = 0;
  std::uint64_t trials = 0;
  double p = undefined;
  double estimate = undefined;
  double probability = undefined;  ///< Of exactly this many successes. It is not a p-value.
  double p_value = undefined;      ///< Two-sided: of all outcomes that are no likelier than this one.
  double p_value_greater = undefined;
  double p_value_less = undefined;
  Interval ci;
  double confidence = undefined;
  double alpha = undefined;
  bool reject = false;
};

/// For 8 successes in 10 tosses of a fair coin, `probability` is 45/1024 and `p_value` is 112/1024.
[[nodiscard]] BinomialReport binomial(std::uint64_t successes, std::uint64_t trials,
                                      const BinomialOptions& options = {});

/// `memory` is 256 MiB by default: the rows are kept in scratch files, and read again for each step of the fit.
struct LogisticOptions : Resources {
  std::vector<std::string> features;     ///< A name for each feature; by default x1, x2, ...
  std::vector<std::string> categorical;  ///< Features whose numbers are categories. Those with names always are.
  std::optional<std::string> positive;
  Missing missing = Missing::error;
  std::optional<std::string> ignore_label;
  double confidence = 0.95;
};

struct Coefficient {
  std::string name;  ///< "intercept", a feature, or FEATURE=LEVEL against the first level in sorted order.
  double estimate = undefined;
  double std_error = undefined;
  double z = undefined;
  double p_value = undefined;
  Interval ci;
  double odds_ratio = undefined;
  Interval odds_ratio_ci;
};

struct LogisticReport {
  std::uint64_t rows = 0;
  std::uint64_t rows_dropped = 0;
  std::string positive_class;
  std::uint64_t positives = 0;
  std::vector<Coefficient> coefficients;
  std::vector<std::string> reference_levels;  ///< FEATURE=LEVEL for each categorical feature.
  double log_likelihood = undefined;
  double null_log_likelihood = undefined;
  double lr_statistic = undefined;
  double lr_p_value = undefined;
  double pseudo_r2 = undefined;
  double aic = undefined;
  double roc_auc = undefined;  ///< Of the fitted model, on the rows that it was fitted to.
  bool converged = false;
  int iterations = 0;
  std::vector<std::string> warnings;
  std::string backend;
};

/// Fits by maximum likelihood, with an intercept. Throws InputError, with the features at fault, if they are constant
/// or collinear, or separate the classes.
[[nodiscard]] LogisticReport logistic(ArrayView labels, const std::vector<ArrayView>& features,
                                      const LogisticOptions& options = {});

}  // namespace scoresweep
