// What several models of K classes made of some rows: the whole test set's, or one slice's.
#pragma once

#include "engine/labels/vocabularies.hpp"
#include "scoresweep/multiclass_compare.hpp"
#include "tasks/leaderboard/paired_sums.hpp"
#include "tasks/leaderboard/row_judge.hpp"
#include "tasks/task.hpp"

namespace scoresweep::detail {

/// In a coded chunk, each model's field has its predicted classes, and this one each row's place among the outcomes.
inline constexpr std::size_t outcome_places = Role::positives;

/// What each model is measured by in each row, as UnitColumns numbers them: being right, then having the class among
/// the first k for each of `top_k`, and last the log loss, if there is one.
struct Measures {
  static constexpr int right = 0;
  static int top_k(int place) { return 1 + place; }
  static int loss(const ClassSums& slots) { return 1 + slots.top_k_count; }
  static int count(const ClassSums& slots) { return loss(slots) + int{slots.bins > 0}; }
};

/// What the parts of one task share. All of it outlives them.
struct SharedByParts {
  const Task& task;
  const MulticlassCompareOptions& options;
  const Names& classes;
  const Names& clusters;
  const RowJudge& judge;
  const UnitColumns& columns;
};

class ModelsPart : public Part {
 public:
  /// Sets bit 0 for each code that is a truth, and bit 1 for each that is a prediction.
  virtual void mark_classes(std::vector<unsigned>& columns) = 0;
  /// Collective.
  virtual MulticlassCompareFigures figures(const ClassOrder& order) = 0;
  /// How many of a model's rows of probabilities do not sum to 1.
  virtual double unnormalised_rows(std::size_t model) const = 0;
};

std::unique_ptr<ModelsPart> make_models_part(const SharedByParts& shared, bool slice);

}  // namespace scoresweep::detail
