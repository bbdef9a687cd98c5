// Which arrays an evaluator's batches have. The first batch with rows decides.
#pragma once

#include <optional>

#include "eval/chunk.hpp"
#include "store/bytes.hpp"

namespace scoresweep::detail {

struct Shape {
  std::optional<DataType> score_type;
  Index columns = 1;
  bool predicted = false;
  bool weighted = false;
  bool counted = false;
  bool named_groups = false;           ///< Groups are text or fractions, and are numbered as they come.
  std::optional<DataType> group_type;  ///< Of the ids, or of those numbers.

  bool operator==(const Shape&) const = default;

  static Shape of(const Chunk& batch);
  std::string describe() const;

  void write(Writer& out) const;
  static Shape read(Reader& in);
};

}  // namespace scoresweep::detail
