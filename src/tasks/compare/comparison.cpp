#include "tasks/compare/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "schema/errors.hpp"
#include "stats/distributions.hpp"
#include "tasks/compare/merits.hpp"
#include "tasks/compare/verdicts.hpp"
#include "tasks/figures/uncertainty.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index outline_cells = 1000;  // the outline is then within 0.004 of the curve
constexpr double least_lead = 0.005;

/// The most recall that a curve has at a false positive rate.
double recall_at(const RocOutline& curve, double fpr) {
  const auto after = std::ranges::upper_bound(curve, fpr, {}, &Counts<double>::negatives);
  if (after == curve.end()) return curve.back().positives;
  return std::lerp(after[-1].positives, after->positives,
                   (fpr - after[-1].negatives) / (after->negatives - after[-1].negatives));
}

/// A share of `rows`, raised by some standard errors. On the arcsine scale all shares have the same error, but for
/// the first and last few rows, which a row more on each side allows for.
double raised(double share, double rows) {
  constexpr double standard_errors = 2.5;  // equal curves then seem to cross in under 1 case of 20
  const double angle = std::asin(std::sqrt(std::min(share + 1 / rows, 1.0))) + standard_errors / (2 * std::sqrt(rows));
  return std::pow(std::sin(std::min(angle, std::numbers::pi / 2)), 2) + 1 / rows;
}

/// The false positive rate where `a` leads `b` most, if it anywhere leads by more than the noise in both rates.
std::optional<double> clearest_lead(const RocOutline& a, const RocOutline& b, Counts<double> rows) {
  std::optional<double> where;
  double most = least_lead;
  for (const RocOutline* curve : {&a, &b}) {
    for (const Counts<double>& corner : *curve) {
      const double ours = recall_at(a, corner.negatives), lead = ours - recall_at(b, corner.negatives);
      if (lead <= most || ours <= raised(recall_at(b, raised(corner.negatives, rows.negatives)), rows.positives))
        continue;
      most = lead;
      where = corner.negatives;
    }
  }
  return where;
}

/// The independent rows of each class that the test set is worth. Weights may be on any scale, so a class has its share
/// of the rows. With clusters or weights, those shrink as far as the AUC's variance exceeds Hanley and McNeil's.
Counts<double> effective_rows(const ModelFigures& model) {
  const double share = model.positives / (model.positives + model.negatives), auc = model.roc_auc;
  const Counts<double> rows{to_double(model.rows) * share, to_double(model.rows) * (1 - share)};
  if (model.ci_method == "delong" || model.ci_method.empty()) return rows;
  const double plain =
      (auc / (2 - auc) - auc * auc) / rows.negatives + (2 * auc * auc / (1 + auc) - auc * auc) / rows.positives;
  const double inflation = std::fmax(model.roc_auc_se * model.roc_auc_se / plain, 1);
  return {rows.positives / inflation, rows.negatives / inflation};
}

Interval difference_interval(std::vector<double> a, const std::vector<double>& b, double confidence) {
  std::ranges::transform(a, b, a.begin(), std::minus{});
  return percentile_interval(std::move(a), confidence);
}

void set_tests(PairFigures& pair, const ModelFigures& a, const ModelFigures& b, const PairErrors& errors,
               bool approximate, double confidence) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  pair.roc_auc_difference_ci = normal_interval(pair.roc_auc_difference, errors.roc_auc, confidence, -1, 1);
  pair.delong_z = z_score(pair.roc_auc_difference, errors.roc_auc);
  pair.delong_p_value = normal_two_sided(pair.delong_z);
  pair.log_loss_difference_ci =
      normal_interval(pair.log_loss_difference, errors.log_loss, confidence, -infinity, infinity);
  pair.normalized_entropy_difference_ci =
      normal_interval(pair.normalized_entropy_difference, errors.normalized_entropy, confidence, -infinity, infinity);
  if (a.operating_points.empty()) return;
  const OperatingPoint &ours = a.operating_points.front(), &theirs = b.operating_points.front();
  const double excess = (ours.fp - theirs.fp) + (ours.fn - theirs.fn);
  if (std::isnan(excess)) return;
  pair.mcnemar_p_value = approximate
                             ? normal_two_sided(z_score(excess, std::sqrt(errors.disagreement)))
                             : mcnemar_p_value((errors.disagreement + excess) / 2, (errors.disagreement - excess) / 2);
}

void set_drawn_differences(PairFigures& pair, const Replicates& a, const Replicates& b, bool with_auc,
                           double confidence) {
  if (with_auc) pair.roc_auc_difference_ci = difference_interval(a.roc_auc, b.roc_auc, confidence);
  pair.average_precision_difference_ci = difference_interval(a.average_precision, b.average_precision, confidence);
  const auto of_rate = [&](double difference, double Rates::* rate) {
    return std::isnan(difference)
               ? Interval{}
               : difference_interval(rates_in(a.tables.front(), rate), rates_in(b.tables.front(), rate), confidence);
  };
  pair.f1_difference_ci = of_rate(pair.f1_difference, &Rates::f1);
  pair.mcc_difference_ci = of_rate(pair.mcc_difference, &Rates::mcc);
}

