#include "io/source/paths.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <limits>
#include <set>

#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

namespace fs = std::filesystem;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Removes and returns a leading run of digits, without its leading zeros.
std::string_view take_number(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

/// What Spark, Hadoop and Dask leave beside the parts.
bool is_marker(const std::string& name) {
  return name == "_SUCCESS" || name == "_metadata" || name == "_common_metadata" || name == "_temporary" ||
         name.starts_with("_committed_") || name.starts_with("_started_");
}

constexpr std::string_view through_an_engine =
    "Open it with Spark, Dask, Ray, DuckDB or Polars, and give that table to the Python package as `data`";

[[noreturn]] void throw_versioned(const std::string& folder) {
  throw InputError(fmt::format(
      "{} is a Delta, Hudi or Iceberg table, whose folder also holds rows that were deleted or replaced\n{}. Or export "
      "it as plain Parquet, or name its current files.",
      folder, through_an_engine));
}

void refuse_url(const std::string& pattern) {
  const std::size_t scheme = pattern.find("://");
  if (scheme == std::string::npos || scheme == 0 || pattern.find('/') < scheme) return;
  throw InputError(fmt::format(
      "{} is a URL, and scoresweep reads only the file system\n{}. Or copy it here, mount its store, or pipe it in.",
      pattern, through_an_engine));
}

bool is_versioned_table(const fs::path& folder, const fs::path& child) {
  std::error_code unknown;
  if (fs::is_directory(folder / "_delta_log", unknown) || fs::is_directory(folder / ".hoodie", unknown)) return true;
  if (child != "data") return false;
  for (fs::directory_iterator entry(folder / "metadata", unknown); !unknown && entry != fs::directory_iterator();
       entry.increment(unknown)) {
    if (entry->path().string().ends_with(".metadata.json")) return true;
  }
  return false;
}

bool is_bookkeeping(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename().string();
  std::error_code unknown;
  const bool is_partition = name.find('=') != std::string::npos && entry.is_directory(unknown);
  return name.front() == '.' || (name.front() == '_' && !is_partition);
}

/// Gives `take` what a folder holds, but for its bookkeeping.
void list_folder(const std::string& path, const std::function<void(const fs::directory_entry&)>& take) {
  std::error_code error;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (entry->path().filename() == "_delta_log" || entry->path().filename() == ".hoodie") throw_versioned(path);
    if (!is_bookkeeping(*entry)) take(*entry);
  }
  if (error) throw InputError("cannot list " + path + ": " + error.message());
}

void add_path(const std::string& path, std::vector<std::string>& files) {
  std::error_code unknown;
  if (!fs::is_directory(path, unknown)) return files.push_back(path);
  list_folder(path, [&](const fs::directory_entry& entry) { add_path(entry.path().string(), files); });
}

std::vector<std::string> glob_matches(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> matches(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return matches;
}

std::string glob_escaped(std::string_view path) {
  std::string pattern;
  for (const char c : path) {
    if (c == '*' || c == '?' || c == '[' || c == '\\') pattern += '\\';
    pattern += c;
  }
  return pattern;
}

void add_matches(const std::string& pattern, std::vector<std::string>& files);

/// Adds the matches of `rest` in a folder, which is empty or ends in a slash, and in all below. As in a shell, links to
/// folders are not followed.
void add_matches_below(const std::string& folder, const std::string& rest, std::vector<std::string>& files) {
  if (!rest.empty()) add_matches(glob_escaped(folder) + rest, files);
  list_folder(folder.empty() ? "." : folder, [&](const fs::directory_entry& entry) {
    const std::string path = folder + entry.path().filename().string();
    std::error_code unknown;
    if (!entry.is_directory(unknown) && rest.empty()) files.push_back(path);
    if (entry.is_directory(unknown) && !entry.is_symlink(unknown)) add_matches_below(path + '/', rest, files);
  });
}

/// `**` at the start of a name stands for any number of folders, so `**.csv` is the same as `**/*.csv`.
void add_matches(const std::string& pattern, std::vector<std::string>& files) {
  const std::size_t stars = ('/' + pattern).find("/**");
  if (stars == std::string::npos) {
    for (const std::string& match : glob_matches(pattern)) {
      if (!is_marker(fs::path(match).filename().string())) add_path(match, files);
    }
    return;
  }
  const std::string after = pattern.substr(std::min(pattern.find_first_not_of('*', stars), pattern.size()));
  const std::string rest = after.empty() ? "" : after.front() == '/' ? after.substr(1) : '*' + after;
  for (const std::string& folder : stars == 0 ? std::vector<std::string>(1) : glob_matches(pattern.substr(0, stars))) {
    std::error_code unknown;
    if (folder.empty() || fs::is_directory(folder, unknown)) add_matches_below(folder, rest == "*" ? "" : rest, files);
  }
}

}  // namespace

bool natural_less(std::string_view a, std::string_view b) {
  const bool spelled_less = a < b;
  while (!a.empty() && !b.empty()) {
    if (is_digit(a.front()) && is_digit(b.front())) {
      const std::string_view x = take_number(a), y = take_number(b);
      if (x != y) return std::pair(x.size(), x) < std::pair(y.size(), y);
    } else if (a.front() != b.front()) {
      return a.substr(0, 1) < b.substr(0, 1);
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() && b.empty() ? spelled_less : a.empty();
}

std::vector<std::string> find_files(const std::string& pattern) {
  std::vector<std::string> files;
  std::error_code unknown;
  if (pattern == "-") return {pattern};
  if (fs::exists(pattern, unknown)) {
    add_path(pattern, files);
  } else {
    refuse_url(pattern);
    add_matches(pattern, files);
  }
  const bool is_named = files.size() == 1 && files.front() == pattern;
  if (const std::string table = is_named ? "" : versioned_table_of(files); !table.empty()) throw_versioned(table);
  std::ranges::sort(files, natural_less);
  files.erase(std::ranges::unique(files).begin(), files.end());  // `**` may match both a folder and its files
  return files;
}

std::vector<std::string> require_files(const std::vector<std::string>& patterns) {
  std::vector<std::string> files;
  for (const std::string& pattern : patterns) {
    const std::vector<std::string> found = find_files(pattern);
    if (found.empty()) throw InputError("there is no file at " + pattern + "\nCheck the path.");
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

bool can_reread(const std::string& path) {
  std::error_code unknown;
  return path != "-" && path != "/dev/stdin" && fs::is_regular_file(path, unknown);
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code unknown;
  const auto resolved = [&](const std::string& name) { return fs::weakly_canonical(fs::absolute(name), unknown); };
  return fs::equivalent(a, b, unknown) || (!resolved(a).empty() && resolved(a) == resolved(b));
}

std::string versioned_table_of(const std::vector<std::string>& files) {
  std::set<fs::path> seen;
  for (const std::string& file : files) {
    if (!file.ends_with(".parquet")) continue;
    for (fs::path path = fs::absolute(file).lexically_normal();
         path.has_relative_path() && seen.insert(path.parent_path()).second; path = path.parent_path()) {
      if (is_versioned_table(path.parent_path(), path.filename())) return path.parent_path().string();
    }
  }
  return "";
}

double bytes_in(const std::vector<std::string>& paths) {
  double bytes = 0;
  for (const std::string& path : paths) {
    std::error_code unknown;
    if (!can_reread(path)) return std::numeric_limits<double>::infinity();
    bytes += static_cast<double>(fs::file_size(path, unknown));
  }
  return bytes;
}

}  // namespace scoresweep::detail
