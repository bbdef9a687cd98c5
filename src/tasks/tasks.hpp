// The tasks, as the public evaluators see them.
#pragma once

#include "scoresweep/compare.hpp"
#include "scoresweep/multiclass.hpp"
#include "scoresweep/multiclass_compare.hpp"
#include "scoresweep/multilabel.hpp"
#include "tasks/task.hpp"

namespace scoresweep::detail {

template <class Figures>
class Reporting : public Task {
 public:
  using Task::Task;
  virtual Report<Figures> report() = 0;
};

template <class Figures>
class GroupReporting : public Reporting<Figures> {
 public:
  using Reporting<Figures>::Reporting;
  virtual void group_table(std::size_t model, const GroupSink& sink) = 0;
};

class ListReading : public Reporting<MultilabelFigures> {
 public:
  using Reporting::Reporting;
  /// Adds a batch whose truths are lists of classes.
  virtual void update_with_lists(Chunk batch, const Field& lists, std::span<const std::int64_t> offsets,
                                 void* stream) = 0;
};

std::unique_ptr<Task> make_task(Workspace& workspace, const BinaryOptions& options);
std::unique_ptr<Task> make_task(Workspace& workspace, const CompareOptions& options);
std::unique_ptr<Reporting<MulticlassFigures>> make_task(Workspace& workspace, const MulticlassOptions& options);
std::unique_ptr<Task> make_task(Workspace& workspace, const MulticlassCompareOptions& options);
std::unique_ptr<ListReading> make_task(Workspace& workspace, const MultilabelOptions& options);

}  // namespace scoresweep::detail
