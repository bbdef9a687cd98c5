// What an earlier report gives to this run: the report itself, and the thresholds that it chose.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "scoresweep/options.hpp"

namespace scoresweep::detail {

using Document = nlohmann::ordered_json;

/// Throws InputError, with the path, unless the file holds a JSON object.
Document read_report(const std::string& path);

/// The thresholds of a `binary`, `compare` or `multilabel` report. One that no rule met is undefined, which the task
/// refuses if it needs it. Throws InputError if the report has none, or if `task` is given and cannot take them.
std::vector<CarriedThreshold> carried_thresholds(const Document& report, std::string_view task = {});

}  // namespace scoresweep::detail
