#include "stats/distributions.hpp"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

namespace scoresweep::detail {
namespace {

namespace math = boost::math;
using InDoubles = math::policies::policy<math::policies::promote_double<false>>;

}  // namespace

double normal_reach(double confidence) { return std::numbers::sqrt2 * math::erf_inv(confidence, InDoubles()); }

double normal_two_sided(double z) { return std::erfc(std::abs(z) / std::numbers::sqrt2); }

double chi_squared_tail(double x, double degrees) { return x > 0 ? math::gamma_q(degrees / 2, x / 2, InDoubles()) : 1; }

double binomial_mass(double k, double n, double p) {
  return math::pdf(math::binomial_distribution<double, InDoubles>(n, p), k);
}

double binomial_at_least(double k, double n, double p) {
  if (k <= 0) return 1;
  return k > n ? 0 : math::ibeta(k, n - k + 1, p, InDoubles());
}

double binomial_at_most(double k, double n, double p) {
  if (k >= n) return 1;
  return k < 0 ? 0 : math::ibetac(k + 1, n - k, p, InDoubles());
}

}  // namespace scoresweep::detail
