// The models of `compare`: their names, and where their scores or predictions are.
#pragma once

#include "cli/arguments.hpp"

namespace scoresweep::detail {

/// From --score and --score-each, or from --predicted and --predicted-each. Throws InputError.
Models find_models(const Arguments& arguments);

}  // namespace scoresweep::detail
