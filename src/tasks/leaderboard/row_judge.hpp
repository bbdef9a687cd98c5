// Reads each model's matrix of scores once, and leaves only what the model made of each row.
#pragma once

#include "core/class_rows.hpp"
#include "engine/shape.hpp"
#include "scoresweep/multiclass_compare.hpp"

namespace scoresweep::detail {

class RowJudge {
 public:
  /// A model's results in each row of the last chunk.
  struct Outcomes {
    std::vector<std::int32_t> predicted;
    std::vector<std::int32_t> ranks;     ///< How many classes are ahead of the true one.
    std::vector<RowForecast> forecasts;  ///< Empty without calibration.
  };

  /// Without scores there is nothing to judge, and `slots` asks for nothing.
  RowJudge(const MulticlassCompareOptions& options, const Shape& shape);

  const ClassSums& slots() const { return slots_; }

  /// Replaces each model's scores by its predicted classes, as `i32`, with a negative one where a score is missing.
  /// The chunk's labels are `i32` codes in host memory. Scores in the processor's memory are read there.
  void judge(Chunk& chunk, Processor& processor, int threads);
  const Outcomes& outcomes(std::size_t model) const { return models_[model].outcomes; }
  /// Whether all of a model's scores so far make probabilities, and those are wanted.
  bool is_calibrated(std::size_t model) const;

  void write(Archive& out) const;
  /// Throws InputError if the other's figures were not the same.
  void merge_from(Reader& in);

 private:
  struct Model {
    Codec codec;
    RowStats seen;  ///< For the range of its keys.
    Outcomes outcomes;
  };

  /// `rows` are the chunk's from `first` on. Returns the range of their keys.
  RowStats judge_rows(const Chunk& rows, Index first, std::size_t model, Processor& processor);

  bool logits_;
  ClassSums slots_;
  std::vector<Model> models_;
};

}  // namespace scoresweep::detail
