#include "tasks/compare/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "schema/errors.hpp"
#include "stats/distributions.hpp"
#include "tasks/compare/verdicts.hpp"
#include "tasks/figures/uncertainty.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::size_t most_models = 100;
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

/// The pair of the best model and the next.
const PairFigures& leading_pair(const CompareFigures& figures, const std::vector<ModelPair>& pairs) {
  const auto merit = [&](const ModelPair& pair) {
    return figures.models[pair.first].roc_auc + figures.models[pair.second].roc_auc;
  };
  return figures.pairs[std::ranges::max_element(pairs, {}, merit) - pairs.begin()];
}

}  // namespace

void validate_models(const CompareOptions& options) {
  const std::vector<std::string>& names = options.names;
  if (names.size() < 2 || names.size() > most_models)
    throw input_error(ErrorCode::bad_input, {},
                      "compare takes from 2 to {} models (found {})\nGive <scores> once for each.", most_models,
                      names.size());
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second)
      throw input_error(ErrorCode::bad_input, {}, "two models are named '{}'\nName them, as in <scores=NAME=COLUMN>.",
                        clipped(name));
  }
  if (options.baseline && !seen.contains(*options.baseline))
    throw input_error(ErrorCode::bad_option, {}, "<baseline={}> is not one of the models ({})",
                      clipped(*options.baseline), listed(names));
}

std::vector<ModelPair> pairs_of(const CompareOptions& options) {
  std::vector<ModelPair> pairs;
  for (std::size_t a = 0; a < options.names.size(); ++a) {
    for (std::size_t b = a + 1; b < options.names.size(); ++b) {
      if (!options.baseline || options.baseline == options.names[a] || options.baseline == options.names[b])
        pairs.emplace_back(a, b);
    }
  }
  return pairs;
}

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
  const std::vector<ModelPair> pairs = pairs_of(options);
  std::vector<double> p_values;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    const auto [first, second] = pairs[index];
    const ModelFigures &a = figures.models[first], &b = figures.models[second];
    PairFigures& pair = figures.pairs.emplace_back(PairFigures{a.name, b.name, a.roc_auc - b.roc_auc});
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
      set_tests(pair, a, b, evidence.errors[index], evidence.clustered || evidence.weighted, options.confidence);
    if (!evidence.replicates.empty())
      set_drawn_differences(pair, evidence.replicates[first], evidence.replicates[second], evidence.weighted,
                            options.confidence);
    p_values.push_back(pair.delong_p_value);
  }
  p_values = holm_corrected(p_values);
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    PairFigures& pair = figures.pairs[index];
    pair.delong_p_value_holm = p_values[index];
    pair.verdict = verdict_on(pair, pairs.size() > 1, options.confidence);
    if (evidence.curves.empty()) continue;
    const RocOutline &a = evidence.curves[pairs[index].first], &b = evidence.curves[pairs[index].second];
    const Counts<double> of_a = effective_rows(figures.models[pairs[index].first]),
                         of_b = effective_rows(figures.models[pairs[index].second]);
    const Counts<double> rows = of_a.positives < of_b.positives ? of_a : of_b;
    const std::optional<double> ours = clearest_lead(a, b, rows), theirs = clearest_lead(b, a, rows);
    if (!ours || !theirs) continue;
    pair.curves_cross = true;
    pair.verdict += fmt::format(
        " Their ROC curves cross, so neither wins everywhere: {} leads at a false positive rate of {:.2g}, and {} at "
        "{:.2g}.",
        clipped(pair.a), *ours, clipped(pair.b), *theirs);
  }
  figures.verdict = leading_pair(figures, pairs).verdict;
}

}  // namespace scoresweep::detail
