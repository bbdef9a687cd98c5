// Showing integer classes by the names of the option `class_names`.
#pragma once

#include "scoresweep/multiclass.hpp"
#include "tasks/figures/rates.hpp"

namespace scoresweep::detail {

/// What a report calls each of `classes`. One with no name keeps its label, and a name that two would have is followed
/// by the number, as in "crane (134)". Throws InputError if there are names, and no class is an integer from 0.
std::vector<std::string> shown_classes(const std::vector<std::string>& classes, const MulticlassOptions& options);

/// Throws InputError if `classes` number the columns of scores, and there are more names than those.
void check_names_fit_columns(const std::vector<std::string>& classes, const MulticlassOptions& options);

/// Says which classes the names do not reach.
void warn_of_unnamed(const std::vector<std::string>& classes, const MulticlassOptions& options, Warnings& warnings);

/// Renames the classes to `shown`. This comes last, since all else knows a class by its label.
void rename_classes(PerClassFigures& figures, const std::vector<std::string>& shown);

}  // namespace scoresweep::detail
