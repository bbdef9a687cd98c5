#include "cli/models.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/dataset/dataset.hpp"
#include "io/source/names.hpp"
#include "io/source/paths.hpp"

namespace scoresweep::detail {
namespace {

/// [NAME=]COLUMN. A path may itself hold an equals sign, as Hive's do.
ModelSource split_model(const std::string& text) {
  const std::size_t equals = text.find('=');
  const bool is_path = text.find_first_of("/:") < equals || !find_files(text.substr(0, text.rfind(':'))).empty();
  if (equals == std::string::npos || equals == 0 || equals + 1 == text.size() || is_path) return {text, text};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

/// A model for each file of each PATTERN[:COLUMN] of the option `flag`.
void add_each_file(Models& models, const Arguments& arguments, const std::string& flag, const Words& patterns) {
  if (patterns.empty()) return;
  if (!arguments.data.files.empty()) {
    throw InputError(fmt::format(
        "{} names files of its own, so it cannot go with a table as an argument\nName the labels as --label FILE or "
        "FILE:COLUMN.",
        flag));
  }
  std::vector<std::string> paths, columns;
  for (const std::string& pattern : patterns) {
    const std::string files = file_named_in(pattern), column = pattern.substr(files.size());
    if (files.empty())
      throw InputError(fmt::format("there is no file at {}, which {} names\nCheck the path.", pattern, flag));
    for (const std::string& path : find_files(files)) {
      if (column.empty() && is_same_file(path, arguments.data.label)) {
        models.notes.push_back(fmt::format("{} leaves out {}, which holds the labels", flag, path));
      } else {
        paths.push_back(path);
        columns.push_back(column);
      }
    }
  }
  if (paths.empty()) return;
  const std::vector<std::string> names = names_by_difference(paths);
  for (std::size_t file = 0; file < paths.size(); ++file)
    models.all.push_back({names[file], paths[file] + columns[file]});
}

}  // namespace

Models find_models(const Arguments& arguments) {
  const auto gives = [&](const std::string& option) {
    return arguments.find(option) || arguments.find(option + "_each");
  };
  Models models{.are_predictions = gives("predicted")};
  if (models.are_predictions && gives("score"))
    throw InputError(
        "some models have scores, and some hard predictions\nGive --score for all of them, or --predicted.");
  const std::string option = models.are_predictions ? "predicted" : "score";
  for (const std::string& text : arguments.words_for(option)) models.all.push_back(split_model(text));
  add_each_file(models, arguments, "--" + option + "-each", arguments.words_for(option + "_each"));
  if (models.all.size() < 2) {
    throw InputError(
        fmt::format("compare needs two or more models\nGive --{0} once for each, as in --{0} old --{0} new; or a file "
                    "for each, as in --{0}-each 'runs/*.npy'.",
                    option));
  }
  return models;
}

}  // namespace scoresweep::detail
