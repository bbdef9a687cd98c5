#include "tasks/binary/binary_part.hpp"

#include <cmath>

#include "engine/tally/pair_table.hpp"
#include "schema/errors.hpp"
#include "stats/distributions.hpp"
#include "tasks/binary/cap_intervals.hpp"
#include "tasks/compare/comparison.hpp"
#include "tasks/figures/curves.hpp"
#include "tasks/figures/per_class.hpp"
#include "tasks/figures/uncertainty.hpp"
#include "tasks/groups/group_figures.hpp"
#include "tasks/images/region_overlap.hpp"

namespace scoresweep::detail {
namespace {

template <class WeightT>
class BinaryPartOf final : public BinaryPart {
 public:
  BinaryPartOf(const Task& task, const CompareOptions& options, const Names& clusters, bool slice)
      : task_(task), options_(options), slice_(slice) {
    const Shape& shape = task.shape();
    if (needs_rows(shape, options))
      rows_ = std::make_unique<BinaryRows>(task, clusters, 1 / options.negative_rate.value_or(1), slice);
    for (const DataType type : shape.model_types()) {
      if (!shape.score_type) {
        pairs_.push_back(std::make_unique<PairTable<WeightT>>(task.workspace(), slice));
        continue;
      }
      const auto make = [&](Segments segments) {
        return task.make_tally<WeightT>(codec_of(type, options), segments, 1, slice);
      };
      models_.push_back({make(Segments::none), shape.group_type ? make(Segments::by_group) : nullptr});
      if (options.aupro) models_.back().regions = std::make_unique<RegionOverlap>(task, codec_of(type, options), slice);
    }
  }

  void keep(const Chunk& chunk) override {
    if (rows_) rows_->add(chunk);
    for (std::size_t model = 0; options_.aupro && !only_pools() && model < models_.size(); ++model)
      models_[model].regions->add(chunk, chunk[Role::of_model(model)]);
  }

  void add(Processor& processor, const Chunk& chunk, const Rows& shared) override {
    Rows rows = shared;
    rows.negative_weight = 1 / options_.negative_rate.value_or(1);
    for (std::size_t model = 0; model < pairs_.size(); ++model)
      pairs_[model]->add(processor, {rows, chunk[Role::labels], chunk[chunk.output_of(model)]}, 2);
    const Field& groups = chunk[Role::groups];
    for (std::size_t model = 0; model < models_.size(); ++model) {
      const ScoreBatch batch{rows,
                             1,
                             chunk[Role::of_model(model)],
                             chunk[Role::labels].as<std::int8_t>(),
                             chunk[Role::positives].as<Count>(),
                             chunk[Role::negatives].as<Count>(),
                             groups,
                             {groups.type, Order::lowest_first},
                             chunk[Role::labels].coder};
      models_[model].pooled->add(processor, batch);
      if (groups) models_[model].grouped->add(processor, batch);
    }
  }

  RowStats row_stats() override { return row_stats_of(0); }
  RowStats row_stats_of(std::size_t model) override {
    return pairs_.empty() ? models_[model].pooled->row_stats() : pairs_[model]->row_stats();
  }

  void write(Archive& out) override {
    for (const auto& pairs : pairs_) pairs->write(out);
    for (const Model& model : models_) {
      model.pooled->write(out);
      if (only_pools()) continue;
      if (model.grouped) model.grouped->write(out);
      out.put(std::uint64_t{model.regions != nullptr});
      if (model.regions) model.regions->tally().write(out);
    }
    out.put(std::uint64_t{rows_ != nullptr});
    if (rows_) rows_->write(out);
  }

  void merge_from(ArchiveReader& in, const Renumbering& renumbering) override {
    for (const auto& pairs : pairs_) pairs->merge_from(in, std::array{0, 1});
    for (const Model& model : models_) {
      model.pooled->merge_from(in);
      if (only_pools()) continue;
      if (model.grouped) model.grouped->merge_from(in, renumbering.groups);
      if (in.flag_since(3)) {
        model.regions ? model.regions->tally().merge_from(in) : Tally<Weight>::skip(in);
      } else if (model.regions) {
        throw_not_saved(worded("<aupro>"));
      }
    }
    if (row_stats().rows >> 62 != 0) throw InputError("there would be more than 2^62 rows");
    if (in.flag_since(2)) return rows_ ? rows_->merge_from(in, renumbering) : KeptRows::skip(in);
    if (rows_ && options_.bootstrap > 0) throw_not_saved(worded("<bootstrap>"));
    rows_.reset();  // earlier versions kept no weighted rows without it, and the intervals are then undefined
  }

