#include "engine/tally/tally.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "engine/mpi/ranks.hpp"
#include "engine/store/run_codec.hpp"
#include "engine/store/run_merger.hpp"
#include "engine/tally/run_checks.hpp"
#include "platform/parallel.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index most_runs = 32;  // bounds what a range of the merge holds

template <class WeightT, class Sink>
void read_merged(Runs runs, int threads, const Sink& sink) {
  RunMerger<WeightT> merger(std::move(runs), {}, threads);
  for (auto stretches = merger.next(); !stretches.empty(); stretches = merger.next()) {
    for (const auto stretch : stretches) sink(stretch);
  }
}

}  // namespace

void put_row_stats(Archive& out, const RowStats& row_stats) {
  for (const std::uint64_t number : {row_stats.rows, row_stats.dropped, row_stats.first_key, row_stats.last_key})
    out.put(number);
}

RowStats read_row_stats(Reader& in) { return {in.number(), in.number(), RowStats::no_fault, in.number(), in.number()}; }

template <class WeightT>
Tally<WeightT>::Tally(Workspace& workspace, const StoreLayout& layout)
    : workspace_(workspace),
      reservation_(workspace.add_reservation(*this)),
      layout_(layout),
      stores_(workspace.processors().size()) {}

template <class WeightT>
Tally<WeightT>::~Tally() {
  workspace_.remove_reservation(reservation_);
}

template <class WeightT>
std::unique_ptr<RowStore<WeightT>> Tally<WeightT>::make_store(Processor& processor) {
  StoreLayout layout = layout_;
  if (stores_.size() > 1 && layout.expected_cells > 0) {
    layout.expected_cells = layout.expected_cells / std::ssize(stores_) + workspace_.batch_cells();
  }
  auto store = processor.backend().make_store<WeightT>(layout);
  if (store->bytes_with(1) <= workspace_.room(processor) || layout.expected_cells == 0) return store;
  layout_.expected_cells = 0;  // they will not all fit, so the store must grow by steps
  store.reset();
  return make_store(processor);
}

template <class WeightT>
void Tally<WeightT>::note_weights(const Rows& batch) {
  const bool are_floats = !batch.weights || batch.weights.type == DataType::f32 || bytes_of(batch.weights.type) <= 2;
  if (workspace_.on_host()) return;
  if (layout_.float_weights && (!are_floats || batch.negative_weight != layout_.negative_weight)) flush_all_to_runs();
  if (std::ranges::any_of(stores_, [](const auto& store) { return store != nullptr; })) return;
  layout_.float_weights = are_floats;
  layout_.negative_weight = batch.negative_weight;
}

template <class WeightT>
void Tally<WeightT>::add(Processor& processor, const ScoreBatch& batch) {
  curve_sizes_.clear();
  exchanged_ = false;
  if constexpr (is_weight<WeightT>) note_weights(batch);
  auto& store = stores_[processor.index()];
  if (!store) store = make_store(processor);
  workspace_.charge(reservation_, processor, store->bytes_with(batch.cells()));
  workspace_.make_room(processor);
  if (!store) store = make_store(processor);
  try {
    store->add(batch);
  } catch (const DeviceFull&) {
    if (store->row_stats().rows == 0 && workspace_.room(processor) >= 0) throw;  // there is nothing to spill
    spill(processor);
    workspace_.make_room(processor);
    store = make_store(processor);
    store->add(batch);
  }
  workspace_.charge(reservation_, processor, store->bytes_with(0));
}

template <class WeightT>
RowStats Tally<WeightT>::row_stats() {
  RowStats sum = flushed_;
  for (const auto& store : stores_) sum += store ? store->row_stats() : RowStats{};
  return sum;
}

template <class WeightT>
void Tally<WeightT>::evict(Processor& processor) {
  overflowed_ = true;
  spill(processor, [&] { return workspace_.storage()->scratch(); });
}

