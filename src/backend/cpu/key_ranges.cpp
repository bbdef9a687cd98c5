#include "backend/cpu/key_ranges.hpp"

#include <algorithm>
#include <utility>

#include "backend/cpu/block_fold.hpp"
#include "backend/cpu/packing.hpp"
#include "backend/cpu/parts.hpp"
#include "platform/parallel.hpp"

namespace scoresweep::detail::cpu {
namespace {

constexpr Index task_entries = 1 << 16;  // enough to pay for a thread, and few enough to hold as steps
constexpr int search_stride = 16;        // steps that a search rules out together

/// Where each key range lies on its segment's curve, and which key ranges a thread takes together as one task.
template <class WeightT>
struct Schedule {
  std::vector<Counts<WeightT>> above;  ///< For each key range.
  std::vector<Index> place;            ///< For each key range, into the next two.
  std::vector<std::uint64_t> segments;
  std::vector<Counts<WeightT>> totals;
  std::vector<Index> task_starts;

  explicit Schedule(const KeyRanges<WeightT>& key_ranges) {
    Index work = task_entries;
    for (const KeyRange<WeightT>& key_range : key_ranges.list) {
      if (segments.empty() || segments.back() != key_range.segment) {
        segments.push_back(key_range.segment);
        totals.push_back(key_ranges.range_offset ? key_ranges.range_offset->above : Counts<WeightT>{});
      }
      if (work >= task_entries) {
        task_starts.push_back(std::ssize(above));
        work = 0;
      }
      work += key_range.size + search_stride;
      above.push_back(totals.back());
      place.push_back(std::ssize(segments) - 1);
      totals.back() += key_range.counts;
    }
    if (key_ranges.range_offset) totals.back() = key_ranges.range_offset->total;
    task_starts.push_back(std::ssize(above));
  }
  Index tasks() const { return std::ssize(task_starts) - 1; }
};

/// For each segment and search, the best of the key ranges' ends: a merit that lets most key ranges go unsearched.
template <class WeightT>
std::vector<Counts<WeightT>> bounds_of(const KeyRanges<WeightT>& key_ranges, const Schedule<WeightT>& schedule,
                                       const SweepPlan& plan) {
  const std::size_t searches = plan.searches.size();
  std::vector<Counts<WeightT>> bounds(schedule.segments.size() * searches);
  for (std::size_t search = 0; search < searches; ++search) {
    if (plan.searches[search].takes_first()) continue;  // which needs no bound
    for (std::size_t key_range = 0; key_range < key_ranges.list.size(); ++key_range) {
      const Index place = schedule.place[key_range];
      const Searcher<WeightT> searcher{plan.searches[search], schedule.totals[place]};
      searcher.raise_bound(bounds[place * searches + search],
                           schedule.above[key_range] + key_ranges.list[key_range].counts);
    }
  }
  return bounds;
}

/// The rows through each stride of a block, after those above it.
template <class WeightT>
using StrideEnds = std::array<Counts<WeightT>, TallyBlock<WeightT>::capacity / search_stride + 1>;

template <class WeightT>
void find_stride_ends(const TallyBlock<WeightT>& block, Counts<WeightT> above, StrideEnds<WeightT>& ends) {
  ends.front() = above;
  for (int i = 0; i < block.size; ++i) ends[i / search_stride + 1] = above += block.tied(i);
}

template <class WeightT>
void search_block(const Searcher<WeightT>& searcher, const TallyBlock<WeightT>& block, const StrideEnds<WeightT>& ends,
                  Counts<WeightT>& bound, Step<WeightT>& best) {
  Index first = 0, strides = ceil_div(block.size, search_stride);
  if (searcher.search.takes_first()) {  // such a limit stays reached
    first = first_failing(0, strides, [&](Index stride) { return !searcher.admits(ends[stride + 1]); });
    strides = lesser(first + 1, strides);
  }
  for (Index stride = first; stride < strides; ++stride) searcher.raise_bound(bound, ends[stride + 1]);
  for (Index stride = first; stride < strides; ++stride) {
    if (!searcher.may_win_between(ends[stride], ends[stride + 1], bound)) continue;
    Counts<WeightT> through = ends[stride];
    for (int i = static_cast<int>(stride) * search_stride; i < lesser<Index>(block.size, (stride + 1) * search_stride);
         ++i) {
      searcher.offer(best, {{0, block.keys[i], block.tied(i)}, through += block.tied(i)});
    }
  }
}

/// Folds and searches one key range after another, on one thread.
template <class WeightT>
class RangeReducer {
 public:
  RangeReducer(const SweepPlan& plan, const KeyRanges<WeightT>& key_ranges, int worker)
      : plan_(plan), key_ranges_(key_ranges), worker_(worker), sums_(plan.sections()), best_(plan.searches.size()) {
    block_.areas_only = plan.areas_only;
    block_.consume = [this] { consume(); };
  }
  RangeReducer(const RangeReducer&) = delete;
  RangeReducer& operator=(const RangeReducer&) = delete;