  CompareFigures figures(std::vector<BinaryQuery>& queries, Warnings& warnings) override {
    const RowStats counted = row_stats();
    CompareFigures all{counted.rows, counted.dropped,
                       std::vector<ModelFigures>(queries.size(), {{counted.rows, counted.dropped}})};
    const std::vector<SweptModel<WeightT>> swept = sweep_models(queries, all.models);
    for (std::size_t index = 0; options_.aupro && options_.only.ranking && index < models_.size(); ++index)
      all.models[index].aupro = models_[index].regions->aupro(*models_[index].pooled, *options_.aupro);
    Evidence evidence{task_.shape().clustered, is_weight<WeightT>};
    if (task_.shape().group_type && options_.only.ranking) {
      std::vector<Tally<WeightT>*> tallies(models_.size());
      std::ranges::transform(models_, tallies.begin(), [](const Model& model) { return model.grouped.get(); });
      evidence.group_differences = set_group_figures(task_.workspace(), tallies, rows_.get(), pairs_of(options_),
                                                     options_, all.models, warnings);
    }
    apply_formulas(swept, evidence);
    if (options_.bootstrap > 0) draw_replicates(swept, evidence, warnings);
    if (swept.size() == 1) return all;
    for (const SweptModel<WeightT>& model : swept) {
      if (!std::isnan(model.figures->roc_auc)) evidence.curves.push_back(outline_roc(*model.tally));
    }
    compare_models(all, evidence, options_);
    return all;
  }

  PartitionSums sum_own_rows(std::vector<BinaryQuery>& queries) override {
    std::vector<ModelFigures> figures(queries.size());
    return sum_partition(*rows_, sweep_models(queries, figures), pairs_of(options_));
  }
  void take_sums(PartitionSums sums) override { rows_->replace_by(std::move(sums)); }

  void curve(const CurveSink& sink, Index max_points) override {
    if (models_.size() < 2)
      return trace_curves(models_.empty() ? nullptr : models_.front().pooled.get(), sink, max_points);
    for (std::size_t model = 0; model < models_.size(); ++model)
      trace_curves(models_[model].pooled.get(), numbered(sink, static_cast<Index>(model)), max_points);
  }

  void group_table(std::size_t model, const ChosenThreshold& choice, const NameOf& name_of,
                   const GroupSink& sink) override {
    list_groups(*models_[model].grouped, choice, name_of, sink);
  }

  std::vector<GroupCurve> group_curves(std::size_t count, Index max_points) override {
    return trace_largest(*models_.front().grouped, count, max_points);
  }

 private:
  struct Model {
    std::unique_ptr<Tally<WeightT>> pooled, grouped;
    std::unique_ptr<RegionOverlap> regions;  ///< Null without `aupro`.
  };

  /// Placing rows needs none of the other tallies.
  bool only_pools() const { return task_.round() == Round::second; }

  std::vector<SweptModel<WeightT>> sweep_models(std::vector<BinaryQuery>& queries,
                                                std::vector<ModelFigures>& figures) const {
    std::vector<SweptModel<WeightT>> swept;
    for (std::size_t index = 0; index < queries.size(); ++index) {
      if (queries.size() > 1) figures[index].name = options_.names[index];
      swept.push_back(pairs_.empty() ? sweep(models_[index], queries[index], figures[index])
                                     : count_predictions(*pairs_[index], figures[index]));
    }
    return swept;
  }

  Counts<double> rows_in(const Counts<WeightT>& total) const {
    if constexpr (is_weight<WeightT>) {
      return task_.shape().counted ? Counts<double>{undefined, undefined}
                                   : Counts<double>{total.positives.rows, total.negatives.rows};
    } else {
      return {to_double(total.positives), to_double(total.negatives)};
    }
  }

  SweptModel<WeightT> sweep(const Model& model, BinaryQuery& query, ModelFigures& figures) const {
    const std::vector<Table2x2<WeightT>> tables = sweep_binary(*model.pooled, query, figures);
    if (!slice_) query.rows = rows_in(model.pooled->curve_sizes().front().total);
    SweptModel<WeightT> swept{&figures,    model.pooled.get(), model.pooled->layout().codec, query.link, {}, tables,
                              query.rules, query.correction()};
    for (const std::optional<ChosenThreshold>& choice : query.choices)
      swept.choices.push_back(choice.value_or(ChosenThreshold{}));
    figures.score_type = swept.codec.type();
    return swept;
  }

  SweptModel<WeightT> count_predictions(PairTable<WeightT>& table, BinaryFigures& figures) const {
    Counts<WeightT> selected, rest;
    for (const Pair<WeightT>& pair : table.pairs())
      (pair.predicted == 1 ? selected : rest) += counts_of(pair.actual == 1, pair.weight);
    figures.positives = number_of((selected + rest).positives);
    figures.negatives = number_of((selected + rest).negatives);
    figures.operating_points = {{rates_of(selected, rest, options_), "predicted", {}}};
    const Codec codec(DataType::i8, Order::highest_first);
    return {&figures, nullptr, codec, Link::none, {ChosenThreshold::at(codec, 1)}, {{selected, rest}}};
  }

  /// A tally's weights tell their sampling error only if each of its entries was one independent row.
  bool tallies_suffice() const { return !task_.shape().clustered && !(is_weight<WeightT> && task_.shape().counted); }
  Caps caps_in(const SweptModel<WeightT>& model) const {
    return slice_ ? Caps{} : caps_of(*model.figures, model.rules);
  }

