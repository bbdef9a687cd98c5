#include "backend/cpu/forecasts.hpp"

#include <optional>

#include "backend/cpu/key_arrays.hpp"
#include "backend/cpu/tally_block.hpp"
#include "platform/vectors.hpp"

namespace scoresweep::detail::cpu {
namespace {

/// The forecast has no name of its own: g++ does not vectorise a loop that copies a named struct.
template <Link link, bool reversed, bool positive>
Forecast sum_each(const double* scores, const double* weights, int size, Correction correction = {}) {
  double probability = 0, loss = 0, squared_error = 0;
  SCORESWEEP_FOR_SUMS(4, (int i = 0; i < size; ++i), probability, loss, squared_error) {
    const Forecast terms = forecast_terms(weights[i], forecast<link>(scores[i], reversed, positive, correction));
    probability += terms.probability;
    loss += terms.loss;
    squared_error += terms.squared_error;
  }
  return {probability, loss, squared_error};
}

/// Neighbouring scores of a large test set are so close that one logarithm and a short series serve a whole block.
/// Gives nothing if these, which are in order, are not.
template <bool reversed, bool positive>
std::optional<Forecast> sum_close_probabilities(const double* scores, const double* weights, int size) {
  constexpr double reach = 0x1p-8;  // the series then leaves out less than 2^-50 of what it adds
  if (size == 0 || lesser(scores[0], scores[size - 1]) < 0 || greater(scores[0], scores[size - 1]) > 1) return {};
  const auto chance = [](double score) { return positive != reversed ? score : 1 - score; };  // of the rows' class
  const double centre = greater(chance(scores[0]), chance(scores[size - 1])), inverse = 1 / centre;
  if (!(centre > 0x1p-51 && lesser(chance(scores[0]), chance(scores[size - 1])) > centre * (1 - reach))) return {};
  double all = 0, probability = 0, excess = 0, squared_error = 0;
  SCORESWEEP_FOR_SUMS(4, (int i = 0; i < size; ++i), all, probability, excess, squared_error) {
    const double weight = weights[i], gap = (centre - chance(scores[i])) * inverse, square = gap * gap;
    const Forecast terms = forecast_terms(weight, forecast<Link::identity>(scores[i], reversed, positive));
    const double series = (1 + gap / 2) + square * ((1.0 / 3 + gap / 4) + square * (1.0 / 5 + gap * (1.0 / 6)));
    all += weight;
    probability += terms.probability;
    excess += weight * gap * series;  // in place of terms.loss
    squared_error += terms.squared_error;
  }
  return Forecast{probability, all * floored_loss(centre) + excess, squared_error};
}

template <bool reversed, bool positive>
Forecast sum_class(Link link, Correction correction, const double* scores, const ClassScores& rows) {
  return vectorised([=] {
    if (link == Link::sigmoid)
      return sum_each<Link::sigmoid, reversed, positive>(scores, rows.weights, rows.size, correction);
    if (link == Link::corrected)
      return sum_each<Link::corrected, reversed, positive>(scores, rows.weights, rows.size, correction);
    const auto close =
        rows.in_order ? sum_close_probabilities<reversed, positive>(scores, rows.weights, rows.size) : std::nullopt;
    return close ? *close : sum_each<Link::identity, reversed, positive>(scores, rows.weights, rows.size);
  });
}

}  // namespace

[[gnu::noinline]] Forecast sum_forecasts(const FoldPlan& plan, const ClassScores& rows) {
  std::array<double, TallyBlock<Count>::capacity> scores;
  decode_keys(plan.codec, rows.keys, rows.size, scores.data());
  const bool reversed = plan.codec.order() == Order::lowest_first;
  const auto sum = reversed ? (rows.positive ? sum_class<true, true> : sum_class<true, false>)
                            : (rows.positive ? sum_class<false, true> : sum_class<false, false>);
  return sum(plan.link, plan.correction, scores.data(), rows);
}

}  // namespace scoresweep::detail::cpu
