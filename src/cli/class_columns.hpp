// Whether the columns of scores are the classes that they are taken for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scoresweep/array.hpp"

namespace scoresweep::detail {

bool are_named(const std::vector<std::string>& columns);

/// The reading of the columns' names that covers the most labels; or none, if the labels number the columns and no
/// reading covers them all.
std::vector<std::string> classes_by_labels(const std::vector<std::string>& columns,
                                           const std::vector<std::string>& labels);

/// Whether the same names come in two orders, leaving aside letter case and what each list starts or ends with.
bool are_in_two_orders(const std::vector<std::string>& ours, const std::vector<std::string>& theirs);

/// "0" to "count - 1".
std::vector<std::string> column_numbers(std::size_t count);

/// A column that is named like an id, and whose first rows hold different whole numbers.
std::optional<std::string> id_column(const std::vector<std::string>& columns, const MatrixView& first_rows);

}  // namespace scoresweep::detail
