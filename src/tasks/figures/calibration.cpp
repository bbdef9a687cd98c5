#include "tasks/figures/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "tasks/figures/rates.hpp"

namespace scoresweep::detail {

template <class WeightT>
std::vector<BinEdge> bin_edges(Tally<WeightT>& tally, const FoldPlan& fold, const Options& options) {
  std::vector<BinEdge> edges;
  if (fold.link == Link::none) return edges;
  const Codec codec = fold.codec;
  const int bins = options.bins;
  const auto probability = [&](Key key) {
    return forecast(fold.link, codec.value(key), codec.order() == Order::lowest_first, true, fold.correction)
        .probability;
  };
  if (options.binning == Binning::width) {
    for (int bin = bins - 1; bin > 0; --bin)
      edges.push_back({static_cast<double>(bin) / bins,
                       last_key_where(codec, [&](Key key) { return bin_of(probability(key), bins) >= bin; })});
    return edges;
  }
  SweepPlan plan{{codec}};
  for (int bin = 1; bin < bins; ++bin) plan.searches.push_back({Goal::reach_share, static_cast<double>(bin) / bins});
  tally.sweep(plan, [&](const SweepResult<WeightT>& result) {
    for (Index search = 0; search + 1 < bins; ++search) {
      const Step<WeightT>& step = result.best(0, search);
      if (!(result.totals.front() - step.through).empty() && (edges.empty() || edges.back().last != step.key))
        edges.push_back({probability(step.key), step.key});
    }
  });
  return edges;
}

Index sections_through(const std::vector<Key>& cuts, std::optional<Key> last) {
  return last ? std::ranges::upper_bound(cuts, *last) - cuts.begin() : 0;
}

double prevalence_entropy(Counts<double> total) {
  const double rarer = ratio(std::min(total.positives, total.negatives), total.both());
  return rarer > 0 ? -(rarer * std::log(rarer) + (1 - rarer) * std::log1p(-rarer)) : undefined;
}

template <class WeightT>
void set_calibration(const SweepResult<WeightT>& result, const SweepPlan& plan, const std::vector<BinEdge>& edges,
                     BinaryFigures& figures) {
  const Sums<WeightT> sums = result.sum(0);
  const double all = to_double(sums.counts.both());
  const double prevalence = ratio(to_double(sums.counts.positives), all);
  figures.log_loss = ratio(sums.loss, all);
  figures.brier = ratio(sums.squared_error, all);
  figures.mean_score = ratio(sums.probability, all);
  if (prevalence > 0) figures.calibration_ratio = figures.mean_score / prevalence;
  figures.normalized_entropy =
      figures.log_loss / prevalence_entropy({to_double(sums.counts.positives), to_double(sums.counts.negatives)});
  double gaps = 0, low = 0;
  for (Index edge = std::ssize(edges) - 1, end = result.sections; edge >= -1; --edge) {
    const BinEdge high = edge >= 0 ? edges[edge] : BinEdge{1};
    const Index first = std::min(end, sections_through(plan.cuts, high.last));
    const Sums<WeightT> own = result.sum(0, first, end);
    const double count = to_double(own.counts.both()), positives = to_double(own.counts.positives);
    gaps += std::abs(own.probability - positives);
    figures.calibration.push_back(
        {low, high.probability, number_of(own.counts.both()), ratio(own.probability, count), ratio(positives, count)});
    end = first;
    low = high.probability;
  }
  figures.ece = ratio(gaps, all);
}

SCORESWEEP_FOR_BOTH_WEIGHTS(bin_edges);
SCORESWEEP_FOR_BOTH_WEIGHTS(set_calibration);

}  // namespace scoresweep::detail
