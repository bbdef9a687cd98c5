#include "backend/cpu/block_fold.hpp"

#include "backend/cpu/forecasts.hpp"
#include "backend/cpu/packing.hpp"
#include "platform/vectors.hpp"

namespace scoresweep::detail::cpu {
namespace {

/// The sums over positives that need only their points on the curve.
template <class WeightT>
void fold_precisions(Sums<WeightT>& sums, const FoldPlan& plan, const PositiveSteps<WeightT>& steps,
                     const Counts<WeightT>& above, double total_negatives) {
  const int size = steps.size;
  const double tp_start = to_double(above.positives), fp_start = to_double(above.negatives);
  double precision = 0, earlier = 0, partial = 0;
  SCORESWEEP_FOR_SUMS(4, (int i = 0; i < size; ++i), precision, earlier) {
    const double positives = to_double(steps.positives[i]);
    const double tp = tp_start + to_double(steps.positives_above[i]),
                 fp = fp_start + to_double(steps.negatives_above[i]);
    precision += precision_term(positives, tp + positives, fp + to_double(steps.negatives[i]));
    earlier += precision_term(positives, tp, fp);
  }
  const double limit = plan.partial_fpr * total_negatives;
  for (int i = 0; i < size && fp_start < limit; ++i) {
    const double fp = to_double(above.negatives + steps.negatives_above[i]);
    if (fp < limit)
      partial += partial_area_term({to_double(steps.positives[i]), to_double(steps.negatives[i])}, fp, limit);
  }
  sums.precision += precision;
  sums.earlier_precision += earlier;
  sums.partial_area += partial;
}

/// `fold_pairs` for steps with few rows. They are folded as a curve of their own, whose sums are integers below 2^53
/// that doubles hold exactly. Those are then moved to where the steps lie: under `positives_above`, and over `below`
/// negatives.
void fold_few_pairs(Sums<Count>& sums, const PositiveSteps<Count>& steps, Count positives_above, Count below) {
  const int size = steps.size;
  const double all_negatives = to_double(steps.counts.negatives);
  double placed = 0, own_squares = 0, raised = 0;
  SCORESWEEP_FOR_SUMS(4, (int i = 0; i < size; ++i), placed, own_squares, raised) {
    const double positives = to_double(steps.positives[i]), negatives = to_double(steps.negatives[i]);
    const double over = to_double(steps.positives_above[i]);
    const double under = all_negatives - to_double(steps.negatives_above[i]) - negatives;
    const double own = placement(negatives, under);
    placed += positives * own;
    own_squares += positives * own * own;
    raised += positives * negatives_growth<double>({positives, negatives}, over, under);
  }
  const Count positives = steps.counts.positives;
  const auto pairs = static_cast<Count>(placed);
  const auto exact = [](double sum) { return Wide<3>{{static_cast<Count>(sum)}}; };
  const Wide<1> four_below{{4 * below}}, four_above{{4 * positives_above}};
  sums.area += Uint128{below} * positives * 2 + pairs;
  sums.variance =
      sums.variance + VarianceSums{four_below * wide(Uint128{below} * positives + pairs) + exact(own_squares),
                                   four_below * wide(Uint128{positives} * (2 * positives_above + positives)) +
                                       four_above * wide(pairs) + exact(raised)};
}

void fold_all_pairs(Sums<Count>& sums, const PositiveSteps<Count>& steps, const Counts<Count>& above,
                    const Counts<Count>& total) {
  const Count negatives = total.negatives;
  constexpr Count few_rows = 1 << 16;  // eight times its cube is below 2^53
  if (steps.counts.both() <= few_rows)
    return fold_few_pairs(sums, steps, above.positives, negatives - above.negatives - steps.counts.negatives);
  for (int i = 0; i < steps.size; ++i) {
    fold_pairs(sums, {steps.positives[i], steps.negatives[i]}, above.positives + steps.positives_above[i],
               negatives - above.negatives - steps.negatives_above[i] - steps.negatives[i]);
  }
}

void fold_all_pairs(Sums<Weight>& sums, const PositiveSteps<Weight>& steps, const Counts<Weight>& above,
                    const Counts<Weight>& total) {
  if (steps.size == 0) return;
  const Counts<double> scale = scale_of(total);
  Weight area;
  ShortfallSums shortfalls;
  for (int i = 0; i < steps.size; ++i) {
    const Counts<Weight> tied{steps.positives[i], steps.negatives[i]};
    const Counts<Weight> before = above + Counts<Weight>{steps.positives_above[i], steps.negatives_above[i]};
    const Counts<Weight> below = total - (before + tied);
    area += twice_area(tied, below.negatives);
    shortfalls = shortfalls + shortfall_terms(tied, before.negatives, to_double(below.positives), scale);
  }
  sums.area += area;
  sums.variance = sums.variance + shortfalls;
}

inline double untied_in(const TallyBlock<Count>& block, int begin, int end, double all) {
  double untied = 0;
  SCORESWEEP_FOR_SUMS(4, (int i = begin; i < end; ++i), untied) {
    untied += untied_term(to_double(block.positives[i] + block.negatives[i]), all);
  }
  return untied;
}

/// The calibration terms of some steps of one class.
template <class WeightT>
Forecast forecasts_of(const FoldPlan& plan, bool positive, const Key* keys, const WeightT* rows, int size) {
  std::array<double, TallyBlock<WeightT>::capacity> weights;
  for (int i = 0; i < size; ++i) weights[i] = to_double(rows[i]);
  return sum_forecasts(plan, {positive, true, keys, weights.data(), size});
}

}  // namespace

template <class WeightT>
[[gnu::noinline]] void fold_positives(Sums<WeightT>& sums, const FoldPlan& plan, const PositiveSteps<WeightT>& steps,
                                      Counts<WeightT>& above, const Counts<WeightT>& total) {
  vectorised([&] {
    fold_all_pairs(sums, steps, above, total);
    fold_precisions(sums, plan, steps, above, to_double(total.negatives));
    above += steps.counts;
    sums.counts += steps.counts;
    if (plan.link != Link::none)
      sums.add(forecasts_of(plan, true, steps.keys.data(), steps.positives.data(), steps.size));
  });
}

template <class WeightT>
void fold_block(Sums<WeightT>& sums, const FoldPlan& plan, const TallyBlock<WeightT>& block, int begin, int end,
                Counts<WeightT>& above, const Counts<WeightT>& total) {
  static thread_local PositiveSteps<WeightT> kept;  // since making one zeroes it
  PositiveSteps<WeightT>& steps = kept;
  pack_positives(block, begin, end, steps);
  fold_positives(sums, plan, steps, above, total);
  sums.steps += end - begin;
  vectorised([&] {
    if constexpr (!is_weight<WeightT>) sums.variance.untied += untied_in(block, begin, end, to_double(total.both()));
    if (plan.link != Link::none && !is_zero(steps.counts.negatives))
      sums.add(forecasts_of(plan, false, &block.keys[begin], &block.negatives[begin], end - begin));
  });
}

SCORESWEEP_FOR_BOTH_WEIGHTS(fold_positives);
SCORESWEEP_FOR_BOTH_WEIGHTS(fold_block);

}  // namespace scoresweep::detail::cpu
