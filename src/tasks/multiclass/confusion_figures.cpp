#include "tasks/multiclass/confusion_figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "platform/extended.hpp"
#include "platform/machine.hpp"
#include "schema/option.hpp"
#include "stats/distributions.hpp"
#include "tasks/figures/per_class.hpp"
#include "tasks/multiclass/class_names.hpp"
#include "tasks/multiclass/cluster_intervals.hpp"
#include "tasks/multiclass/matrix_bootstrap.hpp"

namespace scoresweep {
namespace detail {
namespace {

constexpr std::size_t top_confusion_count = 20;

double quotient(Extended top, Extended bottom) { return bottom > 0 ? static_cast<double>(top / bottom) : undefined; }

/// Returns the weight on the diagonal, and in all.
template <class WeightT>
std::pair<WeightT, WeightT> set_class_tables(MulticlassFigures& figures, const std::vector<Pair<WeightT>>& pairs,
                                             const RateOptions& options, bool with_intervals) {
  std::vector<Counts<WeightT>> selected(figures.classes.size()), totals(figures.classes.size());
  WeightT all{}, right{};
  for (const Pair<WeightT>& pair : pairs) {
    selected[pair.predicted] += counts_of(pair.actual == pair.predicted, pair.weight);
    totals[pair.actual].positives += pair.weight;
    all += pair.weight;
    if (pair.actual == pair.predicted) right += pair.weight;
  }
  for (Counts<WeightT>& total : totals) total.negatives = without(all, total.positives);
  set_tables(figures, selected, totals, options, with_intervals);
  return {right, all};
}

/// The disagreement expected by chance is found from the margins in one pass, not over all K x K cells.
template <class WeightT>
void set_weighted_kappas(MulticlassFigures& figures, const std::vector<Pair<WeightT>>& pairs, Extended all) {
  std::vector<WeightT> by_distance(figures.classes.size());
  for (const Pair<WeightT>& pair : pairs) by_distance[std::abs(pair.actual - pair.predicted)] += pair.weight;
  Extended linear = 0, quadratic = 0, distance = 0;
  for (const WeightT& weight : by_distance) {
    const Extended moment = distance * exactly(number_of(weight));
    linear += moment;
    quadratic += moment * distance;
    distance += 1;
  }
  /// The weight of the classes passed, times their distance to the power of 0, 1 and 2.
  struct Moments {
    Extended weight = 0, first = 0, second = 0;

    void step(Extended added) {
      weight += added;
      second += 2 * first + weight;
      first += weight;
    }
  };
  Moments actual, predicted;
  Extended chance_linear = 0, chance_quadratic = 0;
  for (const ClassFigures& one : figures.per_class) {
    const Extended tp = exactly(one.tp), truths = tp + exactly(one.fn), guesses = tp + exactly(one.fp);
    chance_linear += truths * predicted.first + guesses * actual.first;
    chance_quadratic += truths * predicted.second + guesses * actual.second;
    actual.step(truths);
    predicted.step(guesses);
  }
  figures.kappa_linear = quotient(chance_linear - linear * all, chance_linear);
  figures.kappa_quadratic = quotient(chance_quadratic - quadratic * all, chance_quadratic);
}

template <class WeightT>
void set_from_cells(MulticlassReport& report, std::span<const ConfusionCell> cells, const Options& options) {
  std::vector<Pair<WeightT>> pairs;
  for (const ConfusionCell& cell : cells) {
    WeightT weight{};
    if constexpr (is_weight<WeightT>) {
      weight.high = cell.count;
    } else {
      weight = static_cast<Count>(exactly(cell.count));
    }
    pairs.push_back({static_cast<std::int32_t>(cell.actual), static_cast<std::int32_t>(cell.predicted), weight});
  }
  sort_and_sum(pairs);
  set_confusion(report, pairs, options);
}

}  // namespace

/// Kappa and MCC as sums of each class's own determinant, which cancel less than the usual forms.
void set_agreement(MulticlassFigures& figures) {
  Extended determinants = 0, chance = 0, actual_spread = 0, predicted_spread = 0, recalls = 0, supported = 0;
  for (const ClassFigures& one : figures.per_class) {
    const Extended tp = exactly(one.tp), fp = exactly(one.fp), fn = exactly(one.fn), tn = exactly(one.tn);
    determinants += tp * tn - fp * fn;
    chance += (tp + fn) * (fn + tn);
    actual_spread += (tp + fn) * (fp + tn);
    predicted_spread += (tp + fp) * (fn + tn);
    if (tp + fn == 0) continue;
    recalls += one.recall;
    supported += 1;
  }
  figures.kappa = quotient(determinants, chance);
  figures.mcc = quotient(determinants, sqrt(actual_spread * predicted_spread));
  figures.balanced_accuracy = quotient(recalls, supported);
}

template <class WeightT>
void set_confusion(MulticlassFigures& figures, const std::vector<Pair<WeightT>>& pairs, const Options& options,
                   bool with_class_intervals) {
  const auto [right, all] = set_class_tables(figures, pairs, options, with_class_intervals);
  reserve_in_huge_pages(figures.confusion_matrix, pairs.size());
  for (const Pair<WeightT>& pair : pairs)
    figures.confusion_matrix.push_back({pair.actual, pair.predicted, number_of(pair.weight)});
  figures.accuracy = ratio(to_double(right), to_double(all));
  for (const ClassFigures& one : figures.per_class)
    figures.no_information_rate = std::fmax(figures.no_information_rate, one.prevalence);
  set_agreement(figures);
  set_weighted_kappas(figures, pairs, exactly(number_of(all)));
  figures.accuracy_ci = share_interval(right, without(all, right), options.confidence);
  if constexpr (!is_weight<WeightT>) {
    if (all > 0)
      figures.accuracy_p_value = binomial_at_least(to_double(right), to_double(all), figures.no_information_rate);
  }
  bootstrap_cells(figures, pairs, options);

  std::vector<ConfusionCell>& top = figures.top_confusions;
  for (const ConfusionCell& cell : figures.confusion_matrix) {
    if (cell.actual == cell.predicted || (top.size() == top_confusion_count && cell.count <= top.back().count))
      continue;
    top.insert(std::ranges::find_if(top, [&](const ConfusionCell& kept) { return kept.count < cell.count; }), cell);
    if (top.size() > top_confusion_count) top.pop_back();
  }
}

SCORESWEEP_FOR_BOTH_WEIGHTS(set_confusion);

void warn_about_confusion(bool has_areas, const MulticlassOptions& options, MulticlassReport& report) {
  warn_of_unnamed(report.classes, options, report.warnings);
  warn_about_classes(
      report, has_areas, options.zero_division, report.warnings,
      {IgnoredLabels(options.ignore_label), shown_classes(report.classes, options), report.cluster_count > 0});
  warn_about_clusters(report, has_areas, report.warnings);
  warn_if_accuracy_flatters(report.accuracy, report.balanced_accuracy, report.no_information_rate, report.warnings);
  if (std::isnan(report.mcc))
    report.warnings.emplace_back(
        "MCC is undefined, and kappa may be: the truths or the predictions are all one class.");
}

}  // namespace detail

MulticlassReport confusion(std::span<const ConfusionCell> cells, const MulticlassOptions& options) {
  detail::validate(options);
  MulticlassReport report;
  report.classes = detail::ClassVocabulary(options, options.classes).names().list();
  bool whole = true;
  long double all = 0;
  for (const ConfusionCell& cell : cells) {
    if (std::min(cell.actual, cell.predicted) < 0 ||
        std::max(cell.actual, cell.predicted) >= std::ssize(report.classes)) {
      throw InputError(
          fmt::format("cell ({}, {}) is outside the {} classes", cell.actual, cell.predicted, report.classes.size()));
    }
    if (!(cell.count >= 0 && cell.count <= detail::largest_weight)) {
      throw InputError(
          fmt::format("the count of '{}' predicted as '{}' is {}\nA count must be finite and not negative.",
                      report.classes[cell.actual], report.classes[cell.predicted], detail::to_text(cell.count)));
    }
    whole = whole && cell.count == std::floor(cell.count);
    all += detail::exactly(cell.count);
  }
  if (all == 0) throw InputError("every count is 0\nGive a matrix with at least one row in it.");
  if (whole && all * report.classes.size() < 0x1p63L) {
    report.rows = static_cast<std::uint64_t>(all);
    detail::set_from_cells<detail::Count>(report, cells, options);
  } else {
    detail::set_from_cells<detail::Weight>(report, cells, options);
  }
  detail::set_averages(report, options.zero_division, detail::IgnoredLabels(options.ignore_label));
  detail::warn_about_confusion(false, options, report);
  detail::rename_classes(report, detail::shown_classes(report.classes, options));
  report.backend = "cpu";
  return report;
}

}  // namespace scoresweep
