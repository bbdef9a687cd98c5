#include "tasks/binary/binary_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "schema/errors.hpp"
#include "tasks/binary/binary_part.hpp"
#include "tasks/binary/cap_intervals.hpp"

namespace scoresweep::detail {
namespace {

constexpr Count few_clusters = 20;
constexpr double few_errors = 10;
/// DeLong's variance rests on the rows that are out of order. The smaller class must have about this many.
constexpr double few_misordered = 10;

void warn_about_points(const BinaryFigures& figures, const BinaryQuery& query, Warnings& warnings) {
  bool flattered = false;
  const bool both_classes = figures.positives > 0 && figures.negatives > 0;
  for (const OperatingPoint& point : figures.operating_points) {
    if (std::isnan(point.tp)) {
      warnings.push_back(fmt::format("No threshold meets {}, so its threshold and rates are undefined.", point.rule));
    } else if (both_classes) {
      explain_undefined(point, "at " + point.rule, warnings);
      flattered = flattered || warn_if_accuracy_flatters(point, warnings);
    }
  }
  for (std::size_t index = 0; index < query.rules.size(); ++index) {
    const std::optional<Number> given = query.rules[index].threshold;
    if (given && std::isfinite(*given) && std::isinf(figures.operating_points[index].threshold)) {
      warnings.push_back(fmt::format("{} is beyond the range of the scores' type.", query.rules[index].text));
    }
    const OperatingPoint& point = figures.operating_points[index];
    const Search& search = query.rules[index].search;
    const bool caps_fpr = search.goal == Goal::recall_within_fpr;
    if (is_cap(search) && both_classes &&
        allowed_share(search) * (caps_fpr ? query.rows.negatives : query.rows.positives) < few_errors - 1e-9) {
      warnings.push_back(fmt::format(
          "{} allows fewer than {} false {}, as these rows have too few {}, so its threshold and {} are rough.",
          point.rule, few_errors, caps_fpr ? "positives" : "negatives", caps_fpr ? "negatives" : "positives",
          caps_fpr ? "recall" : "specificity"));
    }
  }
}

/// A model that was trained on fewer negatives predicts too many positives, and one that is corrected twice too few.
void warn_about_sampling(const BinaryFigures& figures, const BinaryQuery& query, Warnings& warnings) {
  // A ratio is far from 1 if it is also three standard errors away, as the number of positives has them.
  const double far = 1 + std::fmax(0.2, 3 / std::sqrt(query.rows.positives)), ratio = figures.calibration_ratio;
  if (query.options.negative_rate && !query.trained_rate && ratio > far) {
    warnings.push_back(worded(
        "The mean probability is {:.3g} times the prevalence. If the model too was trained on only a share of the "
        "negatives, give that share, as in <trained_negative_rate={}>.",
        ratio, *query.options.negative_rate));
  }
  if (query.trained_rate.value_or(1) < 1 && ratio < 1 / far) {
    warnings.push_back(worded(
        "After <trained_negative_rate>, the mean probability is only {:.3g} times the prevalence. Leave that out if "
        "the scores were corrected already, and give <negative_rate> if these rows too lack some negatives.",
        ratio));
  }
}

}  // namespace

void warn_about_rows(const BinaryFigures& figures, const Shape& shape, const BinaryOptions& options,
                     Warnings& warnings) {
  const auto say = [&](bool holds, const std::string& warning) {
    if (holds) warnings.push_back(warning);
  };
  const bool weighted = is_weighted(shape, options), drawn = options.bootstrap > 0;
  say(!shape.score_type, no_scores_warning);
  say(shape.weighted && options.negative_rate.value_or(1) < 1,
      worded("<weights> and <negative_rate> multiply: a negative counts for its weight times {:.6g}. If the weights "
             "already make up for the negatives that were left out, give only them.",
             1 / options.negative_rate.value_or(1)));
  say(figures.positives == 0,
      "There are no positives, so ROC AUC, average precision, recall and what is built on them are undefined.");
  say(figures.negatives == 0,
      "There are no negatives, so ROC AUC, specificity and what is built on them are undefined.");
  say(figures.group_count > 0 && figures.group_count == figures.groups_skipped,
      "No group has both classes, so the group AUCs are undefined.");
  say(options.group_score != GroupScore::none && figures.group_count > 0 && figures.positives > 0 &&
          options.only.ranking && std::isnan(figures.group_score_roc_auc),
      "Every group has a positive, so the ROC AUC of the groups is undefined.");
  const auto has_interval = [](const OperatingPoint& point) { return !std::isnan(point.accuracy_ci.low); };
  const bool lacks_squares =
      weighted && std::isnan(figures.roc_auc_p_value) && !std::isnan(figures.roc_auc) && figures.roc_auc_se != 0;
  if (lacks_squares && (drawn || std::ranges::none_of(figures.operating_points, has_interval))) {
    say(true, drawn ? "Rows have weights, so the intervals are the bootstrap's, and the p-values are undefined."
                    : worded("Rows have weights, so the intervals and p-values are undefined. For intervals, pass "
                             "<bootstrap=1000>."));
    return;
  }
  const bool needs_draws = shape.clustered || (weighted && shape.counted);
  const char* const cause = shape.clustered ? "Rows are clustered" : "Rows have weights";
  if ((needs_draws || weighted) && !figures.operating_points.empty()) {
    warnings.push_back(
        drawn ? fmt::format("{}, so the rates' intervals are the bootstrap's, and their p-values are undefined.", cause)
        : needs_draws
            ? worded("{}, so the rates' intervals and p-values are undefined. For intervals, pass <bootstrap=1000>.",
                     cause)
            : fmt::format("{}, so the rates' p-values are undefined.", cause));
  }
  say(!std::isnan(figures.roc_auc) && std::isnan(figures.roc_auc_se),
      fmt::format("The AUC's interval is undefined: it needs two {} of each class.",
                  shape.clustered ? "clusters with rows" : "rows"));
  say(!figures.ci_method.empty() && shape.clustered && figures.cluster_count < few_clusters,
      fmt::format("With only {} clusters, the intervals are likely to be too narrow.", figures.cluster_count));
}

void warn_about_model(const BinaryFigures& figures, const BinaryQuery& query, bool has_scores, Warnings& warnings) {
  const auto say = [&](bool holds, const std::string& warning) {
    if (holds) warnings.push_back(warning);
  };
  say(figures.roc_auc < 0.5,
      worded("ROC AUC is {:.4g}, below the 0.5 of guessing. Check that '{}' is the positive class (<positive>), and "
             "that {} scores mean it (<lower_is_positive>).",
             figures.roc_auc, figures.positive_class, query.options.lower_is_positive ? "low" : "high"));
  const bool all_tied = figures.distinct_scores == 1 && !std::isnan(figures.roc_auc);
  say(all_tied, "All the scores are equal, so the AUC cannot be tested against chance.");
  say(!all_tied && figures.roc_auc_se == 0,
      "The AUC's standard error is 0 on these rows, so its interval has no width and understates the uncertainty, and "
      "tests that rest on it are undefined.");
  const double smaller_class = std::min(query.rows.positives, query.rows.negatives);
  say(!figures.ci_method.empty() && figures.roc_auc_se > 0 &&
          smaller_class * std::min(figures.roc_auc, 1 - figures.roc_auc) < few_misordered,
      fmt::format("With only {} rows in the smaller class and an AUC of {:.4g}, the AUC's interval is likely to be too "
                  "narrow.",
                  smaller_class, figures.roc_auc));
  say(query.spans_zero_to_one && figures.distinct_scores == 2,
      worded("Every score is 0 or 1, so these seem to be hard predictions, and the areas describe one threshold. Give "
             "probabilities as <scores>, or these as <predicted>."));
  say(has_scores && query.options.only.calibration && query.link == Link::none,
      worded("The scores are not probabilities, so log loss and the calibration figures are undefined. If they are "
             "logits, pass <logits>."));
  warn_about_sampling(figures, query, warnings);
  warn_about_points(figures, query, warnings);
}

void warn_about_slices(Index with_one_class, Index slices, Warnings& warnings) {
  if (with_one_class == 0) return;
  warnings.push_back(fmt::format("{} of {} slices have only one class, so their ROC AUC and some rates are undefined.",
                                 with_one_class, slices));
}

}  // namespace scoresweep::detail
