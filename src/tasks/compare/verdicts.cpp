#include "tasks/compare/verdicts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "platform/text.hpp"
#include "platform/values.hpp"

namespace scoresweep::detail {
namespace {

constexpr const char* no_auc_verdict = "There is no ROC AUC to compare the models by.";

/// A difference in AUC, and what says whether it could be chance.
struct TestedDifference {
  double size;
  Interval interval;
  double p_value;

  /// Why these rows cannot say, as a sentence; or nothing if they can.
  std::string_view why_untested() const {
    if (std::isnan(interval.low)) return "There is no interval to say whether that is chance.";
    if (size != 0 && interval.high - interval.low <= 1e-12 * std::abs(size))
      return "These rows give no measure of its noise, so they cannot say whether that is chance.";
    return {};
  }
  bool is_shown(double confidence) const {
    if (!why_untested().empty()) return false;
    return std::isnan(p_value) ? interval.low > 0 || interval.high < 0 : p_value <= 1 - confidence;
  }
  /// `correction` follows a p-value.
  std::string ground(std::string_view correction) const {
    if (std::isnan(p_value)) return "by the bootstrap";
    return (p_value < 1e-300 ? "p < 1e-300" : fmt::format("p = {:.2g}", p_value)).append(correction);
  }
};

/// Of a Change or a SliceRegression.
TestedDifference tested_change(const auto& change) {
  return {change.roc_auc_change, change.roc_auc_change_ci, change.p_value_holm};
}

std::string signed_interval(Interval interval, double confidence) {
  return fmt::format("{:.4g}% interval {:+.3g} to {:+.3g}", 100 * confidence, interval.low, interval.high);
}

/// It follows "changes by", and ends the sentence.
std::string change_in_words(const TestedDifference& change, bool corrected, double confidence) {
  if (!change.why_untested().empty()) return fmt::format("{:+.3g}. {}", change.size, change.why_untested());
  return fmt::format("{:+.3g} ({}, {}).", change.size, signed_interval(change.interval, confidence),
                     change.ground(corrected ? " corrected for the number of tests" : ""));
}

/// `rank` is the model's among the others, if there are several.
std::string standing_of(const Change& change, std::string_view rank, const CompareOptions& options) {
  const char* const relation = !tested_change(change).is_shown(options.confidence) ? "not shown to differ from"
                               : change.roc_auc_change > 0                         ? "better than"
                                                                                   : "worse than";
  const std::size_t others = options.names.size() - 1;
  return fmt::format("{}{} is {} the baseline {}", clipped(change.model),
                     others > 1 ? fmt::format(", the {} of {} candidates,", rank, others) : "", relation,
                     clipped(options.baseline.value_or("")));
}

/// It follows the model's standing in the whole set.
std::string standing_in_slices(const CompareReport& report, const Change& change, bool is_worse) {
  if (report.slices.empty()) return "";
  const auto worse = std::ranges::count(report.regressions, change.model, &SliceRegression::model);
  if (worse > 0)
    return fmt::format(" overall, {} worse in {} of {} slices", is_worse ? "and" : "but", worse, report.slices.size());
  return is_worse ? " overall" : " overall, and is not shown to be worse in any slice";
}

std::string worst_regression(const std::vector<SliceRegression>& regressions, double confidence) {
  if (regressions.empty()) return "";
  const SliceRegression& worst = regressions.front();
  return fmt::format(with_commas(), " The {} is in {}={} ({:L} rows), where the ROC AUC of {} changes by {}",
                     regressions.size() > 1 ? fmt::format("worst of {} regressions", regressions.size()) : "regression",
                     clipped(worst.by), clipped(worst.value), worst.rows, clipped(worst.model),
                     change_in_words(tested_change(worst), true, confidence));
}

/// What the AUC does not show.
std::string caveats_of(const Change& change, const PairFigures& pair, double confidence) {
  std::string text;
  if (change.log_loss_change_ci.low > 0) {
    text = fmt::format(" Its log loss is worse, by {:+.3g} ({}).", change.log_loss_change,
                       signed_interval(change.log_loss_change_ci, confidence));
  }
  return pair.curves_cross ? text + " Its ROC curve crosses the baseline's, so neither wins everywhere." : text;
}

}  // namespace

std::string verdict_on(const PairFigures& pair, bool corrected, double confidence) {
  const double difference = pair.roc_auc_difference;
  if (std::isnan(difference)) return no_auc_verdict;
  const std::string first = clipped(difference < 0 ? pair.b : pair.a),
                    second = clipped(difference < 0 ? pair.a : pair.b);
  const std::string text = difference == 0 ? fmt::format("{} and {} have the same ROC AUC", first, second)
                                           : fmt::format("The ROC AUC of {} is {:.3g} higher than that of {}", first,
                                                         std::abs(difference), second);
  const Interval given = pair.roc_auc_difference_ci;
  const TestedDifference lead{std::abs(difference), difference < 0 ? Interval{0 - given.high, 0 - given.low} : given,
                              pair.delong_p_value_holm};
  if (!lead.why_untested().empty()) return fmt::format("{}. {}", text, lead.why_untested());
  return fmt::format(
      "{} ({:.4g}% interval {:.3g} to {:.3g}). {} ({}).", text, 100 * confidence, lead.interval.low, lead.interval.high,
      lead.is_shown(confidence) ? "That is unlikely to be chance" : "These rows do not show that either is better",
      lead.ground(corrected ? ", corrected for the number of pairs" : ""));
}

std::string launch_verdict(const CompareReport& report, const CompareOptions& options) {
  const auto best = std::ranges::max_element(report.changes, {}, &Change::roc_auc_change) - report.changes.begin();
  const Change& change = report.changes[best];
  if (std::isnan(change.roc_auc_change)) return no_auc_verdict;
  const TestedDifference overall = tested_change(change);
  const bool is_worse = overall.is_shown(options.confidence) && overall.size < 0;
  return fmt::format("{}{}.{} {} ROC AUC{} changes by {}{}", standing_of(change, "best", options),
                     standing_in_slices(report, change, is_worse),
                     worst_regression(report.regressions, options.confidence), report.slices.empty() ? "Its" : "The",
                     report.slices.empty() ? "" : " of " + clipped(change.model) + " on all rows",
                     change_in_words(overall, report.changes.size() > 1, options.confidence),
                     caveats_of(change, report.pairs[best], options.confidence));
}

std::string slice_verdict(const CompareFigures& slice, const CompareOptions& options) {
  const Change& change = *std::ranges::min_element(slice.changes, {}, &Change::roc_auc_change);
  if (std::isnan(change.roc_auc_change)) return no_auc_verdict;
  return fmt::format("{} in this slice. Its ROC AUC changes by {}", standing_of(change, "weakest", options),
                     change_in_words(tested_change(change), true, options.confidence));
}

}  // namespace scoresweep::detail
