// The rules of the option `at`, and the thresholds they choose.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "core/sweep.hpp"
#include "platform/values.hpp"
#include "scoresweep/options.hpp"

namespace scoresweep::detail {

/// What the rule dcf charges for missing every positive, and for selecting every negative.
struct DetectionCosts {
  double miss = 0, false_alarm = 0;

  /// The cost of these rates, over that of the better fixed answer.
  double normalized(double fnr, double fpr) const {
    return (miss * fnr + false_alarm * fpr) / std::min(miss, false_alarm);
  }
};

struct Rule {
  std::string text;
  std::optional<Number> threshold;  ///< Otherwise the threshold is found by `search`.
  Search search;
  std::optional<DetectionCosts> costs;

  /// Throws InputError.
  static Rule parse(const std::string& text, const RateOptions& options);
};

/// The rules for the thresholds that are carried over for the model `name`. Throws InputError if there are some, but
/// none for it, an undefined one, or not as many as for another model.
std::vector<Rule> carried_rules(const std::vector<CarriedThreshold>& carried, const std::string& name);
/// The same for labels, which each have one.
std::vector<Rule> carried_label_rules(const std::vector<CarriedThreshold>& carried,
                                      const std::vector<std::string>& labels);

/// A threshold, and the keys it selects.
struct ChosenThreshold {
  bool met = false;  ///< Whether any threshold meets the rule.
  Number threshold;
  std::optional<Key> last;  ///< The last key that is selected, if any is.

  KeyThreshold for_rows() const { return {last.value_or(0), last.has_value()}; }
  /// For a threshold that is given, once it is rounded to the scores' type.
  static ChosenThreshold at(const Codec& codec, Number threshold);
};

/// The threshold of the origin, where nothing is selected.
double origin_threshold(const Codec& codec);

/// Chooses between the best step of a search and the origin, which wins a tie. `selected` gets TP and FP.
template <class WeightT>
ChosenThreshold choose(const Codec& codec, const Searcher<WeightT>& searcher, const Step<WeightT>& best,
                       Counts<WeightT>& selected) {
  const bool found = !best.tied.empty();
  selected = {};
  if (searcher.admits({}) && (!found || searcher.compare({}, best.through) >= 0))
    return {true, origin_threshold(codec), std::nullopt};
  if (!found) return {};
  selected = best.through;
  return {true, number_of(codec, best.key), best.key};
}

}  // namespace scoresweep::detail
