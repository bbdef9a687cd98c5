#include "cli/class_names.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "io/source/names.hpp"

namespace scoresweep::detail {

void read_class_names(Arguments& arguments) {
  const auto given = std::ranges::find(arguments.given, "class_names", &GivenOption::name);
  if (given == arguments.given.end()) return;
  const std::string path = fmt::to_string(fmt::join(given->words, ","));
  if (std::error_code unknown; given->words.size() > 1 && !std::filesystem::exists(path, unknown)) return;
  given->words = class_names_in(path, arguments.data.reading.text.encoding);
  arguments.class_names_file = path;
}

}  // namespace scoresweep::detail
