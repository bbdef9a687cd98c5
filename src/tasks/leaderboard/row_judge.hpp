// Reads each model's matrix of scores once, and leaves only what the model made of each row.
#pragma once

#include "core/class_rows.hpp"
#include "engine/shape.hpp"
#include "scoresweep/multiclass_compare.hpp"

namespace scoresweep::detail {

struct RowOutcome {
  double loss = 0;
  double squared_error = 0;
  double top_probability = 0;
  std::int32_t ahead = 0;  ///< The row's class is among the first k, for each k of `top_k` that is above this.
  bool normalised = true;
};

class RowJudge {
 public:
  /// Without scores there is nothing to judge, and `slots` asks for nothing.
  RowJudge(const MulticlassCompareOptions& options, const Shape& shape);

  const ClassSums& slots() const { return slots_; }

  /// Replaces each model's scores by its predicted classes, as `i32`, with a negative one where a score is missing.
  /// The chunk's labels are `i32` codes, and all of it is in host memory.
  void judge(Chunk& chunk, int threads);
  /// For each row of the last chunk.
  const RowOutcome* outcomes(std::size_t model) const { return models_[model].outcomes.data(); }
  /// Whether all of a model's scores so far make probabilities, and those are wanted.
  bool is_calibrated(std::size_t model) const;

  void write(Archive& out) const;
  /// Throws InputError if the other's figures were not the same.
  void merge_from(Reader& in);

 private:
  struct Model {
    Codec codec;
    RowStats seen;  ///< For the range of its keys.
    std::vector<RowOutcome> outcomes;
    std::vector<std::int32_t> predicted;
  };

  /// Returns the range of the keys in rows [begin, end).
  RowStats judge_rows(const Chunk& chunk, std::size_t model, Index begin, Index end);

  bool logits_;
  ClassSums slots_;
  std::vector<Model> models_;
};

}  // namespace scoresweep::detail
