// Scores of two classes, wherever they are: in the processors' stores, in runs, or shared among ranks.
#pragma once

#include <span>

#include "engine/store/archive.hpp"
#include "engine/tally/run_sweep.hpp"

namespace scoresweep::detail {

void put_row_stats(Archive& out, const RowStats& row_stats);
RowStats read_row_stats(Reader& in);

/// The end point of a segment's curve, and its number of steps.
template <class WeightT>
struct CurveSize {
  Counts<WeightT> total;
  Count steps = 0;
};

template <class WeightT>
class Tally final : private Spillable {
 public:
  Tally(Workspace& workspace, const StoreLayout& layout);
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  ~Tally() override;

  const StoreLayout& layout() const { return layout_; }
  /// Whether one processor does all its sweeping, so that it can be traced in place.
  bool has_one_home() const { return stores_.size() == 1 && communicator_ == nullptr; }

  void add(Processor& processor, const ScoreBatch& batch);
  /// Waits for the processors.
  RowStats row_stats();

  void sweep(const SweepPlan& plan, const SweepSink<WeightT>& sink);
  void trace(const Thinning& thinning, const StepSink<WeightT>& sink);
  /// For each column. It sweeps, unless the rows have been swept as they are.
  const std::vector<CurveSize<WeightT>>& curve_sizes();

  // For a tally that the host keeps by itself, with no back end:
  using EntrySink = std::function<void(std::span<const TallyEntry<WeightT>>)>;
  /// They ascend, and all have weight.
  void add_entries(std::span<const TallyEntry<WeightT>> entries);
  /// Gives `sink` all the entries, in order.
  void read_entries(const EntrySink& sink);
  /// Gives `sink` the entries that `write` wrote, and adds none.
  void read_archived(ArchiveReader& in, const EntrySink& sink) const;

  void write(Archive& out);
  /// Adds what `write` wrote. If `renumbered` is given, its segment s becomes `renumbered[s]`.
  void merge_from(ArchiveReader& in, std::span<const std::int32_t> renumbered = {});
  /// Passes over what `write` wrote.
  static void skip(ArchiveReader& in);

 private:
  void evict(Processor& processor) override;
  void distribute(Communicator& communicator) override;

  std::unique_ptr<RowStore<WeightT>> make_store(Processor& processor);
  /// A device holds float32 weights in less room. Its stores start again if a batch then has wider ones.
  void note_weights(const Rows& batch);
  /// Turns a processor's store into runs or, given `open_scratch`, lets it spill as it prefers.
  void spill(Processor& processor, const OpenScratch& open_scratch = {});
  void flush_all_to_runs();
  /// Stores that hold every row, in ascending ranges. None if that cannot be had.
  std::vector<RowStore<WeightT>*> ranges();
  /// Calls `work(ranges, started)`. Flushes every store instead, and returns false, if there are no ranges, or if a
  /// device runs out of memory before `work` has set `started`.
  template <class Work>
  bool use_stores(Work work);
  /// Brings the reservation up to date with what the stores hold.
  void recharge();
  void keep(const Runs& runs);
  void merge_smallest(Index count);
  /// Gives these runs and its own to the store as rows, if that is quicker than merging them. Returns whether it did.
  bool absorb(const Runs& runs);

  Workspace& workspace_;
  Workspace::ReservationHandle reservation_;
  StoreLayout layout_;
  std::vector<std::unique_ptr<RowStore<WeightT>>> stores_;  ///< For each processor.
  bool exchanged_ = false;                                  ///< The stores hold ascending ranges.
  bool overflowed_ = false;                                 ///< The stores have outgrown the budget.
  Runs runs_;
  RowStats flushed_;
  std::vector<CurveSize<WeightT>> curve_sizes_;
  Communicator* communicator_ = nullptr;
  SharedSegments<WeightT> shared_;
};

}  // namespace scoresweep::detail
