#include "tasks/binary/binary_figures.hpp"

#include <algorithm>
#include <cmath>

#include "tasks/binary/equal_errors.hpp"
#include "tasks/figures/areas.hpp"
#include "tasks/figures/calibration.hpp"
#include "tasks/figures/uncertainty.hpp"

namespace scoresweep::detail {
namespace {

enum RankingSearch : std::uint8_t {
  highest_gap,
  lowest_gap,
  first_for_eer,
  first_decile = first_for_eer + eer_search_count
};
constexpr int deciles = 10;

template <class WeightT>
void set_ranking(const SweepResult<WeightT>& result, const BinaryOptions& options, BinaryFigures& figures) {
  const Sums<WeightT> sums = result.sum(0);
  const double positives = to_double(sums.counts.positives), negatives = to_double(sums.counts.negatives);
  figures.roc_auc = roc_auc_of(sums);
  figures.gini = 2 * figures.roc_auc - 1;
  figures.average_precision = average_precision_of(sums);
  figures.pr_auc_trapezoid = ratio(sums.precision + sums.earlier_precision, 2 * positives);
  if (positives == 0 || negatives == 0) return;
  set_auc_error(figures, delong_error(sums), options.confidence);
  if constexpr (!is_weight<WeightT>) figures.roc_auc_p_value = mann_whitney_p_value(sums);

  const auto recall = [&](const Counts<WeightT>& point) { return to_double(point.positives) / positives; };
  const auto fpr = [&](const Counts<WeightT>& point) { return to_double(point.negatives) / negatives; };
  const Counts<WeightT> high = result.best(0, highest_gap).through, low = result.best(0, lowest_gap).through;
  figures.ks = std::max({recall(high) - fpr(high), fpr(low) - recall(low), 0.0});
  set_eer(result, first_for_eer, figures);
  if (const std::optional<double> most = options.partial_auc) {
    const double chance = *most * *most / 2;
    figures.partial_auc = sums.partial_area / positives / negatives;
    figures.partial_auc_standardized = (1 + (figures.partial_auc - chance) / (*most - chance)) / 2;
  }
}

template <class WeightT>
void set_deciles(const SweepResult<WeightT>& result, const Codec& codec, BinaryFigures& figures) {
  const Counts<WeightT> total = result.totals.front();
  for (int decile = 1; decile <= deciles && !total.empty(); ++decile) {
    const Step<WeightT>& step = result.best(0, first_decile + decile - 1);
    const Rates rates = rates_of(step.through, total - step.through, {});
    figures.deciles.push_back(
        {decile, number_of(codec, step.key), number_of(step.through.both()), rates.tp, rates.recall, rates.lift});
  }
}

/// The odds of the probability that a threshold stands for, or NaN if it stands for none.
double odds_of(double threshold, Link link, Order order) {
  const bool reversed = order == Order::lowest_first;
  if (link == Link::sigmoid) return std::exp(reversed ? -threshold : threshold);
  if (link == Link::none || threshold < -probability_slack || threshold > 1 + probability_slack) return undefined;
  const double score = clip_to_unit(threshold);
  return reversed ? (1 - score) / score : score / (1 - score);
}

double net_benefit_of(const Rates& rates, double odds) {
  if (!std::isfinite(odds)) return undefined;
  return ratio(rates.tp - rates.fp * odds, rates.tp + rates.fp + rates.fn + rates.tn);
}

}  // namespace

bool holds_probabilities(const Codec& codec, const RowStats& row_stats) {
  const auto fits = [&](Key key) {
    return codec.value(key) >= -probability_slack && codec.value(key) <= 1 + probability_slack;
  };
  return row_stats.first_key > row_stats.last_key || (fits(row_stats.first_key) && fits(row_stats.last_key));
}

template <class WeightT>
std::vector<Table2x2<WeightT>> sweep_binary(Tally<WeightT>& tally, BinaryQuery& query, BinaryFigures& figures) {
  const BinaryOptions& options = query.options;
  SweepPlan plan{{tally.layout().codec, options.only.calibration ? query.link : Link::none,
                  options.partial_auc.value_or(0), query.correction()}};
  if (options.only.ranking) {
    plan.searches = {{Goal::youden}, {Goal::negated_youden}};
    for (const Search& search : eer_searches(options.confidence)) plan.searches.push_back(search);
    for (int decile = 1; decile <= deciles; ++decile)
      plan.searches.push_back({Goal::reach_share, static_cast<double>(decile) / deciles});
  }
  Index next_search = std::ssize(plan.searches);
  const std::vector<BinEdge> edges = bin_edges(tally, plan, options);
  for (const BinEdge& edge : edges) {
    if (edge.last) plan.cuts.push_back(*edge.last);
  }
  query.choices.resize(query.rules.size());
  for (std::size_t index = 0; index < query.rules.size(); ++index) {
    const Rule& rule = query.rules[index];
    std::optional<ChosenThreshold>& choice = query.choices[index];
    if (rule.threshold) choice = ChosenThreshold::at(plan.codec, *rule.threshold);
    if (!choice) plan.searches.push_back(rule.search);
    if (const std::optional<Key> last = choice.value_or(ChosenThreshold{}).last) plan.cuts.push_back(*last);
  }
  std::ranges::sort(plan.cuts);

  SweepResult<WeightT> result(plan, {0}, {{}});  // stands if no row has weight
  tally.sweep(plan, [&](const SweepResult<WeightT>& swept) { result = swept; });
  const Counts<WeightT> total = result.totals.front();
  require_sound_totals(total);
  figures.positives = number_of(total.positives);
  figures.negatives = number_of(total.negatives);
  figures.distinct_scores = result.sum(0).steps;
  if (options.only.ranking) set_ranking(result, options, figures);
  if (options.only.ranking) set_deciles(result, plan.codec, figures);
  if (plan.link != Link::none) set_calibration(result, plan, edges, figures);

  std::vector<Table2x2<WeightT>> tables;
  for (std::size_t index = 0; index < query.rules.size(); ++index) {
    std::optional<ChosenThreshold>& choice = query.choices[index];
    Counts<WeightT> selected;
    if (choice) {
      selected = result.sum(0, 0, sections_through(plan.cuts, choice->last)).counts;
    } else {
      choice = choose<WeightT>(plan.codec, {query.rules[index].search, total}, result.best(0, next_search++), selected);
    }
    const Rates rates = choice->met ? rates_of(selected, total - selected, options) : undefined_rates(options);
    const double odds = odds_of(choice->threshold, query.link, plan.codec.order()) * plan.correction.rate;
    figures.operating_points.push_back(
        {rates, query.rules[index].text, choice->threshold, net_benefit_of(rates, odds)});
    if (const std::optional<DetectionCosts>& costs = query.rules[index].costs)
      figures.operating_points.back().dcf = costs->normalized(rates.fnr, rates.fpr);
    tables.push_back({selected, total - selected});
  }
  return tables;
}

SCORESWEEP_FOR_BOTH_WEIGHTS(sweep_binary);

}  // namespace scoresweep::detail
