// The row job of logistic regression: it writes the columns whose products are the gradient and the Hessian.
#pragma once

#include <cmath>

#include "core/keys.hpp"
#include "core/probability.hpp"

namespace scoresweep::detail {

/// A column of the design matrix, and its coefficient.
struct DesignTerm {
  Column values;            ///< None for the intercept.
  std::int32_t level = -1;  ///< For a category, the code that counts as 1.
  double centre = 0;
  double scale = 1;
  double coefficient = 0;
  double direction = 0;  ///< Its part of the fit's last step.

  SCORESWEEP_HOST_DEVICE double at(Index row) const {
    if (!values) return 1;
    return ((level < 0 ? values.value(row) : static_cast<double>(values.value(row) == level)) - centre) * scale;
  }
};

/// Writes the Output columns, then each term's values, then each term's values times the row's variance.
struct WriteNewtonColumns {
  /// `helped` and `harmed` are how far the direction moves a row towards its class, and away.
  enum Output : std::uint8_t { predictor, residual, loss, misplaced, helped, harmed, first_term };

  Index rows = 0;
  const std::int8_t* codes = nullptr;
  const DesignTerm* terms = nullptr;
  Index term_count = 0;
  double* columns = nullptr;

  Index items() const { return rows; }
  SCORESWEEP_HOST_DEVICE void operator()(Index row) const {
    const bool used = codes[row] >= 0, positive = codes[row] > 0;
    double* const out = columns + row;
    double sum = 0, movement = 0;
    for (Index term = 0; term < term_count; ++term) {
      const double value = out[(first_term + term) * rows] = used ? terms[term].at(row) : 0;
      sum += value * terms[term].coefficient;
      movement += value * terms[term].direction;
    }
    const Forecast made = forecast<Link::sigmoid>(sum, false, positive);
    const double miss = sqrt(made.squared_error);
    out[predictor * rows] = sum;
    out[residual * rows] = positive ? miss : -miss;
    out[loss * rows] = made.loss;
    out[misplaced * rows] = static_cast<double>(miss >= 0.5);
    out[helped * rows] = greater(positive ? movement : -movement, 0.0);
    out[harmed * rows] = greater(positive ? -movement : movement, 0.0);
    for (Index term = 0; term < term_count; ++term)
      out[(first_term + term_count + term) * rows] = out[(first_term + term) * rows] * miss * (1 - miss);
  }
};

}  // namespace scoresweep::detail