template <class WeightT>
void Tally<WeightT>::spill(Processor& processor, const OpenScratch& open_scratch) {
  auto& store = stores_[processor.index()];
  if (!store) return;
  exchanged_ = false;
  RunWriter<WeightT> writer(workspace_.storage());
  Runs made;
  const auto add_steps = [&](std::span<const Step<WeightT>> steps) { writer.add(steps); };
  const auto end_run = [&] { std::ranges::copy(writer.finish(), std::back_inserter(made)); };
  std::vector<BlockEncoder<WeightT>> parts(processor.limits().sweepers);
  const auto add_to_part = [&](Index part, const TallyColumns<WeightT>& entries) { parts[part].add(entries); };
  const auto join_parts = [&] {
    for (BlockEncoder<WeightT>& part : parts) {
      part.flush();
      writer.take_blocks(part);
    }
  };
  if (store->spill({add_steps, add_to_part, join_parts, end_run, open_scratch}) == Spilled::to_scratch)
    return workspace_.charge(reservation_, processor, store->bytes_with(0));
  flushed_ += store->row_stats();
  store.reset();
  workspace_.charge(reservation_, processor, 0);
  keep(made);
}

template <class WeightT>
void Tally<WeightT>::flush_all_to_runs() {
  for (Processor& processor : workspace_.processors()) spill(processor);
}

template <class WeightT>
void Tally<WeightT>::recharge() {
  for (const Processor& processor : workspace_.processors()) {
    if (const auto& store = stores_[processor.index()])
      workspace_.charge(reservation_, processor, store->bytes_with(0));
  }
}

template <class WeightT>
std::vector<RowStore<WeightT>*> Tally<WeightT>::ranges() {
  if (!runs_.empty()) return {};
  std::vector<RowStore<WeightT>*> live;
  std::vector<Index> room;
  for (const Processor& processor : workspace_.processors()) {
    if (!stores_[processor.index()]) continue;
    live.push_back(stores_[processor.index()].get());
    room.push_back(workspace_.room(processor));
  }
  if (live.size() > 1 && !exchanged_)
    exchanged_ = dynamic_cast<DeviceStore<WeightT>&>(*live.front()).exchange(live, room);
  return live.size() == 1 || exchanged_ ? live : std::vector<RowStore<WeightT>*>{};
}

template <class WeightT>
template <class Work>
bool Tally<WeightT>::use_stores(Work work) {
  bool started = false;
  try {
    if (const std::vector<RowStore<WeightT>*> stores = ranges(); !stores.empty()) {
      work(stores, started);
      recharge();
      return true;
    }
  } catch (const DeviceFull&) {
    if (started) throw;
  }
  flush_all_to_runs();
  return false;
}

template <class WeightT>
void Tally<WeightT>::keep(const Runs& runs) {
  for (const auto& run : runs) {
    runs_.push_back(run);
    if (std::ssize(runs_) > most_runs) merge_smallest(most_runs / 2);
  }
}

template <class WeightT>
void Tally<WeightT>::merge_smallest(Index count) {
  std::ranges::stable_sort(runs_, std::greater{}, [](const auto& run) { return run->blocks().size(); });
  RunWriter<WeightT> writer(workspace_.storage());
  read_merged<WeightT>(Runs(runs_.end() - count, runs_.end()), workspace_.threads(),
                       [&](std::span<const TallyEntry<WeightT>> entries) { writer.add(entries); });
  runs_.resize(runs_.size() - count);
  std::ranges::copy(writer.finish(), std::back_inserter(runs_));
}

template <class WeightT>
void Tally<WeightT>::distribute(Communicator& communicator) {
  flush_all_to_runs();
  exchange_ranges<WeightT>(communicator, workspace_, std::exchange(runs_, {}),
                           [&](const Runs& received) { keep(received); });
  shared_ = offsets_of_shared_segments<WeightT>(communicator, runs_);
  communicator_ = &communicator;
}

