#include "tasks/binary/bootstrap.hpp"

#include <algorithm>
#include <cmath>

#include "engine/mpi/collective.hpp"
#include "engine/tally/step_tables.hpp"
#include "platform/extended.hpp"
#include "platform/interrupt.hpp"
#include "platform/workers.hpp"
#include "tasks/binary/equal_errors.hpp"
#include "tasks/binary/rows_by_table.hpp"
#include "tasks/figures/calibration.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index width = ReplicateWeights::width;
constexpr Index bucket_bytes = width * sizeof(Count);

Index channels_for(const RateOptions& options) { return ceil_div(options.bootstrap, width); }

/// Every replicate's areas, folded a range of steps at a time.
class AreaReducer {
 public:
  AreaReducer(Processor& processor, Index channels, Counts<double> scale)
      : processor_(processor), scale_(scale), sums_(channels * width) {}

  /// Has each replicate meet a cap of its own too. `totals` are the replicates' scaled weights.
  void add_cap(const Search& cap, const std::vector<Counts<Count>>& totals) {
    const bool of_recall = cap.goal == Goal::reach_recall;
    std::vector<Count> limits(totals.size());
    for (std::size_t replicate = 0; replicate < totals.size(); ++replicate) {
      const Extended share =
          cap.limit * Extended(of_recall ? totals[replicate].positives : totals[replicate].negatives);
      // The limit is a decimal that was rounded, so a share that all but equals it meets it.
      limits[replicate] =
          static_cast<Count>(of_recall ? std::ceil((share * (1 - 0x1p-52)).value()) : (share * (1 + 0x1p-52)).value());
    }
    caps_.push_back({{processor_, std::move(limits)}, of_recall, std::vector<Count>(totals.size())});
  }

  void fold(const ReplicateWeights& drawn, Index first_channel, Index channels) {
    FoldReplicates folding{drawn, channels, scale_};
    const ProcessorArray<ReplicateSums> tiles(processor_, channels * width * folding.tiles());
    folding.sums = tiles.data();
    const auto for_each_tile = [&](auto visit) {
      processor_.backend().run({folding});
      const std::vector<ReplicateSums> found = tiles.read(tiles.size());
      for (Index tile = 0; tile < tiles.size(); ++tile)
        visit(sums_[first_channel * width + tile / folding.tiles()], found[tile]);
    };
    std::vector<Counts<Count>> starts;
    for_each_tile([&](ReplicateSums& whole, const ReplicateSums& tile) {
      starts.push_back(whole.counts);
      whole.counts += tile.counts;
    });
    const ProcessorArray<Counts<Count>> above(processor_, std::move(starts));
    folding.above = above.data();
    for_each_tile([](ReplicateSums& whole, const ReplicateSums& tile) {
      whole.misordered += tile.misordered;
      whole.precision += tile.precision;
    });
    for (Cap& cap : caps_) {
      folding.caps = cap.limits.data() + first_channel * width;
      folding.caps_recall = cap.of_recall;
      for_each_tile([&](const ReplicateSums& whole, const ReplicateSums& tile) {
        cap.selected[&whole - sums_.data()] += tile.at_cap;
      });
    }
  }

  /// Sets the areas, and starts again. With `communicator`, each rank has folded its own replicates.
  void finish(Replicates& replicates, Index count, Communicator* communicator) {
    combine_over_ranks(communicator, sums_,
                       [](const ReplicateSums& a, const ReplicateSums& b) { return a.counts.empty() ? b : a; });
    for (const ReplicateSums& sums : std::span(sums_).first(count)) {
      const double positives = to_double(sums.counts.positives);
      replicates.roc_auc.push_back(
          clip_to_unit(1 - ratio(sums.misordered, positives * to_double(sums.counts.negatives))));
      replicates.average_precision.push_back(clip_to_unit(ratio(sums.precision, positives)));
    }
    for (const Cap& cap : caps_) {
      std::vector<double>& rates = replicates.at_caps.emplace_back();
      for (Index replicate = 0; replicate < count; ++replicate) {
        const auto [positives, negatives] = sums_[replicate].counts;
        const double share =
            ratio(to_double(cap.selected[replicate]), to_double(cap.of_recall ? negatives : positives));
        rates.push_back(positives == 0 || negatives == 0 ? undefined : cap.of_recall ? 1 - share : share);
      }
    }
    std::ranges::fill(sums_, ReplicateSums{});
  }

