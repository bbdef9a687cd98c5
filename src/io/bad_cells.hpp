// Cells that could not be read. Under a filter they wait here, since one is an error only if its row is kept.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/portable.hpp"

namespace scoresweep::detail {

/// Bad input, found by code that does not know its file and row. A caller that does turns it into an InputError.
struct ParseError {
  std::string problem;
};

class BadCells {
 public:
  struct Cell {
    Index row = 0;  ///< In the block.
    std::size_t problem = 0;
  };

  /// Rows must come in order.
  void add(Index row, const std::string& problem) {
    if (problems_.empty() || problems_.back() != problem) problems_.push_back(problem);
    cells_.push_back({row, problems_.size() - 1});
    last_text_.clear();
  }

  /// Calls `read`. If that throws ParseError, it adds the cell and returns false. An exception costs as much as a
  /// hundred rows, so a cell with the same `text` as the last bad one, unless that is empty, fails untried.
  template <class Read>
  bool attempt(Index row, Index column, std::string_view text, Read read) {
    if (!text.empty() && text == last_text_ && column == last_column_) {
      cells_.push_back({row, cells_.back().problem});
      return false;
    }
    try {
      read();
      return true;
    } catch (const ParseError& error) {
      add(row, error.problem);
    }
    last_text_ = text;
    last_column_ = column;
    return false;
  }

  /// Adds those of a block that starts at `first_row` of this one.
  void add_all(const BadCells& other, Index first_row = 0) {
    const Index before = std::ssize(cells_);
    for (const Cell& cell : other.cells_) cells_.push_back({first_row + cell.row, problems_.size() + cell.problem});
    problems_.insert(problems_.end(), other.problems_.begin(), other.problems_.end());
    std::ranges::inplace_merge(cells_, cells_.begin() + before, {}, &Cell::row);
    last_text_.clear();
  }

  std::span<const Cell> within(Index begin, Index end) const {
    return {std::ranges::lower_bound(cells_, begin, {}, &Cell::row),
            std::ranges::lower_bound(cells_, end, {}, &Cell::row)};
  }
  const std::string& problem(const Cell& cell) const { return problems_[cell.problem]; }

 private:
  std::vector<Cell> cells_;
  std::vector<std::string> problems_;
  std::string last_text_;
  Index last_column_ = 0;
};

}  // namespace scoresweep::detail