template <class WeightT>
void Tally<WeightT>::sweep(const SweepPlan& plan, const SweepSink<WeightT>& sink) {
  const bool grouped = layout_.segments == Segments::by_group;
  std::vector<CurveSize<WeightT>> curve_sizes(grouped ? 0 : layout_.columns);
  const SweepSink<WeightT> noting_sizes = [&](const SweepResult<WeightT>& result) {
    for (Index place = 0; !grouped && place < result.size(); ++place) {
      curve_sizes[result.segments[place]] = {result.totals[place], result.sum(place).steps};
    }
    sink(result);
  };
  ResultJoiner<WeightT> joiner(noting_sizes);
  const SweepSink<WeightT> join = std::ref(joiner);
  const auto sweep_own = [&](const SweepSink<WeightT>& to) { sweep_runs(workspace_, runs_, shared_, plan, to); };
  const auto sweep_stores = [&](const std::vector<RowStore<WeightT>*>& stores, bool& started) {
    const SweepSink<WeightT> pass_on = [&](const SweepResult<WeightT>& result) {
      started = true;
      (stores.size() == 1 ? noting_sizes : join)(result);
    };
    if (stores.size() == 1 || grouped) {  // groups have too many results to hold, so the devices sweep in turn
      for (RowStore<WeightT>* const store : stores) store->sweep(plan, pass_on);
      return;
    }
    std::vector<std::vector<SweepResult<WeightT>>> results(stores.size());
    parallel_for(std::ssize(stores), static_cast<int>(stores.size()), [&](Index range, int /*worker*/) {
      stores[range]->sweep(plan, [&](const SweepResult<WeightT>& result) { results[range].push_back(result); });
    });
    std::ranges::for_each(std::views::join(results), pass_on);
  };
  const auto sweep_all_runs = [&] {
    if (communicator_ == nullptr) return sweep_own(join);
    if (grouped) return share_results<WeightT>(*communicator_, plan, sweep_own, join);  // the ranks too sweep in turn
    std::vector<SweepResult<WeightT>> own;
    sweep_own([&](const SweepResult<WeightT>& result) {
      if (!own.empty() && own.back().segments == result.segments) return own.back().add_range(0, result);
      own.push_back(result);
    });
    share_results<WeightT>(
        *communicator_, plan, [&](const SweepSink<WeightT>& to) { std::ranges::for_each(own, std::cref(to)); }, join);
  };
  if (!use_stores(sweep_stores)) sweep_all_runs();
  joiner.finish();
  if (!plan.areas_only && !plan.searches_only) curve_sizes_ = std::move(curve_sizes);
}

template <class WeightT>
void Tally<WeightT>::trace(const Thinning& thinning, const StepSink<WeightT>& sink) {
  const auto trace_stores = [&](const std::vector<RowStore<WeightT>*>& stores, bool& started) {
    for (RowStore<WeightT>* const store : stores) {
      store->trace(thinning, [&](std::span<const Step<WeightT>> steps) {
        started = true;
        sink(steps);
      });
    }
  };
  if (use_stores(trace_stores)) return;
  const auto trace_own = [&](const StepSink<WeightT>& to) { trace_runs(workspace_, runs_, shared_, thinning, to); };
  if (communicator_ == nullptr) return trace_own(sink);
  share_steps<WeightT>(*communicator_, trace_own, sink);
}

template <class WeightT>
const std::vector<CurveSize<WeightT>>& Tally<WeightT>::curve_sizes() {
  if (curve_sizes_.empty()) sweep({{layout_.codec}}, [](const SweepResult<WeightT>& /*result*/) {});
  return curve_sizes_;
}

template <class WeightT>
void Tally<WeightT>::add_entries(std::span<const TallyEntry<WeightT>> entries) {
  RunWriter<WeightT> writer(workspace_.storage());
  writer.add(entries);
  keep(writer.finish());
}

