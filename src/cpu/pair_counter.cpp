// A dense confusion matrix for each thread.
#include <numeric>

#include "core/parallel.hpp"
#include "core/vectors.hpp"
#include "cpu/parts.hpp"

namespace scoresweep::detail::cpu {
namespace {

/// Counts rows that have no weights, unless one has a flaw.
template <class Code>
bool count_flawless(const PairBatch& batch, Index begin, Index end, Index classes, Count* cells) {
  const auto* const actual = static_cast<const Code*>(batch.actual.data);
  const auto* const predicted = static_cast<const Code*>(batch.predicted.data);
  const bool flawed = vectorised([=] {
    Code signs = 0;
    for (Index row = begin; row < end; ++row) signs = static_cast<Code>(signs | actual[row] | predicted[row]);
    return signs < 0;
  });
  if (flawed) return false;
  for (Index row = begin; row < end; ++row) ++cells[actual[row] * classes + predicted[row]];
  return true;
}

template <class Mass>
class Counter final : public PairCounter<Mass> {
 public:
  Counter(Index classes, int threads) : classes_(classes), shards_(threads) {}

  void add(const PairBatch& batch) override {
    parallel_spans(batch.rows, task_cells, static_cast<int>(shards_.size()), [&](Index begin, Index end, int worker) {
      Shard& shard = shards_[worker];
      shard.cells.resize(classes_ * classes_);
      if constexpr (!is_weight<Mass>) {
        const auto count =
            batch.actual.type == DataType::i8 ? count_flawless<std::int8_t> : count_flawless<std::int32_t>;
        if (batch.actual.type == batch.predicted.type && count(batch, begin, end, classes_, shard.cells.data())) {
          shard.census.rows += end - begin;
          return;
        }
      }
      Census census;
      for (Index row = begin; row < end; ++row) {
        Mass mass{};
        const Index cell = batch.read(row, classes_, mass, census);
        if (cell >= 0) shard.cells[cell] += mass;
      }
      shard.census += census;
    });
  }

  Census census() override {
    return std::accumulate(shards_.begin(), shards_.end(), Census{},
                           [](const Census& sum, const Shard& shard) { return sum + shard.census; });
  }

  std::vector<Mass> cells() override {
    std::vector<Mass> sum(classes_ * classes_);
    for (const Shard& shard : shards_) {
      for (std::size_t cell = 0; cell < shard.cells.size(); ++cell) sum[cell] += shard.cells[cell];
    }
    return sum;
  }

 private:
  struct Shard {
    std::vector<Mass> cells;
    Census census;
  };

  Index classes_;
  std::vector<Shard> shards_;
};

}  // namespace

template <class Mass>
std::unique_ptr<PairCounter<Mass>> make_counter(Index classes, int threads) {
  return std::make_unique<Counter<Mass>>(classes, threads);
}

template std::unique_ptr<PairCounter<Count>> make_counter(Index, int);
template std::unique_ptr<PairCounter<Weight>> make_counter(Index, int);

}  // namespace scoresweep::detail::cpu
