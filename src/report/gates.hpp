// Conditions on a report's figures, which may refer to an earlier report.
#pragma once

#include "report/outline.hpp"
#include "report/requirement.hpp"

namespace scoresweep::detail {

class Gates {
 public:
  /// `against` is the report that "before" means, or null. Throws InputError for bad syntax, or if there are not both
  /// an earlier report and a condition.
  explicit Gates(const std::vector<std::string>& conditions, Document against = {});

  bool empty() const { return requirements_.empty(); }

  /// Throws InputError for a path that no report of this outline has, or for an earlier report of another task.
  void expect(const Document& outline) const;

  /// Adds `gates` to the report, unless there are none, and a warning for what was skipped. Returns whether all passed.
  /// Throws InputError if the report has no figure at a path.
  bool judge(Document& report) const;

 private:
  void require_task(const Document& report) const;

  std::vector<Requirement> requirements_;
  Document against_;
};

}  // namespace scoresweep::detail
