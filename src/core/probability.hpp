// Scores read as probabilities, and their log loss and squared error.
#pragma once

#include "core/elementary.hpp"

namespace scoresweep::detail {

/// How a score gives the probability of the positive class. `corrected` is `identity` with a Correction.
enum class Link : std::uint8_t { none, identity, sigmoid, corrected };

/// A model that was trained on only a share of the negatives overstates the odds by one over that share. This undoes
/// that, for the links `corrected` and `sigmoid`.
struct Correction {
  double rate = 1;
  double logit_excess = 0;  ///< -ln(rate).
};

/// Real models overshoot [0, 1] a little. Scores within this of it still count as probabilities.
inline constexpr double probability_slack = 0.001;

SCORESWEEP_HOST_DEVICE inline double clip_to_unit(double p) { return lesser(greater(p, 0.0), 1.0); }

/// The loss of giving the true class probability `p`. The floor keeps one sure mistake from making it infinite.
SCORESWEEP_HOST_DEVICE inline double floored_loss(double p) { return -natural_log(greater(p, 0x1p-52)); }

/// Which of `bins` equal bins holds `p`. 1 joins the last.
SCORESWEEP_HOST_DEVICE inline int bin_of(double p, int bins) { return lesser(static_cast<int>(p * bins), bins - 1); }

struct Forecast {
  double probability;  ///< Of the positive class.
  double loss;
  double squared_error;
};

/// The forecast that `score` makes for a row of the given class. `reversed` says that low scores are positive.
template <Link link>
SCORESWEEP_HOST_DEVICE Forecast forecast(double score, bool reversed, bool positive, Correction correction = {}) {
  if constexpr (link == Link::identity) {
    const double p = clip_to_unit(score);
    const double rest = 1 - p;
    const bool of_this_class = positive != reversed;
    const double error = of_this_class ? rest : p;
    return {reversed ? rest : p, floored_loss(of_this_class ? p : rest), error * error};
  } else if constexpr (link == Link::corrected) {
    const double p = clip_to_unit(score);
    const double yes = reversed ? 1 - p : p, no = (reversed ? p : 1 - p) / correction.rate;
    const double probability = yes / (yes + no), rest = no / (yes + no);
    const double error = positive ? rest : probability;
    return {probability, floored_loss(positive ? probability : rest), error * error};
  } else {
    const double x = (reversed ? -score : score) - correction.logit_excess;
    const double margin = positive ? x : -x;
    const double odds = exp_of_negative(lesser(x, -x));
    const double likelier = 1 / (1 + odds);
    const double other = odds * likelier;
    const double error = margin >= 0 ? other : likelier;
    return {x >= 0 ? likelier : other, greater(-margin, 0.0) + log_one_plus(odds), error * error};
  }
}

SCORESWEEP_HOST_DEVICE inline Forecast forecast(Link link, double score, bool reversed, bool positive,
                                                Correction correction) {
  if (link == Link::identity) return forecast<Link::identity>(score, reversed, positive);
  return link == Link::sigmoid ? forecast<Link::sigmoid>(score, reversed, positive, correction)
                               : forecast<Link::corrected>(score, reversed, positive, correction);
}

}  // namespace scoresweep::detail
