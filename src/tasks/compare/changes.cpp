#include "tasks/compare/changes.hpp"

#include <map>
#include <span>

#include "stats/inference.hpp"
#include "tasks/compare/ranks.hpp"
#include "tasks/compare/verdicts.hpp"

namespace scoresweep::detail {
namespace {

Change change_in(const PairFigures& pair, const std::string& baseline, double p_value_holm) {
  const bool flips = pair.a == baseline;
  const auto figure = [&](double difference) { return flips ? 0 - difference : difference; };  // never -0
  const auto interval = [&](Interval given) { return flips ? negated(given) : given; };
  return {.model = flips ? pair.b : pair.a,
          .roc_auc_change = figure(pair.roc_auc_difference),
          .roc_auc_change_ci = interval(pair.roc_auc_difference_ci),
          .p_value_holm = p_value_holm,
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

/// A p-value for each part, then each model. They are corrected as one family.
template <class Parts>
std::vector<double> corrected_over(const Parts& parts, Merit merit) {
  std::vector<double> p_values;
  for (const CompareFigures& part : parts) {
    for (const PairFigures& pair : part.pairs) p_values.push_back(merit.p_value(pair));
  }
  return holm_corrected(p_values);
}

}  // namespace

void set_changes(CompareReport& report, const CompareOptions& options) {
  if (!options.baseline) return;
  const std::string& baseline = *options.baseline;
  const Merit merit(report);
  for (const double p_value : corrected_over(std::span(&report, 1), merit))
    report.changes.push_back(change_in(report.pairs[report.changes.size()], baseline, p_value));
  const std::vector<double> p_values = corrected_over(report.slices, merit);
  std::size_t next = 0;
  std::multimap<double, SliceRegression> by_change;
  for (Slice<CompareFigures>& slice : report.slices) {
    for (const PairFigures& pair : slice.pairs) {
      const Change& change = slice.changes.emplace_back(change_in(pair, baseline, p_values[next++]));
      const double size = merit.change(slice, change.model, baseline);
      if (size < 0 && change.p_value_holm <= significance) {
        by_change.emplace(size, SliceRegression{change.model, slice.by, slice.value, slice.rows, change.roc_auc_change,
                                                change.roc_auc_change_ci, change.p_value_holm});
      }
    }
    slice.verdict = slice_verdict(slice, options);
  }
  for (const auto& [size, regression] : by_change) report.regressions.push_back(regression);
  report.verdict = launch_verdict(report, by_change.empty() ? undefined : by_change.begin()->first, options);
}

}  // namespace scoresweep::detail
