#include "tasks/leaderboard/row_judge.hpp"

#include <algorithm>

#include "platform/parallel.hpp"
#include "schema/errors.hpp"
#include "tasks/binary/binary_figures.hpp"

namespace scoresweep::detail {

RowJudge::RowJudge(const MulticlassCompareOptions& options, const Shape& shape) : logits_(options.logits) {
  if (!shape.score_type) return;
  slots_.bins = options.only.calibration ? options.bins : 0;
  for (const int k : options.top_k) slots_.top_k[slots_.top_k_count++] = k;
  for (const DataType type : shape.model_types()) models_.push_back({.codec = {type, Order::highest_first}});
}

void RowJudge::judge(Chunk& chunk, Processor& processor, int threads) {
  for (Model& model : models_) {
    model.outcomes.predicted.resize(chunk.rows);
    model.outcomes.ranks.resize(chunk.rows);
    model.outcomes.forecasts.resize(slots_.bins > 0 ? chunk.rows : 0);
  }
  // A chunk of many models has few rows, so the CPU's threads share the models too. Each takes so few cells that the
  // back end starts no threads of its own.
  constexpr Index task_cells = 1 << 16;
  const bool on_host = processor.device() == nullptr;
  const Index step = on_host ? ceil_div(task_cells, chunk[Role::scores].columns) : chunk.rows;
  const Index spans = ceil_div(chunk.rows, step);
  std::vector<RowStats> seen(models_.size() * spans);
  parallel_for(std::ssize(seen), on_host ? threads : 1, [&](Index task, int /*worker*/) {
    const Index first = task % spans * step;
    seen[task] = judge_rows(chunk.subchunk(first, std::min(first + step, chunk.rows)), first, task / spans, processor);
  });
  for (Index task = 0; task < std::ssize(seen); ++task)
    models_[task / spans].seen.cover(seen[task].first_key, seen[task].last_key);
  for (std::size_t model = 0; model < models_.size(); ++model)
    chunk[Role::of_model(model)] = ArrayView(models_[model].outcomes.predicted);
}

RowStats RowJudge::judge_rows(const Chunk& rows, Index first, std::size_t model, Processor& processor) {
  Outcomes& own = models_[model].outcomes;
  // The CPU writes its results in place, and a device to its buffers.
  const auto output = [&]<class T>(BufferUse use, T* host) {
    return processor.device() != nullptr && host != nullptr ? processor.buffer<T>(use, rows.rows) : host;
  };
  const auto fetch = [&]<class T>(T* host, const T* written) {
    if (written != host) processor.backend().copy(host, Memory::host, written, rows.rows * Index{sizeof(T)});
  };
  const auto staged = [&](Field field) {
    if (field.memory == Memory::host) field.data = processor.stage(field.data, rows.rows * field.row_bytes());
    return field;
  };
  std::vector<std::int32_t> kept(rows.rows);
  RowForecast* const forecasts = slots_.bins > 0 ? &own.forecasts[first] : nullptr;
  ClassBatch batch{{.rows = rows.rows}, {}, models_[model].codec, logits_, slots_};
  batch.kept = output(BufferUse::kept, kept.data());
  batch.predicted = output(BufferUse::top, &own.predicted[first]);
  batch.ranks = output(BufferUse::predictions, &own.ranks[first]);
  batch.last_rank = most_columns;
  batch.forecasts = output(BufferUse::softmax, forecasts);
  batch.scores = staged(rows[Role::of_model(model)]);
  batch.actual = staged(rows[Role::labels]);
  const auto accumulator = processor.backend().make_accumulator<Weight>(slots_.size());
  accumulator->add(batch);
  processor.end_batch();
  fetch(&own.predicted[first], batch.predicted);
  fetch(&own.ranks[first], batch.ranks);
  fetch(forecasts, batch.forecasts);
  for (Index row = first; row < first + rows.rows; ++row) {
    if (own.ranks[row] < 0) own.predicted[row] = missing_score;
  }
  return accumulator->row_stats();
}

bool RowJudge::is_calibrated(std::size_t model) const {
  return slots_.bins > 0 && (logits_ || holds_probabilities(models_[model].codec, models_[model].seen));
}

void RowJudge::write(Archive& out) const {
  out.put(slots_.bins);
  out.put(std::vector(slots_.top_k, slots_.top_k + slots_.top_k_count));
  for (const Model& model : models_) {
    out.put(model.seen.first_key);
    out.put(model.seen.last_key);
  }
}

void RowJudge::merge_from(Reader& in) {
  bool same = std::cmp_equal(in.number(), slots_.bins);
  same = std::cmp_equal(in.number(), slots_.top_k_count) && same;
  for (int place = 0; same && place < slots_.top_k_count; ++place)
    same = std::cmp_equal(in.number(), slots_.top_k[place]);
  if (!same) {
    throw input_error(ErrorCode::bad_summary, {},
                      "it was made with another <top_k>, <bins> or <only>\nA comparison of many classes keeps only "
                      "sums, so give those as they were.");
  }
  for (Model& model : models_) {
    const Key first = in.number();
    model.seen.cover(first, in.number());
  }
}

}  // namespace scoresweep::detail