 private:
  struct Cap {
    ProcessorArray<Count> limits;
    bool of_recall;
    std::vector<Count> selected;
  };

  Processor& processor_;
  Counts<double> scale_;
  std::vector<Cap> caps_;
  std::vector<ReplicateSums> sums_;
};

Counts<Count> total_of(std::span<const Counts<Count>> sections) {
  Counts<Count> total;
  for (const Counts<Count>& section : sections) total += section;
  return total;
}

/// Puts a class's whole weight near 2^56, which leaves room for any draw.
double scale_for(double total) { return total > 0 ? std::ldexp(1, 56 - std::ilogb(total)) : 1; }

/// Draws one model's rows into the buckets of a table, and into the sections between its thresholds.
class RowDrawer {
 public:
  RowDrawer(BinaryRows& rows, RowsByTable divided, const Codec& codec, const std::vector<Key>& cuts,
            Counts<double> scale, const BinaryOptions& options)
      : rows_(rows),
        divided_(std::move(divided)),
        processor_(rows.task().workspace().processors().front()),
        channels_(channels_for(options)),
        batch_rows_(rows.batch_rows(sizeof(Draw) / 8 + std::ssize(rows.task().shape().model_types()))),
        draws_(processor_, batch_rows_),
        cuts_(processor_, cuts),
        sections_(processor_, channels_ * width * 2 * (cuts_.size() + 1)) {
    const Names& names = rows.clusters();
    std::vector<std::uint64_t> ids(names.size());
    for (std::int32_t code = 0; code < names.size(); ++code)
      ids[code] = checksum_of({reinterpret_cast<const std::uint8_t*>(names[code].data()), names[code].size()});
    cluster_ids_ = {processor_, std::move(ids)};
    sections_.clear(sections_.size());
    plan_.stream = scramble(options.seed);
    plan_.cluster_ids = cluster_ids_.data();
    plan_.scale = {scale.positives, scale.negatives / options.negative_rate.value_or(1)};
    plan_.codec = codec;
    plan_.cuts = {cuts_.data(), cuts_.size()};
    plan_.draws = draws_.data();
  }

  /// One pass over the rows of the table at `place`. A table's channels come in order, and the sections are to be drawn
  /// once for each.
  void draw(Index place, const StepTable& table, const ReplicateWeights& curve, const ReplicateRange& range,
            bool with_sections) {
    const ReplicateWeights own_sections{sections().at(range.first_channel, 0), with_sections ? sections().buckets : 0};
    const auto resample = [&](Index rows) {
      processor_.backend().run({ResampleRows{range, draws_.data(), rows, curve, own_sections}});
    };
    if (range.first_channel > 0 && lone_batch_rows_ > 0) return resample(lone_batch_rows_);
    WriteDraws job = plan_;
    job.table = table;
    Index batches = 0;
    divided_.replay(place, batch_rows_, [&](const KeptBatch& batch, Column scores) {
      job.batch = batch;
      job.rows = batch.rows;
      job.scores = scores;
      job.codes = batch.codes;
      processor_.backend().run({job});
      resample(batch.rows);
      ++batches;
    });
    lone_batch_rows_ = batches == 1 ? job.rows : 0;
  }

  /// Draws all the rows into the sections alone.
  void draw_sections() {
    constexpr Index most_channels = 64;  // so that progress shows
    for (Index place = 0; place < divided_.tables(); ++place) {
      for (Index first = 0, count = 0; first < channels_; first += count) {
        count = std::min(most_channels, channels_ - first);
        const WorkShare share(to_double(count) / to_double(channels_ * divided_.tables()));
        draw(place, {}, {}, {0, first, count}, true);
      }
    }
  }

  /// Calls `visit` for each of the first `count` replicates, with each class's scaled weight in each section.
  template <class Visit>
  void for_each_replicate(Index count, Visit visit) {
    std::vector<Count> weights = sections_.read(sections_.size());
    combine_over_ranks(rows_.task().communicator(), weights);
    const ReplicateWeights drawn{weights.data(), sections().buckets};
    std::vector<Counts<Count>> own(drawn.buckets / 2);
    for (Index replicate = 0; replicate < count; ++replicate) {
      const auto weight = [&](Index bucket) { return drawn.at(replicate / width, bucket)[replicate % width]; };
      for (Index section = 0; section < std::ssize(own); ++section)
        own[section] = {weight(2 * section + 1), weight(2 * section)};
      visit(std::span<const Counts<Count>>(own));
    }
  }

