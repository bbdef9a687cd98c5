// What is known of a report before any row is read, and whether a gate's path can lead to a figure in it.
#pragma once

#include "report/requirement.hpp"

namespace scoresweep::detail {

/// The report's `task`, and the names that its lists will have: `by`, `models`, `classes` and the `rules` of its
/// operating points; and its `baseline`, or null. A key that is absent is not known, and neither is an empty list of
/// classes or rules.
template <class TaskOptions>
Document outline_of(const std::string& task, const TaskOptions& options) {
  Document outline{{"task", task}};
  if constexpr (std::is_same_v<TaskOptions, MulticlassCompareOptions>)
    outline = {{"task", "compare"}, {"compared_task", "multiclass"}};
  if constexpr (requires { options.by; }) outline["by"] = options.by;
  if constexpr (requires { options.classes; }) outline["classes"] = options.classes;
  if constexpr (requires { options.class_names; }) {
    if (!options.class_names.empty()) outline.erase("classes");
  }
  if constexpr (requires { options.baseline; }) {
    outline["models"] = options.names;
    outline["baseline"] = options.baseline ? Document(*options.baseline) : Document();
  }
  if constexpr (std::is_base_of_v<BinaryOptions, TaskOptions>) {
    if (options.at_from.empty()) outline["rules"] = options.at;
  }
  return outline;
}

/// Throws InputError, with the choices, if the table of figures or the outline rules the requirement's path out.
void check_against_outline(const Requirement& requirement, const Document& outline);

}  // namespace scoresweep::detail