  void fold(const KeyRange<WeightT>& key_range, const RangeOffset<WeightT>& range_offset,
            std::span<const Counts<WeightT>> bounds) {
    segment_ = key_range.segment;
    at_ = range_offset;
    open_.clear();
    for (std::size_t search = 0; search < bounds.size(); ++search) {
      const Searcher<WeightT> searcher{plan_.searches[search], at_.total};
      if (searcher.may_win_between(at_.above, at_.above + key_range.counts, bounds[search]))
        open_.push_back({search, bounds[search]});
    }
    if (plan_.searches_only && open_.empty()) return;
    if (open_.empty() && key_ranges_.fold && key_ranges_.fold(key_range, worker_, plan_, at_, sums_)) return;
    key_ranges_.read(key_range, worker_, block_);
    block_.flush();
  }

  /// Moves what has been folded since the last call to the segment at `place`.
  void hand_over(SweepResult<WeightT>& result, Index place) {
    for (Index section = 0; section < result.sections; ++section) {
      result.sums[place * result.sections + section] += std::exchange(sums_[section], {});
    }
    for (Index search = 0; search < std::ssize(best_); ++search)
      result.offer(place, search, std::exchange(best_[search], {}));
  }

 private:
  struct OpenSearch {
    std::size_t index;
    Counts<WeightT> bound;
  };

  void consume() {
    const Counts<WeightT> before = at_.above;
    const Cuts cuts = plan_.cuts_at(plan_.cuts.data());
    const Key* const keys = block_.keys.data();
    for (int begin = 0; begin < block_.size;) {
      const Index section = cuts.section_of(segment_, keys[begin]);
      const Key last = section < cuts.count ? cuts.of(segment_)[section] : ~Key{0};
      const auto end = static_cast<int>(std::upper_bound(keys + begin, keys + block_.size, last) - keys);
      fold_block(sums_[section], plan_, block_, begin, end, at_.above, at_.total);
      begin = end;
    }
    bool has_ends = false;
    for (OpenSearch& open : open_) {
      const Searcher<WeightT> searcher{plan_.searches[open.index], at_.total};
      if (!searcher.may_win_between(before, at_.above, open.bound)) continue;
      if (!std::exchange(has_ends, true)) find_stride_ends(block_, before, ends_);
      search_block(searcher, block_, ends_, open.bound, best_[open.index]);
    }
  }

