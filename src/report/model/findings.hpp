// What a report leads with: whether to ship, the gates, and what got worse.
#pragma once

#include "report/model/model.hpp"

namespace scoresweep::detail::visual {

/// A phrase for each of a gate's failures, the furthest from its bound first. Past `most`, one more counts the rest.
std::vector<std::string> failures_of(Node gate, std::size_t most);

}  // namespace scoresweep::detail::visual