/// All but what depends on the other pairs. `index` is the pair's place in `evidence`.
PairFigures figures_of_pair(const CompareFigures& figures, ModelPair models, const Evidence& evidence,
                            std::size_t index, double confidence) {
  const ModelFigures &a = figures.models[models.first], &b = figures.models[models.second];
  PairFigures pair{a.name, b.name, a.roc_auc - b.roc_auc};
  pair.log_loss_difference = a.log_loss - b.log_loss;
  pair.normalized_entropy_difference = a.normalized_entropy - b.normalized_entropy;
  pair.average_precision_difference = a.average_precision - b.average_precision;
  if (!a.operating_points.empty()) {
    pair.f1_difference = a.operating_points.front().f1 - b.operating_points.front().f1;
    pair.mcc_difference = a.operating_points.front().mcc - b.operating_points.front().mcc;
  }
  if (!evidence.group_differences.empty())
    std::tie(pair.group_roc_auc_difference, pair.group_roc_auc_difference_ci) = evidence.group_differences[index];
  if (!evidence.errors.empty())
    set_tests(pair, a, b, evidence.errors[index], evidence.clustered || evidence.weighted, confidence);
  return pair;
}

void note_crossing(PairFigures& pair, const CompareFigures& figures, ModelPair models, const Evidence& evidence) {
  const RocOutline &a = evidence.curves[models.first], &b = evidence.curves[models.second];
  const Counts<double> of_a = effective_rows(figures.models[models.first]),
                       of_b = effective_rows(figures.models[models.second]);
  const Counts<double> rows = of_a.positives < of_b.positives ? of_a : of_b;
  const std::optional<double> ours = clearest_lead(a, b, rows), theirs = clearest_lead(b, a, rows);
  if (!ours || !theirs) return;
  pair.curves_cross = true;
  pair.verdict += fmt::format(
      " Their ROC curves cross, so neither wins everywhere: {} leads at a false positive rate of {:.2g}, and {} at "
      "{:.2g}.",
      clipped(pair.a), *ours, clipped(pair.b), *theirs);
}

}  // namespace

template <class WeightT>
RocOutline outline_roc(Tally<WeightT>& tally) {
  const Counts<WeightT> total = tally.curve_sizes().front().total;
  RocOutline curve{{0, 0}};
  tally.trace({outline_cells, to_double(total.both()) / to_double(tally.row_stats().rows)},
              [&](std::span<const Step<WeightT>> steps) {
                for (const Step<WeightT>& step : steps) {
                  for (const Counts<WeightT>& corner : {step.through - step.tied, step.through}) {
                    curve.push_back(
                        {std::min(to_double(corner.positives) / to_double(total.positives), 1.0),
                         std::max(to_double(corner.negatives) / to_double(total.negatives), curve.back().negatives)});
                  }
                }
              });
  return curve;
}

SCORESWEEP_FOR_BOTH_WEIGHTS(outline_roc);

void compare_models(CompareFigures& figures, const Evidence& evidence, const CompareOptions& options) {
  const Merit merit(figures);
  std::vector<double> merits, all_p_values, listed_p_values;
  for (const ModelFigures& model : figures.models) merits.push_back(merit.of(model));
  std::vector<ModelPair> shown;
  for (const ModelPair& models : pairs_of(options)) {
    PairFigures pair = figures_of_pair(figures, models, evidence, all_p_values.size(), options.confidence);
    all_p_values.push_back(merit.p_value(pair));
    if (!is_listed(pair, options.baseline)) continue;
    if (!evidence.replicates.empty())
      set_drawn_differences(pair, evidence.replicates[models.first], evidence.replicates[models.second],
                            evidence.weighted, options.confidence);
    shown.push_back(models);
    listed_p_values.push_back(all_p_values.back());
    figures.pairs.push_back(std::move(pair));
  }
  figures.leaderboard = leaderboard_of(options.names, merits, all_p_values);

  const std::vector<double> corrected = holm_corrected(listed_p_values);
  for (std::size_t index = 0; index < shown.size(); ++index) {
    PairFigures& pair = figures.pairs[index];
    if (!merit.is_accuracy) pair.delong_p_value_holm = corrected[index];
    const TestedDifference difference{.merit = merit,
                                      .size = merits[shown[index].first] - merits[shown[index].second],
                                      .interval = pair.roc_auc_difference_ci,
                                      .p_value = corrected[index]};
    pair.verdict = verdict_on(pair, difference, shown.size() > 1, options.confidence);
    if (!evidence.curves.empty()) note_crossing(pair, figures, shown[index], evidence);
  }
  const auto joint_merit = [&](const ModelPair& pair) { return merits[pair.first] + merits[pair.second]; };
  figures.verdict = figures.pairs[std::ranges::max_element(shown, {}, joint_merit) - shown.begin()].verdict;
}

}  // namespace scoresweep::detail
