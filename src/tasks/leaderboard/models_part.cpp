#include "tasks/leaderboard/models_part.hpp"

#include <algorithm>
#include <cmath>

#include "platform/parallel.hpp"
#include "schema/errors.hpp"
#include "tasks/figures/per_class.hpp"
#include "tasks/leaderboard/cluster_totals.hpp"
#include "tasks/leaderboard/pair_tests.hpp"
#include "tasks/multiclass/confusion_figures.hpp"

namespace scoresweep::detail {
namespace {

/// A row's weight, or 0 if the row is not used.
double used_weight(const Chunk& chunk, Index row) {
  if (chunk[Role::labels].as<std::int32_t>()[row] < 0) return 0;
  const double weight = chunk[Role::weights] ? chunk[Role::weights].value(row) : 1;
  return weight > 0 ? weight : 0;  // not NaN
}

template <class WeightT>
class ModelsPartOf final : public ModelsPart {
 public:
  ModelsPartOf(const SharedByParts& shared, bool slice)
      : shared_(shared), slots_(shared.judge.slots()), forecasts_(models(), std::vector<Weight>(slots_.size())) {
    for (std::size_t model = 0; model < models(); ++model)
      confusions_.push_back(std::make_unique<PairTable<WeightT>>(shared.task.workspace(), true));
    if (shared.task.shape().clustered) {
      clusters_ = std::make_unique<ClusterTotals>(shared.task, shared.columns, slice);
    } else {
      rows_ = std::make_unique<PairedSums>(shared.columns);
    }
  }

  void keep(const Chunk& chunk) override {
    const auto write = [&](Index first, Index count, double* columns) { write_columns(chunk, first, count, columns); };
    if (clusters_) clusters_->add(std::span(chunk[Role::clusters].as<std::int32_t>(), chunk.rows), write);
    if (rows_) rows_->add(chunk.rows, write, threads());
    if (slots_.bins == 0) return;
    constexpr Index least_shared_rows = 256;
    parallel_for(std::ssize(forecasts_), chunk.rows < least_shared_rows ? 1 : threads(),
                 [&](Index model, int /*worker*/) { add_forecasts(chunk, model); });
  }

  void add(Processor& processor, const Chunk& chunk, const Rows& rows) override {
    for (std::size_t model = 0; model < models(); ++model)
      confusions_[model]->add(processor, {rows, chunk[Role::labels], chunk[Role::of_model(model)]},
                              shared_.classes.size());
  }

  RowStats row_stats() override { return confusions_.front()->row_stats(); }

  void curve(const CurveSink& /*sink*/, Index /*max_points*/) override {
    throw input_error(ErrorCode::bad_input, {},
                      "a comparison of many classes keeps no scores, so it has no curves\nUse <multiclass()> for each "
                      "model.");
  }

  void write(Archive& out) override {
    for (std::size_t model = 0; model < models(); ++model) {
      confusions_[model]->write(out);
      for (const Weight& sum : forecasts_[model]) out.put(sum);
    }
    clusters_ ? clusters_->write(out) : rows_->write(out);
  }

  void merge_from(ArchiveReader& in, const Renumbering& renumbering) override {
    for (std::size_t model = 0; model < models(); ++model) {
      confusions_[model]->merge_from(in, renumbering.classes);
      for (Weight& sum : forecasts_[model]) sum += in.weight<Weight>();
    }
    clusters_ ? clusters_->merge_from(in, renumbering.clusters) : rows_->merge_from(in);
  }

  void mark_classes(std::vector<unsigned>& columns) override {
    for (const auto& confusion : confusions_) {
      for (const Pair<WeightT>& pair : confusion->pairs()) {
        columns[pair.actual] |= 1;
        columns[pair.predicted] |= 2;
      }
    }
  }

  MulticlassCompareFigures figures(const ClassOrder& order) override {
    const RowStats counted = row_stats();
    MulticlassCompareFigures all{counted.rows, counted.dropped};
    const PairedSums sums = clusters_ ? clusters_->paired_sums(shared_.clusters.size()) : *rows_;
    std::vector<const std::vector<Pair<WeightT>>*> cells;
    for (std::size_t model = 0; model < models(); ++model) {
      all.models.push_back({{{counted.rows, counted.dropped, order.names}}, shared_.options.names[model]});
      cells.push_back(&confusions_[model]->pairs());
    }
    parallel_for(std::ssize(cells), threads(), [&](Index model, int /*worker*/) {
      set_confusion_figures(all.models[model], *cells[model], order);
      set_means(all.models[model], model, sums);
    });
    test_pairs(all, sums, slots_, !is_weight<WeightT> && !clusters_, shared_.options);
    return all;
  }

  double unnormalised_rows(std::size_t model) const override {
    return to_double(forecasts_[model][ClassSums::unnormalised_rows]);
  }

 private:
  std::size_t models() const { return shared_.options.names.size(); }
  int threads() const { return shared_.task.workspace().threads(); }

