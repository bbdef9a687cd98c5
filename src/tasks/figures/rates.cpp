#include "tasks/figures/rates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "platform/extended.hpp"
#include "schema/option.hpp"
#include "scoresweep/error.hpp"
#include "tasks/figures/uncertainty.hpp"

namespace scoresweep {
namespace detail {
namespace {

/// Scaled by the term that dominates, so that no order overflows; and accurate for orders near 0.
double power_mean(double a, double b, double order) {
  if (std::isnan(a) || std::isnan(b)) return undefined;
  if (order == 0) return std::sqrt(a * b);
  const double dominant = order > 0 ? std::max(a, b) : std::min(a, b);
  if (dominant == 0 || a == b) return dominant;
  const double other = dominant == a ? b : a;
  return dominant * std::exp(std::log1p(std::expm1(order * std::log(other / dominant)) / 2) / order);
}

}  // namespace

Rates rates_of(Number tp, Number fp, Number fn, Number tn, const RateOptions& options) {
  Rates r{tp, fp, fn, tn};
  const double positives = tp + fn, negatives = fp + tn, selected = tp + fp, rest = fn + tn,
               all = positives + negatives;
  r.prevalence = ratio(positives, all);
  r.accuracy = ratio(tp + tn, all);
  r.no_information_rate = ratio(std::max(positives, negatives), all);
  r.recall = ratio(tp, positives);
  r.specificity = ratio(tn, negatives);
  r.balanced_accuracy = (r.recall + r.specificity) / 2;
  r.precision = ratio(tp, selected);
  r.npv = ratio(tn, rest);
  r.fnr = ratio(fn, positives);
  r.fpr = ratio(fp, negatives);
  r.fdr = ratio(fp, selected);
  r.false_omission_rate = ratio(fn, rest);
  r.f1 = ratio(2 * tp, 2 * tp + fp + fn);
  r.fowlkes_mallows = std::sqrt(r.precision * r.recall);
  r.g_mean = std::sqrt(r.recall * r.specificity);
  r.jaccard = ratio(tp, tp + fp + fn);
  r.lr_positive = ratio(r.recall, r.fpr);
  r.lr_negative = ratio(r.fnr, r.specificity);
  r.prevalence_threshold = ratio(std::sqrt(r.fpr), std::sqrt(r.recall) + std::sqrt(r.fpr));
  r.predicted_positive_rate = ratio(selected, all);
  r.lift = ratio(r.precision, r.prevalence);

  // An Extended has the range for a product of four sums, and 11 more bits for the determinant to lose.
  const auto product = [](Number a, Number b) { return Extended(exactly(a)) * exactly(b); };
  const Extended agreeing = product(tp, tn), crossing = product(fp, fn);
  const auto determinant_over = [&](Extended bottom) {
    return bottom > 0 ? static_cast<double>((agreeing - crossing) / bottom) : undefined;
  };
  const Extended actual_margins = product(positives, negatives), predicted_margins = product(selected, rest);
  r.informedness = determinant_over(actual_margins);
  r.markedness = determinant_over(predicted_margins);
  r.mcc = determinant_over(sqrt(actual_margins * predicted_margins));
  r.kappa = determinant_over((product(selected, negatives) + product(positives, rest)) / 2);
  r.diagnostic_odds_ratio = agreeing == 0 && crossing == 0 ? undefined : static_cast<double>(agreeing / crossing);

  if (options.beta) {
    const double square = *options.beta * *options.beta;
    r.f_beta = ratio((1 + square) * tp, (1 + square) * tp + square * fn + fp);
  }
  if (options.power_mean) r.power_mean = power_mean(r.precision, r.recall, *options.power_mean);
  return r;
}

void explain_undefined(const Rates& rates, const std::string& where, Warnings& warnings) {
  const auto say = [&](bool holds, const char* cause, const char* figures) {
    if (holds)
      warnings.push_back(fmt::format("{} are undefined{}: {}.", figures, where.empty() ? "" : " " + where, cause));
  };
  say(rates.tp + rates.fn == 0, "there are no positives", "Recall and the rates built on it");
  say(rates.fp + rates.tn == 0, "there are no negatives", "Specificity and the rates built on it");
  say(rates.tp + rates.fp == 0, "nothing is predicted positive", "Precision and the rates built on it");
  say(rates.fn + rates.tn == 0, "nothing is predicted negative", "NPV and the rates built on it");
}

bool warn_if_accuracy_flatters(double accuracy, double balanced_accuracy, double largest_share, Warnings& warnings) {
  if (!(largest_share >= 2.0 / 3 && largest_share < 1 && accuracy - balanced_accuracy >= 0.1)) return false;
  const int digits = std::max(4, 2 - static_cast<int>(std::log10(1 - largest_share)));  // so that neither reads as 1
  warnings.push_back(
      fmt::format("Accuracy ({0:.{3}g}) flatters this imbalanced set: always answering the largest class scores "
                  "{1:.{3}g}. Balanced accuracy is {2:.4g}.",
                  accuracy, largest_share, balanced_accuracy, digits));
  return true;
}

bool warn_if_accuracy_flatters(const Rates& rates, Warnings& warnings) {
  return warn_if_accuracy_flatters(rates.accuracy, rates.balanced_accuracy,
                                   std::max(rates.prevalence, 1 - rates.prevalence), warnings);
}

void require_sound_totals(const Counts<Weight>& total) {
  for (const double sum : {to_double(total.positives), to_double(total.negatives)}) {
    if (sum > 0 && sum < 1e-100)
      throw InputError(fmt::format("a class's weights sum to only {}\nScale all weights up.", sum), "weights");
  }
}

}  // namespace detail

Rates confusion(Number tp, Number fp, Number fn, Number tn, const RateOptions& options) {
  detail::validate(options);
  for (const auto& [name, count] : {std::pair("tp", tp), {"fp", fp}, {"fn", fn}, {"tn", tn}}) {
    if (!(count >= 0 && count <= 1e150)) {
      detail::refuse_value(name, detail::to_text(count), "A count must be finite and not negative.");
    }
  }
  Rates rates = detail::rates_of(tp, fp, fn, tn, options);
  const auto is_count = [](double count) { return count == std::floor(count) && count < 0x1p62; };
  if (std::ranges::all_of(std::array{tp, fp, fn, tn}, is_count)) detail::set_table_uncertainty(rates, options, 0);
  return rates;
}

}  // namespace scoresweep
