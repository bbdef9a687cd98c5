// The leaderboard, and who beats whom as characters.
#include <algorithm>

#include "report/model/leaderboard.hpp"
#include "report/model/table_builder.hpp"

namespace scoresweep::detail::visual {
namespace {

constexpr std::size_t most_models_in_markdown = 100;
constexpr std::size_t most_win_columns = 12;  ///< Past this, text has a character for each, and Markdown stops.
constexpr std::size_t wins_in_a_block = 10;
constexpr std::size_t longest_name_beside_wins = 24;

Terms leaderboard_columns(const TableBuilder& tables, Node report) {
  if (compares_classes(report)) {
    std::vector<std::string> ranks = report["models/0/top_k_accuracy"].keys();
    std::erase(ranks, "1");
    ranks.resize(std::min<std::size_t>(ranks.size(), tables.form() == in_text ? 1 : 3));
    return terms_of({"accuracy"}) + terms_of(ranks, "top_k_accuracy/") + terms_of({"macro/f1", "log_loss"});
  }
  if (compares_predictions(report)) return terms_of({"accuracy", "f1", "mcc"}, "operating_points/0/");
  return terms_of({"roc_auc", "average_precision", "aupro", "group_score_roc_auc", "group_roc_auc_weighted",
                   "partial_auc", "log_loss", "brier", "ece"});
}

char win_letter(Tone tone) { return tone == Tone::good ? 'W' : tone == Tone::bad ? 'L' : '.'; }

/// A cell for each model of a few. Of more, a cell for each ten, so that fifty fit a terminal.
Row win_cells(const Wins& wins, std::size_t row, std::size_t block) {
  Row cells;
  for (std::size_t column = 0; column < wins.names.size(); ++column) {
    if (column % block == 0) cells.emplace_back("");
    cells.back().text += column == row ? '=' : win_letter(wins.at(row, column));
  }
  return cells;
}

}  // namespace

FigureTable leaderboard_table(const TableBuilder& tables, const std::string& title, Node report, Node figures) {
  FigureTable table = tables.list({.title = title,
                                   .items = models_best_first(figures),
                                   .columns = terms_of({"name"}) + leaderboard_columns(tables, report),
                                   .rate_intervals_in_text = true,
                                   .kept = "best",
                                   .most_in_markdown = most_models_in_markdown});
  const std::vector<std::string> ranges = rank_ranges(figures);
  if (ranges.size() < table.rows.size() || table.head.empty()) return table;
  table.head.insert(table.head.begin() + 1, "Rank range");
  for (std::size_t row = 0; row < table.rows.size(); ++row)
    table.rows[row].insert(table.rows[row].begin() + 1, ranges[row]);
  return table;
}

void add_leaderboard(TableBuilder& tables, Node report) {
  FigureTable table = leaderboard_table(tables, "Leaderboard", report, report);
  table.leads = leaderboard_leads(report);
  table.note += "A rank range is the places that the paired tests leave open to a model.";
  tables.add(std::move(table), TableBuilder::everywhere);

  const Wins wins = tables.form() == in_text ? wins_of(report) : wins_of(report, most_win_columns);
  const std::size_t size = wins.names.size(), block = size > most_win_columns ? wins_in_a_block : 1;
  FigureTable grid{.title = "Who beats whom",
                   .note =
                       "Columns are the same models, by place. W: the row's model wins. L: it loses. A dot: the "
                       "difference may be chance. " +
                       wins.note,
                   .head = {"Place", "Name"},
                   .leads = leaderboard_leads(report)};
  for (std::size_t place = 0; place < size; ++place) {
    if (place % block == 0) grid.head.emplace_back(count_text(place + 1));
    Row& row =
        grid.rows.emplace_back(Row{count_text(place + 1), abridged(wins.names[place], longest_name_beside_wins)});
    std::ranges::move(win_cells(wins, place, block), std::back_inserter(row));
  }
  grid.names = grid.head.size();
  tables.add(std::move(grid), in_text | in_markdown);  // the page has a plot
}

}  // namespace scoresweep::detail::visual
