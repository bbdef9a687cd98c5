// Sums over rows: each thread adds to an array of its own.
#include <algorithm>
#include <array>

#include "backend/cpu/parts.hpp"
#include "platform/parallel.hpp"
#include "platform/vectors.hpp"

namespace scoresweep::detail::cpu {
namespace {

constexpr Index pair_tile_rows = 1024;

template <class WeightT>
struct ThreadSums {
  std::vector<WeightT> sums;
  /// Of the counts of a confusion matrix, still to be added to `sums`. The diagonal, which has most rows, is moved to
  /// the end, where it fits the first-level cache.
  std::vector<std::uint8_t> low_bytes;
  RowStats row_stats;
};

/// The cell that a place in `low_bytes` stands for.
Index cell_of(Index place, Index classes) {
  return place < classes * classes ? place : (place - classes * classes) * (classes + 1);
}

/// Counts rows that have no weights, unless one is unusable. Rows go to `low_bytes`, which for a thousand classes
/// nearly fit the second-level cache, and carry from there into `cells`.
template <class Code>
bool count_if_clean(const PairBatch& batch, Index begin, Index end, std::uint8_t* low_bytes, Count* cells) {
  const auto* const actual = static_cast<const Code*>(batch.actual.data) + begin;
  const auto* const predicted = static_cast<const Code*>(batch.predicted.data) + begin;
  const auto rows = static_cast<int>(end - begin);
  constexpr int rows_ahead = 32;
  std::array<std::int32_t, pair_tile_rows + rows_ahead> places;
  std::fill_n(&places[rows], rows_ahead, 0);
  const bool has_error = vectorised([=, out = places.data(), stride = static_cast<std::int32_t>(batch.classes)] {
    std::int32_t signs = 0;
    SCORESWEEP_SIMD(reduction(| : signs))
    for (int row = 0; row < rows; ++row) {
      signs |= actual[row] | predicted[row];
      out[row] = (actual[row] == predicted[row] ? stride : actual[row]) * stride + predicted[row];
    }
    return signs < 0;
  });
  if (has_error) return false;
  const auto count = [&](int row) {
    __builtin_prefetch(low_bytes + places[row + rows_ahead], 1);
    const std::int32_t place = places[row];
    if (++low_bytes[place] == 0) [[unlikely]]
      cells[cell_of(place, batch.classes)] += 256;
  };
  // The next tile arrives while this one is counted, past the second-level cache, which is left to `low_bytes`.
  constexpr int line_rows = 16;
  int row = 0;
  for (; row + line_rows <= rows && begin + pair_tile_rows + row < batch.rows; row += line_rows) {
    __builtin_prefetch(actual + pair_tile_rows + row, 0, 0);
    __builtin_prefetch(predicted + pair_tile_rows + row, 0, 0);
#pragma GCC unroll 16
    for (int step = 0; step < line_rows; ++step) count(row + step);
  }
  for (; row < rows; ++row) count(row);
  return true;
}

/// A team of one.
struct Alone {
  static constexpr int lane = 0;
  static constexpr int width = 1;
  template <class T>
  static T sum(T value) {
    return value;
  }
  template <class T>
  static T least(T value) {
    return value;
  }
  static int share(int value) { return value; }
};

template <class Word>
struct ScoreRow {
  const Word* words;
  const double* values;

  Word bits(int column) const { return words[column]; }
  double value(int column) const { return values[column]; }
};

struct LabelRow {
  std::vector<Key> keys;
  std::vector<int> codes;