  const SweepPlan& plan_;
  const KeyRanges<WeightT>& key_ranges_;
  int worker_;
  std::uint64_t segment_ = 0;
  RangeOffset<WeightT> at_;
  std::vector<OpenSearch> open_;
  std::vector<Sums<WeightT>> sums_;
  std::vector<Step<WeightT>> best_;
  TallyBlock<WeightT> block_;
  StrideEnds<WeightT> ends_;
};

/// Runs `work(task, worker, part, alone)` for as many tasks at a time as there are threads, and then `join`, which
/// takes their parts in order. A task with a huge key range runs alone, so that it may join its own part as it goes.
template <class WeightT, class Work, class Join>
void in_rounds(const KeyRanges<WeightT>& key_ranges, const Schedule<WeightT>& schedule, int threads, Work work,
               const Join& join) {
  const auto is_huge = [&](Index task) {
    return key_ranges.list[schedule.task_starts[task + 1] - 1].size > 2 * task_entries;
  };
  for (Index first = 0, count = 0; first < schedule.tasks(); first += count) {
    count = 1;
    while (!is_huge(first) && count < threads && first + count < schedule.tasks() && !is_huge(first + count)) ++count;
    parallel_for(count, threads, [&](Index part, int worker) { work(first + part, worker, part, is_huge(first)); });
    join();
  }
}

/// Appends the steps of a block that `thinning` keeps, and moves `above` past them all.
template <class WeightT>
void thin_block(const TallyBlock<WeightT>& block, std::uint64_t segment, const Thinning& thinning,
                Counts<WeightT>& above, const Counts<WeightT>& total, std::vector<Step<WeightT>>& steps) {
  if (thinning.positives_only) {
    static thread_local PositiveSteps<WeightT> kept;  // since making one zeroes it
    PositiveSteps<WeightT>& found = kept;
    pack_positives(block, 0, block.size, found);
    for (int i = 0; i < found.size; ++i) {
      const Counts<WeightT> tied{found.positives[i], found.negatives[i]};
      steps.push_back({{segment, found.keys[i], tied},
                       above + Counts<WeightT>{found.positives_above[i], found.negatives_above[i]} + tied});
    }
    above += found.counts;
    return;
  }
  constexpr int stride = 64;  // steps that are ruled out together
  for (int begin = 0; begin < block.size; begin += stride) {
    const int end = lesser(begin + stride, block.size);
    Counts<WeightT> after = above;
    for (int i = begin; i < end; ++i) after += block.tied(i);
    const bool keeps_any = thinning.keeps(above, after, total);
    for (int i = begin; keeps_any && i < end; ++i) {
      const Counts<WeightT> through = above + block.tied(i);
      if (thinning.keeps(above, through, total)) steps.push_back({{segment, block.keys[i], block.tied(i)}, through});
      above = through;
    }
    above = after;
  }
}

/// A finished tally, cut into key ranges. It is swept on one thread, since callers sweep several at once.
template <class WeightT>
class LoadedTally final : public Sweepable<WeightT> {
 public:
  explicit LoadedTally(const TallyRange<WeightT>& tally) : key_ranges_{{}, tally.range_offset} {
    constexpr Index range_entries = Index{16} * TallyBlock<WeightT>::capacity;
    const std::span entries = tally.entries;
    for (Index start = 0; start < std::ssize(entries); start += key_ranges_.list.back().size) {
      KeyRange<WeightT> key_range{entries[start].segment, {}, start, 0};
      const Index most = std::min(range_entries, std::ssize(entries) - start);
      while (key_range.size < most && entries[start + key_range.size].segment == key_range.segment)
        key_range.counts += entries[start + key_range.size++].tied;
      key_ranges_.list.push_back(key_range);
    }
    key_ranges_.read = [entries](const KeyRange<WeightT>& key_range, int /*worker*/, TallyBlock<WeightT>& block) {
      for (const auto& entry : entries.subspan(key_range.start, key_range.size)) block.add(entry.key, entry.tied);
    };
  }

  void sweep(const SweepPlan& plan, const SweepSink<WeightT>& sink) override {
    sweep_ranges(key_ranges_, plan, sink, 1);
  }
  void trace(const Thinning& thinning, const StepSink<WeightT>& sink) override {
    trace_ranges(key_ranges_, thinning, sink, 1);
  }

