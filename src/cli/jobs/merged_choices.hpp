// The options that summaries keep, and that a merge may choose anew.
#pragma once

#include "cli/arguments.hpp"
#include "tasks/engine.hpp"

namespace scoresweep::detail {

/// The head to take a merge's options from, which agrees with every summary that has rows in all that `arguments` do
/// not choose. A figure that only some were asked for is left out, with a warning. Throws InputError for other
/// differences.
SummaryHead agreed_head(const std::vector<SummaryHead>& summaries, const Arguments& arguments,
                        std::vector<std::string>& warnings);

}  // namespace scoresweep::detail