  Key key(int column) const { return keys[column]; }
  int code(int column) const { return codes[column]; }
};

// Each `add_rows` adds rows [begin, end) of one kind of batch to a thread's sums.

template <class WeightT>
void add_rows(const PairBatch& batch, Index begin, Index end, ThreadSums<WeightT>& own, RowStats& row_stats) {
  for (Index first = begin; first < end; first += pair_tile_rows) {
    const Index stop = lesser(end, first + pair_tile_rows);
    if constexpr (!is_weight<WeightT>) {
      own.low_bytes.resize(own.sums.size() + batch.classes);
      const auto count = batch.actual.type == DataType::i8 ? count_if_clean<std::int8_t> : count_if_clean<std::int32_t>;
      if (batch.actual.type == batch.predicted.type &&
          count(batch, first, stop, own.low_bytes.data(), own.sums.data())) {
        row_stats.rows += stop - first;
        continue;
      }
    }
    for (Index row = first; row < stop; ++row) {
      WeightT weight{};
      if (const Index cell = batch.read(row, weight, row_stats); cell >= 0) own.sums[cell] += weight;
    }
  }
}

template <class Add>
void fold_rows(const ClassBatch& batch, Index begin, Index end, RowStats& row_stats, Add add) {
  const Index columns = batch.scores.columns;
  const DataType type = batch.scores.type;
  const bool needs_values = batch.sums.bins > 0 || batch.softmax != nullptr;
  std::vector<double> buffer(columns);
  with_word(type, [&]<class Word>(Word) {
    vectorised([&, values = buffer.data()] {
      for (Index row = begin; row < end; ++row) {
        const Word* words = static_cast<const Word*>(batch.scores.data) + batch.scores.start_of(row);
        if (needs_values && type == DataType::f32) {
          for (Index column = 0; column < columns; ++column) values[column] = value_of(words[column], DataType::f32);
        } else if (needs_values) {
          for (Index column = 0; column < columns; ++column) values[column] = value_of(words[column], type);
        }
        fold_class_row(batch, row, Alone{}, ScoreRow<Word>{words, values}, row_stats, add);
      }
    });
  });
}

template <class Add>
void fold_rows(const LabelBatch& batch, Index begin, Index end, RowStats& row_stats, Add add) {
  LabelRow cells{std::vector<Key>(batch.columns), std::vector<int>(batch.columns)};
  vectorised([&] {
    for (Index row = begin; row < end; ++row) {
      const LabelCells in_place{batch, row};
      for (int column = 0; column < batch.columns; ++column) {
        cells.keys[column] = in_place.key(column);
        cells.codes[column] = in_place.code(column);
      }
      fold_label_row(batch, row, cells, row_stats, add);
    }
  });
}

/// For score matrices. Their few sums are taken apart, so that no two threads keep writing to one cache line.
template <class Batch>
void add_rows(const Batch& batch, Index begin, Index end, ThreadSums<Weight>& own, RowStats& row_stats)
  requires(!std::is_same_v<Batch, PairBatch>)
{
  std::vector<Weight> sums(own.sums.size());
  fold_rows(batch, begin, end, row_stats, [&sums](int slot, double amount) { sums[slot] += Weight{amount}; });
  for (std::size_t slot = 0; slot < sums.size(); ++slot) own.sums[slot] += sums[slot];
}

Index columns_of(const PairBatch& /*batch*/) { return 1; }
Index columns_of(const ClassBatch& batch) { return batch.scores.columns; }
Index columns_of(const LabelBatch& batch) { return batch.columns; }

template <class WeightT>
class CpuAccumulator final : public Accumulator<WeightT> {
 public:
  CpuAccumulator(Index slots, int threads) : slots_(slots), per_thread_(threads) {}

  void add(const SumBatch<WeightT>& any) override {
    std::visit([this](const auto& batch) { this->add_batch(batch); }, any);
  }

  RowStats row_stats() override {
    RowStats all;
    for (const ThreadSums<WeightT>& own : per_thread_) all += own.row_stats;
    return all;
  }

  std::vector<WeightT> sums() override {
    std::vector<WeightT> all(slots_);
    for (const ThreadSums<WeightT>& own : per_thread_) {
      for (std::size_t slot = 0; slot < own.sums.size(); ++slot) all[slot] += own.sums[slot];
      for (Index place = 0, places = std::ssize(own.low_bytes); place < places; ++place)
        all[cell_of(place, places - slots_)] += weight_of<WeightT>(own.low_bytes[place], 1);
    }
    return all;
  }

 private:
  template <class Batch>
  void add_batch(const Batch& batch) {
    const auto threads = static_cast<int>(per_thread_.size());
    parallel_spans(batch.rows, ceil_div(task_cells, columns_of(batch)), threads,
                   [&](Index begin, Index end, int worker) {
                     ThreadSums<WeightT>& own = per_thread_[worker];
                     own.sums.resize(slots_);
                     RowStats row_stats;
                     add_rows(batch, begin, end, own, row_stats);
                     own.row_stats += row_stats;
                   });
  }

  Index slots_;
  std::vector<ThreadSums<WeightT>> per_thread_;
};

}  // namespace

template <class WeightT>
std::unique_ptr<Accumulator<WeightT>> make_accumulator(Index slots, int threads) {
  return std::make_unique<CpuAccumulator<WeightT>>(slots, threads);
}
SCORESWEEP_FOR_BOTH_WEIGHTS(make_accumulator);

}  // namespace scoresweep::detail::cpu
