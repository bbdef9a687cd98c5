// The rows of K classes, of the whole test set or of one slice.
#pragma once

#include "scoresweep/multiclass.hpp"
#include "tasks/task.hpp"

namespace scoresweep::detail {

/// Beside a column of confidences, this field of a coded chunk says whether each prediction is right.
inline constexpr std::size_t rightness = Role::positives;

/// With groups or clusters, every field of a chunk but its scores must come in host memory.
class MulticlassPart : public Part {
 public:
  /// Sets bit 0 for each code that is a truth, and bit 1 for each that is a prediction.
  virtual void mark_classes(std::vector<unsigned>& columns) = 0;
  /// Of the scores, which for confidences are not those of `row_stats`.
  virtual RowStats score_stats() = 0;
  virtual MulticlassFigures figures(const ClassOrder& order, bool calibrated) = 0;
  virtual double unnormalised_rows() const = 0;
  /// There must be groups.
  virtual void group_table(const ClassOrder& order, const NameOf& name_of, const MulticlassGroupSink& sink) = 0;
};

std::unique_ptr<MulticlassPart> make_multiclass_part(const Task& task, const MulticlassOptions& options,
                                                     const Names& classes, const Names& clusters, bool slice);

}  // namespace scoresweep::detail
