// The folds, searches and curves over pieces. Only their results leave the device.
#include <algorithm>
#include <cub/device/device_reduce.cuh>

#include "fused_fold.cuh"

namespace scoresweep::detail::gpu {
namespace {

/// `slots` says which segment and section each piece's sums belong to.
template <class Mass>
__global__ void fold_kernel(Pieces<Mass> pieces, FoldPlan plan, Cuts cuts, Index* slots, Sums<Mass>* sums) {
  const Index piece = thread_index();
  if (piece >= pieces.count) return;
  const Index place = pieces.place(piece);
  const Counts<Mass> total = pieces.totals[place];
  Sums<Mass> own;
  pieces.walk(piece,
              [&](const Step<Mass>& step, const Counts<Mass>& above) { fold_step(own, plan, step, above, total); });
  const TallyEntry<Mass> head = pieces.entries[pieces.starts[piece]];
  slots[piece] = place * (cuts.count + 1) + cuts.section_of(head.segment, head.key);
  sums[piece] = own;
}

/// Leaves every thread with the block's values combined by `absorb(into, other)`.
template <class T, class Absorb>
__device__ T combine_in_block(const T& own, T* shared, Absorb absorb) {
  __syncthreads();
  shared[threadIdx.x] = own;
  for (unsigned half = block_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) absorb(shared[threadIdx.x], shared[threadIdx.x + half]);
  }
  __syncthreads();
  return shared[0];
}

/// A block makes one search in one slab of a segment's pieces. The best of the pieces' ends rules out nearly all
/// of them, so few are read again.
template <class Mass>
__global__ void search_kernel(Pieces<Mass> pieces, const Index* first_pieces, const Search* searches,
                              Index search_count, Index slabs, Step<Mass>* found) {
  __shared__ std::uint64_t shared[block_threads * sizeof(Step<Mass>) / 8];  // shared memory cannot have constructors
  const Index slab = blockIdx.x % slabs;
  const Index place = blockIdx.x / slabs / search_count;
  const Judge<Mass> judge{searches[blockIdx.x / slabs % search_count], pieces.totals[place]};
  const Index first = first_pieces[place];
  const Index length = first_pieces[place + 1] - first;
  if (judge.search.takes_first()) {  // such a limit stays reached, so one piece holds the step
    if (threadIdx.x != 0) return;
    const Index piece = slab > 0 ? first + length : first_failing(first, first + length, [&](Index other) {
      return pieces.through(other).empty() || !judge.admits(pieces.through(other));
    });
    Step<Mass> best;
    for (Index next = piece; next < first + length && best.tied.empty(); ++next)
      pieces.walk(next, [&](const Step<Mass>& step, const Counts<Mass>& /*above*/) { judge.offer(best, step); });
    found[blockIdx.x] = best;
    return;
  }
  const Index begin = first + length * slab / slabs + threadIdx.x;
  const Index end = first + length * (slab + 1) / slabs;

  Counts<Mass> bar;
  for (Index piece = begin; piece < end; piece += block_threads) judge.raise(bar, pieces.through(piece));
  bar = combine_in_block(bar, reinterpret_cast<Counts<Mass>*>(shared),
                         [&](Counts<Mass>& into, const Counts<Mass>& other) { judge.raise(into, other); });
  Step<Mass> best;
  for (Index piece = begin; piece < end; piece += block_threads) {
    if (!judge.may_win_between(pieces.above(piece), pieces.through(piece), bar)) continue;
    pieces.walk(piece, [&](const Step<Mass>& step, const Counts<Mass>& above) {
      if (judge.may_win_between(above, step.through, bar)) judge.offer(best, step);
    });
  }
  best = combine_in_block(best, reinterpret_cast<Step<Mass>*>(shared),
                          [&](Step<Mass>& into, const Step<Mass>& other) { judge.offer(into, other); });
  if (threadIdx.x == 0) found[blockIdx.x] = best;
}

/// Counts the kept steps of pieces [begin, end) into `offsets` or, once those are summed, writes them to `steps`.
template <class Mass>
__global__ void curve_kernel(Pieces<Mass> pieces, Index begin, Index end, Thinning thinning, Index* offsets,
                             Step<Mass>* steps) {
  const Index piece = begin + thread_index();
  if (piece >= end) return;
  const Counts<Mass> total = pieces.totals[pieces.place(piece)];
  Step<Mass>* const own = steps != nullptr ? steps + (offsets[piece] - offsets[begin]) : nullptr;
  Index count = 0;
  if (thinning.keeps(pieces.above(piece), pieces.through(piece), total)) {
    pieces.walk(piece, [&](const Step<Mass>& step, const Counts<Mass>& above) {
      if (!thinning.keeps(above, step.through, total)) return;
      if (own != nullptr) own[count] = step;
      ++count;
    });
  }
  if (own == nullptr) offsets[piece] = count;
}

/// Finds the end of the segment that holds entry `index`.
template <class Mass>
__global__ void segment_end_kernel(Entries<Mass> entries, Index index, Index* end) {
  if (threadIdx.x != 0) return;
  const std::uint64_t segment = entries[index].segment;
  *end = first_failing(index, entries.size, [&](Index other) { return entries[other].segment == segment; });
}

/// Calls `visit` with the chart of each window of whole segments.
template <class Mass, class Visitor>
void for_each_window(const Context& context, const Entries<Mass>& entries, const Cuts& cuts,
                     const std::optional<Placement<Mass>>& placement, Visitor visit) {
  for (Index begin = 0, end = 0; begin < entries.size; begin = end) {
    end = entries.size;
    if (entries.many_segments && end - begin > context.window_entries()) {
      const auto found = context.array<Index>(1);
      launch(context, "finding a window", segment_end_kernel<Mass>, {1}, entries, begin + context.window_entries() - 1,
             found.data());
      end = context.read(found.data());
    }
    Chart<Mass> chart(context, entries, begin, end, cuts, piece_entries);
    chart.find_carries(context);
    chart.list_segments(context, placement);
    visit(chart);
  }
}

/// Adds up the pieces' sums by their slots.
template <class Mass>
void add_up(const Context& context, const DeviceArray<Index>& slots, const DeviceArray<Sums<Mass>>& sums,
            SweepResult<Mass>& result) {
  const Index count = slots.size();
  const Index most = std::min(count, std::ssize(result.sums));
  const auto used_slots = context.array<Index>(most + 1);  // and, last, how many there are
  const auto slot_sums = context.array<Sums<Mass>>(most);
  context.run_cub("adding up folds", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, slots.data(), used_slots.data(), sums.data(),
                                          slot_sums.data(), used_slots.data() + most, AddUp{}, count, context.stream());
  });
  const Index used = context.read(used_slots.data() + most);
  const std::vector<Index> places = context.download(used_slots.data(), used);
  const std::vector<Sums<Mass>> values = context.download(slot_sums.data(), used);
  for (Index index = 0; index < used; ++index) result.sums[places[index]] = values[index];
}

