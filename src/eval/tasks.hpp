// The three tasks, as the public evaluators see them.
#pragma once

#include "eval/task.hpp"
#include "scoresweep/binary.hpp"
#include "scoresweep/multiclass.hpp"
#include "scoresweep/multilabel.hpp"

namespace scoresweep::detail {

template <class Figures>
class Reporting : public Task {
 public:
  using Task::Task;
  virtual Report<Figures> report() = 0;
};

class GroupReporting : public Reporting<BinaryFigures> {
 public:
  using Reporting::Reporting;
  virtual void group_table(const GroupSink& sink) = 0;
};

class ListReading : public Reporting<MultilabelFigures> {
 public:
  using Reporting::Reporting;
  /// Adds a batch whose truths are lists of classes.
  virtual void update_with_lists(Chunk batch, const Field& lists, std::span<const std::int64_t> offsets,
                                 void* stream) = 0;
};

std::unique_ptr<GroupReporting> make_task(Workspace& workspace, const BinaryOptions& options);
std::unique_ptr<Reporting<MulticlassFigures>> make_task(Workspace& workspace, const MulticlassOptions& options);
std::unique_ptr<ListReading> make_task(Workspace& workspace, const MultilabelOptions& options);

}  // namespace scoresweep::detail
