#include "engine/tally/id_cells.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "platform/parallel.hpp"
#include "platform/vectors.hpp"

namespace scoresweep::detail {
namespace {

/// Counts one thread's stretch of a batch. Tiles of one id go to a dense matrix, and other rows to a cache of cells.
template <class WeightT>
class IdCounter {
 public:
  static constexpr Index task_rows = 1 << 17;

  IdCounter(const PairBatch& batch, const Column& ids, Index begin, Index end)
      : batch_(batch),
        ids_(ids),
        begin_(begin),
        end_(end),
        copies_(batch.classes <= most_copied_classes ? 4 : 1),
        cache_(std::bit_ceil(static_cast<std::size_t>(std::min(end - begin, most_cached_cells)))) {}

  CountedCells<WeightT> count() && {
    for (Index first = begin_; first < end_; first += tile_rows) {
      const Index stop = std::min(first + tile_rows, end_);
      if (is_weight<WeightT> || !count_densely(first, stop)) count_in_cache(first, stop);
    }
    empty_matrix();
    for (const IdCell<WeightT>& cell : cache_) give(cell);
    return std::move(counted_);
  }

 private:
  static constexpr Index tile_rows = 512;
  static constexpr Index most_cached_cells = 1 << 12;
  /// Neighbouring pixels mostly hit one cell. With copies of a small matrix, each need not wait for the last.
  static constexpr Index most_copied_classes = 64;

  void give(IdCell<WeightT> cell) {
    if (is_zero(cell.pair.weight)) return;
    cell.id = Codec(ids_.type, Order::lowest_first).key(cell.id);
    counted_.cells.push_back(cell);
  }

  void count_in_cache(Index first, Index stop) {
    RowStats row_stats;
    for (Index row = first; row < stop; ++row) {
      const int truth = PairBatch::code_at(batch_.actual, row), guess = PairBatch::code_at(batch_.predicted, row);
      double weight = 1;
      if (!batch_.admit(row_stats, row, PairBatch::row_error_of(truth, guess), weight)) continue;
      const IdCell<WeightT> own{ids_.bits(row), {truth, guess, weight_of<WeightT>(1, weight)}};
      const std::uint64_t hash = (own.id * 0xBF58476D1CE4E5B9ULL + own.position().key) * 0x9E3779B97F4A7C15ULL;
      IdCell<WeightT>& cached = cache_[hash >> 48 & (cache_.size() - 1)];
      if (cached.position() == own.position()) {
        cached.pair.weight += own.pair.weight;
      } else {
        give(std::exchange(cached, own));
      }
    }
    counted_.row_stats += row_stats;
  }

  /// Returns false, having counted nothing, unless the rows have one id and are all used or ignored.
  bool count_densely(Index first, Index stop) {
    const std::uint64_t id = ids_.bits(first);
    const Index counters = (batch_.classes * batch_.classes + 1) * copies_;
    if (matrix_.empty() || id != matrix_id_) {  // emptying a matrix must be worth it
      const Index last_needed = first + counters / 4;
      if (last_needed >= end_ || ids_.bits(last_needed) != id) return false;
    }
    const Index width = bytes_of(ids_.type);
    const auto* const bytes = static_cast<const std::byte*>(ids_.data) + first * width;
    if (std::memcmp(bytes, bytes + width, (stop - first - 1) * width) != 0) return false;
    if (id != matrix_id_) empty_matrix();
    matrix_id_ = id;
    matrix_.resize(counters);
    return batch_.actual.type == DataType::i8 ? count_tile<std::int8_t>(first, stop)
                                              : count_tile<std::int32_t>(first, stop);
  }

  template <class Code>
  bool count_tile(Index first, Index stop) {
    const auto* const actual = static_cast<const Code*>(batch_.actual.data) + first;
    const auto* const predicted = static_cast<const Code*>(batch_.predicted.data) + first;
    const auto rows = static_cast<int>(stop - first), classes = static_cast<int>(batch_.classes);
    std::array<std::int32_t, tile_rows> places;
    const bool has_error = vectorised([=, out = places.data(), copies = copies_] {
      std::int32_t signs = 0;
      SCORESWEEP_SIMD(reduction(| : signs))
      for (int row = 0; row < rows; ++row) {
        const bool skipped = actual[row] == ignored;
        const int codes = actual[row] | predicted[row], cell = actual[row] * classes + predicted[row];
        signs |= skipped ? 0 : codes;
        out[row] = (skipped ? classes * classes : cell) * copies + (row & (copies - 1));
      }
      return signs < 0;
    });
    if (has_error) return false;
    std::uint32_t* const counters = matrix_.data();
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) ++counters[places[row]];
    return true;
  }

  void empty_matrix() {
    const auto classes = static_cast<std::int32_t>(batch_.classes);
    for (std::int32_t cell = 0; cell < std::ssize(matrix_) / copies_; ++cell) {
      Count rows = 0;
      for (int copy = 0; copy < copies_; ++copy) rows += std::exchange(matrix_[cell * copies_ + copy], 0);
      if (cell == classes * classes) {
        counted_.row_stats.dropped += rows;
      } else if (rows > 0) {
        counted_.row_stats.rows += rows;
        give({matrix_id_, {cell / classes, cell % classes, weight_of<WeightT>(rows, 1)}});
      }
    }
  }

  const PairBatch& batch_;
  Column ids_;
  Index begin_, end_;
  int copies_;
  std::vector<IdCell<WeightT>> cache_;
  std::vector<std::uint32_t> matrix_;  ///< The copies of each cell lie together. One more cell counts ignored rows.
  std::uint64_t matrix_id_ = 0;
  CountedCells<WeightT> counted_;
};

}  // namespace

template <class WeightT>
CountedCells<WeightT> count_by_id(const PairBatch& batch, const Column& ids, int threads) {
  constexpr Index task_rows = IdCounter<WeightT>::task_rows;
  std::vector<CountedCells<WeightT>> tasks(ceil_div(batch.rows, task_rows));
  parallel_for(std::ssize(tasks), threads, [&](Index task, int /*worker*/) {
    tasks[task] =
        IdCounter<WeightT>(batch, ids, task * task_rows, std::min((task + 1) * task_rows, batch.rows)).count();
  });
  CountedCells<WeightT> all;
  for (CountedCells<WeightT>& task : tasks) {
    const CountedCells<WeightT> own = std::move(task);
    all.cells.insert(all.cells.end(), own.cells.begin(), own.cells.end());
    all.row_stats += own.row_stats;
  }
  return all;
}

SCORESWEEP_FOR_BOTH_WEIGHTS(count_by_id);

}  // namespace scoresweep::detail
