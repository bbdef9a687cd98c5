// What each step of a sweep adds to the areas and the calibration figures.
#pragma once

#include <type_traits>

#include "core/keys.hpp"
#include "core/probability.hpp"
#include "core/weight.hpp"
#include "core/wide.hpp"

namespace scoresweep::detail {

/// One distinct score of one segment, with the rows that have it.
template <class WeightT>
struct TallyEntry {
  std::uint64_t segment = 0;
  Key key = 0;
  Counts<WeightT> tied;
};

/// Some entries of one segment, as columns.
template <class WeightT>
struct TallyColumns {
  std::uint64_t segment = 0;
  Index size = 0;
  const Key* keys = nullptr;
  const WeightT* positives = nullptr;
  const WeightT* negatives = nullptr;
};

/// A tally entry in its place on the curve: `through` is TP and FP when its score is the threshold.
template <class WeightT>
struct alignas(16) Step : TallyEntry<WeightT> {
  Counts<WeightT> through;
};

/// Twice the number of rightly ordered pairs. A tied pair counts half, so doubling keeps it an integer.
template <class WeightT>
using Area = std::conditional_t<is_weight<WeightT>, Weight, Uint128>;

/// What the AUC's variance needs, for rows that count once. DeLong's placement of a row is here twice the number of
/// rows of the other class that it is rightly ordered against, so each class's placements sum to the Area.
struct VarianceSums {
  Wide<3> positives, negatives;  ///< The sums of squared placements, exactly.
  double untied = 0;             ///< Mann-Whitney's correction for ties: all rows cubed, less each step's rows cubed.

  SCORESWEEP_HOST_DEVICE VarianceSums operator+(const VarianceSums& other) const {
    return {positives + other.positives, negatives + other.negatives, untied + other.untied};
  }
};

/// The same for weighted rows. A row's shortfall is the weight of the other class that it is wrongly ordered against,
/// as a share of that class. These are sums, over each class, of a row's squared weight times that, and times its
/// square.
struct ShortfallSums {
  Counts<double> first, second;

  SCORESWEEP_HOST_DEVICE ShortfallSums operator+(const ShortfallSums& other) const {
    return {first + other.first, second + other.second};
  }
};

/// The sums over some steps, from which the figures follow. Those of separate steps add.
template <class WeightT>
struct Sums {
  Area<WeightT> area{};
  Counts<WeightT> counts;
  Count steps = 0;
  double precision = 0;          ///< Over positives, the precision at their step.
  double earlier_precision = 0;  ///< Over positives, the precision at the step before.
  double partial_area = 0;
  double probability = 0;  ///< This and the next two are over all rows, of their Forecasts.
  double loss = 0;
  double squared_error = 0;
  std::conditional_t<is_weight<WeightT>, ShortfallSums, VarianceSums> variance;

