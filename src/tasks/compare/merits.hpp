// What orders models of two classes, and the test of a difference in it.
#pragma once

#include <algorithm>

#include "scoresweep/compare.hpp"

namespace scoresweep::detail {

/// The ROC AUC, with DeLong's test. Hard predictions have none, and go by accuracy, with McNemar's.
struct Merit {
  bool is_accuracy;

  explicit Merit(const CompareFigures& figures) {
    const std::vector<OperatingPoint>& points = figures.models.front().operating_points;
    is_accuracy = !points.empty() && points.front().rule == "predicted";
  }

  const char* name() const { return is_accuracy ? "accuracy" : "ROC AUC"; }
  double of(const ModelFigures& model) const {
    return is_accuracy ? model.operating_points.front().accuracy : model.roc_auc;
  }
  /// A model's merit, less the baseline's.
  double change(const CompareFigures& figures, const std::string& model, const std::string& baseline) const {
    const auto named = [&](const std::string& name) {
      return of(*std::ranges::find(figures.models, name, &ModelFigures::name));
    };
    return named(model) - named(baseline);
  }
  double p_value(const PairFigures& pair) const { return is_accuracy ? pair.mcnemar_p_value : pair.delong_p_value; }
};

}  // namespace scoresweep::detail