 private:
  KeyRanges<WeightT> key_ranges_;
};

}  // namespace

template <class WeightT>
void sweep_ranges(const KeyRanges<WeightT>& key_ranges, const SweepPlan& plan, const SweepSink<WeightT>& sink,
                  int threads) {
  if (key_ranges.list.empty()) return;
  const Schedule<WeightT> schedule(key_ranges);
  const std::vector<Counts<WeightT>> bounds = bounds_of(key_ranges, schedule, plan);
  SweepResult<WeightT> result(plan, schedule.segments, schedule.totals);
  // A task's first segment may be another task's too. Its share is added afterwards, in order, so that rounding
  // does not depend on which thread finished first.
  std::vector<std::optional<SweepResult<WeightT>>> heads(schedule.tasks());
  parallel_for(schedule.tasks(), threads, [&](Index task, int worker) {
    RangeReducer<WeightT> reducer(plan, key_ranges, worker);
    const Index begin = schedule.task_starts[task], end = schedule.task_starts[task + 1];
    const Index head = schedule.place[begin];
    auto& shared = heads[task].emplace(plan, std::vector{schedule.segments[head]}, std::vector{schedule.totals[head]});
    for (Index key_range = begin; key_range < end; ++key_range) {
      const Index place = schedule.place[key_range];
      reducer.fold(key_ranges.list[key_range], {schedule.above[key_range], schedule.totals[place]},
                   std::span(bounds).subspan(place * plan.searches.size(), plan.searches.size()));
      if (key_range + 1 < end && schedule.place[key_range + 1] == place) continue;
      reducer.hand_over(place == head ? shared : result, place == head ? 0 : place);
    }
  });
  for (Index task = 0; task < schedule.tasks(); ++task) {
    if (const auto& head = heads[task]) result.add_range(schedule.place[schedule.task_starts[task]], *head);
  }
  sink(result);
}

template <class WeightT>
void trace_ranges(const KeyRanges<WeightT>& key_ranges, const Thinning& thinning, const StepSink<WeightT>& sink,
                  int threads) {
  constexpr std::size_t sink_steps = 1 << 14;
  if (key_ranges.list.empty()) return;
  const Schedule<WeightT> schedule(key_ranges);
  std::vector<std::vector<Step<WeightT>>> traced(threads);
  const auto join = [&] {
    for (auto& steps : traced) {
      if (!steps.empty()) sink(steps);
      steps.clear();
    }
  };
  const auto trace_task = [&](Index task, int worker, Index part, bool alone) {
    TallyBlock<WeightT> block;
    block.areas_only = thinning.positives_only;
    for (Index key_range = schedule.task_starts[task]; key_range < schedule.task_starts[task + 1]; ++key_range) {
      const Counts<WeightT> total = schedule.totals[schedule.place[key_range]];
      Counts<WeightT> above = schedule.above[key_range];
      if (!thinning.keeps(above, above + key_ranges.list[key_range].counts, total)) continue;
      block.consume = [&] {
        thin_block(block, key_ranges.list[key_range].segment, thinning, above, total, traced[part]);
        if ((alone || threads == 1) && traced[part].size() >= sink_steps) join();
      };
      key_ranges.read(key_ranges.list[key_range], worker, block);
      block.flush();
    }
  };
  in_rounds(key_ranges, schedule, threads, trace_task, join);
}

template <class WeightT>
void spill_ranges(const KeyRanges<WeightT>& key_ranges, const SpillTarget<WeightT>& target, int threads) {
  if (key_ranges.list.empty()) return;
  const Schedule<WeightT> schedule(key_ranges);
  const auto spill_task = [&](Index task, int worker, Index part, bool alone) {
    TallyBlock<WeightT> block;
    std::uint64_t segment = 0;
    Index added = 0;
    block.consume = [&] {
      target.add_to_part(part,
                         {segment, block.size, block.keys.data(), block.positives.data(), block.negatives.data()});
      added += block.size;
      if (!alone || added < task_entries) return;
      target.join_parts();
      added = 0;
    };
    for (Index key_range = schedule.task_starts[task]; key_range < schedule.task_starts[task + 1]; ++key_range) {
      segment = key_ranges.list[key_range].segment;
      key_ranges.read(key_ranges.list[key_range], worker, block);
      block.flush();
    }
  };
  in_rounds(key_ranges, schedule, threads, spill_task, target.join_parts);
}

template <class WeightT>
std::unique_ptr<Sweepable<WeightT>> load(const TallyRange<WeightT>& tally) {
  return std::make_unique<LoadedTally<WeightT>>(tally);
}

SCORESWEEP_FOR_BOTH_WEIGHTS(sweep_ranges);
SCORESWEEP_FOR_BOTH_WEIGHTS(trace_ranges);
SCORESWEEP_FOR_BOTH_WEIGHTS(spill_ranges);
SCORESWEEP_FOR_BOTH_WEIGHTS(load);

}  // namespace scoresweep::detail::cpu
