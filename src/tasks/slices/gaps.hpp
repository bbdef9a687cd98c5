// How far the slices' rates lie apart.
#pragma once

#include "scoresweep/compare.hpp"

namespace scoresweep::detail {

/// Sets `gaps` from the report's slices, for each name in `by` and each model.
void set_gaps(BinaryReport& report, const std::vector<std::string>& by);
void set_gaps(CompareReport& report, const std::vector<std::string>& by);

}  // namespace scoresweep::detail
