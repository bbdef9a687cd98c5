// The public evaluators and calls, in terms of the engine.
#include <algorithm>

#include "backend/backends.hpp"
#include "engine/backend_choice.hpp"
#include "schema/errors.hpp"
#include "scoresweep/scoresweep.hpp"
#include "tasks/engine.hpp"
#include "tasks/tasks.hpp"

namespace scoresweep {
namespace {

using detail::Access;
using detail::Role;
using detail::Task;

template <class Batch>
detail::Chunk chunk_of(const Batch& batch) {
  detail::Chunk chunk;
  chunk[Role::labels] = batch.labels;
  if constexpr (requires { batch.scores.size(); }) {
    if (!batch.scores.empty() && !batch.predicted.empty()) throw InputError("give scores or predicted, not both");
    chunk.other_models = std::max<std::size_t>(batch.scores.size() + batch.predicted.size(), 1) - 1;
    chunk.fields.resize(chunk.first_by());
    for (std::size_t model = 0; model < batch.scores.size(); ++model)
      chunk[Role::of_model(model)] = batch.scores[model];
    for (std::size_t model = 0; model < batch.predicted.size(); ++model)
      chunk[model == 0 ? std::size_t{Role::predicted} : Role::of_model(model)] = batch.predicted[model];
  } else {
    chunk[Role::scores] = batch.scores;
  }
  if constexpr (requires { batch.one_hot; }) {
    if (batch.one_hot.values.size > 0 && batch.labels.size > 0) throw InputError("give labels or one_hot, not both");
    if (batch.one_hot.values.size > 0) chunk[Role::labels] = batch.one_hot;
  }
  chunk[Role::weights] = batch.weights;
  if constexpr (requires { ArrayView(batch.predicted); }) chunk[Role::predicted] = batch.predicted;
  if constexpr (requires { batch.positives; }) {
    chunk[Role::positives] = batch.positives;
    chunk[Role::negatives] = batch.negatives;
  }
  if constexpr (requires { batch.groups; }) chunk[Role::groups] = batch.groups;
  if constexpr (requires { batch.clusters; }) chunk[Role::clusters] = batch.clusters;
  chunk.fields.insert(chunk.fields.end(), batch.by.begin(), batch.by.end());
  return chunk;
}

template <class TaskEvaluator, class TaskOptions, class Batch>
auto evaluate(TaskOptions options, std::int64_t rows, const Batch& batch) {
  options.expected_rows = rows;
  const detail::Chunk chunk = chunk_of(batch);
  if (std::ranges::all_of(chunk.fields, [](const detail::Field& field) { return field.memory == Memory::host; })) {
    const auto scores = static_cast<double>(std::max(chunk[Role::scores].size, rows));
    detail::prefer_cpu_if_small(options, scores * static_cast<double>(chunk.other_models + 1), options.bootstrap);
  }
  TaskEvaluator evaluator(options);
  evaluator.update(batch);
  return evaluator.compute();
}

/// Numbers the models from 1, unless they have names.
template <class TaskOptions>
TaskOptions with_names(TaskOptions options, std::size_t models) {
  if (!options.names.empty()) return options;
  for (std::size_t model = 1; model <= models; ++model) options.names.push_back(std::to_string(model));
  return options;
}

}  // namespace

template <class TaskOptions, class Batch, class Figures>
Evaluator<TaskOptions, Batch, Figures>::Evaluator(const TaskOptions& options) {
  detail::validate(options);
  engine_ = std::make_unique<detail::Engine>(
      options, detail::settings_of(options),
      [options](detail::Workspace& workspace) { return detail::make_task(workspace, options); });
}

template <class TaskOptions, class Batch, class Figures>
Evaluator<TaskOptions, Batch, Figures>::Evaluator(Evaluator&& other) noexcept = default;

template <class TaskOptions, class Batch, class Figures>
auto Evaluator<TaskOptions, Batch, Figures>::operator=(Evaluator&& other) noexcept -> Evaluator& = default;

template <class TaskOptions, class Batch, class Figures>
Evaluator<TaskOptions, Batch, Figures>::~Evaluator() = default;

template <class TaskOptions, class Batch, class Figures>
void Evaluator<TaskOptions, Batch, Figures>::update(const Batch& batch) {
  detail::ListedTruths truths;
  if constexpr (requires { batch.label_lists; }) truths = {batch.label_lists, batch.label_offsets};
  Access::engine(*this).update(chunk_of(batch), truths, batch);
}

template <class TaskOptions, class Batch, class Figures>
void Evaluator<TaskOptions, Batch, Figures>::merge(Evaluator& other) {
  Access::engine(*this).merge(Access::engine(other));
}

template <class TaskOptions, class Batch, class Figures>
void Evaluator<TaskOptions, Batch, Figures>::merge(const std::string& path) {
  Access::engine(*this).merge(path);
}

template <class TaskOptions, class Batch, class Figures>
Report<Figures> Evaluator<TaskOptions, Batch, Figures>::compute() {
  detail::Engine& engine = Access::engine(*this);
  Report<Figures> report =
      engine.ask([](Task& task) { return static_cast<detail::Reporting<Figures>&>(task).report(); });
  report.rows_filtered = engine.rows_filtered();
  return report;
}

template <class TaskOptions, class Batch, class Figures>
void Evaluator<TaskOptions, Batch, Figures>::curve(const CurveSink& sink, std::int64_t max_points) {
  Access::engine(*this).ask([&](Task& task) { task.curve(sink, max_points); });
}

template <class TaskOptions, class Batch, class Figures>
void Evaluator<TaskOptions, Batch, Figures>::reset() {
  Access::engine(*this).reset();
}

template <class TaskOptions, class Batch, class Figures>
void Evaluator<TaskOptions, Batch, Figures>::save(const std::string& path) {
  const auto file = detail::OutputFile::create(path);
  Access::engine(*this).save(*file);
  file->sync();
  file->commit();
}

template <class TaskOptions, class Batch, class Figures>
TaskOptions Evaluator<TaskOptions, Batch, Figures>::saved_options(const std::string& path) {
  TaskOptions options;
  detail::SummaryHead::read(path).restore(&options);
  return options;
}

template <class TaskOptions, class Batch, class Figures>
auto Evaluator<TaskOptions, Batch, Figures>::load(const std::string& path) -> Evaluator {
  Evaluator evaluator(saved_options(path));
  evaluator.merge(path);
  return evaluator;
}

template class Evaluator<BinaryOptions, BinaryBatch, BinaryFigures>;
template class Evaluator<CompareOptions, CompareBatch, CompareFigures>;
template class Evaluator<MulticlassOptions, MulticlassBatch, MulticlassFigures>;
template class Evaluator<MulticlassCompareOptions, MulticlassCompareBatch, MulticlassCompareFigures>;
template class Evaluator<MultilabelOptions, MultilabelBatch, MultilabelFigures>;

BinaryEvaluator BinaryEvaluator::load(const std::string& path) {
  BinaryEvaluator evaluator(saved_options(path));
  evaluator.merge(path);
  return evaluator;
}

void BinaryEvaluator::update(ArrayView labels, ArrayView scores) { update(BinaryBatch{{}, labels, scores}); }

void BinaryEvaluator::group_table(const GroupSink& sink) {
  Access::engine(*this).ask(
      [&](Task& task) { static_cast<detail::GroupReporting<BinaryFigures>&>(task).group_table(0, sink); });
}

CompareEvaluator CompareEvaluator::load(const std::string& path) {
  CompareEvaluator evaluator(saved_options(path));
  evaluator.merge(path);
  return evaluator;
}

void CompareEvaluator::group_table(std::int64_t model, const GroupSink& sink) {
  Access::engine(*this).ask(
      [&](Task& task) { static_cast<detail::GroupReporting<CompareFigures>&>(task).group_table(model, sink); });
}

CompareReport compare(ArrayView labels, const std::vector<ArrayView>& scores, const CompareOptions& options) {
  return evaluate<CompareEvaluator>(with_names(options, scores.size()), labels.size, CompareBatch{{}, labels, scores});
}

MulticlassCompareReport compare(ArrayView labels, const std::vector<MatrixView>& scores,
                                const MulticlassCompareOptions& options) {
  return evaluate<MulticlassCompareEvaluator>(with_names(options, scores.size()), labels.size,
                                              MulticlassCompareBatch{{}, labels, scores});
}

BinaryReport binary(ArrayView labels, ArrayView scores, const BinaryOptions& options) {
  return evaluate<BinaryEvaluator>(options, labels.size, BinaryBatch{{}, labels, scores});
}

MulticlassReport multiclass(ArrayView labels, MatrixView scores, const MulticlassOptions& options) {
  return evaluate<MulticlassEvaluator>(options, labels.size, MulticlassBatch{{}, labels, scores});
}

MulticlassReport multiclass(ArrayView labels, ArrayView predicted, const MulticlassOptions& options) {
  return evaluate<MulticlassEvaluator>(options, labels.size, MulticlassBatch{{}, labels, {}, predicted});
}

MultilabelReport multilabel(MatrixView labels, MatrixView scores, const MultilabelOptions& options) {
  const std::int64_t rows = labels.values.size / std::max<std::int64_t>(labels.columns, 1);
  return evaluate<MultilabelEvaluator>(options, rows, MultilabelBatch{{}, labels, scores});
}

std::vector<Device> devices() {
  std::vector<Device> all;
  for (const detail::BackendKind& kind : detail::backends)
    std::ranges::copy(kind.list_devices(), std::back_inserter(all));
  return all;
}

void release_device_memory() { detail::release_gpus(); }

std::string version() { return SCORESWEEP_VERSION; }

}  // namespace scoresweep
