#include "cli/class_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "io/source/decoders.hpp"
#include "platform/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index most_class_name_bytes = 1 << 26;

[[noreturn]] void refuse_class_names(const std::string& path, const char* problem) {
  throw InputError(fmt::format("cannot use --class-names {}: {}\nGive A,B,... or a text file with a name on each line.",
                               path, problem));
}

/// A spreadsheet saves a name that holds a comma or a quote in quotes.
std::string without_csv_quotes(std::string_view line) {
  if (line.size() < 2 || line.front() != '"' || line.back() != '"') return std::string(line);
  std::string name;
  for (std::size_t at = 1; at + 1 < line.size(); at += line.substr(at, 2) == "\"\"" ? 2 : 1) name += line[at];
  return name;
}

Words names_in_file(const std::string& path, const std::string& encoding) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (extension_of(path) == ".json") refuse_class_names(path, "it is JSON");
  const std::unique_ptr<Source> file = decoded(decompressed(open_source(path)), encoding);
  std::string_view text = file->peek(most_class_name_bytes + 1);
  if (std::ssize(text) > most_class_name_bytes) refuse_class_names(path, "it is over 64 MiB");
  if (text.find('\0') != std::string_view::npos) refuse_class_names(path, "it is not text");
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  Words names;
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

}  // namespace

void read_class_names(Arguments& arguments) {
  const auto given = std::ranges::find(arguments.given, "class_names", &GivenOption::name);
  if (given == arguments.given.end()) return;
  const std::string path = fmt::to_string(fmt::join(given->words, ","));
  if (std::error_code unknown; std::filesystem::exists(path, unknown)) {
    given->words = names_in_file(path, arguments.data.reading.text.encoding);
    arguments.class_names_file = path;
  } else if (given->words.size() < 2) {
    refuse_class_names(path, "there is no such file");
  }
}

}  // namespace scoresweep::detail
