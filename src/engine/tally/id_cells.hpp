// Counting rows into a confusion matrix for each id, such as an image's.
#pragma once

#include "engine/tally/pair_table.hpp"

namespace scoresweep::detail {

template <class WeightT>
struct IdCell {
  std::uint64_t id = 0;
  Pair<WeightT> pair;

  Position position() const {
    return {id, static_cast<Key>(pair.actual) << 32 | static_cast<std::uint32_t>(pair.predicted)};
  }
};

template <class WeightT>
struct CountedCells {
  std::vector<IdCell<WeightT>> cells;  ///< In no order, and a cell may come more than once.
  RowStats row_stats;
};

/// Everything is in host memory, and both columns of codes have one type. A cell's id is the key of its rows' ids,
/// lowest first. It is quickest where the rows of an id are adjacent.
template <class WeightT>
CountedCells<WeightT> count_by_id(const PairBatch& batch, const Column& ids, int threads);

}  // namespace scoresweep::detail
