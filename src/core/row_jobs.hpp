// Row jobs: loops that are written once, and that a back end only spreads over its threads.
//
// A job has `items()`, and is called with each item, in any order. One that also has `channels()` is called with each
// item of each channel. A channel is an output of its own, such as one sum: the CPU gives it to one thread, so that its
// items may `add_to` it without atomics.
#pragma once

#include <variant>

#include "core/expansion.hpp"
#include "core/regression.hpp"
#include "core/resampling.hpp"

namespace scoresweep::detail {

struct ClearWords {
  std::uint64_t* words = nullptr;
  Index count = 0;

  Index items() const { return count; }
  SCORESWEEP_HOST_DEVICE void operator()(Index word) const { words[word] = 0; }
};

/// Rewrites pairs of classes as the `u64` scores and the codes of a ScoreBatch, whose tally is then the sparse
/// confusion matrix.
struct WritePairsAsScores {
  PairBatch batch;
  std::uint64_t* scores = nullptr;
  std::int8_t* codes = nullptr;

  Index items() const { return batch.rows; }
  SCORESWEEP_HOST_DEVICE void operator()(Index row) const {
    const int truth = PairBatch::code_at(batch.actual, row), guess = PairBatch::code_at(batch.predicted, row);
    scores[row] = static_cast<std::uint64_t>(truth) << 32 | static_cast<std::uint32_t>(guess);
    codes[row] = static_cast<std::int8_t>(PairBatch::row_error_of(truth, guess));
  }
};

/// Two columns' product, or the square of their difference.
struct Product {
  std::int32_t left = 0;
  std::int32_t right = 0;
  bool of_difference = false;
};

/// Adds products of a matrix's columns, over its rows, to `sums`.
struct SumProducts {
  static constexpr Index tile_rows = 256;

  const double* columns = nullptr;
  Index rows = 0;
  const Product* products = nullptr;
  Index count = 0;
  Weight* sums = nullptr;

  SCORESWEEP_HOST_DEVICE Index items() const { return ceil_div(rows, tile_rows); }
  Index channels() const { return count; }
  SCORESWEEP_HOST_DEVICE void operator()(Index tile, Index channel) const {
#ifdef __CUDA_ARCH__  // neighbouring threads read neighbouring rows
    const Index begin = tile, end = rows, stride = items();
#else
    const Index begin = tile * tile_rows, end = lesser(rows, begin + tile_rows), stride = 1;
#endif
    const double* const left = columns + products[channel].left * rows;
    const double* const right = columns + products[channel].right * rows;
    const bool of_difference = products[channel].of_difference;
    double sum = 0;
    SCORESWEEP_FOR_SUMS(4, (Index row = begin; row < end; row += stride), sum) {
      const double a = left[row], b = right[row];
      sum += of_difference ? (a - b) * (a - b) : a * b;
    }
    add_to(sums + channel, sum);
  }
};

/// The same, where the products are a lower triangle, row by row: of `side` columns in a row against as many others.
struct SumTriangle : SumProducts {
  Index side = 0;
};

/// Any job. ExpandMatrix and SumPairSquares have no items: each back end walks them as suits its memory.
struct RowJob {
  std::variant<ExpandMatrix, WritePairsAsScores, ClearWords, SumProducts, SumTriangle, MarkMissing, WidenWeights,
               WriteSteps<Count>, WriteSteps<Weight>, WriteBands, WriteSlots, WritePlacements, WriteInfluences,
               SumPairSquares, SubtractInfluences, RenumberClusters, SumByCluster, ResampleTally, WriteDraws,
               ResampleRows, FoldReplicates, WriteNewtonColumns>
      kind;
};

template <class Job>
concept LooksUp = std::is_base_of_v<StepLookup, Job>;

template <class Job>
concept InChannels = requires(Job job) { job.channels(); };

}  // namespace scoresweep::detail
