#include "tasks/compare/influences.hpp"

#include <cmath>

#include "engine/mpi/collective.hpp"
#include "engine/tally/step_tables.hpp"
#include "tasks/binary/rows_by_table.hpp"

namespace scoresweep::detail {
namespace {

/// Where a model's placements come from: its whole table or, if that does not fit, a queue in the order of the rows.
/// With neither, its AUC is undefined.
struct PlacementSource {
  OwnedStepTable held;
  std::optional<CountQueue> queue;
};

/// Divides the rows among tables that do fit, looks each table's up, and puts the placements back in order.
template <class WeightT>
CountQueue queue_placements(BinaryRows& rows, std::size_t index, const SweptModel<WeightT>& model, Index most_steps,
                            const ProcessorArray<Count>& placements) {
  Workspace& workspace = rows.task().workspace();
  Processor& processor = workspace.processors().front();
  RowsByTable divided(rows, index, model.codec, table_bounds(*model.tally, most_steps), RowsByTable::Keep::scores);
  std::vector<CountQueue> found;
  for_each_step_table(*model.tally, processor, most_steps, true, [&](const OwnedStepTable& held) {
    CountQueue& queue = found.emplace_back(workspace.storage());
    divided.replay(std::ssize(found) - 1, placements.size(), [&](const KeptBatch& batch, Column scores) {
      processor.backend().run(
          {WritePlacements{{held.table, batch.rows, scores, model.codec, batch.codes}, placements.data()}});
      queue.put(placements.read(batch.rows));
    });
  });
  if (found.size() == 1) return std::move(found.front());
  CountQueue ordered(workspace.storage());
  std::vector<Count> values;
  rows.replay_on_host([&](const KeptBatch& batch, const std::vector<Column>& scores) {
    for (const std::int32_t table : divided.tables_of(scores[index], batch.rows)) {
      values.push_back(found[table].take());
      if (std::ssize(values) == placements.size()) ordered.put(std::exchange(values, {}));
    }
  });
  if (!values.empty()) ordered.put(values);
  return ordered;
}

template <class WeightT>
std::vector<PlacementSource> placement_sources(BinaryRows& rows, const std::vector<SweptModel<WeightT>>& models,
                                               const ProcessorArray<Count>& placements) {
  constexpr Index most_in_a_table = Index{1} << 30;
  Workspace& workspace = rows.task().workspace();
  const Index room = least_over_ranks(rows.task().communicator(), spare_bytes(workspace)) / OwnedStepTable::step_bytes;
  Index left = room - room / 4;  // the rest is for the tables of the models that do not fit
  std::vector<PlacementSource> sources(models.size());
  for (std::size_t index = 0; index < models.size(); ++index) {
    const SweptModel<WeightT>& model = models[index];
    if (model.tally == nullptr || std::isnan(model.figures->roc_auc)) continue;
    const Index steps = most_positive_steps(model.tally->curve_sizes().front());
    if (steps > std::min(left, most_in_a_table)) {
      sources[index].queue = queue_placements(rows, index, model, room / 4 + left, placements);
      continue;
    }
    left -= steps;
    for_each_step_table(*model.tally, workspace.processors().front(), steps, true,
                        [&](OwnedStepTable held) { sources[index].held = std::move(held); });
  }
  return sources;
}

/// A row's loss if the prevalence were predicted, less the mean of that, times the normalized entropy.
Counts<double> prevalence_terms_of(const BinaryFigures& figures) {
  if (!std::isfinite(figures.normalized_entropy)) return {};
  const auto term = [&](double own, double others) {
    return figures.normalized_entropy * std::log1p(others / own) - figures.log_loss;
  };
  return {term(figures.positives, figures.negatives), term(figures.negatives, figures.positives)};
}

/// The job for a model, without its rows and arrays.
template <class WeightT>
WriteInfluences influences_of(const SweptModel<WeightT>& model, Counts<double> corrections) {
  const double auc = model.figures->roc_auc, positives = model.figures->positives, negatives = model.figures->negatives;
  constexpr double whole = PositiveStep::scaled_total;
  const Counts<double> in_table =
      is_weight<WeightT> ? Counts<double>{whole, whole} : Counts<double>{positives, negatives};
  return {.centre = {2 * in_table.negatives * (1 - auc), 2 * in_table.positives * auc},
          .scale = {-corrections.positives / (2 * in_table.negatives * positives),
                    corrections.negatives / (2 * in_table.positives * negatives)},
          .codec = model.codec,
          .threshold = model.choices.empty() ? KeyThreshold{} : model.choices.front().for_rows(),
          .link = std::isnan(model.figures->log_loss) ? Link::none : model.link,
          .correction = model.correction,
          .mean_loss = model.figures->log_loss,
          .prevalence_terms = prevalence_terms_of(*model.figures)};
}

/// Replays the rows against the models' finished curves.
template <class WeightT>
class Influences {
 public:
  Influences(BinaryRows& rows, const std::vector<SweptModel<WeightT>>& models, Counts<double> corrections)
      : rows_(rows),
        models_(models),
        corrections_(corrections),
        each_(influenced_figures(models.size())),
        placements_(processor(), rows.batch_rows(std::ssize(models) * (each_ + 3))),
        sources_(placement_sources(rows, models, placements_)) {}