  /// Each replicate's scaled weight of each class, once the sections are drawn.
  std::vector<Counts<Count>> totals() {
    std::vector<Counts<Count>> all;
    for_each_replicate(channels_ * width,
                       [&](std::span<const Counts<Count>> weights) { all.push_back(total_of(weights)); });
    return all;
  }

 private:
  ReplicateWeights sections() const { return {sections_.data(), 2 * (cuts_.size() + 1)}; }

  BinaryRows& rows_;
  RowsByTable divided_;
  Processor& processor_;
  Index channels_;
  Index batch_rows_;
  ProcessorArray<Draw> draws_;
  Index lone_batch_rows_ = 0;  ///< If the last table had one batch, its draws serve all channels.
  ProcessorArray<Key> cuts_;
  ProcessorArray<Count> sections_;
  ProcessorArray<std::uint64_t> cluster_ids_;
  WriteDraws plan_;
};

/// The steps of the tables that rows are drawn into. Collective.
Index steps_to_draw_into(const Task& task, Index steps, Index spare) {
  Workspace& workspace = task.workspace();
  const Index fitting = spare / (OwnedStepTable::step_bytes + StepTable::per_step * bucket_bytes);
  constexpr Index cached_steps = 511;  // whose weights, for a thread's channels, stay in the second-level cache
  const Index cached = std::max(cached_steps, ceil_div(steps, RowPartition::ample_parts(workspace)));
  const bool divides = workspace.on_host() && steps > 8 * cached_steps;
  return least_over_ranks(task.communicator(), divides ? std::min(cached, fitting) : fitting);
}

/// Draws and folds one table after another, for some channels at a time.
template <class WeightT>
void draw_curves(const Task& task, Tally<WeightT>& tally, Index most_steps, Index channels, Index spare,
                 bool with_sections, RowDrawer& drawer, AreaReducer& reducer) {
  Workspace& workspace = task.workspace();
  Processor& processor = workspace.processors().front();
  const Index steps = std::min(most_steps, most_positive_steps(tally.curve_sizes().front()));
  const Index channel_bytes = StepTable::per_step * (steps + 1) * bucket_bytes;
  // More channels at once would save few passes, and their weights would leave the cache.
  const Index wanted = workspace.on_host() ? Index{8} * workspace.threads() : ceil_div(1 << 28, channel_bytes);
  const Index most_channels =
      least_over_ranks(task.communicator(), std::clamp<Index>(std::min(spare / channel_bytes, wanted), 1, channels));
  const ProcessorArray<Count> weights(processor, most_channels * channel_bytes / Index{sizeof(Count)});
  Index place = 0;
  for_each_step_table(tally, processor, most_steps, true, [&](const OwnedStepTable& held) {
    const WorkShare of_table(held.share);
    const ReplicateWeights drawn{weights.data(), held.table.buckets()};
    for (Index first = 0, count = 0; first < channels; first += count) {
      count = std::min(most_channels, channels - first);
      const WorkShare of_channels(to_double(count) / to_double(channels));
      weights.clear(count * drawn.buckets * width);
      drawer.draw(place, held.table, drawn, {0, first, count}, with_sections);
      if (task.communicator() != nullptr) {
        std::vector<Count> all = weights.read(count * drawn.buckets * width);
        combine_over_ranks(task.communicator(), all);
        weights.assign(all);
      }
      reducer.fold(drawn, first, count);
    }
    ++place;
  });
}

}  // namespace

void bootstrap_tally(Tally<Count>& tally, const Task& task, const RateOptions& options,
                     const std::function<void(std::uint64_t, const Replicates&)>& sink) {
  constexpr Index table_steps = 2047;  // the same everywhere, so that sums are rounded alike
  const WorkerScope workers;
  Workspace& workspace = task.workspace();
  Processor& processor = workspace.processors().front();
  Communicator* const communicator = task.communicator();
  const Index channels = channels_for(options), ranks = communicator != nullptr ? communicator->size() : 1,
              rank = communicator != nullptr ? communicator->rank() : 0;
  const Index end = channels * (rank + 1) / ranks,
              channel_bytes = StepTable::per_step * (table_steps + 1) * bucket_bytes;
  const Index most_channels =
      std::clamp<Index>(std::min(spare_bytes(workspace), 8 * workspace.batch_cells()) / channel_bytes, 1, channels);
  const ProcessorArray<Count> weights(processor, most_channels * channel_bytes / Index{sizeof(Count)});
  AreaReducer reducer(processor, channels, {1, 1});
  for_each_step_table(tally, processor, table_steps, false, [&](const OwnedStepTable& held) {
    const WorkShare share(held.share);
    const ReplicateWeights drawn{weights.data(), held.table.buckets()};
    for (Index first = channels * rank / ranks; first < end; first += most_channels) {
      const Index count = std::min(most_channels, end - first);
      processor.backend().run(
          {ResampleTally{{random_at(scramble(options.seed), held.segment), first, count}, held.table, drawn}});
      reducer.fold(drawn, first, count);
    }
    if (!held.ends_segment) return;
    Replicates replicates;
    reducer.finish(replicates, options.bootstrap, communicator);
    sink(held.segment, replicates);
  });
}

