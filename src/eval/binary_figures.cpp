#include "eval/binary_figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "eval/areas.hpp"

namespace scoresweep::detail {
namespace {

enum RankingSearch : std::uint8_t { highest_gap, lowest_gap, equal_errors };

/// For each edge from the top bin's lower one down, the last key above it.
std::vector<std::optional<Key>> bin_edges(const FoldPlan& plan, int bins) {
  std::vector<std::optional<Key>> edges;
  for (int bin = bins - 1; bin > 0 && plan.link != Link::none; --bin) {
    edges.push_back(last_key_where(plan.codec, [&](Key key) {
      const bool reversed = plan.codec.order() == Order::lowest_first;
      return bin_of(forecast(plan.link, plan.codec.value(key), reversed, true).probability, bins) >= bin;
    }));
  }
  return edges;
}

/// How many sections lie at or before `last`, which is one of the plan's cuts.
Index sections_through(const SweepPlan& plan, std::optional<Key> last) {
  return last ? std::ranges::upper_bound(plan.cuts, *last) - plan.cuts.begin() : 0;
}

template <class Mass>
void set_ranking(const SweepResult<Mass>& result, const BinaryOptions& options, BinaryFigures& figures) {
  const Sums<Mass> sums = result.sum(0);
  const double positives = to_double(sums.mass.positives), negatives = to_double(sums.mass.negatives);
  figures.roc_auc = roc_auc_of(sums);
  figures.gini = 2 * figures.roc_auc - 1;
  figures.average_precision = average_precision_of(sums);
  figures.pr_auc_trapezoid = ratio(sums.precision + sums.earlier_precision, 2 * positives);
  if (positives == 0 || negatives == 0) return;

  const auto recall = [&](const Counts<Mass>& point) { return to_double(point.positives) / positives; };
  const auto fpr = [&](const Counts<Mass>& point) { return to_double(point.negatives) / negatives; };
  const Counts<Mass> high = result.best(0, highest_gap).through, low = result.best(0, lowest_gap).through;
  figures.ks = std::max({recall(high) - fpr(high), fpr(low) - recall(low), 0.0});
  const Step<Mass>& crossing = result.best(0, equal_errors);
  const Counts<Mass> before = crossing.through - crossing.tied;
  const double share = (1 - recall(before) - fpr(before)) / (recall(crossing.tied) + fpr(crossing.tied));
  figures.eer = fpr(before) + clip_to_unit(share) * fpr(crossing.tied);
  if (const std::optional<double> most = options.partial_auc) {
    const double chance = *most * *most / 2;
    figures.partial_auc = sums.partial_area / positives / negatives;
    figures.partial_auc_standardized = (1 + (figures.partial_auc - chance) / (*most - chance)) / 2;
  }
}

template <class Mass>
void set_calibration(const SweepResult<Mass>& result, const SweepPlan& plan,
                     const std::vector<std::optional<Key>>& edges, BinaryFigures& figures) {
  const Sums<Mass> sums = result.sum(0);
  const double all = to_double(sums.mass.both());
  const double prevalence = ratio(to_double(sums.mass.positives), all),
               rest = ratio(to_double(sums.mass.negatives), all);
  figures.log_loss = ratio(sums.loss, all);
  figures.brier = ratio(sums.squared_error, all);
  figures.mean_score = ratio(sums.probability, all);
  if (prevalence > 0) figures.calibration_ratio = figures.mean_score / prevalence;
  if (const double rarer = std::min(prevalence, rest); rarer > 0) {
    figures.normalized_entropy = figures.log_loss / -(rarer * std::log(rarer) + (1 - rarer) * std::log1p(-rarer));
  }
  const Index bins = std::ssize(edges) + 1;
  const auto edge = [bins](Index bin) { return static_cast<double>(bin) / static_cast<double>(bins); };
  double gaps = 0;
  for (Index bin = 0, end = result.sections; bin < bins; ++bin) {
    const Index first = std::min(end, bin + 1 < bins ? sections_through(plan, edges[bins - 2 - bin]) : 0);
    const Sums<Mass> own = result.sum(0, first, end);
    end = first;
    const double count = to_double(own.mass.both()), positives = to_double(own.mass.positives);
    gaps += std::abs(own.probability - positives);
    figures.calibration.push_back(
        {edge(bin), edge(bin + 1), number_of(own.mass.both()), ratio(own.probability, count), ratio(positives, count)});
  }
  figures.ece = ratio(gaps, all);
}

void warn_about_points(const BinaryQuery& query, BinaryReport& report) {
  bool flattered = false;
  const bool both_classes = report.positives > 0 && report.negatives > 0;
  for (const OperatingPoint& point : report.operating_points) {
    if (std::isnan(point.tp)) {
      report.warnings.push_back(
          fmt::format("No threshold meets {}, so its threshold and rates are undefined.", point.rule));
    } else if (both_classes) {
      explain_undefined(point, "at " + point.rule, report.warnings);
      flattered = flattered || warn_if_accuracy_flatters(point, report.warnings);
    }
  }
  for (std::size_t index = 0; index < query.rules.size(); ++index) {
    const std::optional<Number> given = query.rules[index].threshold;
    if (given && std::isfinite(*given) && std::isinf(report.operating_points[index].threshold)) {
      report.warnings.push_back(fmt::format("{} is beyond the range of the scores' type.", query.rules[index].text));
    }
  }
}

}  // namespace

bool holds_probabilities(const Codec& codec, const Census& census) {
  const auto fits = [&](Key key) {
    return codec.value(key) >= -probability_slack && codec.value(key) <= 1 + probability_slack;
  };
  return census.first_key > census.last_key || (fits(census.first_key) && fits(census.last_key));
}

template <class Mass>
void sweep_binary(Tally<Mass>& tally, BinaryQuery& query, BinaryFigures& figures) {
  const BinaryOptions& options = query.options;
  SweepPlan plan{
      {tally.layout().codec, options.only.calibration ? query.link : Link::none, options.partial_auc.value_or(0)}};
  if (options.only.ranking) plan.searches = {{Goal::youden}, {Goal::negated_youden}, {Goal::reach_equal_errors}};
  Index next_search = std::ssize(plan.searches);
  const std::vector<std::optional<Key>> edges = bin_edges(plan, options.bins);
  for (const std::optional<Key>& edge : edges) {
    if (edge) plan.cuts.push_back(*edge);
  }
  query.choices.resize(query.rules.size());
  for (std::size_t index = 0; index < query.rules.size(); ++index) {
    const Rule& rule = query.rules[index];
    std::optional<Choice>& choice = query.choices[index];
    if (rule.threshold) choice = Choice::at(plan.codec, *rule.threshold);
    if (!choice) plan.searches.push_back(rule.search);
    if (const std::optional<Key> last = choice.value_or(Choice{}).last) plan.cuts.push_back(*last);
  }
  std::ranges::sort(plan.cuts);

  SweepResult<Mass> result(plan, {0}, {{}});  // stands if no row has weight
  tally.sweep(plan, [&](const SweepResult<Mass>& swept) { result = swept; });
  const Counts<Mass> total = result.totals.front();
  require_sound_totals(total);
  figures.positives = number_of(total.positives);
  figures.negatives = number_of(total.negatives);
  figures.distinct_scores = result.sum(0).steps;
  if (options.only.ranking) set_ranking(result, options, figures);
  if (plan.link != Link::none) set_calibration(result, plan, edges, figures);

  for (std::size_t index = 0; index < query.rules.size(); ++index) {
    std::optional<Choice>& choice = query.choices[index];
    Counts<Mass> selected;
    if (choice) {
      selected = result.sum(0, 0, sections_through(plan, choice->last)).mass;
    } else {
      choice = choose<Mass>(plan.codec, {query.rules[index].search, total}, result.best(0, next_search++), selected);
    }
    const Rates rates = choice->met ? rates_of(selected, total - selected, options) : undefined_rates(options);
    figures.operating_points.push_back({rates, query.rules[index].text, choice->threshold});
  }
}

template <class Mass>
void sweep_groups(Tally<Mass>& tally, const Choice& choice, const std::function<std::string(std::uint64_t)>& name_of,
                  const GroupSink& table, BinaryFigures& figures) {
  SweepPlan plan{{tally.layout().codec}};
  if (table && choice.last) plan.cuts = {*choice.last};
  Weight plain, weighted, mass;
  figures.group_count = figures.groups_skipped = 0;
  std::vector<GroupFigures> rows;
  tally.sweep(plan, [&](const SweepResult<Mass>& result) {
    rows.clear();
    figures.group_count += result.size();
    for (Index place = 0; place < result.size(); ++place) {
      const Sums<Mass> sums = result.sum(place);
      const double auc = roc_auc_of(sums), size = to_double(sums.mass.both());
      if (std::isnan(auc)) {
        ++figures.groups_skipped;
      } else {
        plain += Weight{auc};
        weighted += Weight{auc * size};
        mass += Weight{size};
      }
      if (!table) continue;
      const Counts<Mass> selected = result.sum(place, 0, result.sections - 1).mass;
      const Rates rates = choice.met ? rates_of(selected, sums.mass - selected, {}) : Rates{};
      rows.push_back({name_of(result.segments[place]), number_of(sums.mass.both()), number_of(sums.mass.positives), auc,
                      average_precision_of(sums), rates.tp, rates.fp, rates.fn, rates.tn, rates.f1});
    }
    if (table) table(rows);
  });
  figures.group_roc_auc_macro = ratio(to_double(plain), to_double(figures.group_count - figures.groups_skipped));
  figures.group_roc_auc_weighted = ratio(to_double(weighted), to_double(mass));
}

void warn_about(const BinaryQuery& query, bool has_scores, BinaryReport& report) {
  const auto say = [&](bool holds, const std::string& warning) {
    if (holds) report.warnings.push_back(warning);
  };
  say(!has_scores,
      "Hard predictions have no ranking or probabilities, so areas and calibration figures are undefined.");
  say(report.positives == 0,
      "There are no positives, so ROC AUC, average precision, recall and what is built on them are undefined.");
  say(report.negatives == 0,
      "There are no negatives, so ROC AUC, specificity and what is built on them are undefined.");
  say(report.roc_auc < 0.5,
      fmt::format(
          "ROC AUC is {:.4g}, below the 0.5 of guessing. Check that '{}' is the positive class (--positive), and that "
          "{} scores mean it (--lower-is-positive).",
          report.roc_auc, report.positive_class, query.options.lower_is_positive ? "low" : "high"));
  say(has_scores && query.options.only.calibration && query.link == Link::none,
      "The scores are not probabilities, so log loss and the calibration figures are undefined. If they are logits, "
      "pass --logits.");
  say(report.group_count > 0 && report.group_count == report.groups_skipped,
      "No group has both classes, so the group AUCs are undefined.");
  warn_about_points(query, report);
  const auto one_class = std::ranges::count_if(
      report.slices, [](const auto& slice) { return slice.positives == 0 || slice.negatives == 0; });
  say(one_class > 0, fmt::format("{} of {} slices have only one class, so their ROC AUC and some rates are undefined.",
                                 one_class, report.slices.size()));
}

#define SCORESWEEP_INSTANTIATE(Mass)                                                                        \
  template void sweep_binary(Tally<Mass>&, BinaryQuery&, BinaryFigures&);                                   \
  template void sweep_groups(Tally<Mass>&, const Choice&, const std::function<std::string(std::uint64_t)>&, \
                             const GroupSink&, BinaryFigures&);
SCORESWEEP_INSTANTIATE(Count)
SCORESWEEP_INSTANTIATE(Weight)

}  // namespace scoresweep::detail
