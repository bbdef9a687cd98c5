// What stands in for the mask of a score map that has none.
#pragma once

#include "io/table.hpp"

namespace scoresweep::detail {

/// An array of `rows` labels in this shape, all of them `options.negative`.
std::unique_ptr<Table> absent_mask(Index rows, std::vector<Index> shape, const TableOptions& options);

}  // namespace scoresweep::detail
