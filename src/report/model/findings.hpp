// What a report leads with: whether to ship, the gates, and what got worse.
#pragma once

#include "report/model/model.hpp"

namespace scoresweep::detail::visual {

/// Whether to ship, by the gates and the changes from the baseline. It has no mark if the report has neither.
Finding advice_on(Node report);

/// What got worse, if there is a baseline; and the gates, if there are any, each with at most so many failures.
std::vector<Findings> findings_of(Node report, std::size_t most_failures);

/// A phrase for each of a gate's failures, the furthest from its bound first. Past `most`, one more counts the rest.
std::vector<std::string> failures_of(Node gate, std::size_t most);

}  // namespace scoresweep::detail::visual
