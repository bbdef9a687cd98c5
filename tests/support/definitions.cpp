#include "definitions.hpp"

#include <ranges>
#include <set>

#include "images.hpp"
#include "placements.hpp"

namespace scoresweep::test {
namespace {

constexpr double z_95 = 1.959963984540054;

double two_sided_p(double z) { return std::erfc(std::abs(z) / std::sqrt(2.0)); }
std::vector<double> around(double value, double error) { return {value - z_95 * error, value + z_95 * error}; }

double at_most(double k, double n, double p) { return binomial_up_to(static_cast<int>(k), static_cast<int>(n), p); }
double at_least(double k, double n, double p) { return at_most(n - k, n, 1 - p); }
double sign_test(double a, double b) { return std::min(2 * at_most(std::min(a, b), a + b, 0.5), 1.0); }

/// Clopper and Pearson's: the chances at which each tail is 2.5%.
std::vector<double> exact_interval(double k, double n) {
  const auto lowest = [n](double successes) {
    double low = 0, high = 1;
    for (int turn = 0; turn < 50 && successes > 0; ++turn) {
      const double middle = (low + high) / 2;
      (at_least(successes, n, middle) < 0.025 ? low : high) = middle;
    }
    return low;
  };
  return {lowest(k), 1 - lowest(n - k)};
}

template <class Items, class Value>
double sum_over(const Items& items, const Value& value) {
  double sum = 0;
  for (const auto& item : items) sum += static_cast<double>(value(item));
  return sum;
}

auto indices(std::size_t count) { return std::views::iota(std::size_t{0}, count); }
double size_of(const auto& items) { return static_cast<double>(items.size()); }

std::vector<std::uint8_t> truths_of(const std::vector<Row>& rows) {
  std::vector<std::uint8_t> truths(rows.size());
  std::ranges::transform(rows, truths.begin(), &Row::positive);
  return truths;
}

double surprise(const Row& row) { return -std::log(static_cast<double>(row.positive ? row.score : 1 - row.score)); }

double area_up_to(const std::vector<Row>& rows, double max_fpr) {
  const std::vector<Point> curve = reference_curve(rows);
  long double area = 0;
  for (std::size_t index = 1; index < curve.size(); ++index) {
    const Point &a = curve[index - 1], &b = curve[index];
    const long double width = std::min(b.fp, max_fpr * curve.back().fp) - a.fp;
    if (width > 0) area += width * (a.tp + (b.tp - a.tp) * width / (b.fp - a.fp) / 2);
  }
  return static_cast<double>(area / curve.back().tp / curve.back().fp);
}

/// One over the rank of the first positive, when tied rows are drawn one by one at random.
double reciprocal_rank(const std::vector<Row>& rows) {
  long double top = -std::numeric_limits<long double>::infinity();
  for (const Row& row : rows) top = row.positive ? std::max(top, row.score) : top;
  const double above = sum_over(rows, [&](const Row& row) { return row.score > top; });
  const double tied = sum_over(rows, [&](const Row& row) { return row.score == top; });
  const double hits = sum_over(rows, [&](const Row& row) { return row.score == top && row.positive; });
  double mean = 0, none_yet = 1;
  for (int drawn = 0; drawn < tied; ++drawn) {
    mean += none_yet * hits / (tied - drawn) / (above + drawn + 1);
    none_yet *= 1 - hits / (tied - drawn);
  }
  return mean;
}

double mean_of(const std::vector<double>& values) { return sum_over(values, std::identity{}) / size_of(values); }

double error_of_mean(const std::vector<double>& values) {
  const double mean = mean_of(values), count = size_of(values);
  return std::sqrt(sum_over(values, [&](double value) { return std::pow(value - mean, 2); }) / (count - 1) / count);
}

}  // namespace

std::vector<Row> pooled(const Columns& columns) {
  std::vector<Row> all;
  for (const std::vector<Row>& column : columns) all.insert(all.end(), column.begin(), column.end());
  return all;
}

std::vector<Row> rows_in(const std::vector<Row>& rows, const std::vector<std::int32_t>& groups, int group) {
  std::vector<Row> own;
  for (const std::size_t row : indices(rows.size())) {
    if (groups[row] == group) own.push_back(rows[row]);
  }
  return own;
}

Definitions define_binary(const std::vector<Row>& rows, double max_fpr, const std::vector<std::int32_t>& groups) {
  const BinaryFigures plain = reference_figures(rows);
  const double p = plain.positives, n = plain.negatives, all = p + n, prevalence = p / all, auc = auc_by_pairs(rows);
  const double error = error_of(placements_of(rows), truths_of(rows));
  const double ties = sum_over(rows, [&](const Row& row) {  // the sum of t^3 - t over the runs of t equal scores
    return std::pow(std::ranges::count(rows, row.score, &Row::score), 2) - 1;
  });
  const double null_error = std::sqrt((all + 1 - ties / all / (all - 1)) / (12 * p * n));
  const double partial = area_up_to(rows, max_fpr), chance = max_fpr * max_fpr / 2;
  const double entropy = -prevalence * std::log(prevalence) - (1 - prevalence) * std::log(1 - prevalence);
  std::vector<std::pair<double, double>> areas;  // with their groups' sizes
  std::vector<double> reciprocal_ranks;
  const std::set<int> ids(groups.begin(), groups.end());
  for (const int id : ids) {
    const std::vector<Row> own = rows_in(rows, groups, id);
    if (!std::isnan(auc_by_pairs(own))) areas.emplace_back(auc_by_pairs(own), size_of(own));
    if (std::ranges::any_of(own, &Row::positive)) reciprocal_ranks.push_back(reciprocal_rank(own));
  }
  const BinaryFigures of_groups = ids.empty() ? BinaryFigures{} : reference_figures(group_maxima(rows, groups));
  return {{"rows", {all}},
          {"rows_dropped", {0}},
          {"positives", {p}},
          {"negatives", {n}},
          {"distinct_scores", {plain.distinct_scores}},
          {"roc_auc", {auc}},
          {"roc_auc_se", {error}},
          {"roc_auc_ci", around(auc, error)},
          {"roc_auc_p_value", {two_sided_p((auc - 0.5) / null_error)}},
          {"cluster_count", {}},
          {"average_precision", {plain.average_precision}},
          {"pr_auc_trapezoid", {plain.pr_auc_trapezoid}},
          {"gini", {2 * auc - 1}},
          {"ks", {plain.ks}},
          {"eer", {plain.eer}},
          {"partial_auc", {partial}},
          {"partial_auc_standardized", {0.5 + (partial - chance) / (max_fpr - chance) / 2}},
          {"group_roc_auc_weighted",
           {sum_over(areas, [](auto one) { return one.first * one.second; }) /
            sum_over(areas, [](auto one) { return one.second; })}},
          {"group_roc_auc_macro", {sum_over(areas, [](auto one) { return one.first; }) / size_of(areas)}},
          {"group_score_roc_auc", {of_groups.roc_auc}},
          {"group_score_average_precision", {of_groups.average_precision}},
          {"group_count", {size_of(ids)}},
          {"groups_skipped", {size_of(ids) - size_of(areas)}},
          {"group_mrr", {mean_of(reciprocal_ranks)}},
          {"log_loss", {plain.log_loss}},
          {"brier", {plain.brier}},
          {"ece", {plain.ece}},
          {"normalized_entropy", {plain.log_loss / entropy}},
          {"mean_score", {plain.mean_score}},
          {"calibration_ratio", {plain.mean_score / prevalence}}};
}

double define_aupro(const std::vector<Row>& pixels, int height, int width, double max_fpr) {
  return area_up_to(weighed_by_region(pixels, height, width), max_fpr) / max_fpr;
}

double define_dcf(const std::vector<Row>& rows, double prior, double miss, double false_alarm) {
  const std::vector<Point> curve = reference_curve(rows);
  const double all_missed = prior * miss, all_alarms = (1 - prior) * false_alarm;
  long double least = all_missed;
  for (const Point& point : curve)
    least = std::min(least, all_missed * (1 - point.tp / curve.back().tp) + all_alarms * point.fp / curve.back().fp);
  return static_cast<double>(least) / std::min(all_missed, all_alarms);
}

Definitions define_point(const std::vector<Row>& rows, double threshold) {
  const auto count = [&](bool positive, bool flagged) {
    return sum_over(rows,
                    [&](const Row& row) { return row.positive == positive && (row.score >= threshold) == flagged; });
  };
  const double tp = count(true, true), fp = count(false, true), fn = count(true, false), tn = count(false, false);
  const double p = tp + fn, n = fp + tn, all = p + n, flagged = tp + fp, rest = fn + tn;
  const double recall = tp / p, specificity = tn / n, precision = tp / flagged, npv = tn / rest, fpr = fp / n;
  const double accuracy = (tp + tn) / all, by_chance = (p * flagged + n * rest) / all / all;
  return {{"threshold", {threshold}},
          {"tp", {tp}},
          {"fp", {fp}},
          {"fn", {fn}},
          {"tn", {tn}},
          {"net_benefit", {(tp - fp * threshold / (1 - threshold)) / all}},
          {"dcf", {}},
          {"recall", {recall}},
          {"specificity", {specificity}},
          {"precision", {precision}},
          {"npv", {npv}},
          {"fpr", {fpr}},
          {"fnr", {1 - recall}},
          {"fdr", {1 - precision}},
          {"false_omission_rate", {1 - npv}},
          {"accuracy", {accuracy}},
          {"balanced_accuracy", {(recall + specificity) / 2}},
          {"f1", {2 * tp / (p + flagged)}},
          {"jaccard", {tp / (all - tn)}},
          {"fowlkes_mallows", {tp / std::sqrt(p * flagged)}},
          {"g_mean", {std::sqrt(recall * specificity)}},
          {"mcc", {(tp * tn - fp * fn) / std::sqrt(p * n * flagged * rest)}},
          {"kappa", {(accuracy - by_chance) / (1 - by_chance)}},
          {"informedness", {recall + specificity - 1}},
          {"markedness", {precision + npv - 1}},
          {"lr_positive", {recall / fpr}},
          {"lr_negative", {(1 - recall) / specificity}},
          {"diagnostic_odds_ratio", {tp / fn / (fp / tn)}},
          {"lift", {precision * all / p}},
          {"prevalence", {p / all}},
          {"predicted_positive_rate", {flagged / all}},
          {"prevalence_threshold", {(std::sqrt(recall * fpr) - fpr) / (recall - fpr)}},
          {"f_beta", {5 * precision * recall / (4 * precision + recall)}},
          {"power_mean", {std::cbrt((std::pow(precision, 3) + std::pow(recall, 3)) / 2)}},
          {"accuracy_ci", exact_interval(tp + tn, all)},
          {"recall_ci", exact_interval(tp, p)},
          {"specificity_ci", exact_interval(tn, n)},
          {"precision_ci", exact_interval(tp, flagged)},
          {"npv_ci", exact_interval(tn, rest)},
          {"no_information_rate", {std::max(p, n) / all}},
          {"accuracy_p_value", {at_least(tp + tn, all, std::max(p, n) / all)}},
          {"mcnemar_p_value", {sign_test(fp, fn)}}};
}

Definitions define_decile(const std::vector<Row>& rows, int decile) {
  const Point top = reference_point(rows, "top=" + std::to_string(10 * decile) + "%");
  Definitions point = define_point(rows, static_cast<double>(top.threshold));
  point.insert({{"decile", {static_cast<double>(decile)}},
                {"rows", {static_cast<double>(top.tp + top.fp)}},
                {"positives", point["tp"]},
                {"gain", point["recall"]}});
  return point;
}

Definitions define_bin(const std::vector<Row>& rows, int bin) {
  std::vector<Row> own;
  std::ranges::copy_if(rows, std::back_inserter(own),
                       [&](const Row& row) { return static_cast<int>(10 * row.score) == bin; });
  return {{"low", {bin / 10.0}},
          {"high", {(bin + 1) / 10.0}},
          {"count", {size_of(own)}},
          {"mean_score", {sum_over(own, [](const Row& row) { return row.score; }) / size_of(own)}},
          {"positive_rate", {sum_over(own, [](const Row& row) { return row.positive; }) / size_of(own)}}};
}

Definitions define_pair(const std::vector<Row>& a, const std::vector<Row>& b, double threshold,
                        const std::vector<std::int32_t>& groups) {
  Definitions of_a = define_binary(a), of_b = define_binary(b);
  of_a.merge(define_point(a, threshold));
  of_b.merge(define_point(b, threshold));
  const auto difference = [&](const char* key) { return of_a.at(key).at(0) - of_b.at(key).at(0); };
  const auto is_wrong = [&](const Row& row) { return (row.score >= threshold) != row.positive; };
  const auto rows = indices(a.size());
  const double all = size_of(a), error = error_of(minus(placements_of(a), placements_of(b)), truths_of(a));
  const double prevalence = of_a.at("prevalence").at(0);
  const double entropy = of_a.at("log_loss").at(0) / of_a.at("normalized_entropy").at(0);
  std::vector<double> losses, entropies, areas;
  for (const std::size_t row : rows) {
    losses.push_back(surprise(a[row]) - surprise(b[row]));
    entropies.push_back((losses.back() - difference("normalized_entropy") * surprise({prevalence, a[row].positive})) /
                        entropy);
  }
  for (const int id : std::set(groups.begin(), groups.end())) {
    const double gap = auc_by_pairs(rows_in(a, groups, id)) - auc_by_pairs(rows_in(b, groups, id));
    if (!std::isnan(gap)) areas.push_back(gap);
  }
  const double z = difference("roc_auc") / error;
  return {{"rows", {all}},
          {"rows_dropped", {0}},
          {"roc_auc_difference", {difference("roc_auc")}},
          {"roc_auc_difference_ci", around(difference("roc_auc"), error)},
          {"delong_z", {z}},
          {"delong_p_value", {two_sided_p(z)}},
          {"delong_p_value_holm", {two_sided_p(z)}},
          {"mcnemar_p_value",
           {sign_test(sum_over(rows, [&](auto row) { return is_wrong(a[row]) && !is_wrong(b[row]); }),
                      sum_over(rows, [&](auto row) { return !is_wrong(a[row]) && is_wrong(b[row]); }))}},
          {"log_loss_difference", {difference("log_loss")}},
          {"log_loss_difference_ci", around(difference("log_loss"), error_of_mean(losses))},
          {"normalized_entropy_difference", {difference("normalized_entropy")}},
          {"normalized_entropy_difference_ci", around(difference("normalized_entropy"), error_of_mean(entropies))},
          {"group_roc_auc_difference", {mean_of(areas)}},
          {"group_roc_auc_difference_ci", around(mean_of(areas), error_of_mean(areas))},
          {"average_precision_difference", {difference("average_precision")}},
          {"f1_difference", {difference("f1")}},
          {"mcc_difference", {difference("mcc")}},
          {"curves_cross", {0}}};
}

Definitions define_change(const Definitions& pair) {
  Definitions change{{"rows", pair.at("rows")}, {"p_value_holm", pair.at("delong_p_value_holm")}};
  for (const auto& [key, value] : pair) {
    const std::string_view word = "difference";
    if (const std::size_t at = key.find(word); at != std::string::npos)
      change[std::string(key).replace(at, word.size(), "change")] = value;
  }
  return change;
}

Definitions define_class(const std::vector<Row>& rows, const std::vector<Row>& predicted,
                         std::optional<double> threshold) {
  Definitions all = define_binary(rows);
  all.merge(define_point(predicted, 0.5));
  all["support"] = all["positives"];
  all["threshold"] = threshold ? std::vector{*threshold} : std::vector<double>();
  return all;
}

Definitions define_mean(const std::vector<Definitions>& classes, bool by_support) {
  const auto weight = [&](const Definitions& one) { return by_support ? one.at("support").at(0) : 1; };
  Definitions means;
  for (const auto& [key, value] : classes.front()) {
    const auto term = [&, name = key](const Definitions& one) { return weight(one) * one.at(name).at(0); };
    if (value.size() == 1) means[key] = {sum_over(classes, term) / sum_over(classes, weight)};
  }
  return means;
}

Definitions define_multiclass(const Columns& scores, const Columns& predicted) {
  const auto classes = indices(scores.size()), rows = indices(scores.front().size());
  const double all = size_of(rows);
  const auto cell = [&](std::size_t actual, std::size_t guess) {
    return sum_over(rows, [&](auto row) { return scores[actual][row].positive && predicted[guess][row].score == 1; });
  };
  const auto actual = [&](std::size_t k) { return sum_over(classes, [&](auto other) { return cell(k, other); }); };
  const auto guessed = [&](std::size_t k) { return sum_over(classes, [&](auto other) { return cell(other, k); }); };
  const auto kappa = [&](int power) {
    double seen = 0, expected = 0;
    for (const std::size_t i : classes) {
      for (const std::size_t j : classes) {
        const double cost = i == j ? 0 : std::pow(std::max(i, j) - std::min(i, j), power);
        seen += cost * cell(i, j);
        expected += cost * actual(i) * guessed(j) / all;
      }
    }
    return 1 - seen / expected;
  };
  const auto scatter = [&](auto first, auto second) {
    return all * all - sum_over(classes, [&](auto k) { return first(k) * second(k); });
  };
  const double right = sum_over(classes, [&](auto k) { return cell(k, k); });
  double largest = 0, areas = 0, weighted_areas = 0, pairs = 0, pair_rows = 0;
  std::vector<Row> tops;
  for (const std::size_t i : classes) {
    largest = std::max(largest, actual(i) / all);
    for (const std::size_t row : rows) {
      if (predicted[i][row].score == 1) tops.push_back(scores[i][row]);
    }
    for (const std::size_t j : classes) {
      std::vector<Row> two;
      for (const std::size_t row : rows) {
        if (i != j && (scores[i][row].positive || scores[j][row].positive)) two.push_back(scores[i][row]);
      }
      if (two.empty()) continue;
      areas += auc_by_pairs(two);
      weighted_areas += auc_by_pairs(two) * size_of(two);
      pairs += 1;
      pair_rows += size_of(two);
    }
  }
  const std::vector<Row> cells = pooled(scores);
  return {{"accuracy", {right / all}},
          {"group_count", {}},
          {"cluster_count", {}},
          {"accuracy_ci", exact_interval(right, all)},
          {"no_information_rate", {largest}},
          {"accuracy_p_value", {at_least(right, all, largest)}},
          {"balanced_accuracy", {sum_over(classes, [&](auto k) { return cell(k, k) / actual(k); }) / size_of(classes)}},
          {"mcc",
           {(scatter(actual, guessed) - all * (all - right)) /
            std::sqrt(scatter(actual, actual) * scatter(guessed, guessed))}},
          {"kappa", {kappa(0)}},
          {"kappa_linear", {kappa(1)}},
          {"kappa_quadratic", {kappa(2)}},
          {"log_loss", {sum_over(cells, [](const Row& one) { return one.positive ? surprise(one) : 0; }) / all}},
          {"brier", {sum_over(cells, [](const Row& one) { return std::pow(one.score - one.positive, 2); }) / all}},
          {"ece", {reference_figures(tops).ece}},
          {"macro", {areas / pairs}},
          {"weighted", {weighted_areas / pair_rows}}};
}

Definitions define_multiclass_pair(const Columns& a, const Columns& a_predicted, const Columns& b,
                                   const Columns& b_predicted) {
  const auto of_truth = [](const Columns& columns, std::size_t row) {
    return (*std::ranges::find_if(columns, [&](const auto& column) { return column[row].positive; }))[row];
  };
  const auto macro_f1 = [](const Columns& predicted) {
    return sum_over(predicted, [](const auto& column) { return define_point(column, 0.5).at("f1").at(0); }) /
           size_of(predicted);
  };
  std::vector<double> gains, losses;
  for (const std::size_t row : indices(a.front().size())) {
    gains.push_back(static_cast<double>(of_truth(a_predicted, row).score - of_truth(b_predicted, row).score));
    losses.push_back(surprise(of_truth(a, row)) - surprise(of_truth(b, row)));
  }
  const double p_value =
      sign_test(static_cast<double>(std::ranges::count(gains, 1)), static_cast<double>(std::ranges::count(gains, -1)));
  return {{"rows", {size_of(gains)}},
          {"rows_dropped", {0}},
          {"accuracy_difference", {mean_of(gains)}},
          {"accuracy_difference_ci", around(mean_of(gains), error_of_mean(gains))},
          {"log_loss_difference", {mean_of(losses)}},
          {"log_loss_difference_ci", around(mean_of(losses), error_of_mean(losses))},
          {"macro_f1_difference", {macro_f1(a_predicted) - macro_f1(b_predicted)}},
          {"mcnemar_p_value", {p_value}},
          {"mcnemar_p_value_holm", {p_value}}};
}

Definitions define_multilabel(const Columns& scores, double threshold) {
  std::map<std::string, double> sums;
  const auto share = [](double top, double bottom) { return bottom > 0 ? top / bottom : 0; };
  for (const std::size_t row : indices(scores.front().size())) {
    std::vector<Row> cells;
    for (const std::vector<Row>& column : scores) cells.push_back(column[row]);
    const auto reaching = [&](long double score, bool only_true) {
      return sum_over(cells, [&](const Row& one) { return one.score >= score && (one.positive || !only_true); });
    };
    const double truths = reaching(0, true), tp = reaching(threshold, true), flagged = reaching(threshold, false);
    const double wrong = truths + flagged - 2 * tp;
    sums["precision"] += share(tp, flagged);
    sums["recall"] += share(tp, truths);
    sums["f1"] += share(2 * tp, truths + flagged);
    sums["jaccard"] += share(tp, tp + wrong);
    sums["subset_accuracy"] += wrong == 0;
    sums["hamming_loss"] += wrong / size_of(cells);
    sums["lrap"] += truths == 0;
    double deepest = 0;
    for (const Row& one : cells) {
      if (!one.positive) continue;
      const double above = reaching(one.score, false), true_above = reaching(one.score, true);
      sums["lrap"] += true_above / above / truths;
      sums["ranking_loss"] += share(above - true_above, truths * (size_of(cells) - truths));
      deepest = std::max(deepest, above);
    }
    sums["coverage_error"] += deepest;
  }
  Definitions means{{"cells_dropped", {0}}};
  for (const auto& [key, sum] : sums) means[key] = {sum / size_of(scores.front())};
  return means;
}

Definitions define_logistic(const std::vector<Row>& rows) {
  Definitions table = define_point(rows, 0.5);
  const double tp = table["tp"][0], fp = table["fp"][0], fn = table["fn"][0], tn = table["tn"][0];
  const auto best_fit = [](double a, double b) { return a * std::log(a / (a + b)) + b * std::log(b / (a + b)); };
  const double fit = best_fit(tp, fp) + best_fit(fn, tn), null_fit = best_fit(tp + fn, fp + tn);
  const double slope = std::log(tp * tn / (fp * fn)), error = std::sqrt(1 / tp + 1 / fp + 1 / fn + 1 / tn);
  return {{"rows", {size_of(rows)}},
          {"rows_dropped", {0}},
          {"positives", {tp + fn}},
          {"log_likelihood", {fit}},
          {"null_log_likelihood", {null_fit}},
          {"lr_statistic", {2 * (fit - null_fit)}},
          {"lr_p_value", {two_sided_p(std::sqrt(2 * (fit - null_fit)))}},
          {"pseudo_r2", {1 - fit / null_fit}},
          {"aic", {2 * 2 - 2 * fit}},
          {"roc_auc", {auc_by_pairs(rows)}},
          {"converged", {1}},
          {"estimate", {slope}},
          {"std_error", {error}},
          {"z", {slope / error}},
          {"p_value", {two_sided_p(slope / error)}},
          {"ci", around(slope, error)},
          {"odds_ratio", {std::exp(slope)}},
          {"odds_ratio_ci", {std::exp(around(slope, error)[0]), std::exp(around(slope, error)[1])}}};
}

Definitions define_fair_coin(int heads, int tosses) {
  const double k = heads, n = tosses, p_value = sign_test(k, n - k);
  return {{"successes", {k}},
          {"trials", {n}},
          {"p", {0.5}},
          {"estimate", {k / n}},
          {"p_value", {p_value}},
          {"p_value_greater", {at_least(k, n, 0.5)}},
          {"p_value_less", {at_most(k, n, 0.5)}},
          {"probability", {at_most(k, n, 0.5) - at_most(k - 1, n, 0.5)}},
          {"ci", exact_interval(k, n)},
          {"confidence", {0.95}},
          {"alpha", {0.05}},
          {"reject", {p_value <= 0.05 ? 1.0 : 0.0}}};
}

}  // namespace scoresweep::test
