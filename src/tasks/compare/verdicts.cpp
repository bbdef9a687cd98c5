#include "tasks/compare/verdicts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "platform/text.hpp"
#include "platform/values.hpp"

namespace scoresweep::detail {
namespace {

std::string nothing_to_compare(Merit merit) {
  return fmt::format("There is no {} to compare the models by.", merit.name());
}

/// Why these rows cannot say whether a difference is chance, as a sentence; or nothing if they can.
std::string_view why_untested(const TestedDifference& difference) {
  if (difference.merit.is_accuracy)
    return std::isnan(difference.p_value) ? "There is no test to say whether that is chance." : "";
  const auto [low, high] = difference.interval;
  if (std::isnan(low)) return "There is no interval to say whether that is chance.";
  if (difference.size != 0 && high - low <= 1e-12 * std::abs(difference.size))
    return "These rows give no measure of its noise, so they cannot say whether that is chance.";
  return {};
}

bool is_shown(const TestedDifference& difference, double confidence) {
  if (!why_untested(difference).empty()) return false;
  return std::isnan(difference.p_value) ? difference.interval.low > 0 || difference.interval.high < 0
                                        : difference.p_value <= 1 - confidence;
}

/// `correction` follows a p-value.
std::string ground_of(const TestedDifference& difference, std::string_view correction) {
  if (std::isnan(difference.p_value)) return "by the bootstrap";
  return fmt::format("{}{}{}", difference.merit.is_accuracy ? "McNemar's " : "", p_value_in_words(difference.p_value),
                     correction);
}

/// Each of `changes`, as a change in merit.
std::vector<TestedDifference> tested_changes(const CompareFigures& figures, const CompareOptions& options) {
  const Merit merit(figures);
  std::vector<TestedDifference> tested;
  tested.reserve(figures.changes.size());
  for (const Change& change : figures.changes) {
    tested.push_back({merit, merit.change(figures, change.model, options.baseline.value_or("")),
                      change.roc_auc_change_ci, change.p_value_holm});
  }
  return tested;
}

std::string signed_interval(Interval interval, double confidence) {
  return fmt::format("{:.4g}% interval {:+.3g} to {:+.3g}", 100 * confidence, interval.low, interval.high);
}

/// It follows "changes by", and ends the sentence.
std::string change_in_words(const TestedDifference& change, bool corrected, double confidence) {
  if (!why_untested(change).empty()) return fmt::format("{:+.3g}. {}", change.size, why_untested(change));
  return fmt::format("{:+.3g} ({}{}).", change.size,
                     change.merit.is_accuracy ? "" : signed_interval(change.interval, confidence) + ", ",
                     ground_of(change, corrected ? " corrected for the number of tests" : ""));
}

/// `rank` is the model's among the others, if there are several.
std::string standing_of(const std::string& model, const TestedDifference& change, std::string_view rank,
                        const CompareOptions& options) {
  const char* const relation = !is_shown(change, options.confidence) ? "not shown to differ from"
                               : change.size > 0                     ? "better than"
                                                                     : "worse than";
  const std::size_t others = options.names.size() - 1;
  return fmt::format("{}{} is {} the baseline {}", clipped(model),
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

std::string worst_regression(const CompareReport& report, double change, double confidence) {
  const std::size_t count = report.regressions.size();
  if (count == 0) return "";
  const SliceRegression& worst = report.regressions.front();
  const Merit merit(report);
  return fmt::format(with_commas(), " The {} is in {}={} ({:L} rows), where the {} of {} changes by {}",
                     count > 1 ? fmt::format("worst of {} regressions", count) : "regression", clipped(worst.by),
                     clipped(worst.value), worst.rows, merit.name(), clipped(worst.model),
                     change_in_words({merit, change, worst.roc_auc_change_ci, worst.p_value_holm}, true, confidence));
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

std::string p_value_in_words(double p_value) {
  return p_value < 1e-300 ? "p < 1e-300" : fmt::format("p = {:.2g}", p_value);
}

std::string verdict_on(const PairFigures& pair, const TestedDifference& difference, bool corrected, double confidence) {
  const Merit merit = difference.merit;
  if (std::isnan(difference.size)) return nothing_to_compare(merit);
  const bool flips = difference.size < 0;
  const std::string first = clipped(flips ? pair.b : pair.a), second = clipped(flips ? pair.a : pair.b);
  const TestedDifference lead{merit, std::abs(difference.size),
                              flips ? negated(difference.interval) : difference.interval, difference.p_value};
  std::string text = lead.size == 0 ? fmt::format("{} and {} have the same {}", first, second, merit.name())
                                    : fmt::format("The {} of {} is {:.3g} higher than that of {}", merit.name(), first,
                                                  lead.size, second);
  if (!why_untested(lead).empty()) return fmt::format("{}. {}", text, why_untested(lead));
  if (!merit.is_accuracy)
    text +=
        fmt::format(" ({:.4g}% interval {:.3g} to {:.3g})", 100 * confidence, lead.interval.low, lead.interval.high);
  return fmt::format(
      "{}. {} ({}).", text,
      is_shown(lead, confidence) ? "That is unlikely to be chance" : "These rows do not show that either is better",
      ground_of(lead, corrected ? ", corrected for the number of pairs" : ""));
}

std::string launch_verdict(const CompareReport& report, double worst_change, const CompareOptions& options) {
  const std::vector<TestedDifference> tested = tested_changes(report, options);
  const auto best = std::ranges::max_element(tested, {}, &TestedDifference::size) - tested.begin();
  const Change& change = report.changes[best];
  const TestedDifference& overall = tested[best];
  if (std::isnan(overall.size)) return nothing_to_compare(overall.merit);
  const bool is_worse = is_shown(overall, options.confidence) && overall.size < 0;
  return fmt::format("{}{}.{} {} {}{} changes by {}{}", standing_of(change.model, overall, "best", options),
                     standing_in_slices(report, change, is_worse),
                     worst_regression(report, worst_change, options.confidence), report.slices.empty() ? "Its" : "The",
                     overall.merit.name(), report.slices.empty() ? "" : " of " + clipped(change.model) + " on all rows",
                     change_in_words(overall, report.changes.size() > 1, options.confidence),
                     caveats_of(change, report.pairs[best], options.confidence));
}

std::string slice_verdict(const CompareFigures& slice, const CompareOptions& options) {
  const std::vector<TestedDifference> tested = tested_changes(slice, options);
  const auto weakest = std::ranges::min_element(tested, {}, &TestedDifference::size) - tested.begin();
  const TestedDifference& change = tested[weakest];
  if (std::isnan(change.size)) return nothing_to_compare(change.merit);
  return fmt::format("{} in this slice. Its {} changes by {}",
                     standing_of(slice.changes[weakest].model, change, "weakest", options), change.merit.name(),
                     change_in_words(change, true, options.confidence));
}

}  // namespace scoresweep::detail