  void for_each(const InfluenceVisitor& visit) {
    const ProcessorArray<double> influences(processor(), std::ssize(models_) * each_ * placements_.size());
    std::vector<Count> taken;
    rows_.replay(placements_.size(), [&](const KeptBatch& batch, const std::vector<Column>& scores) {
      for (std::size_t index = 0; index < models_.size(); ++index) {
        WriteInfluences job = job_of(index, batch, scores);
        job.placements = placements_.data();
        job.influences = influences.data() + index * each_ * batch.rows;
        if (auto& queue = sources_[index].queue) {
          taken.resize(batch.rows);
          for (Count& placement : taken) placement = queue->take();
          placements_.fill_from(taken.data(), 0, batch.rows);
        } else {
          processor().backend().run({WritePlacements{
              {sources_[index].held.table, batch.rows, job.scores, job.codec, batch.codes}, placements_.data()}});
        }
        processor().backend().run({job});
      }
      visit(batch, influences.data());
    });
  }

  bool are_two_whole_tables() const { return sources_.size() == 2 && !sources_[0].queue && !sources_[1].queue; }
  void sum_pair_squares(Weight* sums) {
    rows_.replay(rows_.batch_rows(2), [&](const KeptBatch& batch, const std::vector<Column>& scores) {
      processor().backend().run({SumPairSquares{{sources_[0].held.table, job_of(0, batch, scores)},
                                                {sources_[1].held.table, job_of(1, batch, scores)},
                                                sums}});
    });
  }

 private:
  Processor& processor() const { return rows_.task().workspace().processors().front(); }
  WriteInfluences job_of(std::size_t model, const KeptBatch& batch, const std::vector<Column>& scores) const {
    WriteInfluences job = influences_of(models_[model], corrections_);
    job.batch = batch;
    job.ranking_only = each_ == 1;
    job.scores = scores[model];
    return job;
  }

  BinaryRows& rows_;
  const std::vector<SweptModel<WeightT>>& models_;
  Counts<double> corrections_;
  Index each_;
  ProcessorArray<Count> placements_;
  std::vector<PlacementSource> sources_;
};

}  // namespace

template <class WeightT>
void for_each_influence(BinaryRows& rows, const std::vector<SweptModel<WeightT>>& models, Counts<double> corrections,
                        const InfluenceVisitor& visit) {
  Influences(rows, models, corrections).for_each(visit);
}

template <class WeightT>
std::vector<Weight> sum_squares(BinaryRows& rows, const std::vector<SweptModel<WeightT>>& models,
                                Counts<double> corrections, const std::vector<ModelPair>& pairs) {
  std::vector<Product> list;
  for (const auto& [a, b] : pairs) {
    for (int influence = 0; influence < WriteInfluences::count; ++influence)
      list.push_back({static_cast<int>(a) * WriteInfluences::count + influence,
                      static_cast<int>(b) * WriteInfluences::count + influence, true});
  }
  Processor& processor = rows.task().workspace().processors().front();
  const ProcessorArray<Weight> sums(processor, std::vector<Weight>(list.size() + models.size()));
  for (Index model = 0; is_weight<WeightT> && model < std::ssize(models); ++model) {
    const auto column = static_cast<int>(model * influenced_figures(models.size()));
    list.push_back({column, column});
  }
  const ProcessorArray<Product> products(processor, list);
  Influences influences(rows, models, corrections);
  if (pairs.size() == 1 && influences.are_two_whole_tables()) {
    influences.sum_pair_squares(sums.data());
  } else {
    influences.for_each([&](const KeptBatch& batch, const double* columns) {
      processor.backend().run({SumProducts{columns, batch.rows, products.data(), products.size(), sums.data()}});
    });
  }
  return sums.read(products.size());
}

SCORESWEEP_FOR_BOTH_WEIGHTS(for_each_influence);
SCORESWEEP_FOR_BOTH_WEIGHTS(sum_squares);

}  // namespace scoresweep::detail
