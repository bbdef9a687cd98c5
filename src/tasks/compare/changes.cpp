#include "tasks/compare/changes.hpp"

#include <algorithm>

#include "stats/inference.hpp"
#include "tasks/compare/verdicts.hpp"

namespace scoresweep::detail {
namespace {

constexpr double regression_p_value = 0.05;

Change change_in(const PairFigures& pair, const std::string& baseline) {
  const bool flips = pair.a == baseline;
  const auto figure = [&](double difference) { return flips ? 0 - difference : difference; };  // never -0
  const auto interval = [&](Interval given) { return flips ? Interval{0 - given.high, 0 - given.low} : given; };
  return {.model = flips ? pair.b : pair.a,
          .roc_auc_change = figure(pair.roc_auc_difference),
          .roc_auc_change_ci = interval(pair.roc_auc_difference_ci),
          .p_value_holm = pair.delong_p_value_holm,
          .log_loss_change = figure(pair.log_loss_difference),
          .log_loss_change_ci = interval(pair.log_loss_difference_ci),
          .normalized_entropy_change = figure(pair.normalized_entropy_difference),
          .normalized_entropy_change_ci = interval(pair.normalized_entropy_difference_ci),
          .group_roc_auc_change = figure(pair.group_roc_auc_difference),
          .group_roc_auc_change_ci = interval(pair.group_roc_auc_difference_ci),
          .average_precision_change = figure(pair.average_precision_difference),
          .f1_change = figure(pair.f1_difference),
          .mcc_change = figure(pair.mcc_difference),
          .average_precision_change_ci = interval(pair.average_precision_difference_ci),
          .f1_change_ci = interval(pair.f1_difference_ci),
          .mcc_change_ci = interval(pair.mcc_difference_ci)};
}

/// A p-value for each slice, then each model. They are corrected as one family.
std::vector<double> corrected_over_slices(const CompareReport& report) {
  std::vector<double> p_values;
  for (const CompareFigures& slice : report.slices) {
    for (const PairFigures& pair : slice.pairs) p_values.push_back(pair.delong_p_value);
  }
  return holm_corrected(p_values);
}

}  // namespace

void set_changes(CompareReport& report, const CompareOptions& options) {
  if (!options.baseline) return;
  const std::string& baseline = *options.baseline;
  for (const PairFigures& pair : report.pairs) report.changes.push_back(change_in(pair, baseline));
  const std::vector<double> p_values = corrected_over_slices(report);
  std::size_t next = 0;
  for (Slice<CompareFigures>& slice : report.slices) {
    for (const PairFigures& pair : slice.pairs) {
      Change& change = slice.changes.emplace_back(change_in(pair, baseline));
      change.p_value_holm = p_values[next++];
      if (change.roc_auc_change < 0 && change.p_value_holm <= regression_p_value) {
        report.regressions.push_back({change.model, slice.by, slice.value, slice.rows, change.roc_auc_change,
                                      change.roc_auc_change_ci, change.p_value_holm});
      }
    }
    slice.verdict = slice_verdict(slice, options);
  }
  std::ranges::stable_sort(report.regressions, {}, &SliceRegression::roc_auc_change);
  report.verdict = launch_verdict(report, options);
}

}  // namespace scoresweep::detail
