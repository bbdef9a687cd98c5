// Fitting a logistic model by Newton's method, from sums over the rows.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace scoresweep::detail {

/// The sums of one pass over the rows, at some coefficients. The first term is the intercept.
struct Curvature {
  double loss = 0;
  double misplaced = 0;           ///< Rows that are not on their class's side.
  double helped = 0, harmed = 0;  ///< How far the direction moves rows towards their class, and away.
  std::vector<double> gradient;   ///< Of the log-likelihood.
  std::vector<double> hessian;    ///< Of the loss, row by row. Only the lower triangle is read.
};

using Pass = std::function<Curvature(const std::vector<double>& coefficients, const std::vector<double>& direction)>;

struct Fit {
  std::vector<double> coefficients;
  std::vector<double> covariance;  ///< Row by row.
  double loss = 0;
  int iterations = 0;
};

/// The terms are centred and of unit variance. Throws InputError, with some of `names`, if there is no one best fit.
Fit fit_by_newton(const Pass& pass, double intercept, const std::vector<std::string>& names);

/// `how` follows the names in the message.
[[noreturn]] void throw_separation(const std::vector<std::string>& names, const std::string& how);

}  // namespace scoresweep::detail