  void apply_formulas(const std::vector<SweptModel<WeightT>>& swept, Evidence& evidence) const {
    PairedErrors errors{0, std::vector(swept.size(), undefined)};
    if (rows_ && (swept.size() > 1 || !tallies_suffice()))
      errors = paired_errors(*rows_, swept, pairs_of(options_), slice_);
    evidence.errors = errors.pairs;
    for (std::size_t index = 0; index < swept.size(); ++index) {
      BinaryFigures& figures = *swept[index].figures;
      figures.cluster_count = errors.clusters;
      if (tallies_suffice()) {
        set_rate_intervals(swept[index]);
      } else {
        set_auc_error(figures, std::isnan(figures.roc_auc) ? undefined : errors.roc_auc[index], options_.confidence);
        figures.eer_ci = {};
      }
      if (evidence.clustered || evidence.weighted)
        figures.roc_auc_p_value = normal_two_sided(z_score(figures.roc_auc - 0.5, figures.roc_auc_se));
      if (!std::isnan(figures.roc_auc_se))
        figures.ci_method = evidence.clustered ? "clustered" : evidence.weighted ? "weighted" : "delong";
    }
  }

  void set_rate_intervals(const SweptModel<WeightT>& model) const {
    RateOptions of_tables = options_;
    if (rows_) of_tables.bootstrap = 0;  // the rows' own replicates serve
    for (std::size_t place = 0; place < model.tables.size(); ++place) {
      OperatingPoint& point = model.figures->operating_points[place];
      if (!is_weight<WeightT>) set_table_uncertainty(point, of_tables, place);
      if (is_weight<WeightT> && model.choices[place].met)
        set_share_intervals(point, model.tables[place], options_.confidence);
    }
    set_cap_intervals(model, caps_in(model), options_.confidence);
  }

  void draw_replicates(const std::vector<SweptModel<WeightT>>& swept, Evidence& evidence, Warnings& warnings) const {
    evidence.replicates.resize(swept.size());
    for (std::size_t index = 0; index < swept.size(); ++index) {
      const WorkShare share(1 / to_double(swept.size()));
      Replicates& drawn = evidence.replicates[index];
      BinaryFigures& figures = *swept[index].figures;
      if (rows_) {
        const Caps caps = evidence.weighted || evidence.clustered ? caps_in(swept[index]) : Caps{};
        drawn = bootstrap_rows(*rows_, index, swept[index], caps, options_);
        for (std::size_t cap = 0; cap < drawn.at_caps.size(); ++cap)
          interval_at(caps[cap].second, figures.operating_points[caps[cap].first]) =
              percentile_interval(drawn.at_caps[cap], options_.confidence);
      } else if constexpr (!is_weight<WeightT>) {
        if (pairs_.empty() && options_.only.ranking)
          bootstrap_tally(*swept[index].tally, task_, options_,
                          [&](std::uint64_t /*segment*/, const Replicates& made) { drawn = made; });
      }
      figures.average_precision_ci = percentile_interval(drawn.average_precision, options_.confidence);
      if (!drawn.eer.empty()) figures.eer_ci = percentile_interval(drawn.eer, options_.confidence);
      for (std::size_t point = 0; point < drawn.tables.size(); ++point) {
        if (swept[index].choices[point].met)
          set_drawn_intervals(figures.operating_points[point], drawn.tables[point], options_.confidence,
                              is_weight<WeightT> || evidence.clustered);
      }
      if (!is_weight<WeightT>) continue;
      figures.roc_auc_se = standard_deviation(drawn.roc_auc);
      figures.roc_auc_ci = percentile_interval(drawn.roc_auc, options_.confidence);
      if (!std::isnan(figures.roc_auc_se)) figures.ci_method = "bootstrap";
    }
    warn_of_lost_replicates(evidence.replicates.front(), warnings);
  }

  const Task& task_;
  const CompareOptions& options_;
  bool slice_;  ///< Its thresholds are the whole set's, and meet no cap of its own.
  std::vector<Model> models_;
  std::vector<std::unique_ptr<PairTable<WeightT>>> pairs_;  ///< In place of `models_`, for hard predictions.
  std::unique_ptr<BinaryRows> rows_;
};

}  // namespace

Codec codec_of(DataType type, const BinaryOptions& options) {
  return {type, options.lower_is_positive ? Order::lowest_first : Order::highest_first};
}

bool is_weighted(const Shape& shape, const BinaryOptions& options) { return shape.weighted || options.negative_rate; }

bool needs_rows(const Shape& shape, const BinaryOptions& options) {
  return shape.clustered || !shape.other_score_types.empty() ||
         (is_weighted(shape, options) && (options.bootstrap > 0 || shape.counted));
}

std::unique_ptr<BinaryPart> make_binary_part(const Task& task, const CompareOptions& options, const Names& clusters,
                                             bool slice) {
  return make_by_weight<BinaryPart, BinaryPartOf>(is_weighted(task.shape(), options), task, options, clusters, slice);
}

}  // namespace scoresweep::detail
