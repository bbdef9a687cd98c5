#include "eval/tally.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "eval/ranks.hpp"
#include "store/run_codec.hpp"
#include "store/run_merger.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index most_runs = 32;  // bounds what a range of the merge holds

}  // namespace

void put_census(Archive& out, const Census& census) {
  for (const std::uint64_t number : {census.rows, census.dropped, census.first_key, census.last_key}) out.put(number);
}

Census read_census(Reader& in) { return {in.number(), in.number(), Census::no_fault, in.number(), in.number()}; }

template <class Mass>
Tally<Mass>::Tally(Workspace& workspace, const StoreLayout& layout)
    : workspace_(workspace), lease_(workspace.enrol(*this)), layout_(layout), stores_(workspace.lanes().size()) {}

template <class Mass>
Tally<Mass>::~Tally() {
  workspace_.withdraw(lease_);
}

template <class Mass>
std::unique_ptr<RowStore<Mass>> Tally<Mass>::make_store(Lane& lane) {
  StoreLayout layout = layout_;
  if (stores_.size() > 1 && layout.expected_cells > 0) {
    layout.expected_cells = layout.expected_cells / std::ssize(stores_) + workspace_.batch_cells();
  }
  auto store = lane.backend().counting<Mass>().make_store(layout);
  if (store->bytes_with(1) <= workspace_.room(lane) || layout.expected_cells == 0) return store;
  layout_.expected_cells = 0;  // they will not all fit, so the store must grow by steps
  store.reset();
  return make_store(lane);
}

template <class Mass>
void Tally<Mass>::add(Lane& lane, const ScoreBatch& batch) {
  outlines_.clear();
  auto& store = stores_[lane.index()];
  if (!store) store = make_store(lane);
  workspace_.charge(lease_, lane, store->bytes_with(batch.cells()));
  workspace_.make_room(lane);
  if (!store) store = make_store(lane);
  store->add(batch);
  workspace_.charge(lease_, lane, store->bytes_with(0));
}

template <class Mass>
Census Tally<Mass>::census() {
  Census sum = retired_;
  for (const auto& store : stores_) sum += store ? store->census() : Census{};
  return sum;
}

template <class Mass>
void Tally<Mass>::evict(Lane& lane) {
  const auto& store = stores_[lane.index()];
  if (store && store->shed([&] { return workspace_.storage()->scratch(); })) {
    return workspace_.charge(lease_, lane, store->bytes_with(0));
  }
  retire(lane);
}

template <class Mass>
void Tally<Mass>::retire(Lane& lane) {
  auto& store = stores_[lane.index()];
  if (!store) return;
  RunWriter<Mass> writer(workspace_.storage());
  store->trace({}, [&](std::span<const Step<Mass>> steps) {
    for (const Step<Mass>& step : steps) writer.add(step);
  });
  Runs made;
  writer.finish(made);
  retired_ += store->census();
  store.reset();
  workspace_.charge(lease_, lane, 0);
  keep(made);
}

template <class Mass>
void Tally<Mass>::retire_all() {
  for (Lane& lane : workspace_.lanes()) retire(lane);
}

template <class Mass>
RowStore<Mass>* Tally<Mass>::sole_store() {
  const auto is_live = [](const auto& store) { return store != nullptr; };
  if (runs_.empty() && std::ranges::count_if(stores_, is_live) == 1)
    return std::ranges::find_if(stores_, is_live)->get();
  retire_all();
  return nullptr;
}

template <class Mass>
void Tally<Mass>::keep(const Runs& runs) {
  for (const auto& run : runs) {
    runs_.push_back(run);
    if (std::ssize(runs_) > most_runs) merge_smallest(most_runs / 2);
  }
}

template <class Mass>
void Tally<Mass>::merge_smallest(Index count) {
  std::ranges::stable_sort(runs_, std::greater{}, [](const auto& run) { return run->blocks().size(); });
  RunMerger<Mass> merger(Runs(runs_.end() - count, runs_.end()), {}, workspace_.threads());
  RunWriter<Mass> writer(workspace_.storage());
  for (auto stretches = merger.next(); !stretches.empty(); stretches = merger.next()) {
    for (const TallyEntry<Mass>& entry : std::views::join(stretches)) writer.add(entry);
  }
  runs_.resize(runs_.size() - count);
  writer.finish(runs_);
}

template <class Mass>
void Tally<Mass>::distribute(Cluster& cluster) {
  retire_all();
  exchange_ranges<Mass>(cluster, workspace_, std::exchange(runs_, {}), [&](const Runs& received) { keep(received); });
  shared_ = place_shared_segments<Mass>(cluster, runs_);
  cluster_ = &cluster;
}

