// A comparison's models from the best down, and who beats whom.
#pragma once

#include "report/model/model.hpp"

namespace scoresweep::detail::visual {

/// The path, in a model, of the figure that orders the leaderboard.
std::string leading_figure(Node report);
/// The key, in a pair, of the p-value that tests a difference in that figure.
std::string leading_test(Node report);

/// Whether the report opens with the leaderboard. With two models or a baseline, the differences come first.
bool leaderboard_leads(Node report);

/// The `models` of a report or a slice, in the order of its `leaderboard`.
std::vector<Node> models_best_first(Node figures);

/// "2" or "1 to 3", for each of those.
std::vector<std::string> rank_ranges(Node figures);

/// The tests between the best models.
struct Wins {
  std::vector<std::string> names;  ///< Best first.
  std::vector<Tone> cells;         ///< Row by row: good if the row's model beats the column's, and bad if it loses.
  std::string note;                ///< On the test, and on any models that are left out.

  Tone at(std::size_t row, std::size_t column) const { return cells[row * names.size() + column]; }
};

/// It is empty for two models, whose verdict says it all, and where a baseline has left some pairs out of the report.
Wins wins_of(Node report, std::size_t most_models = 60);

/// The pairs that tables and plots list.
struct ShownPairs {
  std::vector<Node> pairs;
  std::string note;  ///< Empty if they are all.
};

/// Of many models, they are each one and the next best, since those are the pairs that are in doubt.
ShownPairs shown_pairs(Node report);

}  // namespace scoresweep::detail::visual
