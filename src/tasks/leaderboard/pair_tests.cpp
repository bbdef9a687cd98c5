#include "tasks/leaderboard/pair_tests.hpp"

#include <cmath>

#include "stats/inference.hpp"
#include "tasks/leaderboard/board_verdict.hpp"
#include "tasks/leaderboard/models_part.hpp"

namespace scoresweep::detail {
namespace {

double mcnemar_of(const PairedSums& sums, ModelPair models, bool exact) {
  const double lead = sums.total(models.first, Measures::right).high - sums.total(models.second, Measures::right).high;
  const double disagreement = sums.disagreement(models, Measures::right);
  if (exact) return mcnemar_p_value((disagreement + lead) / 2, (disagreement - lead) / 2);
  return sums.units() < 2 ? undefined : normal_two_sided(z_score(lead, std::sqrt(disagreement)));
}

MulticlassPairFigures differences_of(const MulticlassCompareFigures& figures, ModelPair models, const PairedSums& sums,
                                     const ClassSums& slots, double confidence) {
  const MulticlassModelFigures &a = figures.models[models.first], &b = figures.models[models.second];
  const auto interval = [&](double difference, int measure, double most) {
    return normal_interval(difference, sums.difference(models, measure).error, confidence, -most, most);
  };
  MulticlassPairFigures pair{.a = a.name,
                             .b = b.name,
                             .accuracy_difference = a.accuracy - b.accuracy,
                             .log_loss_difference = a.log_loss - b.log_loss,
                             .macro_f1_difference = a.macro.f1 - b.macro.f1};
  pair.accuracy_difference_ci = interval(pair.accuracy_difference, Measures::right, 1);
  for (int place = 0; place < slots.top_k_count; ++place) {
    const int k = slots.top_k[place];
    pair.top_k_accuracy_difference[k] = a.top_k_accuracy.at(k) - b.top_k_accuracy.at(k);
    pair.top_k_accuracy_difference_ci[k] = interval(pair.top_k_accuracy_difference[k], Measures::top_k(place), 1);
  }
  if (slots.bins > 0) pair.log_loss_difference_ci = interval(pair.log_loss_difference, Measures::loss(slots), HUGE_VAL);
  return pair;
}

}  // namespace

void test_pairs(MulticlassCompareFigures& figures, const PairedSums& sums, const ClassSums& slots, bool exact,
                const MulticlassCompareOptions& options) {
  std::vector<double> all_p_values, listed_p_values;
  for (const ModelPair& models : all_pairs(figures.models.size())) {
    MulticlassPairFigures pair = differences_of(figures, models, sums, slots, options.confidence);
    all_p_values.push_back(pair.mcnemar_p_value = mcnemar_of(sums, models, exact));
    if (!is_listed(pair, options.baseline)) continue;
    listed_p_values.push_back(pair.mcnemar_p_value);
    figures.pairs.push_back(std::move(pair));
  }
  const std::vector<double> corrected = holm_corrected(listed_p_values);
  for (std::size_t index = 0; index < corrected.size(); ++index)
    figures.pairs[index].mcnemar_p_value_holm = corrected[index];
  std::vector<double> accuracies(figures.models.size());
  std::ranges::transform(figures.models, accuracies.begin(), &MulticlassModelFigures::accuracy);
  figures.leaderboard = leaderboard_of(options.names, accuracies, all_p_values);
  figures.verdict = board_verdict(figures, options.baseline);
}

}  // namespace scoresweep::detail
