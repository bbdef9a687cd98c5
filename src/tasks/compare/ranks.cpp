#include "tasks/compare/ranks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "schema/errors.hpp"
#include "stats/inference.hpp"

namespace scoresweep::detail {

void validate_models(const std::vector<std::string>& names, const std::optional<std::string>& baseline) {
  constexpr std::size_t most_models = 100;
  if (names.size() < 2 || names.size() > most_models)
    throw input_error(ErrorCode::bad_input, {},
                      "compare takes from 2 to {} models (found {})\nGive <scores> once for each.", most_models,
                      names.size());
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second)
      throw input_error(ErrorCode::bad_input, {}, "two models are named '{}'\nName them, as in <scores=NAME=COLUMN>.",
                        clipped(name));
  }
  if (baseline && !seen.contains(*baseline))
    throw input_error(ErrorCode::bad_option, {}, "<baseline={}> is not one of the models ({})", clipped(*baseline),
                      listed(names));
}

std::vector<ModelPair> all_pairs(std::size_t models) {
  std::vector<ModelPair> pairs;
  for (std::size_t a = 0; a < models; ++a) {
    for (std::size_t b = a + 1; b < models; ++b) pairs.emplace_back(a, b);
  }
  return pairs;
}

std::vector<Standing> leaderboard_of(const std::vector<std::string>& names, const std::vector<double>& merits,
                                     const std::vector<double>& p_values) {
  std::vector<Standing> standings(names.size());
  for (std::size_t model = 0; model < names.size(); ++model)
    standings[model] = {.name = names[model], .best_rank = 1, .worst_rank = static_cast<int>(names.size())};
  const std::vector<ModelPair> pairs = all_pairs(names.size());
  const std::vector<double> corrected = holm_corrected(p_values);
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    auto [winner, loser] = pairs[index];
    if (merits[winner] < merits[loser]) std::swap(winner, loser);
    if (!(merits[winner] > merits[loser] && corrected[index] <= significance)) continue;
    --standings[winner].worst_rank;
    ++standings[loser].best_rank;
  }
  std::vector<std::size_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t model) { return std::fmax(merits[model], -1); });
  std::vector<Standing> board(names.size());
  std::ranges::transform(order, board.begin(), [&](std::size_t model) { return standings[model]; });
  return board;
}

}  // namespace scoresweep::detail
