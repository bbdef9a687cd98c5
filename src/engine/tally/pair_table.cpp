#include "engine/tally/pair_table.hpp"

#include <algorithm>
#include <numeric>

#include "core/row_jobs.hpp"
#include "platform/machine.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index slice_dense_classes = 32;
constexpr Index least_sparse_rows = 1 << 22;  // rows gathered before they are collapsed to pairs
constexpr std::size_t least_counted_pairs = 1 << 10;

/// Two stable counting sorts: by column, then by row.
template <class WeightT>
void sort_by_classes(std::span<Pair<WeightT>> pairs) {
  std::vector<Pair<WeightT>> spare(pairs.size());
  const auto pass = [](std::span<const Pair<WeightT>> from, std::span<Pair<WeightT>> to,
                       std::int32_t Pair<WeightT>::* member) {
    std::vector<std::size_t> starts(std::ranges::max(from, {}, member).*member + 2);
    for (const Pair<WeightT>& pair : from) ++starts[pair.*member + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Pair<WeightT>& pair : from) to[starts[pair.*member]++] = pair;
  };
  pass(pairs, spare, &Pair<WeightT>::predicted);
  pass(spare, pairs, &Pair<WeightT>::actual);
}

}  // namespace

template <class WeightT>
void sort_and_sum(std::vector<Pair<WeightT>>& pairs) {
  const auto cell = [](const Pair<WeightT>& pair) { return std::pair(pair.actual, pair.predicted); };
  // New pairs usually come as one sorted list after another.
  const auto tail = std::ranges::is_sorted_until(pairs, {}, cell);
  if (!std::ranges::is_sorted(tail, pairs.end(), {}, cell)) sort_by_classes<WeightT>({tail, pairs.end()});
  std::ranges::inplace_merge(pairs, tail, {}, cell);
  std::size_t kept = 0;
  for (const Pair<WeightT>& pair : pairs) {
    if (kept > 0 && cell(pairs[kept - 1]) == cell(pair)) {
      pairs[kept - 1].weight += pair.weight;
    } else if (!is_zero(pair.weight)) {
      pairs[kept++] = pair;
    }
  }
  pairs.resize(kept);
}

template <class WeightT>
PairTable<WeightT>::PairTable(Workspace& workspace, bool one_of_many)
    : workspace_(workspace),
      dense_limit_(one_of_many ? slice_dense_classes : std::numeric_limits<Index>::max()),
      counters_(workspace.processors().size()) {
  for (const Processor& processor : workspace.processors())
    dense_limit_ = std::min(dense_limit_, processor.limits().dense_classes);
}

template <class WeightT>
void PairTable<WeightT>::add(Processor& processor, PairBatch batch, Index classes) {
  if (classes <= dense_limit_) {
    if (classes > dense_classes_ || dense_classes_ == 0) {
      collect();
      dense_classes_ = std::min(std::max({classes, dense_classes_ + dense_classes_ / 4, Index{1}}), dense_limit_);
    }
    auto& counter = counters_[processor.index()];
    if (!counter) counter = processor.backend().make_accumulator<WeightT>(dense_classes_ * dense_classes_);
    batch.classes = dense_classes_;
    return counter->add(batch);
  }
  if (sparse_rows_ > std::max(least_sparse_rows, std::ssize(pairs_))) collect();
  if (!sparse_) {
    sparse_ = std::make_unique<Tally<WeightT>>(
        workspace_, StoreLayout{.codec = {DataType::u64, Order::lowest_first}, .one_of_many = true});
  }
  auto* const scores = processor.buffer<std::uint64_t>(BufferUse::cell_groups, batch.rows);
  auto* const codes = processor.buffer<std::int8_t>(BufferUse::cell_codes, batch.rows);
  processor.backend().run({WritePairsAsScores{batch, scores, codes}});
  sparse_->add(processor, {batch, 1, {scores, DataType::u64}, codes});
  sparse_rows_ += batch.rows;
}

template <class WeightT>
void PairTable<WeightT>::add_counted(const Pair<WeightT>& pair) {
  counted_.push_back(pair);
  if (counted_.size() > std::max(least_counted_pairs, pairs_.size())) collect();
}

template <class WeightT>
RowStats PairTable<WeightT>::row_stats() {
  RowStats sum = sparse_ ? collected_ + sparse_->row_stats() : collected_;
  for (const auto& counter : counters_) sum += counter ? counter->row_stats() : RowStats{};
  return sum;
}

template <class WeightT>
void PairTable<WeightT>::collect() {
  collected_ = row_stats();
  const auto require_room = [&](Index more) {
    workspace_.require_resident(2 * (std::ssize(pairs_) + more) * Index{sizeof(Pair<WeightT>)},
                                "the cells of the confusion matrix");
  };
  const auto add = [&](Index actual, Index predicted, WeightT weight) {
    pairs_.push_back({static_cast<std::int32_t>(actual), static_cast<std::int32_t>(predicted), weight});
  };
  const std::size_t summed = pairs_.size();
  if (!counted_.empty()) require_room(std::ssize(counted_));
  pairs_.insert(pairs_.end(), counted_.begin(), counted_.end());
  counted_.clear();
  for (auto& counter : counters_) {
    const std::vector<WeightT> cells = counter ? counter->sums() : std::vector<WeightT>{};
    const Index filled = std::ranges::count_if(cells, [](WeightT weight) { return !is_zero(weight); });
    require_room(filled);
    reserve_in_huge_pages(pairs_, pairs_.size() + filled);
    for (Index cell = 0, actual = 0; cell < std::ssize(cells); ++actual) {
      for (Index predicted = 0; predicted < dense_classes_; ++predicted, ++cell) {
        if (!is_zero(cells[cell])) add(actual, predicted, cells[cell]);
      }
    }
    counter.reset();
  }
  if (sparse_) {
    sparse_->trace({}, [&](std::span<const Step<WeightT>> steps) {
      require_room(std::ssize(steps));
      for (const Step<WeightT>& step : steps) {
        add(static_cast<Index>(step.key >> 32), static_cast<Index>(step.key & 0xFFFFFFFF), step.tied.negatives);
      }
    });
  }
  sparse_.reset();
  sparse_rows_ = 0;
  if (pairs_.size() > summed) sort_and_sum(pairs_);
}

template <class WeightT>
const std::vector<Pair<WeightT>>& PairTable<WeightT>::pairs() {
  collect();
  return pairs_;
}

template <class WeightT>
void PairTable<WeightT>::write(Archive& out) {
  collect();
  put_row_stats(out, collected_);
  out.put(pairs_.size());
  for (const Pair<WeightT>& pair : pairs_) {
    out.put(pair.actual);
    out.put(pair.predicted);
    out.put_mass(pair.weight);
  }
}

template <class WeightT>
void PairTable<WeightT>::merge_from(ArchiveReader& in, std::span<const std::int32_t> renumbered) {
  collected_ += read_row_stats(in);
  const auto next_class = [&] { return renumbered[in.number_below(std::ssize(renumbered))]; };
  for (Index left = in.length(); left > 0; --left)
    pairs_.push_back({next_class(), next_class(), in.mass<WeightT>(in.version() >= 3)});
  sort_and_sum(pairs_);
}

SCORESWEEP_FOR_BOTH_WEIGHTS(sort_and_sum);
template class PairTable<Count>;
template class PairTable<Weight>;

}  // namespace scoresweep::detail
