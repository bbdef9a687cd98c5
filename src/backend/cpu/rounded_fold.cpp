#include "backend/cpu/rounded_fold.hpp"

#include "backend/cpu/forecasts.hpp"
#include "backend/cpu/tally_block.hpp"

namespace scoresweep::detail::cpu {

void RoundedFolder::index() {
  std::uint32_t steps = 0;
  vectorised([&] {
    for (int word = 0; word < words; ++word) {
      ranks_[word] = steps;
      steps += std::popcount(of_positives_[word]);
    }
  });
  of_any_ = of_positives_;
  masses_.assign(std::size_t{parts} * (steps + 1), {});
}

void RoundedFolder::add(std::span<const Entry> chunk, bool positive, Key first_key, const FoldPlan& plan,
                        Sums<Weight>& sums) {
  constexpr int stretch = TallyBlock<Weight>::capacity;
  std::array<Key, stretch> keys;
  std::array<double, stretch> weights, squares;
  for (int count = 0; !chunk.empty(); chunk = chunk.subspan(count)) {
    count = static_cast<int>(lesser<std::size_t>(chunk.size(), stretch));
    vectorised([&, count, first_key, positive, entries = chunk.data(), masses = masses_.data()] {
      SCORESWEEP_SIMD()
      for (int i = 0; i < count; ++i) {
        keys[i] = first_key + Form::key_of(entries[i]);
        weights[i] = Form::weight_of(entries[i]).high;
        squares[i] = Form::weight_of(entries[i]).squares;
      }
      for (int i = 0; i < count; ++i) {
        const Key key = Form::key_of(entries[i]);
        const std::uint64_t from_key = of_positives_[key / 64] << (63 - key % 64), tied = from_key >> 63;
        const std::uint64_t rank = ranks_[key / 64] + std::popcount(from_key) - tied;
        Mass& mass = masses[parts * rank + tied + std::uint64_t{positive}];
        mass = mass + Mass{weights[i], squares[i]};
        of_any_[key / 64] |= 1ULL << key % 64;
      }
    });
    if (plan.link != Link::none) sums.add(sum_forecasts(plan, {positive, false, keys.data(), weights.data(), count}));
  }
}

void RoundedFolder::finish(const Counts<Weight>& counts, const FoldPlan& plan, const RangeOffset<Weight>& at,
                           Sums<Weight>& sums) {
  constexpr Index stretch = 256;
  const Index steps = std::ssize(masses_) / parts - 1;
  const Counts<Weight> onwards = at.total - at.above;
  const Counts<double> scale = scale_of(at.total);
  const double tp_start = to_double(at.above.positives), fp_start = to_double(at.above.negatives);
  const double limit = plan.partial_fpr * to_double(at.total.negatives);
  Mass negatives_passed;
  double positives_passed = 0;
  vectorised([&] {
    for (Index first = 0; first < steps; first += stretch) {
      const Index count = lesser(stretch, steps - first);
      std::array<double, stretch> tp, fp, fp_squares, positives, positive_squares, negatives, negative_squares;
      for (Index i = 0; i < count; ++i) {
        const Mass* const step = &masses_[parts * (first + i)];
        tp[i] = positives_passed;
        fp[i] = negatives_passed.sum + step[before].sum;
        fp_squares[i] = negatives_passed.squares + step[before].squares;
        positives[i] = step[own].sum;
        positive_squares[i] = step[own].squares;
        negatives[i] = step[beside].sum;
        negative_squares[i] = step[beside].squares;
        negatives_passed = negatives_passed + (step[before] + step[beside]);
        positives_passed += step[own].sum;
      }
      const double positives_left = to_double(onwards.positives), negatives_left = to_double(onwards.negatives);
      const double squares_above = at.above.negatives.squares;
      double area = 0, precision = 0, earlier = 0, first_own = 0, first_other = 0, second_own = 0, second_other = 0;
      SCORESWEEP_FOR_SUMS(4, (Index i = 0; i < count; ++i), area, precision, earlier, first_own, first_other,
                          second_own, second_other) {
        area += positives[i] * placement(negatives[i], greater(negatives_left - fp[i] - negatives[i], 0.0));
        precision += precision_term(positives[i], tp_start + tp[i] + positives[i], fp_start + fp[i] + negatives[i]);
        earlier += precision_term(positives[i], tp_start + tp[i], fp_start + fp[i]);
        const auto terms = [&] {
          return shortfall_terms({{positives[i], 0, positive_squares[i]}, {negatives[i], 0, negative_squares[i]}},
                                 {fp_start + fp[i], 0, squares_above + fp_squares[i]},
                                 greater(positives_left - tp[i] - positives[i], 0.0), scale);
        };
        first_own += terms().first.positives;
        first_other += terms().first.negatives;
        second_own += terms().second.positives;
        second_other += terms().second.negatives;
      }
      sums.area += Weight{area};
      sums.precision += precision;
      sums.earlier_precision += earlier;
      sums.variance = sums.variance + ShortfallSums{{first_own, first_other}, {second_own, second_other}};
      for (Index i = 0; i < count && fp_start + fp[i] < limit; ++i)
        sums.partial_area += partial_area_term({positives[i], negatives[i]}, fp_start + fp[i], limit);
    }
    for (const std::uint64_t word : of_any_) sums.steps += std::popcount(word);
  });
  sums.counts += counts;
}

}  // namespace scoresweep::detail::cpu