template <class Mass>
void Tally<Mass>::sweep(const SweepPlan& plan, const SweepSink<Mass>& sink) {
  const bool grouped = layout_.segments == Segments::by_group;
  std::vector<Outline<Mass>> outlines(grouped ? 0 : layout_.columns);
  const SweepSink<Mass> outlining = [&](const SweepResult<Mass>& result) {
    for (Index place = 0; !grouped && place < result.size(); ++place) {
      outlines[result.segments[place]] = {result.totals[place], result.sum(place).steps};
    }
    sink(result);
  };
  Stitcher<Mass> stitcher(outlining);
  const SweepSink<Mass> stitch = [&](const SweepResult<Mass>& result) { stitcher.add(result); };
  const auto sweep_own = [&](const SweepSink<Mass>& to) { sweep_runs(workspace_, runs_, shared_, plan, to); };
  if (RowStore<Mass>* store = sole_store()) {
    store->sweep(plan, outlining);
  } else if (cluster_ == nullptr) {
    sweep_own(stitch);
  } else if (grouped) {  // too many results to hold, so the ranks sweep in turn
    share_results<Mass>(*cluster_, plan, sweep_own, stitch);
  } else {
    std::vector<SweepResult<Mass>> own;
    sweep_own([&](const SweepResult<Mass>& result) {
      if (!own.empty() && own.back().segments == result.segments) return own.back().add_range(0, result);
      own.push_back(result);
    });
    share_results<Mass>(
        *cluster_, plan, [&](const SweepSink<Mass>& to) { std::ranges::for_each(own, std::cref(to)); }, stitch);
  }
  stitcher.finish();
  if (!plan.areas_only) outlines_ = std::move(outlines);
}

template <class Mass>
void Tally<Mass>::trace(const Thinning& thinning, const StepSink<Mass>& sink) {
  if (RowStore<Mass>* store = sole_store()) return store->trace(thinning, sink);
  const auto trace_own = [&](const StepSink<Mass>& to) { trace_runs(workspace_, runs_, shared_, thinning, to); };
  if (cluster_ == nullptr) return trace_own(sink);
  share_steps<Mass>(*cluster_, trace_own, sink);
}

template <class Mass>
const std::vector<Outline<Mass>>& Tally<Mass>::outlines() {
  if (outlines_.empty()) sweep({{layout_.codec}}, [](const SweepResult<Mass>& /*result*/) {});
  return outlines_;
}

template <class Mass>
void Tally<Mass>::write(Archive& out) {
  retire_all();
  if (out.compact && runs_.size() > 1) merge_smallest(std::ssize(runs_));
  put_census(out, retired_);
  out.put_runs(runs_);
}

/// A checksum shows that a run is what was written. This shows that it fits the tally, whoever wrote it.
template <class Mass>
void Tally<Mass>::check(const Run& run) const {
  const auto fits = [&](const TallyEntry<Mass>& entry) {
    const auto is_sane = [](Mass mass) {
      return to_double(mass) >= 0 && to_double(mass) < (is_weight<Mass> ? 1e150 : 0x1p62);
    };
    const Codec& codec = layout_.codec;
    return entry.key <= codec.last_key() && !codec.is_nan(codec.bits(entry.key)) && is_sane(entry.tied.positives) &&
           is_sane(entry.tied.negatives) &&
           (layout_.segments == Segments::by_group || entry.segment < static_cast<std::uint64_t>(layout_.columns));
  };
  std::vector<TallyEntry<Mass>> entries;
  std::optional<Position> last;
  Bytes buffer;
  for (const Block& block : run.blocks()) {
    entries.clear();
    decode_entries(run.read(block, buffer), entries);
    Counts<Mass> sum;
    for (const TallyEntry<Mass>& entry : entries) sum += entry.tied;
    const Counts<Mass> claimed = block.counts<Mass>();
    if (std::ssize(entries) != block.entries || block.entries > block_entries ||
        position_of(entries.front()) != block.first || last >= block.first || !std::ranges::all_of(entries, fits) ||
        pack(sum.positives) != pack(claimed.positives) || pack(sum.negatives) != pack(claimed.negatives)) {
      throw Malformed{};
    }
    last = position_of(entries.back());
  }
  if (!last) throw Malformed{};
}

template <class Mass>
void Tally<Mass>::absorb(ArchiveReader& in, std::span<const std::int32_t> renumbered) {
  outlines_.clear();
  retired_ += read_census(in);
  const Runs runs = in.runs();
  for (const auto& run : runs) {
    if (run->is_in_summary()) check(*run);
  }
  if (renumbered.empty()) {
    for (const auto& run : runs) keep({keep_in(workspace_.storage(), run)});
    return;
  }
  RunMerger<Mass> merger(runs, {}, 1);
  for (auto stretches = merger.next(); !stretches.empty(); stretches = merger.next()) {
    std::vector entries(stretches.front().begin(), stretches.front().end());
    for (TallyEntry<Mass>& entry : entries) {
      if (entry.segment >= renumbered.size()) throw Malformed{};
      entry.segment = static_cast<std::uint32_t>(renumbered[entry.segment]);
    }
    std::ranges::stable_sort(entries, {}, &TallyEntry<Mass>::segment);
    RunWriter<Mass> writer(workspace_.storage());
    for (const TallyEntry<Mass>& entry : entries) writer.add(entry);
    Runs made;
    writer.finish(made);
    keep(made);
  }
}

template <class Mass>
void Tally<Mass>::skip(ArchiveReader& in) {
  read_census(in);
  in.runs();
}

template class Tally<Count>;
template class Tally<Weight>;

}  // namespace scoresweep::detail