  SCORESWEEP_HOST_DEVICE Sums operator+(const Sums& other) const {
    return {area + other.area,
            counts + other.counts,
            steps + other.steps,
            precision + other.precision,
            earlier_precision + other.earlier_precision,
            partial_area + other.partial_area,
            probability + other.probability,
            loss + other.loss,
            squared_error + other.squared_error,
            variance + other.variance};
  }
  SCORESWEEP_HOST_DEVICE Sums& operator+=(const Sums& other) { return *this = *this + other; }
  SCORESWEEP_HOST_DEVICE void add(Forecast terms) {
    probability += terms.probability;
    loss += terms.loss;
    squared_error += terms.squared_error;
  }
};

/// What the sums need to know beside the steps.
struct FoldPlan {
  Codec codec;
  Link link = Link::none;
  double partial_fpr = 0;
  Correction correction;
};

// The formula of each sum. `fold_step` applies them to one step, as the kernels do, and the CPU's `fold_block` to many
// steps in loops that vectorise. Every area is a sum over positives, so a step of only negatives adds to none.

/// A positive's placement: twice the negatives that it outranks, with `tied` of them beside it and `below` below it.
template <class T>
SCORESWEEP_HOST_DEVICE T placement(T tied, T below) {
  return 2 * below + tied;
}

/// How much each of a step's positives raises the sum of the negatives' squared placements.
template <class Wider, class T>
SCORESWEEP_HOST_DEVICE Wider negatives_growth(Counts<T> tied, T positives_above, T below) {
  const auto product = [](Wider a, Wider b) { return a * b; };
  return product(4 * below, 2 * positives_above + tied.positives) +
         product(tied.negatives, 4 * positives_above + tied.positives);
}

/// What a step's positives add to the Area, given the negatives `below` them.
SCORESWEEP_HOST_DEVICE inline Uint128 twice_area(Counts<Count> tied, Count below) {
  return Uint128{tied.positives} * placement(tied.negatives, below);
}
SCORESWEEP_HOST_DEVICE inline Weight twice_area(Counts<Weight> tied, Weight below) {
  return {to_double(tied.positives) * placement(to_double(tied.negatives), to_double(below)), 0};
}

/// What a step's positives add to the shortfalls: their own, and those of the negatives above and beside them. `scale`
/// is one over each class's total.
SCORESWEEP_HOST_DEVICE inline ShortfallSums shortfall_terms(const Counts<Weight>& tied, const Weight& negatives_above,
                                                            double positives_below, Counts<double> scale) {
  const double own = (to_double(negatives_above) + to_double(tied.negatives) / 2) * scale.negatives;
  const double share = to_double(tied.positives) * scale.positives, below = positives_below * scale.positives;
  const double squares = tied.positives.squares, over = negatives_above.squares, beside = tied.negatives.squares;
  return {{squares * own, share * (over + beside / 2)},
          {squares * own * own, share * (over * (2 * below + share) + beside * (below + share / 4))}};
}

SCORESWEEP_HOST_DEVICE inline Counts<double> scale_of(const Counts<Weight>& total) {
  return {1 / to_double(total.positives), is_zero(total.negatives) ? 0 : 1 / to_double(total.negatives)};
}

/// A step's term of `VarianceSums::untied`, in a form that does not cancel when nearly all rows tie.
SCORESWEEP_HOST_DEVICE inline double untied_term(double rows, double all) { return rows * (all - rows) * (all + rows); }

/// The origin's precision is 1.
SCORESWEEP_HOST_DEVICE inline double precision_at(double tp, double fp) {
  const double selected = tp + fp;
  return (selected > 0 ? tp : 1.0) / (selected > 0 ? selected : 1.0);
}

/// What a step's positives add to a sum of precisions, at the point of the curve with `tp` and `fp`.
SCORESWEEP_HOST_DEVICE inline double precision_term(double positives, double tp, double fp) {
  return positives * precision_at(tp, fp);
}

/// What a step adds to the area left of `limit` negatives, with `fp` negatives above it.
SCORESWEEP_HOST_DEVICE inline double partial_area_term(Counts<double> tied, double fp, double limit) {
  const double room = greater(limit - fp, 0.0);
  return tied.positives * (room >= tied.negatives ? room - tied.negatives / 2 : room * room / (2 * tied.negatives));
}

/// What rows of so much `weight` add to the calibration sums. No weight adds no loss, even if each row's is infinite.
SCORESWEEP_HOST_DEVICE inline Forecast forecast_terms(double weight, Forecast each) {
  return {weight * each.probability, weight != 0 ? weight * each.loss : 0.0, weight * each.squared_error};
}

// A step is folded in parts, so that a kernel can give a whole warp the same part.

/// Adds the terms that need only the number of a step's rows.
template <class WeightT>
SCORESWEEP_HOST_DEVICE void fold_size(Sums<WeightT>& sums, const Counts<WeightT>& tied, const Counts<WeightT>& total) {
  sums.counts += tied;
  ++sums.steps;
  if constexpr (!is_weight<WeightT>)
    sums.variance.untied += untied_term(to_double(tied.both()), to_double(total.both()));
}

/// Adds the pairs that a step's positives order rightly: the Area and, for rows that count once, its variance.
template <class WeightT>
SCORESWEEP_HOST_DEVICE void fold_pairs(Sums<WeightT>& sums, Counts<WeightT> tied, WeightT positives_above,
                                       WeightT below) {
  if constexpr (!is_weight<WeightT>) {
    const Wide<1> positives{{tied.positives}};
    const Count own = placement(tied.negatives, below);
    sums.variance.positives = sums.variance.positives + positives * wide(Uint128{own} * own);
    sums.variance.negatives =
        sums.variance.negatives + positives * wide(negatives_growth<Uint128>(tied, positives_above, below));
  }
  sums.area += twice_area(tied, below);
}

/// Adds the areas of a step that holds positives.
template <class WeightT>
SCORESWEEP_HOST_DEVICE void fold_ranking(Sums<WeightT>& sums, const FoldPlan& plan, const Step<WeightT>& step,
                                         const Counts<WeightT>& above, const Counts<WeightT>& total) {
  fold_pairs(sums, step.tied, above.positives, without(total.negatives, step.through.negatives));
  if constexpr (is_weight<WeightT>) {
    const double below = to_double(without(total.positives, step.through.positives));
    sums.variance = sums.variance + shortfall_terms(step.tied, above.negatives, below, scale_of(total));
  }
  const double positives = to_double(step.tied.positives), fp = to_double(above.negatives);
  sums.precision += precision_term(positives, to_double(step.through.positives), to_double(step.through.negatives));
  sums.earlier_precision += precision_term(positives, to_double(above.positives), fp);
  if (plan.partial_fpr > 0) {
    const double limit = plan.partial_fpr * to_double(total.negatives);
    sums.partial_area += partial_area_term({positives, to_double(step.tied.negatives)}, fp, limit);
  }
}

/// Adds the calibration terms of a step's rows of one class. The plan must have a link.
template <class WeightT>
SCORESWEEP_HOST_DEVICE void fold_forecast(Sums<WeightT>& sums, const FoldPlan& plan, double score, bool positive,
                                          double weight) {
  const bool reversed = plan.codec.order() == Order::lowest_first;
  sums.add(forecast_terms(weight, forecast(plan.link, score, reversed, positive, plan.correction)));
}

/// Adds one step to `sums`. `type` is the codec's, apart so that it may be a constant.
template <class WeightT>
SCORESWEEP_HOST_DEVICE void fold_step(Sums<WeightT>& sums, const FoldPlan& plan, DataType type,
                                      const Step<WeightT>& step, const Counts<WeightT>& above,
                                      const Counts<WeightT>& total) {
  const double positives = to_double(step.tied.positives), negatives = to_double(step.tied.negatives);
  fold_size(sums, step.tied, total);
  if (positives > 0) fold_ranking(sums, plan, step, above, total);
  if (plan.link == Link::none) return;
  const double score = value_of(plan.codec.bits(step.key), type);
  // Most steps hold one class. Starting from that class keeps a warp's threads together.
  for (bool positive = positives > 0;; positive = false) {
    fold_forecast(sums, plan, score, positive, positive ? positives : negatives);
    if (!positive || negatives == 0) return;
  }
}

}  // namespace scoresweep::detail
