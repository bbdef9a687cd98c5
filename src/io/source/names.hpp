// Names that files give: of models by their paths, and of classes by their lines.
#pragma once

#include <string>
#include <vector>

namespace scoresweep::detail {

/// Each path without the words that all of them start and end with: "vit" and "resnet50" for "runs/vit/val.npy" and
/// "runs/resnet50/val.npy". A number keeps the word before it, as "seed_1" does.
std::vector<std::string> names_by_difference(const std::vector<std::string>& paths);

/// Throws InputError unless the file is text with a name on each line.
std::vector<std::string> class_names_in(const std::string& path, const std::string& encoding);

}  // namespace scoresweep::detail
