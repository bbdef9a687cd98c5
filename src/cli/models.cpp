#include "cli/models.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "io/dataset/dataset.hpp"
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

bool has_digit_at(std::string_view path, std::size_t at) {
  return at < path.size() && path[at] >= '0' && path[at] <= '9';
}

/// Whether the character at `at` parts two words. A decimal point does not.
bool parts_words(std::string_view path, std::size_t at) {
  if (path[at] == '.') return at == 0 || !has_digit_at(path, at - 1) || !has_digit_at(path, at + 1);
  return path[at] == '/' || path[at] == '_' || path[at] == '-';
}

/// Each path without the words that all of them start and end with: "vit" and "resnet50" for "runs/vit/val.npy" and
/// "runs/resnet50/val.npy". A number keeps the word before it, as "seed_1" does.
std::vector<std::string> names_by_difference(const std::vector<std::string>& paths) {
  const std::string& first = paths.front();
  if (paths.size() == 1) return {std::filesystem::path(first).stem().string()};
  const auto all = [&](auto holds) { return std::ranges::all_of(paths, holds); };
  std::size_t head = 0, tail = 0;
  for (std::size_t at = 0; all([&](auto& path) { return at + 1 < path.size() && path[at] == first[at]; }); ++at) {
    const auto starts_name = [&](auto& path) { return parts_words(path, at) && !has_digit_at(path, at + 1); };
    if (first[at] == '/' || all(starts_name)) head = at + 1;
  }
  const auto from_end = [](const std::string& path, std::size_t back) { return path[path.size() - back]; };
  for (std::size_t back = 1;
       all([&](auto& path) { return head + back < path.size() && from_end(path, back) == from_end(first, back); });
       ++back) {
    if (all([&](auto& path) { return parts_words(path, path.size() - back); })) tail = back;
  }
  std::vector<std::string> names(paths.size());
  std::ranges::transform(paths, names.begin(),
                         [&](auto& path) { return path.substr(head, path.size() - head - tail); });
  return names;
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
