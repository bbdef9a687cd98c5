// The margins of sparse confusion matrices, in time that follows their cells and not the classes.
#pragma once

#include <span>

#include "engine/tally/pair_table.hpp"

namespace scoresweep::detail {

/// One class's weight in a matrix.
struct ClassMargin {
  std::int32_t place = 0;  ///< Among the report's classes.
  double tp = 0, fp = 0, fn = 0;
};

/// The weight of all the rows of a matrix.
inline double weight_in(std::span<const ClassMargin> margins) {
  double all = 0;
  for (const ClassMargin& one : margins) all += one.tp + one.fn;
  return all;
}

class Margins {
 public:
  /// The cells' class c has `places[c]` among the report's classes, or c itself if there are no `places`.
  explicit Margins(std::size_t classes, std::span<const std::int32_t> places = {})
      : places_(places), slots_(classes, absent) {}

  /// For each class that is true or predicted in `cells`. They are valid until the next call.
  std::span<const ClassMargin> of(std::span<const Pair<double>> cells) {
    for (const ClassMargin& one : margins_) slots_[one.place] = absent;
    margins_.clear();
    for (const Pair<double>& cell : cells) {
      const std::int32_t actual = place_of(cell.actual), predicted = place_of(cell.predicted);
      if (std::max(actual, predicted) >= std::ssize(slots_)) continue;  // only in a summary that contradicts itself
      if (actual == predicted) {
        margin_at(actual).tp += cell.weight;
      } else {
        margin_at(actual).fn += cell.weight;
        margin_at(predicted).fp += cell.weight;
      }
    }
    return margins_;
  }

 private:
  static constexpr std::int32_t absent = -1;

  std::int32_t place_of(std::int32_t code) const { return places_.empty() ? code : places_[code]; }
  ClassMargin& margin_at(std::int32_t place) {
    if (slots_[place] == absent) {
      slots_[place] = static_cast<std::int32_t>(margins_.size());
      margins_.push_back({place});
    }
    return margins_[slots_[place]];
  }

  std::span<const std::int32_t> places_;
  std::vector<std::int32_t> slots_;  ///< Where each class is in `margins_`.
  std::vector<ClassMargin> margins_;
};

}  // namespace scoresweep::detail
