// Spreads row jobs over threads.
#include "core/row_jobs.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "backend/cpu/key_arrays.hpp"
#include "backend/cpu/parts.hpp"
#include "backend/cpu/prefetch.hpp"
#include "platform/parallel.hpp"
#include "platform/vectors.hpp"

namespace scoresweep::detail::cpu {
namespace {

constexpr Index task_items = 1 << 13;

/// `job` is a copy, so that the compiler can see that what it writes is not itself.
template <class Job, class... Channel>
void run_span(const Job& shared, Index begin, Index end, Channel... channel) {
  vectorised([=, job = shared] {
    for (Index item = begin; item < end; ++item) {
      if constexpr (requires { job.look_ahead(item, channel...); }) job.look_ahead(item, channel...);
      job(item, channel...);
    }
  });
}

constexpr Index looked_up_rows = 2048;

/// For tables that fit the cache.
template <LooksUp Job>
void run_span(const Job& shared, Index begin, Index end) {
  std::array<Key, looked_up_rows> keys;
  for (; shared.table.size == 0 && begin < end; ++begin) shared(begin, StepTable::nowhere);
  for (Index count = 0; begin < end; begin += count) {
    count = lesser(looked_up_rows, end - begin);
    read_keys(shared.scores, shared.codec, begin, count, keys.data());
    vectorised([&, begin, count, job = shared] {
      for (Index i = 0; i < count; ++i) job(begin + i, job.table.bucket_of(keys[i], job.codes[begin + i]));
    });
  }
}

/// A look-up misses the cache twice, for its slot and then for its step. Each has a loop without branches, which
/// fetches some rows ahead. They place every row as a negative that ties with no step, and a last loop mends the
/// others.
void run_span(const WritePlacements& shared, Index begin, Index end) {
  constexpr Index lead = 64, mending_lead = 16;
  std::array<Key, looked_up_rows> keys;
  std::array<StepTable::Cell, looked_up_rows> cells;
  std::array<std::uint32_t, looked_up_rows + lead> ranks, others;
  for (; shared.table.size == 0 && begin < end; ++begin) shared(begin, StepTable::nowhere);
  for (Index count = 0; begin < end; begin += count) {
    count = lesser(looked_up_rows, end - begin);
    read_keys(shared.scores, shared.codec, begin, count, keys.data());
    vectorised([&, begin, count, job = shared] {
      const StepTable& table = job.table;
      for (Index i = -lead; i < count; ++i) {
        if (i + lead < count) __builtin_prefetch(&table.slots[(cells[i + lead] = table.cell_of(keys[i + lead])).slot]);
        if (i >= 0) ranks[i] = table.least_rank(cells[i]);
      }
      std::fill_n(&ranks[count], lead, ranks[0]);
      for (Index i = 0; i < lead; ++i) __builtin_prefetch(&table.steps[ranks[i]]);
      Index found = 0;
      for (Index i = 0; i < count; ++i) {
        __builtin_prefetch(&table.steps[ranks[i + lead]]);
        const PositiveStep& next = table.steps[ranks[i]];
        job.placements[begin + i] = 2 * next.positives_above;
        others[found] = static_cast<std::uint32_t>(i);
        found += Index{next.key <= keys[i]} | Index{job.codes[begin + i] != 0};
      }
      std::fill_n(&others[found], mending_lead, 0);
      for (Index other = 0; other < found; ++other) {
        __builtin_prefetch(&table.steps[ranks[others[other + mending_lead]]] + 1);
        const Index i = others[other];
        job(begin + i, table.bucket_of(keys[i], job.codes[begin + i], cells[i], ranks[i]));
      }
    });
  }
}

/// Counts each slot's steps and sums those counts, where a step's own job would branch on how far the next slot is.
void run_span(const WriteSlots& shared, Index begin, Index end) {
  const WriteSlots job = shared;
  const std::uint32_t first = begin == 0 ? 0 : job.cell_at(begin - 1).slot + 1, stop = job.cell_at(end - 1).slot + 1;
  if (first >= stop) return;
  const std::span slots(job.table.slots + first, job.table.slots + stop);
  std::ranges::fill(slots, StepTable::Slot{});
  while (job.cell_at(begin).slot < first) ++begin;
  for (Index step = begin; step < job.table.size; ++step) {
    const StepTable::Cell cell = job.cell_at(step);
    if (cell.slot >= stop) break;
    job.table.slots[cell.slot].marks |= 1U << cell.bit;
    ++job.table.slots[cell.slot].rank;
  }
  auto rank = static_cast<std::uint32_t>(begin);
  for (StepTable::Slot& slot : slots) rank += std::exchange(slot.rank, rank);
}

/// A loop for each figure, since only such simple ones are vectorised.
void run_span(const WriteInfluences& shared, Index begin, Index end) {
  constexpr Index stretch = 256;
  std::array<Key, stretch> keys, classes;
  std::array<double, stretch> sizes, scores, losses;
  for (Index count = 0; begin < end; begin += count) {
    count = lesser(stretch, end - begin);
    if (!shared.ranking_only) read_keys(shared.scores, shared.codec, begin, count, keys.data());
    if (!shared.ranking_only) decode_keys(shared.codec, keys.data(), count, scores.data());
    vectorised([&, begin, count, job = shared] {
      for (Index i = 0; i < count; ++i) classes[i] = Key{job.batch.codes[begin + i] > 0};
      for (Index i = 0; i < count; ++i) sizes[i] = job.size(begin + i);
      const auto write = [&](WriteInfluences::Figure figure, auto term) {
        SCORESWEEP_SIMD()
        for (Index i = 0; i < count; ++i) job.write(figure, begin + i, sizes[i], term(i, classes[i] != 0));
      };
      write(job.ranking, [&](Index i, bool positive) { return job.ranking_term(job.placements[begin + i], positive); });
      if (job.ranking_only) return;
      write(job.error, [&](Index i, bool positive) { return job.error_term(keys[i], positive); });
      const auto find_losses = [&](Link link) {
        SCORESWEEP_SIMD()
        for (Index i = 0; i < count; ++i) losses[i] = job.loss_term(link, scores[i], classes[i] != 0);
      };
      switch (job.link) {  // so that each loop has a constant link
        case Link::none: find_losses(Link::none); break;
        case Link::identity: find_losses(Link::identity); break;
        case Link::sigmoid: find_losses(Link::sigmoid); break;
        case Link::corrected: find_losses(Link::corrected); break;
      }
      write(job.loss, [&](Index i, bool /*positive*/) { return losses[i]; });
      write(job.entropy, [&](Index i, bool positive) { return job.entropy_term(losses[i], positive); });
    });
  }
}

template <class Job>
void run_job(const Job& job, int threads) {
  if constexpr (InChannels<Job>) {
    constexpr Index least_items = 16;  // fewer do not pay for a thread, even when each is a tile of rows
    parallel_for(job.channels(), job.items() * job.channels() < least_items ? 1 : threads,
                 [&](Index channel, int /*worker*/) { run_span(job, 0, job.items(), channel); });
  } else {
    parallel_spans(job.items(), task_items, threads,
                   [&](Index begin, Index end, int /*worker*/) { run_span(job, begin, end); });
  }
}

void run_job(const SumTriangle& job, int threads) {
  constexpr Index least_side = 8;
  job.side < least_side ? run_job<SumProducts>(job, threads) : sum_triangle(job, threads);
}

inline double squared_gap(const double* a, const double* b, Index item) {
  return (a[item] - b[item]) * (a[item] - b[item]);
}

/// The sums of SumPairSquares, in one pass over both models' columns.
void add_pair_squares(const double* columns, Index rows, Weight* sums) {
  vectorised([=] {
    const double *const a = columns, *const b = columns + WriteInfluences::count * rows;
    double ranking = 0, error = 0, loss = 0, entropy = 0, of_a = 0, of_b = 0;
    SCORESWEEP_FOR_SUMS(4, (Index row = 0; row < rows; ++row), ranking, error, loss, entropy, of_a, of_b) {
      ranking += squared_gap(a, b, WriteInfluences::ranking * rows + row);
      error += squared_gap(a, b, WriteInfluences::error * rows + row);
      loss += squared_gap(a, b, WriteInfluences::loss * rows + row);
      entropy += squared_gap(a, b, WriteInfluences::entropy * rows + row);
      of_a += a[row] * a[row];
      of_b += b[row] * b[row];
    }
    const std::array<double, SumPairSquares::count> found{ranking, error, loss, entropy, of_a, of_b};
    for (int sum = 0; sum < SumPairSquares::count; ++sum) add_to(sums + sum, found[sum]);
  });
}

/// The other jobs, on stretches so short that their arrays stay in the cache.
void run_job(const SumPairSquares& job, int threads) {
  constexpr Index stretch = 2048;
  const KeptBatch& batch = job.a.influences.batch;
  std::vector<std::array<Weight, SumPairSquares::count>> sums(ceil_div(batch.rows, task_items));
  parallel_spans(batch.rows, task_items, threads, [&](Index begin, Index end, int /*worker*/) {
    std::array<Count, stretch> placements;
    std::array<double, stretch * 2 * WriteInfluences::count> columns;
    Weight* const own_sums = sums[begin / task_items].data();
    for (Index rows = 0; begin < end; begin += rows) {
      rows = lesser(stretch, end - begin);
      for (const SumPairSquares::Model* model : {&job.a, &job.b}) {
        WriteInfluences part = model->influences;
        part.batch = batch.part(begin, rows);
        part.scores.data = static_cast<const std::byte*>(part.scores.data) + begin * bytes_of(part.scores.type);
        part.placements = placements.data();
        part.influences = columns.data() + (model == &job.a ? 0 : WriteInfluences::count * rows);
        run_span(WritePlacements{{model->table, rows, part.scores, part.codec, part.batch.codes}, placements.data()}, 0,
                 rows);
        run_span(part, 0, rows);
      }
      add_pair_squares(columns.data(), rows, own_sums);
    }
  });
  for (const auto& some : sums) {
    for (int sum = 0; sum < SumPairSquares::count; ++sum) job.sums[sum] = job.sums[sum] + some[sum];
  }
}

/// Each thread takes its share of the slots from all the rows, and fetches their sums before it adds to them.
void run_job(const SumByCluster& shared, int threads) {
  constexpr Index stretch = 2048, lead = 64, stripe_bits = 6;  // a stripe's flags fill a cache line
  const Index shares = std::bit_floor<std::uint64_t>(std::clamp<Index>(shared.batch.rows / task_items, 1, threads));
  parallel_for(shares, threads, [&](Index share, int /*worker*/) {
    std::array<Index, stretch> slots, rows;
    vectorised([&, job = shared] {
      for (Index begin = 0, count = 0; begin < job.batch.rows; begin += count) {
        count = lesser(stretch, job.batch.rows - begin);
        for (Index i = 0; i < count; ++i) slots[i] = job.slot_of(begin + i);
        Index own = 0;
        for (Index i = 0; i < count; ++i) {
          const Index slot = slots[own] = slots[i];
          rows[own] = begin + i;
          own += Index{slot >= 0} & Index{(slot >> stripe_bits & (shares - 1)) == share};
        }
        for (Index i = -lead; i < own; ++i) {
          if (i + lead < own) {
            __builtin_prefetch(job.sums + slots[i + lead] * job.columns, 1);
            if (job.columns > 1) __builtin_prefetch(job.sums + (slots[i + lead] + 1) * job.columns - 1, 1);
            __builtin_prefetch(job.has_rows + slots[i + lead], 1);
          }
          if (i < 0) continue;
          raise_flag(job.has_rows, slots[i]);
          for (Index column = 0; column < job.columns; ++column)
            add_to(job.sums + slots[i] * job.columns + column, job.influences[column * job.batch.rows + rows[i]]);
        }
      }
    });
  });
}

constexpr Index expanded_rows = 128;  // their cache lines stay in the first level from one column to the next

/// Each logit has a Softmax of its own, in two arrays.
[[gnu::noinline]] void write_softmax(Column logits, const double* highest, const double* totals, Index count,
                                     double* probabilities) {
  vectorised([=] {
    if (logits.type == DataType::f32) {
      for (Index i = 0; i < count; ++i)
        probabilities[i] = value_of(static_cast<const std::uint32_t*>(logits.data)[i], DataType::f32);
    } else {
      for (Index i = 0; i < count; ++i) probabilities[i] = logits.value(i);
    }
    SCORESWEEP_SIMD()
    for (Index i = 0; i < count; ++i) probabilities[i] = Softmax{highest[i], totals[i]}.probability(probabilities[i]);
  });
}

/// Rewrites some rows of a matrix column by column.
template <class Word>
[[gnu::flatten]] void expand_tile(const ExpandMatrix& shared, Index begin, Index end) {
  ExpandMatrix expansion = shared;  // a copy, so that the compiler can see that the cells written are not the plan
  expansion.scores.inner = expansion.truths.inner = 1;
  if (expansion.actual == nullptr || expansion.cell_groups != nullptr) {
    for (Index column = 0; column < expansion.columns(); ++column) {
      for (Index row = begin; row < end; ++row) expansion.write<Word>(row, column);
    }
    return;
  }
  // One-vs-rest is a transposition, and codes that are nearly all 0.
  const Index columns = expansion.scores.columns, rows = end - begin;
  const Word* const scores = static_cast<const Word*>(expansion.scores.data) + expansion.scores.start_of(0);
  constexpr Index line_words = line_bytes / sizeof(Word), lookahead = 2 * line_words, columns_ahead = 4;
  std::array<Word, expanded_rows> logits;
  std::array<double, expanded_rows> highest, totals;
  for (Index i = 0; expansion.softmax != nullptr && i < rows; ++i) {
    highest[i] = expansion.softmax[begin + i].highest;
    totals[i] = expansion.softmax[begin + i].total;
  }
  const Index cell_bytes = expansion.softmax != nullptr ? sizeof(double) : sizeof(Word);
  for (Index column = 0; column < columns; ++column) {
    const Index first_cell = column * expansion.rows + begin;
    std::byte* const cells = static_cast<std::byte*>(expansion.cell_scores) + first_cell * cell_bytes;
    for (Index row = begin + column % line_words; row < end && column + lookahead < columns; row += line_words) {
      __builtin_prefetch(&scores[row * columns + column + lookahead], 0, 2);
    }
    if (column + columns_ahead < columns) {
      prefetch(std::span(cells + columns_ahead * expansion.rows * cell_bytes, rows * cell_bytes));
      prefetch(std::span(expansion.cell_codes + first_cell + columns_ahead * expansion.rows, rows));
    }
    Word* const out = expansion.softmax != nullptr ? logits.data() : reinterpret_cast<Word*>(cells);
#pragma GCC unroll 8
    for (Index i = 0; i < rows; ++i) out[i] = scores[(begin + i) * columns + column];
    if (expansion.softmax != nullptr)
      write_softmax({out, expansion.scores.type}, highest.data(), totals.data(), rows,
                    reinterpret_cast<double*>(cells));
    std::memset(expansion.cell_codes + first_cell, 0, rows);
  }
  for (Index row = begin; row < end; ++row) {
    const Index own = expansion.actual[row];
    for (Index column = greater<Index>(own, 0); column < (own < 0 ? columns : own + 1); ++column)
      expansion.write<Word>(row, column);
  }
}

void run_job(const ExpandMatrix& expansion, int threads) {
  constexpr Index rows = expanded_rows;
  const Index grain = ceil_div(task_cells, rows * expansion.columns()) * rows;
  with_word(expansion.scores.type, [&]<class Word>(Word) {
    parallel_spans(expansion.rows, grain, threads, [&](Index begin, Index end, int /*worker*/) {
      for (Index tile = begin; tile < end; tile += rows) expand_tile<Word>(expansion, tile, lesser(end, tile + rows));
    });
  });
}

}  // namespace

void run(const RowJob& job, int threads) {
  std::visit([threads](const auto& kind) { run_job(kind, threads); }, job.kind);
}

}  // namespace scoresweep::detail::cpu
