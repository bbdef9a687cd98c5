// A comparison seen from its baseline: which changes are for the better or the worse, and in what order to show them.
#pragma once

#include "report/model/model.hpp"
#include "schema/figure.hpp"

namespace scoresweep::detail::visual {

/// Whether the models are of K classes; or of two, and gave hard predictions.
inline bool compares_classes(Node report) { return task_of(report) == multiclass_compare_task; }
inline bool compares_predictions(Node report) {
  return report["models/0/operating_points/0/rule"].text() == "predicted";
}

/// Whether a report speaks of changes, and not of pairs. Changes are judged by ROC AUC, which predictions lack.
inline bool has_baseline(Node report) { return report["changes"].size() > 0 && !compares_predictions(report); }

/// The figures that an item of `changes` may have, the weightiest first.
Terms change_terms();

/// Of a change on all rows. It has none if it could be chance: by its test if it has one, or else by its interval.
Tone tone_of(Node report, Node change, const Term& term);

/// The report's `changes`, by their ROC AUC.
std::vector<Node> changes_worst_first(Node report);
/// That of the model which the verdict is about.
Node best_change(Node report);

/// The item of a report's or a slice's `models` with this name, or nothing.
Node model_named(Node figures, const std::string& name);

/// One model's change in ROC AUC, in one slice.
struct SliceChange {
  Node slice, change;
  Tone tone = Tone::none;
};

/// The regressions, and then the rest; each from the lowest change up. A small slice can have a large change by chance,
/// which must not push a real one off a list.
std::vector<SliceChange> slice_changes_worst_first(Node report);

}  // namespace scoresweep::detail::visual
