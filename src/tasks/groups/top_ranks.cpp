#include "tasks/groups/top_ranks.hpp"

#include <cmath>
#include <optional>
#include <utility>

#include "schema/errors.hpp"
#include "tasks/figures/rates.hpp"
#include "tasks/groups/ties.hpp"

namespace scoresweep::detail {
namespace {

/// Sums each figure over the groups that have a positive.
class TopRankSums {
 public:
  explicit TopRankSums(const std::vector<int>& top_k) {
    for (const int k : top_k) cutoffs_.push_back({static_cast<Count>(k)});
  }

  Count groups() const { return groups_; }

  /// Ties come in order of group, then rank.
  void add(std::uint64_t group, const Tie& tie) {
    if (group != group_) end_group();
    group_ = group;
    const bool is_first = positives_ == 0;
    if (is_first) add_to(&reciprocal_rank_, mean_reciprocal_rank(tie));
    positives_ += tie.positives;
    for (Cutoff& cutoff : cutoffs_) {
      const Count places = tie.places_within(cutoff.k);
      if (places == 0) continue;
      const double share = to_double(tie.positives) / to_double(tie.rows);  // each place's chance of a positive
      add_to(&cutoff.found, share * to_double(places));
      add_to(&cutoff.gain, share * sum_of_discounts(tie.above, places));
      if (is_first) add_to(&cutoff.hits, hit_chance(tie, places));
    }
  }

  void end_group() {
    if (positives_ == 0) return;
    for (Cutoff& cutoff : cutoffs_) {
      const double found = value_of(std::exchange(cutoff.found, {})), gain = value_of(std::exchange(cutoff.gain, {}));
      if (found == 0) continue;
      add_to(&cutoff.ndcg, gain / sum_of_discounts(0, lesser(cutoff.k, positives_)));
      add_to(&cutoff.recall, found / to_double(positives_));
      add_to(&cutoff.precision, found / to_double(cutoff.k));
    }
    positives_ = 0;
    ++groups_;
  }

  /// With no groups, the means are undefined.
  void set_means(BinaryFigures& figures) const {
    const auto mean = [&](Total sum) { return ratio(lesser(value_of(sum), to_double(groups_)), to_double(groups_)); };
    for (const Cutoff& cutoff : cutoffs_) {
      const auto k = static_cast<int>(cutoff.k);
      figures.group_ndcg[k] = mean(cutoff.ndcg);
      figures.group_recall[k] = mean(cutoff.recall);
      figures.group_precision[k] = mean(cutoff.precision);
      figures.group_hit_rate[k] = mean(cutoff.hits);
    }
    figures.group_mrr = mean(reciprocal_rank_);
  }

 private:
  struct Cutoff {
    Count k;
    Total found, gain;  ///< Of the present group: the positives in its first k places, and their discounts.
    Total ndcg, recall, precision, hits;
  };

  static double value_of(Total sum) { return sum.high + sum.low; }

  std::vector<Cutoff> cutoffs_;
  Total reciprocal_rank_;
  Count groups_ = 0;
  std::uint64_t group_ = 0;
  Count positives_ = 0;  ///< Of the present group, so far.
};

std::optional<Tie> tie_at(const Step<Count>& step) {
  return Tie{step.through.both() - step.tied.both(), step.tied.both(), step.tied.positives};
}

/// A weight stands for that many rows, so there is no tie unless the weights are whole.
std::optional<Tie> tie_at(const Step<Weight>& step) {
  const double through = to_double(step.through.both()), rows = to_double(step.tied.both());
  const double positives = to_double(step.tied.positives);
  const auto is_whole = [](double weight) { return weight < 0x1p53 && weight == std::floor(weight); };
  if (!is_whole(through) || !is_whole(rows) || !is_whole(positives)) return {};
  return Tie{static_cast<Count>(through - rows), static_cast<Count>(rows), static_cast<Count>(positives)};
}

}  // namespace

template <class WeightT>
std::string set_top_ranks(Tally<WeightT>& tally, const BinaryOptions& options, BinaryFigures& figures) {
  TopRankSums sums(options.top_k);
  const auto leave_undefined = [&](const std::string& reason) {
    TopRankSums(options.top_k).set_means(figures);
    return worded("{}, so the figures of <top_k> are undefined.", reason);
  };
  if (options.negative_rate.value_or(1) < 1)
    return leave_undefined(worded("The negatives that <negative_rate> left out have no known ranks"));

  bool are_whole = true, has_copies = false;
  tally.trace({.positives_only = true}, [&](std::span<const Step<WeightT>> steps) {
    for (const Step<WeightT>& step : steps) {
      const std::optional<Tie> tie = tie_at(step);
      if (!tie) are_whole = false;
      if (!tie || !are_whole) return;
      if (tie->positives > 0) sums.add(step.segment, *tie);
      if constexpr (is_weight<WeightT>)
        has_copies = has_copies || step.through.both().rows != to_double(step.through.both());
    }
  });
  sums.end_group();
  if (!are_whole) return leave_undefined(worded("Rows have ranks only if their <weights> are whole numbers"));
  if (sums.groups() == 0) return leave_undefined("No group has a positive");
  sums.set_means(figures);
  return has_copies ? worded("For <top_k>, a row of weight 2 takes two places in its group's ranking.") : "";
}

SCORESWEEP_FOR_BOTH_WEIGHTS(set_top_ranks);

}  // namespace scoresweep::detail
