#include "tasks/groups/ties.hpp"

#include <cmath>
#include <numbers>
#include <vector>

namespace scoresweep::detail {
namespace {

constexpr double negligible_share = 0x1p-60;

/// The chance that two random subsets of `all` things, of sizes `a` and `b`, overlap. By inclusion and exclusion it is
/// the alternating sum, over i, of C(a, i) C(b, i) / C(all, i). That ends quickly if a b is at most `all`.
struct Overlap {
  double chance = 0;
  double terms_over_index = 0;  ///< The same sum with each term divided by its i.

  Overlap(Count all, Count a, Count b) {
    double term = -1;
    for (Count i = 0; i < lesser(a, b) && std::abs(term) > negligible_share * chance; ++i) {
      term *= -to_double(a - i) * to_double(b - i) / (to_double(i + 1) * to_double(all - i));
      chance += term;
      terms_over_index += term / to_double(i + 1);
    }
  }
};

/// 1 + 1/2 + ... + 1/n.
double harmonic_number(Count n) {
  double sum = 0;
  if (n < 64) {
    for (; n > 0; --n) sum += 1 / to_double(n);
    return sum;
  }
  const double x = to_double(n), y = 1 / (x * x);
  return std::log(x) + std::numbers::egamma + 0.5 / x - y * (1.0 / 12 - y * (1.0 / 120 - y / 252));
}

// The negatives before a tie's first positive have a beta-binomial distribution, and the mean reciprocal rank is its
// Stieltjes transform. Like the exponential integral, which is its limit, it has a series for small arguments and a
// continued fraction for large ones. The argument is the tie's first rank times its share of positives.

/// With an argument of 1 or more, the levels below these change nothing.
constexpr Count fraction_levels = 100;

double reciprocal_rank_by_series(const Tie& tie) {
  const Count all = tie.above + tie.rows, others = tie.positives - 1;
  const Overlap overlap(all, tie.above, others);
  const double harmonics = harmonic_number(all) - harmonic_number(tie.above) - harmonic_number(others);
  return to_double(tie.positives) / to_double(tie.rows - others) * (harmonics + overlap.terms_over_index) /
         (1 - overlap.chance);
}

/// It has a level for each negative. The coefficients are those of the Hahn polynomials' recurrence (DLMF 18.22.3).
double reciprocal_rank_by_fraction(const Tie& tie) {
  const Count negatives = tie.rows - tie.positives;
  const double first_rank = to_double(tie.above + 1), n = to_double(tie.rows), p = to_double(tie.positives);
  double denominator = first_rank;
  for (Count level = lesser(negatives, fraction_levels); level > 0; --level) {
    const double k = to_double(level), s = 2 * k + p;
    const double rising = k * (k + p - 1) * to_double(negatives - level + 1) / ((s - 2) * (s - 1));
    const double falling = k * (k + p - 1) * (k + n) / ((s - 1) * s);
    denominator = first_rank + rising / (1 + falling / denominator);
  }
  return 1 / denominator;
}

constexpr Count tabled_ranks = 1 << 12;

double discount_at(Count rank) { return 1 / std::log2(to_double(rank + 1)); }

/// The running sums of the discounts, compensated so that their differences are accurate too.
std::vector<Total> table_discounts() {
  std::vector<Total> sums(tabled_ranks + 1);
  for (Count rank = 1; rank <= tabled_ranks; ++rank) add_to(&(sums[rank] = sums[rank - 1]), discount_at(rank));
  return sums;
}

/// The integral of 1 / ln(x). It is the difference of the logarithmic integral's series at the two ends, which is taken
/// term by term so that nothing cancels.
double integrate_reciprocal_log(double from, double length) {
  const double low = std::log(from), gap = std::log1p(length / from);
  double sum = std::log1p(gap / low);
  double power = 1, difference = gap;  // low^(k-1) / k!, and ((low + gap)^k - low^k) / k!
  for (int k = 1; difference > negligible_share * sum; ++k) {
    sum += difference / k;
    power *= low / (k + 1);
    difference = difference * (low + gap) / (k + 1) + power * gap;
  }
  return sum;
}

/// Past the table, the Euler-Maclaurin formula needs only its first correction.
double sum_of_far_discounts(Count above, Count count) {
  if (count == 1) return discount_at(above + 1);
  const double from = to_double(above) + 1.5, length = to_double(count);
  const auto slope = [](double x) { return -1 / (x * std::log(x) * std::log(x)); };
  return std::numbers::ln2 * (integrate_reciprocal_log(from, length) - (slope(from + length) - slope(from)) / 24);
}

}  // namespace

double hit_chance(const Tie& tie, Count places) {
  if (places > tie.rows - tie.positives) return 1;
  // Each stretch of rows expects about one positive, so its series is short, and few of them make a hit certain.
  double hit = 0, miss = 1;
  for (Count passed = 0, stretch = 0; passed < places && miss > negligible_share; passed += stretch) {
    stretch = lesser(places - passed, (tie.rows - passed) / tie.positives);
    const double chance = Overlap(tie.rows - passed, stretch, tie.positives).chance;
    hit += miss * chance;
    miss *= 1 - chance;
  }
  return lesser(hit, 1.0);
}

double mean_reciprocal_rank(const Tie& tie) {
  const bool by_series = tie.rows - tie.positives > fraction_levels && tie.above < tie.rows / tie.positives;
  return by_series ? reciprocal_rank_by_series(tie) : reciprocal_rank_by_fraction(tie);
}

double sum_of_discounts(Count above, Count count) {
  static const std::vector<Total> sums = table_discounts();
  const Count first = lesser(above, tabled_ranks), last = lesser(above + count, tabled_ranks);
  const double tabled = (sums[last].high - sums[first].high) + (sums[last].low - sums[first].low);
  const Count rest = count - (last - first);
  return rest == 0 ? tabled : tabled + sum_of_far_discounts(above + count - rest, rest);
}

}  // namespace scoresweep::detail