std::vector<DrawnTable> bootstrap_table(const Rates& rates, const RateOptions& options, std::uint64_t stream) {
  std::vector<DrawnTable> tables(options.bootstrap);
  for (Index replicate = 0; replicate < options.bootstrap; ++replicate) {
    InterruptScope::check();
    const std::uint64_t own = random_at(random_at(scramble(~options.seed), stream), replicate);
    const auto cell = [&](Number count, int place) {
      return to_double(redraw(static_cast<Count>(exactly(count)), random_at(own, place)));
    };
    tables[replicate] = {{cell(rates.tp, 0), cell(rates.fp, 1)}, {cell(rates.fn, 2), cell(rates.tn, 3)}};
  }
  return tables;
}

template <class WeightT>
Replicates bootstrap_rows(BinaryRows& rows, std::size_t index, const SweptModel<WeightT>& model, const Caps& caps,
                          const BinaryOptions& options) {
  const WorkerScope workers;
  Workspace& workspace = rows.task().workspace();
  Processor& processor = workspace.processors().front();
  Communicator* const communicator = rows.task().communicator();
  const bool draws_eer = model.figures->eer > 0 && std::isnan(model.figures->eer_ci.low);
  std::vector<Key> cuts = draws_eer ? cuts_around_eer(model) : std::vector<Key>{};
  for (const ChosenThreshold& choice : model.choices) {
    if (choice.last) cuts.push_back(*choice.last);
  }
  std::ranges::sort(cuts);
  const Counts<double> scale{scale_for(model.figures->positives), scale_for(model.figures->negatives)};
  const Index channels = channels_for(options), spare = least_over_ranks(communicator, spare_bytes(workspace) / 2);
  const bool has_curve = model.tally != nullptr && options.only.ranking && model.figures->positives > 0;
  const Index most_steps =
      has_curve ? steps_to_draw_into(rows.task(), most_positive_steps(model.tally->curve_sizes().front()), spare) : 0;
  RowsByTable divided(rows, index, model.codec, has_curve ? table_bounds(*model.tally, most_steps) : std::vector<Key>{},
                      RowsByTable::Keep::all);
  RowDrawer drawer(rows, std::move(divided), model.codec, cuts, scale, options);
  Replicates replicates;
  if (!has_curve || !caps.empty()) {  // caps are shares of totals, so those come first
    const WorkShare share(has_curve ? 0.4 : 1);
    drawer.draw_sections();
  }
  if (has_curve) {
    const WorkShare share(caps.empty() ? 1 : 0.6);
    AreaReducer reducer(processor, channels, scale);
    for (const auto& [place, cap] : caps) reducer.add_cap(cap, drawer.totals());
    draw_curves(rows.task(), *model.tally, most_steps, channels, spare, caps.empty(), drawer, reducer);
    reducer.finish(replicates, options.bootstrap, nullptr);
  }
  const auto unscaled = [&](std::span<const Counts<Count>> weights) {
    const auto [positives, negatives] = total_of(weights);
    return Counts<double>{to_double(positives) / scale.positives, to_double(negatives) / scale.negatives};
  };
  replicates.tables.resize(model.choices.size());
  drawer.for_each_replicate(options.bootstrap, [&](std::span<const Counts<Count>> weights) {
    for (std::size_t point = 0; point < model.choices.size(); ++point) {
      const Index selected = sections_through(cuts, model.choices[point].last);
      replicates.tables[point].push_back({unscaled(weights.first(selected)), unscaled(weights.subspan(selected))});
    }
    if (draws_eer) replicates.eer.push_back(eer_of_sections(weights, total_of(weights)));
  });
  return replicates;
}

SCORESWEEP_FOR_BOTH_WEIGHTS(bootstrap_rows);

}  // namespace scoresweep::detail
