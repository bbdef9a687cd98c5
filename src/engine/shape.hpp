// Which arrays an evaluator's batches have. The first batch with rows decides.
#pragma once

#include <optional>

#include "engine/chunk.hpp"
#include "engine/store/archive.hpp"

namespace scoresweep::detail {

struct Shape {
  std::optional<DataType> score_type;
  Index columns = 1;
  bool predicted = false;
  bool weighted = false;
  bool counted = false;
  bool named_groups = false;           ///< Groups are text or fractions, and are numbered as they come.
  std::optional<DataType> group_type;  ///< Of the ids, or of those numbers.
  bool clustered = false;
  std::vector<DataType> other_score_types;  ///< Of the scores of the models after the first.

  bool operator==(const Shape&) const = default;

  static Shape of(const Chunk& batch);
  std::string describe() const;
  /// One column of scores beside predictions is their confidence, which ranks no class.
  bool has_curves() const { return score_type && (!predicted || columns > 1); }
  bool has_ids() const { return group_type || clustered; }
  /// The type of each model's scores. Hard predictions count as 8-bit scores.
  std::vector<DataType> model_types() const;

  void write(Writer& out) const;
  static Shape read(ArchiveReader& in);
};

}  // namespace scoresweep::detail
