#include "tasks/leaderboard/board_verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "platform/text.hpp"
#include "platform/values.hpp"
#include "tasks/compare/ranks.hpp"

namespace scoresweep::detail {
namespace {

double accuracy_of_standing(const MulticlassCompareFigures& figures, const Standing& standing) {
  return std::ranges::find(figures.models, standing.name, &MulticlassModelFigures::name)->accuracy;
}

std::string leader_in_words(const MulticlassCompareFigures& figures) {
  const std::vector<Standing>& board = figures.leaderboard;
  const double highest = accuracy_of_standing(figures, board[0]);
  const bool shared = accuracy_of_standing(figures, board[1]) == highest;
  const std::string text =
      fmt::format("{} {} the highest accuracy, {:.4g}", clipped(board[0].name), shared ? "shares" : "has", highest);
  if (board[0].worst_rank == 1) {
    return fmt::format("{}, and is shown to be better than {}.", text,
                       board.size() == 2 ? clipped(board[1].name) : "every other model");
  }
  std::vector<std::string> contenders;
  for (const Standing& standing : std::span(board).subspan(1)) {
    if (standing.best_rank == 1) contenders.push_back(standing.name);
  }
  if (contenders.empty())
    return fmt::format("{}, but these rows would allow it a rank as low as {}.", text, board[0].worst_rank);
  return fmt::format("{}, but these rows do not show that it is the best: {}{} could also be first.", text,
                     contenders.size() > 1 ? "any of " : "", listed(contenders));
}

std::string baseline_in_words(const MulticlassCompareFigures& figures, const std::string& baseline) {
  int better = 0, worse = 0;
  for (const MulticlassPairFigures& pair : figures.pairs) {
    const double change = pair.a == baseline ? -pair.accuracy_difference : pair.accuracy_difference;
    if (pair.mcnemar_p_value_holm <= significance) ++(change > 0 ? better : worse);
  }
  return fmt::format(" Against the baseline {}: {} shown to be better, {} worse, and {} not shown to differ.",
                     clipped(baseline), better, worse, std::ssize(figures.pairs) - better - worse);
}

std::string ranks_in_words(const std::vector<Standing>& board) {
  const std::size_t pairs = board.size() * (board.size() - 1) / 2;
  std::size_t decided = 0;
  for (const Standing& standing : board) decided += standing.best_rank - 1;
  const std::string tests = pairs == 1 ? " That is by McNemar's test at 5%."
                                       : fmt::format(with_commas(),
                                                     " McNemar's test at 5%, corrected for the number of pairs, tells "
                                                     "apart {:L} of the {:L} pairs.",
                                                     decided, pairs);
  return tests + (decided < pairs ? " Models that it does not tell apart may still differ." : "") +
         " The ranks allow for the luck of these rows, not for that of training, nor for tuning on this test set.";
}

}  // namespace

std::string board_verdict(const MulticlassCompareFigures& figures, const std::optional<std::string>& baseline) {
  if (std::isnan(figures.models.front().accuracy)) return "There is no accuracy to compare the models by.";
  return leader_in_words(figures) + ranks_in_words(figures.leaderboard) +
         (baseline && figures.models.size() > 2 ? baseline_in_words(figures, *baseline) : "");
}

}  // namespace scoresweep::detail
