// The options that say what a command writes.
#pragma once

#include <string>
#include <vector>

#include "core/portable.hpp"

namespace scoresweep::detail {

struct OutputArguments {
  bool json = false;
  bool quiet = false;
  std::vector<std::string> reports;
  std::vector<std::string> requirements;
  std::string curve, group_table, matrix, save;
  Index curve_points = 0;
  std::string plots;
  bool plot = false;
};

}  // namespace scoresweep::detail