template <class WeightT>
void Tally<WeightT>::read_entries(const EntrySink& sink) {
  if (communicator_ == nullptr) return read_merged<WeightT>(runs_, workspace_.threads(), sink);
  trace({}, [&](std::span<const Step<WeightT>> steps) {
    sink(std::vector<TallyEntry<WeightT>>(steps.begin(), steps.end()));
  });
}

template <class WeightT>
void Tally<WeightT>::read_archived(ArchiveReader& in, const EntrySink& sink) const {
  read_row_stats(in);
  const Runs runs = in.runs();
  for (const auto& run : runs) {
    if (run->is_in_summary()) check_run<WeightT>(*run, layout_, workspace_.threads());
  }
  read_merged<WeightT>(runs, workspace_.threads(), sink);
}

template <class WeightT>
void Tally<WeightT>::write(Archive& out) {
  flush_all_to_runs();
  if (out.compact && runs_.size() > 1) merge_smallest(std::ssize(runs_));
  put_row_stats(out, flushed_);
  out.put_runs(runs_);
}

template <class WeightT>
bool Tally<WeightT>::absorb(const Runs& runs) {
  if constexpr (is_weight<WeightT>) {
    return false;
  } else {
    if (!workspace_.on_host() || overflowed_ || layout_.segments != Segments::none) return false;
    Processor& processor = workspace_.processors().front();
    auto& store = stores_.front();
    Runs all = runs_;
    all.insert(all.end(), runs.begin(), runs.end());
    Index entries = 0;
    for (const auto& run : all) {
      for (const Block& block : run->blocks()) entries += block.entries;
    }
    std::unique_ptr<RowStore<Count>> fresh = store ? nullptr : make_store(processor);
    if (!(store ? store : fresh)->absorbs(entries)) return false;
    if (fresh) store = std::move(fresh);
    runs_.clear();
    constexpr Index most_entries = Index{1} << 40;
    const Index step = ceil_div(workspace_.batch_cells(), block_entries);
    for (const auto& run : all) {
      for (Index first = 0, count = 0; first < std::ssize(run->blocks()); first += count) {
        count = std::min(step, std::ssize(run->blocks()) - first);
        workspace_.make_room(processor);
        if (!store) (store = make_store(processor))->absorbs(most_entries);
        read_checked_columns(*run, first, count, layout_, processor.limits().sweepers,
                             [&](int worker, const TallyColumns<Count>& read) { store->absorb(worker, read); });
        recharge();
      }
    }
    return true;
  }
}

template <class WeightT>
void Tally<WeightT>::merge_from(ArchiveReader& in, std::span<const std::int32_t> renumbered) {
  curve_sizes_.clear();
  flushed_ += read_row_stats(in);
  const Runs runs = in.runs();
  const bool from_summary = !runs.empty() && runs.front()->is_in_summary();
  if (from_summary && renumbered.empty() && absorb(runs)) return;
  for (const auto& run : runs) {
    if (from_summary) check_run<WeightT>(*run, layout_, workspace_.threads());
  }
  if (renumbered.empty()) {
    for (const auto& run : runs) keep({keep_in(workspace_.storage(), run)});
    return;
  }
  read_merged<WeightT>(runs, 1, [&](std::span<const TallyEntry<WeightT>> stretch) {
    std::vector entries(stretch.begin(), stretch.end());
    for (TallyEntry<WeightT>& entry : entries) {
      if (entry.segment >= renumbered.size()) throw Malformed{};
      entry.segment = static_cast<std::uint32_t>(renumbered[entry.segment]);
    }
    std::ranges::stable_sort(entries, {}, &TallyEntry<WeightT>::segment);
    add_entries(entries);
  });
}

template <class WeightT>
void Tally<WeightT>::skip(ArchiveReader& in) {
  read_row_stats(in);
  in.runs();
}

template class Tally<Count>;
template class Tally<Weight>;

}  // namespace scoresweep::detail
