// Choosing a threshold: the step with the best merit, which is the figure that a rule maximises. Merits are compared in
// integers, so rounding never picks the winner.
#pragma once

#include "core/sums.hpp"
#include "core/wide.hpp"

namespace scoresweep::detail {

enum class Goal : std::uint8_t {
  // The first step that reaches `limit`:
  reach_recall,
  reach_weight,
  reach_share,
  reach_fnr_bound,     ///< fpr reaches the bound on fnr that is `limit` standard deviations above it
  reach_fpr_bound,     ///< fnr falls to the bound on fpr that is `limit` standard deviations below it
  reach_equal_errors,  ///< fpr - fnr
  // The most recall within `limit`:
  recall_within_fpr,
  recall_within_precision,
  // The largest value:
  youden,  ///< b recall - a fpr
  negated_youden,
  saving,  ///< b tp - a fp
  f_beta,  ///< with beta = a / b
  mcc,
};

struct Search {
  Goal goal = Goal::youden;
  double limit = 0;
  std::uint64_t a = 1;
  std::uint64_t b = 1;

  SCORESWEEP_HOST_DEVICE bool takes_first() const { return goal <= Goal::reach_equal_errors; }
};

/// A weight as an integer, on a scale where `whole` fits. Weights keep 100 bits, so whole-number ones stay exact.
SCORESWEEP_HOST_DEVICE inline Uint128 as_integer(Count weight, Count /*whole*/) { return weight; }
SCORESWEEP_HOST_DEVICE inline Uint128 as_integer(Weight weight, Weight whole) {
  const std::uint64_t exponent = reinterpret_bits<std::uint64_t>(to_double(whole)) >> 52;
  const auto scale = reinterpret_bits<double>((2 * 1023 + 49 - greater<std::uint64_t>(exponent, 64)) << 52);
  const double scaled = to_double(weight) * scale;  // below 2^50
  const auto upper = static_cast<std::uint64_t>(scaled);
  return (Uint128{upper} << 50) + static_cast<std::uint64_t>((scaled - static_cast<double>(upper)) * 0x1p50);
}

/// Kish's number of rows that count once and would tell as much as these.
SCORESWEEP_HOST_DEVICE inline double kish_rows(Count rows) { return to_double(rows); }
SCORESWEEP_HOST_DEVICE inline double kish_rows(Weight all) { return to_double(all) / all.squares * to_double(all); }

/// A point of the curve, in integers.
struct ExactPoint {
  Uint128 tp, fp;
};

/// The sign of x's merit minus y's, for the goals that take the largest value. Fractions are cross-multiplied.
SCORESWEEP_HOST_DEVICE SCORESWEEP_OUT_OF_LINE inline int compare_merits(Search search, ExactPoint x, ExactPoint y,
                                                                        ExactPoint total) {
  if (search.goal == Goal::f_beta) {  // proportional to tp / (tp + fp + beta^2 P)
    const Wide<2> scale = wide(Uint128{search.b} * search.b);
    const Wide<4> missed = wide(Uint128{search.a} * search.a) * wide(total.tp);
    return compare((scale * wide(y.tp + y.fp) + missed) * wide(x.tp),
                   (scale * wide(x.tp + x.fp) + missed) * wide(y.tp));
  }
  if (search.goal == Goal::mcc) {  // proportional to (tp N - fp P) / sqrt(selected x left)
    const Wide<4> x_gain = wide(x.tp) * wide(total.fp), x_loss = wide(x.fp) * wide(total.tp);
    const Wide<4> y_gain = wide(y.tp) * wide(total.fp), y_loss = wide(y.fp) * wide(total.tp);
    const int x_sign = compare(x_gain, x_loss), y_sign = compare(y_gain, y_loss);
    if (x_sign != y_sign) return x_sign > y_sign ? 1 : -1;
    const Wide<4> x_top = distance(x_gain, x_loss), y_top = distance(y_gain, y_loss);
    const Uint128 all = total.tp + total.fp, x_selected = lesser(x.tp + x.fp, all),
                  y_selected = lesser(y.tp + y.fp, all);
    return x_sign * compare(x_top * x_top * (wide(y_selected) * wide(all - y_selected)),
                            y_top * y_top * (wide(x_selected) * wide(all - x_selected)));
  }
  const Wide<3> gain = Wide<1>{{search.b}} * wide(search.goal == Goal::saving ? 1 : total.fp);
  const Wide<3> price = Wide<1>{{search.a}} * wide(search.goal == Goal::saving ? 1 : total.tp);
  const int sign = compare(gain * wide(x.tp) + price * wide(y.fp), gain * wide(y.tp) + price * wide(x.fp));
  return search.goal == Goal::negated_youden ? -sign : sign;
}

/// One search on a curve that ends at `total`, by branch and bound.
template <class WeightT>
struct Searcher {
  using Point = Counts<WeightT>;
  Search search;
  Point total;

