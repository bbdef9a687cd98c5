#include "tasks/leaderboard/row_judge.hpp"

#include <algorithm>

#include "platform/parallel.hpp"
#include "platform/vectors.hpp"
#include "schema/errors.hpp"
#include "tasks/binary/binary_figures.hpp"

namespace scoresweep::detail {
namespace {

/// One thread, as the Team and the Row of `fold_class_row`.
template <class Word>
struct LoneReader {
  static constexpr int lane = 0, width = 1;
  const Word* words;
  const double* values;

  static auto sum(auto value) { return value; }
  static auto least(auto value) { return value; }
  static int share(int value) { return value; }
  Word bits(int column) const { return words[column]; }
  double value(int column) const { return values[column]; }
};

/// Takes what a row of weight 1 would add to one of `slots`.
void note_in_outcome(RowOutcome& outcome, const ClassSums& slots, int slot, double amount) {
  const int place = slot - ClassSums::first_top_k;
  if (slot == ClassSums::loss) outcome.loss = amount;
  if (slot == ClassSums::squared_error) outcome.squared_error = amount;
  if (slot == ClassSums::unnormalised_rows) outcome.normalised = false;
  if (place >= 0 && place < slots.top_k_count) outcome.ahead = std::min(outcome.ahead, slots.top_k[place] - 1);
}

}  // namespace

RowJudge::RowJudge(const MulticlassCompareOptions& options, const Shape& shape) : logits_(options.logits) {
  if (!shape.score_type) return;
  slots_.bins = options.only.calibration ? options.bins : 0;
  for (const int k : options.top_k) slots_.top_k[slots_.top_k_count++] = k;
  for (const DataType type : shape.model_types()) models_.push_back({.codec = {type, Order::highest_first}});
}

void RowJudge::judge(Chunk& chunk, int threads) {
  constexpr Index task_cells = 1 << 16;
  for (Model& model : models_) {
    model.outcomes.resize(chunk.rows);
    model.predicted.resize(chunk.rows);
  }
  const Index step = ceil_div(task_cells, chunk[Role::scores].columns), spans = ceil_div(chunk.rows, step);
  std::vector<RowStats> seen(models_.size() * spans);
  parallel_for(std::ssize(seen), threads, [&](Index task, int /*worker*/) {
    const Index begin = task % spans * step;
    seen[task] = judge_rows(chunk, task / spans, begin, std::min(begin + step, chunk.rows));
  });
  for (Index task = 0; task < std::ssize(seen); ++task)
    models_[task / spans].seen.cover(seen[task].first_key, seen[task].last_key);
  for (std::size_t model = 0; model < models_.size(); ++model)
    chunk[Role::of_model(model)] = ArrayView(models_[model].predicted);
}

RowStats RowJudge::judge_rows(const Chunk& chunk, std::size_t model, Index begin, Index end) {
  Model& own = models_[model];
  const Field& scores = chunk[Role::of_model(model)];
  std::int32_t kept = 0;
  std::int8_t top_code = 0;
  ClassBatch batch{{.rows = 1}, scores, own.codec, logits_, slots_};
  batch.kept = &kept;
  batch.top_codes = &top_code;
  std::vector<double> buffer(slots_.bins > 0 ? scores.columns : 0);
  RowStats seen;
  with_word(scores.type, [&]<class Word>(Word) {
    vectorised([&, values = buffer.data(), count = std::ssize(buffer), type = scores.type] {
      for (Index row = begin; row < end; ++row) {
        const Word* const words = scores.as<Word>() + scores.start_of(row);
        if (type == DataType::f32) {
          for (Index column = 0; column < count; ++column) values[column] = value_of(words[column], DataType::f32);
        } else {
          for (Index column = 0; column < count; ++column) values[column] = value_of(words[column], type);
        }
        RowOutcome& outcome = own.outcomes[row] = {.ahead = std::numeric_limits<std::int32_t>::max()};
        batch.actual = {chunk[Role::labels].as<std::int32_t>() + row, DataType::i32};
        batch.predicted = &own.predicted[row];
        batch.top_probabilities = &outcome.top_probability;
        const LoneReader<Word> reader{words, values};
        fold_class_row(batch, 0, reader, reader, seen,
                       [&](int slot, double amount) { note_in_outcome(outcome, slots_, slot, amount); });
        if (kept < 0) own.predicted[row] = missing_score;
      }
    });
  });
  return seen;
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
