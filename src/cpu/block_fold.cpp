#include "cpu/block_fold.hpp"

#include "core/vectors.hpp"

namespace scoresweep::detail::cpu {
namespace {

/// The steps of a block that hold positives, packed together. They are usually few.
template <class Mass>
struct PositiveSteps {
  template <class T>
  using Array = std::array<T, TallyBlock<Mass>::capacity>;

  Array<int> place;
  Array<Mass> negatives_above;
  Array<Key> keys;
  Array<Mass> positives;
  Array<double> tp_above, fp_above, tp, fp, negatives;
  int size = 0;
};

template <class Mass>
void fold_areas(Sums<Mass>& sums, const FoldPlan& plan, const PositiveSteps<Mass>& steps, double total_negatives) {
  const int size = steps.size;
  double precision = 0, earlier = 0, partial = 0;
  SCORESWEEP_SIMD(reduction(+ : precision, earlier))
  for (int i = 0; i < size; ++i) {
    precision += to_double(steps.positives[i]) * precision_at(steps.tp[i], steps.fp[i]);
    earlier += to_double(steps.positives[i]) * precision_at(steps.tp_above[i], steps.fp_above[i]);
  }
  const double limit = plan.partial_fpr * total_negatives;
  for (int i = 0; i < size && steps.fp_above[i] < limit; ++i) {
    partial += to_double(steps.positives[i]) * outranked_within(limit, steps.fp_above[i], steps.negatives[i]);
  }
  sums.precision += precision;
  sums.earlier_precision += earlier;
  sums.partial_area += partial;
}

inline double untied_in(const TallyBlock<Count>& block, int begin, int end, double all) {
  double untied = 0;
  SCORESWEEP_SIMD(reduction(+ : untied))
  for (int i = begin; i < end; ++i) untied += untied_share(to_double(block.positives[i] + block.negatives[i]), all);
  return untied;
}

/// `Word` is as wide as `Real`, so that the loop vectorises.
template <class Real, class Word>
void decode_as(Codec codec, const Key* keys, int size, double* scores) {
  SCORESWEEP_SIMD()
  for (int i = 0; i < size; ++i) scores[i] = reinterpret_bits<Real>(codec.bits(static_cast<Word>(keys[i])));
}

void decode(const Codec& codec, const Key* keys, int size, double* scores) {
  if (codec.type() == DataType::f32) return decode_as<float, std::uint32_t>(codec, keys, size, scores);
  if (codec.type() == DataType::f64) return decode_as<double, std::uint64_t>(codec, keys, size, scores);
  for (int i = 0; i < size; ++i) scores[i] = codec.value(keys[i]);
}

template <Link link, bool reversed, bool positive, class Mass>
void fold_class(Sums<Mass>& sums, const double* scores, const Mass* masses, int size) {
  double probability = 0, loss = 0, squared_error = 0;
  SCORESWEEP_SIMD(reduction(+ : probability, loss, squared_error))
  for (int i = 0; i < size; ++i) {
    const Forecast made = forecast<link>(scores[i], reversed, positive);
    const double mass = to_double(masses[i]);
    probability += mass * made.probability;
    loss += times(mass, made.loss);
    squared_error += mass * made.squared_error;
  }
  sums.probability += probability;
  sums.loss += loss;
  sums.squared_error += squared_error;
}

/// Neighbouring scores of a large test set are so close that one logarithm and a short series serve a whole block.
/// Returns false, and adds nothing, if these are not.
template <bool reversed, bool positive, class Mass>
bool fold_close_probabilities(Sums<Mass>& sums, const double* scores, const Mass* masses, int size) {
  constexpr double reach = 0x1p-12;  // the series then leaves out less than 2^-50 of what it adds
  if (size == 0 || lesser(scores[0], scores[size - 1]) < 0 || greater(scores[0], scores[size - 1]) > 1) return false;
  const auto chance = [](double score) { return positive != reversed ? score : 1 - score; };  // of the rows' class
  const double centre = greater(chance(scores[0]), chance(scores[size - 1])), inverse = 1 / centre;
  if (!(centre > 0x1p-51 && lesser(chance(scores[0]), chance(scores[size - 1])) > centre * (1 - reach))) return false;
  double all = 0, probability = 0, excess = 0, squared_error = 0;
  SCORESWEEP_SIMD(reduction(+ : all, probability, excess, squared_error))
  for (int i = 0; i < size; ++i) {
    const Forecast made = forecast<Link::identity>(scores[i], reversed, positive);  // its loss is never computed
    const double mass = to_double(masses[i]), gap = (centre - chance(scores[i])) * inverse;
    all += mass;
    probability += mass * made.probability;
    excess += mass * gap * (1 + gap * (1.0 / 2 + gap * (1.0 / 3 + gap / 4)));
    squared_error += mass * made.squared_error;
  }
  sums.probability += probability;
  sums.loss += all * floored_loss(centre) + excess;
  sums.squared_error += squared_error;
  return true;
}

template <bool reversed, bool positive, class Mass>
void fold_probabilities(Sums<Mass>& sums, const double* scores, const Mass* masses, int size) {
  if (!fold_close_probabilities<reversed, positive>(sums, scores, masses, size))
    fold_class<Link::identity, reversed, positive>(sums, scores, masses, size);
}

template <bool positive, class Mass>
void fold_forecasts(Sums<Mass>& sums, const FoldPlan& plan, const Key* keys, const Mass* masses, int size) {
  std::array<double, TallyBlock<Mass>::capacity> scores;
  decode(plan.codec, keys, size, scores.data());
  const bool reversed = plan.codec.order() == Order::lowest_first;
  if (plan.link == Link::identity) {
    if (reversed) return fold_probabilities<true, positive>(sums, scores.data(), masses, size);
    return fold_probabilities<false, positive>(sums, scores.data(), masses, size);
  }
  if (reversed) return fold_class<Link::sigmoid, true, positive>(sums, scores.data(), masses, size);
  return fold_class<Link::sigmoid, false, positive>(sums, scores.data(), masses, size);
}

}  // namespace

template <class Mass>
void fold_block(Sums<Mass>& sums, const FoldPlan& plan, const TallyBlock<Mass>& block, int begin, int end,
                Counts<Mass>& above, const Counts<Mass>& total) {
  vectorised([&] {
    PositiveSteps<Mass> steps;
    Counts<Mass> passed;
    int count = 0;
    for (int i = begin; i < end; ++i) {
      steps.place[count] = i;
      steps.negatives_above[count] = passed.negatives;
      passed.negatives += block.negatives[i];
      count += static_cast<int>(!is_zero(block.positives[i]));
    }
    steps.size = count;
    Area<Mass> area{};
    Spread spread;
    for (int i = 0; i < count; ++i) {
      const Counts<Mass> tied = block.tied(steps.place[i]);
      const Counts<Mass> before = above + Counts<Mass>{passed.positives, steps.negatives_above[i]};
      const Counts<Mass> through = before + tied;
      passed.positives += tied.positives;
      area += twice_area(tied, without(total.negatives, through.negatives));
      if constexpr (!is_weight<Mass>)
        spread = spread + squared_placements(tied, before.positives, total.negatives - through.negatives);
      steps.keys[i] = block.keys[steps.place[i]];
      steps.positives[i] = tied.positives;
      steps.negatives[i] = to_double(tied.negatives);
      steps.tp_above[i] = to_double(before.positives);
      steps.fp_above[i] = to_double(before.negatives);
      steps.tp[i] = to_double(through.positives);
      steps.fp[i] = to_double(through.negatives);
    }
    if constexpr (!is_weight<Mass>) spread.untied = untied_in(block, begin, end, to_double(total.both()));
    sums.spread = sums.spread + spread;
    above += passed;
    sums.area += area;
    sums.mass += passed;
    sums.steps += end - begin;
    fold_areas(sums, plan, steps, to_double(total.negatives));
    if (plan.link == Link::none) return;
    fold_forecasts<true>(sums, plan, steps.keys.data(), steps.positives.data(), count);
    if (!is_zero(passed.negatives))
      fold_forecasts<false>(sums, plan, &block.keys[begin], &block.negatives[begin], end - begin);
  });
}

template void fold_block(Sums<Count>&, const FoldPlan&, const TallyBlock<Count>&, int, int, Counts<Count>&,
                         const Counts<Count>&);
template void fold_block(Sums<Weight>&, const FoldPlan&, const TallyBlock<Weight>&, int, int, Counts<Weight>&,
                         const Counts<Weight>&);

}  // namespace scoresweep::detail::cpu