  /// Whether the rule may choose `point`. Caps are met when the rate, as a double, meets them.
  SCORESWEEP_HOST_DEVICE bool admits(const Point& point) const {
    const double tp = to_double(point.positives), fp = to_double(point.negatives);
    const double positives = to_double(total.positives), negatives = to_double(total.negatives);
    const bool both_classes = positives > 0 && negatives > 0;
    switch (search.goal) {
      case Goal::reach_recall: return tp / positives >= search.limit;
      case Goal::reach_weight: return to_double(point.both()) >= search.limit;
      case Goal::reach_share: return to_double(point.both()) / to_double(total.both()) >= search.limit;
      case Goal::reach_fnr_bound:
      case Goal::reach_fpr_bound: return reaches_bound(1 - tp / positives, fp / negatives);
      case Goal::reach_equal_errors: return tp / positives + fp / negatives >= 1 + search.limit;
      case Goal::recall_within_fpr: return fp / negatives <= search.limit;
      case Goal::recall_within_precision: return tp / (tp + fp) >= search.limit;
      case Goal::youden:
      case Goal::negated_youden: return both_classes;
      case Goal::saving: return true;
      case Goal::f_beta: return tp + fp + (search.a > 0 ? positives : 0) > 0;
      case Goal::mcc: return both_classes && !point.empty() && !(total - point).empty();
    }
    return false;
  }

  /// For the two goals that bound a rate. The bounds are Wilson's. A lower one is too high where errors are few, and so
  /// is corrected for continuity, by half a row.
  SCORESWEEP_HOST_DEVICE bool reaches_bound(double fnr, double fpr) const {
    const bool of_fnr = search.goal == Goal::reach_fnr_bound;
    const double z = search.limit, rows = of_fnr ? kish_rows(total.positives) : kish_rows(total.negatives);
    const double bound = of_fnr ? fpr : fnr, half_row = of_fnr == (z < 0) ? 0.5 / rows : 0;
    const double gap = fpr - fnr + (z < 0 ? half_row : -half_row);
    const double excess = gap * gap * rows - z * z * bound * (1 - bound);
    return z < 0 ? gap >= 0 || excess <= 0 : gap > 0 && excess >= 0;
  }

  /// The sign of x's merit minus y's.
  SCORESWEEP_HOST_DEVICE int compare(const Point& x, const Point& y) const {
    if (search.takes_first()) return sign_of(y.both(), x.both());
    if (search.goal <= Goal::recall_within_precision) return sign_of(x.positives, y.positives);
#ifndef __CUDA_ARCH__  // with few rows, the usual merits fit one word
    if constexpr (!is_weight<WeightT>) {
      const Count positives = total.positives, negatives = total.negatives;
      if (total.both() >> 30 == 0 && search.goal <= Goal::negated_youden && search.a == search.b) {
        const int sign = sign_of(negatives * x.positives + positives * y.negatives,
                                 negatives * y.positives + positives * x.negatives);
        return search.goal == Goal::youden ? sign : -sign;
      }
      if (total.both() >> 30 == 0 && search.goal == Goal::f_beta && search.a == search.b)
        return sign_of((y.both() + positives) * x.positives, (x.both() + positives) * y.positives);
    }
#endif
    return compare_merits(search, exact(x), exact(y), exact(total));
  }

  /// Replaces `best` if `step` is admitted and beats it. Among equals the earlier wins. A step with no rows is none.
  SCORESWEEP_HOST_DEVICE void offer(Step<WeightT>& best, const Step<WeightT>& step) const {
    if (step.tied.empty() || !admits(step.through)) return;
    const int sign = best.tied.empty() ? 1 : compare(step.through, best.through);
    if (sign > 0 || (sign == 0 && step.key < best.key)) best = step;
  }

  /// `bound` is the best point known so far, or empty. This replaces it with `point`, if that is admitted and better.
  SCORESWEEP_HOST_DEVICE void raise_bound(Point& bound, const Point& point) const {
    if (!point.empty() && admits(point) && (bound.empty() || compare(point, bound) > 0)) bound = point;
  }

  /// False if no step between two points of the curve can win. Every merit rises with TP and falls with FP (or
  /// the reverse), so none beats a corner of the box that the points span.
  SCORESWEEP_HOST_DEVICE bool may_win_between(const Point& from, const Point& to, const Point& bound) const {
    if (search.takes_first()) return admits(to) && (from.empty() || !admits(from));
    const bool negated = search.goal == Goal::negated_youden;
    const Point added = to - from;
    if (!from.empty() && is_zero(negated ? added.negatives : added.positives)) return false;
    const Point corner = negated ? Point{from.positives, to.negatives} : Point{to.positives, from.negatives};
    if (!admits(corner)) return from.empty() || search.goal == Goal::mcc;  // undefined there, so no bound
    return bound.empty() || compare(corner, bound) >= 0;
  }

 private:
  SCORESWEEP_HOST_DEVICE static int sign_of(WeightT x, WeightT y) {
    if constexpr (is_weight<WeightT>) {
      return static_cast<int>(to_double(x) > to_double(y)) - static_cast<int>(to_double(x) < to_double(y));
    } else {
      return static_cast<int>(x > y) - static_cast<int>(x < y);
    }
  }
  SCORESWEEP_HOST_DEVICE ExactPoint exact(const Point& point) const {
    return {as_integer(point.positives, total.both()), as_integer(point.negatives, total.both())};
  }
};

}  // namespace scoresweep::detail
