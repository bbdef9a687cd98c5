#include "io/dataset/doubts.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "io/blocks.hpp"
#include "io/dataset/file_names.hpp"
#include "io/source/paths.hpp"

namespace scoresweep::detail {
namespace {

/// What tells each path from the others of its list, with its numbers whole and without their leading zeros.
std::vector<std::string> distinctive_parts(std::vector<std::string> paths) {
  std::ranges::transform(paths, paths.begin(), without_extension);
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const std::string& first = paths.front();
  std::size_t prefix = first.size(), suffix = first.size();
  for (const std::string& path : paths) {
    prefix = std::min<std::size_t>(prefix, std::ranges::mismatch(first, path).in1 - first.begin());
    suffix = std::min<std::size_t>(
        suffix, std::mismatch(first.rbegin(), first.rend(), path.rbegin(), path.rend()).first - first.rbegin());
  }
  while (prefix > 0 && is_digit(first[prefix - 1])) --prefix;
  while (suffix > 0 && is_digit(first[first.size() - suffix])) --suffix;
  std::vector<std::string> parts;
  for (const std::string& path : paths) {
    std::string& part = parts.emplace_back();
    for (std::size_t at = prefix; at + suffix < path.size(); ++at) {
      if (path[at] != '0' || (!part.empty() && is_digit(part.back()))) part += path[at];
    }
  }
  return parts;
}

/// The row index of a file's first rows, if it has one.
std::vector<std::string> first_index(const FileSequence& sequence) {
  constexpr Index most_rows = 1000;
  const std::vector<Index> columns = index_columns(sequence.table());
  if (columns.empty() || !sequence.can_reopen()) return {};
  std::vector<Selection> selections;
  selections.reserve(columns.size());
  for (const Index column : columns) selections.push_back({{column}, Kind::text});
  std::vector<Values> values(selections.size());
  const std::unique_ptr<Table> table = open_table(sequence.files()[sequence.file()], sequence.options());
  std::vector<std::string> index(std::min(table->read(selections, values), most_rows));
  for (Index row = 0; row < std::ssize(index); ++row) {
    for (const Values& level : values) index[row] += text_at(level.view.values, row) + ',';
  }
  return index;
}

/// A fresh index, as a table of predictions has, says nothing of which rows it holds.
bool counts_rows(const std::vector<std::string>& index) {
  Index next = index.front() == "1," ? 1 : 0;
  return std::ranges::all_of(index, [&](const std::string& text) { return text == std::to_string(next++) + ','; });
}

}  // namespace

void doubt_files(const std::vector<std::string>& files, std::vector<std::string>& warnings) {
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const std::string& path : files) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || seen.emplace(status.st_dev, status.st_ino).second) continue;
    warnings.push_back(path + " is named twice, so its rows count twice. If that is not meant, name it once.");
    break;
  }
  if (const std::string table = versioned_table_of(files); !table.empty()) {
    warnings.push_back(
        "These files are in the Delta, Hudi or Iceberg table " + table +
        ", and may hold rows that were deleted or replaced. To be sure, export the table, or open it with an engine.");
  }
}

void doubt_names(const std::vector<std::string>& ours, const std::vector<std::string>& theirs,
                 std::vector<std::string>& warnings) {
  if (ours.size() < 2 || ours.size() != theirs.size()) return;
  const std::vector<std::string> a = distinctive_parts(ours), b = distinctive_parts(theirs);
  const auto place = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  if (place == a.size()) return;
  warnings.push_back(
      worded("Files pair by their order, so {} is paired with {}, though their names disagree. Check that neither "
             "side lacks one, or pass <pair_by=name>.",
             ours[place], theirs[place]));
}

void doubt_indexes(const FileSequence& ours, const FileSequence& theirs, std::vector<std::string>& warnings) {
  if (index_columns(ours.table()).empty() || index_columns(theirs.table()).empty()) return;
  std::vector<std::string> a = first_index(ours), b = first_index(theirs);
  a.resize(std::min(a.size(), b.size()));
  b.resize(a.size());
  if (a == b || ((counts_rows(a) || counts_rows(b)) && !std::ranges::is_permutation(a, b))) return;
  warnings.push_back(worded(
      "The row indexes of {} and {} differ, but rows pair by position. To pair them by the index, name it with <id>.",
      ours.table().name(), theirs.table().name()));
}

}  // namespace scoresweep::detail