  void write_columns(const Chunk& chunk, Index first, Index count, double* columns) const {
    double* const weights = columns;
    for (Index row = 0; row < count; ++row) weights[row] = used_weight(chunk, first + row);
    const auto* const truths = chunk[Role::labels].as<std::int32_t>() + first;
    for (std::size_t model = 0; model < models(); ++model) {
      const auto write = [&](int measure, auto value_of_row) {
        double* const totals = columns + shared_.columns.of(model, measure) * count;
        for (Index row = 0; row < count; ++row) totals[row] = weights[row] > 0 ? weights[row] * value_of_row(row) : 0;
      };
      const auto* const predicted = chunk[Role::of_model(model)].as<std::int32_t>() + first;
      write(Measures::right, [&](Index row) { return predicted[row] == truths[row]; });
      if (!chunk[outcome_places]) continue;  // hard predictions
      const auto* const places = chunk[outcome_places].as<std::int32_t>();
      const RowJudge::Outcomes& outcomes = shared_.judge.outcomes(model);
      for (int k = 0; k < slots_.top_k_count; ++k)
        write(Measures::top_k(k), [&](Index row) { return outcomes.ranks[places[first + row]] < slots_.top_k[k]; });
      if (slots_.bins > 0)
        write(Measures::loss(slots_), [&](Index row) { return outcomes.forecasts[places[first + row]].loss; });
    }
  }

  /// The sums of calibration that are not paired.
  void add_forecasts(const Chunk& chunk, std::size_t model) {
    Weight* const sums = forecasts_[model].data();
    for (Index row = 0; row < chunk.rows; ++row) {
      const double weight = used_weight(chunk, row);
      if (weight == 0) continue;
      const RowForecast& outcome =
          shared_.judge.outcomes(model).forecasts[chunk[outcome_places].as<std::int32_t>()[row]];
      const bool right =
          chunk[Role::of_model(model)].as<std::int32_t>()[row] == chunk[Role::labels].as<std::int32_t>()[row];
      add_to(sums + ClassSums::squared_error, weight * outcome.squared_error);
      add_to(sums + slots_.gap(bin_of(outcome.top_probability, slots_.bins)),
             weight * (outcome.top_probability - (right ? 1 : 0)));
      if (!outcome.normalised) add_to(sums + ClassSums::unnormalised_rows, 1);
    }
  }

  void set_confusion_figures(MulticlassFigures& figures, std::vector<Pair<WeightT>> cells,
                             const ClassOrder& order) const {
    if (!order.keeps_codes) {
      for (Pair<WeightT>& cell : cells) cell = {order.places[cell.actual], order.places[cell.predicted], cell.weight};
      sort_and_sum(cells);
    }
    Options options = shared_.options;
    if (clusters_) options.bootstrap = 0;  // it would redraw rows, not clusters
    set_confusion(figures, cells, options, false);
    set_averages(figures, options.zero_division, IgnoredLabels(options.ignore_label));
    // Many models of many classes, in many slices, would not fit in memory.
    figures.per_class = std::vector<ClassFigures>();
    figures.confusion_matrix = std::vector<ConfusionCell>();
  }

  void set_means(MulticlassFigures& figures, std::size_t model, const PairedSums& sums) const {
    const Weight all = sums.total_weight();
    const auto interval_of = [&](int measure) {
      const auto [share, error] = sums.mean(model, measure);
      const Weight hits = sums.total(model, measure);
      const double confidence = shared_.options.confidence;
      if (clusters_ && sums.units() < 2) return Interval{};
      // A share of 0 or 1 shows no variance, so each cluster then counts as one row.
      if (clusters_ && share > 0 && share < 1) return normal_interval(share, error, confidence, 0, 1);
      return share_interval(
          hits, {.high = all.high - hits.high, .squares = all.squares - hits.squares, .rows = all.rows}, confidence);
    };
    if (clusters_) {
      figures.cluster_count = static_cast<std::uint64_t>(sums.units());
      figures.accuracy_ci = interval_of(Measures::right);
      figures.accuracy_p_value = undefined;
    }
    for (int place = 0; place < slots_.top_k_count; ++place) {
      figures.top_k_accuracy[slots_.top_k[place]] = sums.mean(model, Measures::top_k(place)).value;
      figures.top_k_accuracy_ci[slots_.top_k[place]] = interval_of(Measures::top_k(place));
    }
    if (!shared_.judge.is_calibrated(model)) return;
    double gaps = 0;
    for (int bin = 0; bin < slots_.bins; ++bin) gaps += std::abs(to_double(forecasts_[model][slots_.gap(bin)]));
    figures.log_loss = sums.mean(model, Measures::loss(slots_)).value;
    figures.brier = ratio(to_double(forecasts_[model][ClassSums::squared_error]), all.high);
    figures.ece = ratio(gaps, all.high);
  }

  SharedByParts shared_;
  const ClassSums& slots_;
  std::vector<std::unique_ptr<PairTable<WeightT>>> confusions_;  ///< For each model.
  std::vector<std::vector<Weight>> forecasts_;                   ///< For each model, then each of `slots_`.
  std::unique_ptr<PairedSums> rows_;                             ///< Null if there are clusters.
  std::unique_ptr<ClusterTotals> clusters_;
};

}  // namespace

std::unique_ptr<ModelsPart> make_models_part(const SharedByParts& shared, bool slice) {
  return make_by_weight<ModelsPart, ModelsPartOf>(shared.task.shape().weighted, shared, slice);
}

}  // namespace scoresweep::detail
