// Makes a report's tables from its document. What nothing defines is left out: a row, a column or a whole table.
#pragma once

#include <functional>

#include "report/model/model.hpp"
#include "schema/figure.hpp"

namespace scoresweep::detail::visual {

/// The value of a figure in its format, and its interval.
Cell cell_of(Node source, const Term& term);

inline Terms operator+(Terms first, const Terms& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class TableBuilder {
 public:
  /// The forms that a table is for.
  static constexpr unsigned in_full = in_text | in_page, outside_text = in_markdown | in_page,
                            everywhere = in_full | in_markdown;
  /// Side by side in a table of figures.
  static constexpr std::size_t most_sources = 6;

  using Sources = std::vector<std::pair<std::string, Node>>;

  /// A row for each item, and a column for each figure.
  struct List {
    std::string title;
    std::vector<Node> items;
    Terms columns;
    std::string rank;  ///< Of too many items, those lowest in this figure are kept; without one, the first.
    std::size_t most_in_text = std::string::npos;
    bool rate_intervals_in_text = false;  ///< They would make most lists wider than a terminal.
    /// What each item belongs to, such as a pair's slice, if anything. Its columns come first.
    std::vector<Node> owners;
    Terms owner_columns;
    std::string kept = "first";                   ///< What the first items are, if there is no `rank`.
    std::function<Tone(Node, const Term&)> tone;  ///< Marks the changes.
    std::size_t most_in_markdown = 0;             ///< If that is more than other tables keep there.

    void add(Node owner, Node item) {
      owners.push_back(owner);
      items.push_back(item);
    }
  };

  TableBuilder(Node report, Form form, std::size_t most_rows)
      : interval_(interval_name(report)), form_(form), most_rows_(most_rows) {}

  Form form() const { return form_; }
  std::size_t most_rows() const { return most_rows_; }

  /// A row for each figure, and a column for each named source. Outside text, a last column has the meanings.
  FigureTable figures(std::string title, const Sources& sources, const Terms& terms) const;
  FigureTable figures(std::string title, Node source, const Terms& terms) const;
  FigureTable list(List list) const;

  void add(FigureTable table, unsigned forms = in_full);
  std::vector<FigureTable> take() { return std::move(tables_); }

 private:
  void note_intervals(FigureTable& table) const;

  std::string interval_;
  Form form_;
  std::size_t most_rows_;
  std::vector<FigureTable> tables_;
};

/// Adds the tables of a report on rows, counts or a log.
void add_task_tables(TableBuilder& tables, Node report);
void add_compare_tables(TableBuilder& tables, Node report);
void add_leaderboard(TableBuilder& tables, Node report);
/// The models of `figures`, which is the report or one of its slices, best first and with their rank ranges.
FigureTable leaderboard_table(const TableBuilder& tables, const std::string& title, Node report, Node figures);
/// The tables that `binary` and `compare` share. A binary report is its own one model.
void add_ranking_by_k(TableBuilder& tables, const std::vector<Node>& models);
void add_gaps(TableBuilder& tables, Node report);
/// Adds those of `devices` and `selftest`.
void add_machine_tables(TableBuilder& tables, Node report);

}  // namespace scoresweep::detail::visual
