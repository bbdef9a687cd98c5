#include "io/source/names.hpp"

#include <algorithm>
#include <filesystem>

#include "io/source/decoders.hpp"
#include "io/table.hpp"
#include "platform/text.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

bool has_digit_at(std::string_view path, std::size_t at) {
  return at < path.size() && path[at] >= '0' && path[at] <= '9';
}

/// Whether the character at `at` parts two words. A decimal point does not.
bool parts_words(std::string_view path, std::size_t at) {
  if (path[at] == '.') return at == 0 || !has_digit_at(path, at - 1) || !has_digit_at(path, at + 1);
  return path[at] == '/' || path[at] == '_' || path[at] == '-';
}

constexpr Index most_class_name_bytes = 1 << 26;

[[noreturn]] void refuse_class_names(const std::string& path, const char* problem) {
  throw input_error(ErrorCode::bad_option, {},
                    "cannot use <class_names={}>: {}\nGive the names, or a text file with a name on each line.", path,
                    problem);
}

/// A spreadsheet saves a name that holds a comma or a quote in quotes.
std::string without_csv_quotes(std::string_view line) {
  if (line.size() < 2 || line.front() != '"' || line.back() != '"') return std::string(line);
  std::string name;
  for (std::size_t at = 1; at + 1 < line.size(); at += line.substr(at, 2) == "\"\"" ? 2 : 1) name += line[at];
  return name;
}

}  // namespace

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

std::vector<std::string> class_names_in(const std::string& path, const std::string& encoding) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (std::error_code unknown; !std::filesystem::exists(path, unknown))
    refuse_class_names(path, "there is no such file");
  if (extension_of(path) == ".json") refuse_class_names(path, "it is JSON");
  const std::unique_ptr<Source> file = decoded(decompressed(open_source(path)), encoding);
  std::string_view text = file->peek(most_class_name_bytes + 1);
  if (std::ssize(text) > most_class_name_bytes) refuse_class_names(path, "it is over 64 MiB");
  if (text.find('\0') != std::string_view::npos) refuse_class_names(path, "it is not text");
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::vector<std::string> names;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    names.push_back(to_utf8(without_csv_quotes(trimmed(line))));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  }
  while (!names.empty() && names.back().empty()) names.pop_back();
  if (names.empty()) refuse_class_names(path, "it is empty");
  return names;
}

}  // namespace scoresweep::detail
