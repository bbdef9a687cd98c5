// From what the user typed to a list of files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace scoresweep::detail {

/// Text order, except that runs of digits compare as numbers: part-2 comes before part-10.
bool natural_less(std::string_view a, std::string_view b);

/// The files of a folder or a pattern in natural order, or the one path. Empty if there are none.
/// In a folder, names that start with "." or "_" are bookkeeping, and are left out. In a pattern, `**` is any
/// number of folders.
std::vector<std::string> find_files(const std::string& pattern);

/// The same for several, but throws InputError for one that gives no files.
std::vector<std::string> require_files(const std::vector<std::string>& patterns);

/// Whether a path can be opened and read a second time, as a pipe cannot.
bool can_reread(const std::string& path);

/// Whether two paths lead to one file, or would if it were made.
bool is_same_file(const std::string& a, const std::string& b);

/// The Delta, Hudi or Iceberg table that one of the files is in, or "". Its folder also holds rows that were deleted.
std::string versioned_table_of(const std::vector<std::string>& files);

/// The size of some files together. Infinite if one has no size, as a pipe has none.
double bytes_in(const std::vector<std::string>& paths);

}  // namespace scoresweep::detail