template <class Mass>
void search(const Context& context, const Chart<Mass>& chart, const DeviceArray<Search>& searches,
            SweepResult<Mass>& result) {
  constexpr Index slab_pieces = Index{32} * block_threads;
  constexpr Index most_slabs = 256;  // enough to fill a card
  const Index slabs = std::min(ceil_div(chart.pieces.count, result.size() * slab_pieces), most_slabs);
  const auto found = context.array<Step<Mass>>(result.size() * searches.size() * slabs);
  launch(context, "searching", search_kernel<Mass>, {found.size()}, chart.pieces, chart.first_pieces.data(),
         searches.data(), searches.size(), slabs, found.data());
  const std::vector<Step<Mass>> winners = context.download(found.data(), found.size());
  for (Index block = 0; block < found.size(); ++block) {
    result.offer(block / slabs / searches.size(), block / slabs % searches.size(), winners[block]);
  }
}

}  // namespace

template <class Mass, class Base>
void EntrySweeper<Mass, Base>::sweep(const SweepPlan& plan, const SweepSink<Mass>& sink) {
  const auto cut_keys = context_.upload(plan.cuts);
  const auto searches = context_.upload(plan.searches);
  const Cuts cuts = plan.cuts_at(cut_keys.data());
  const auto fold_and_search = [&](const Chart<Mass>& chart, auto fold) {
    const auto slots = context_.array<Index>(chart.pieces.count);
    const auto sums = context_.array<Sums<Mass>>(chart.pieces.count);
    fold(slots.data(), sums.data());
    SweepResult<Mass> result(plan, context_.download(chart.ids.data(), chart.ids.size()),
                             context_.download(chart.totals.data(), chart.totals.size()));
    add_up(context_, slots, sums, result);
    search(context_, chart, searches, result);
    sink(result);
  };
  const Entries<Mass> entries = sorted_entries();
  if constexpr (!is_weight<Mass>) {
    if (!entries.total.empty()) {
      Chart<Mass> chart(context_, entries, 0, entries.size, cuts, fused_piece_entries);
      return fold_and_search(chart, [&](Index* slots, Sums<Mass>* sums) {
        run(context_,
            FusedFold{entries, chart.pieces.count, chart.starts.data(), plan, cuts, chart.carries.data(), slots, sums});
        chart.list_segments(context_, placement_);
      });
    }
  }
  for_each_window(context_, entries, cuts, placement_, [&](const Chart<Mass>& chart) {
    fold_and_search(chart, [&](Index* slots, Sums<Mass>* sums) {
      launch(context_, "folding", fold_kernel<Mass>, threads_for(chart.pieces.count), chart.pieces,
             static_cast<const FoldPlan&>(plan), cuts, slots, sums);
    });
  });
}

template <class Mass, class Base>
void EntrySweeper<Mass, Base>::trace(const Thinning& thinning, const StepSink<Mass>& sink) {
  for_each_window(context_, sorted_entries(), {}, placement_, [&](const Chart<Mass>& chart) {
    const Index count = chart.pieces.count;
    const auto device_offsets = context_.filled<Index>(count + 1);
    const auto run = [&](Index begin, Index end, Step<Mass>* steps) {
      launch(context_, "tracing curves", curve_kernel<Mass>, threads_for(end - begin), chart.pieces, begin, end,
             thinning, device_offsets.data(), steps);
    };
    run(0, count, nullptr);
    sum_counts(context_, device_offsets);
    const std::vector<Index> offsets = context_.download(device_offsets.data(), count + 1);
    const auto steps =
        context_.array<Step<Mass>>(std::min(offsets.back(), std::max(context_.window_entries() / 4, piece_entries)));
    for (Index begin = 0, end = 0; offsets[begin] < offsets.back(); begin = end) {
      end = std::ranges::upper_bound(offsets, offsets[begin] + steps.size()) - offsets.begin() - 1;
      run(begin, end, steps.data());
      sink(context_.download(steps.data(), offsets[end] - offsets[begin]));
    }
  });
}

template class EntrySweeper<Count>;
template class EntrySweeper<Weight>;
template class EntrySweeper<Count, RowStore<Count>>;
template class EntrySweeper<Weight, RowStore<Weight>>;

}  // namespace scoresweep::detail::gpu
