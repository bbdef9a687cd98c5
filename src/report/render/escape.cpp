#include "report/render/escape.hpp"

#include <algorithm>

#include "platform/values.hpp"

namespace scoresweep::detail {
namespace {

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

std::string without_controls(std::string_view text, bool keep_newlines) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view before = text;
    const char32_t character = take_character(text);
    const std::string_view bytes = before.substr(0, before.size() - text.size());
    const bool stray = character == U'\uFFFD' && bytes.size() == 1;
    shown += stray || (is_control(character) && !(keep_newlines && character == '\n')) ? "?" : bytes;
  }
  return shown;
}

/// Whether a code host would make something of the word that goes on at `text[at]`, even behind a backslash.
bool starts_reference(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at + 1, text.find(' ', at) - at - 1);
  if (rest.empty()) return false;
  if (text[at] == ':') return rest.starts_with('/') || rest.find(':') != std::string_view::npos;
  return is_one_of(text[at], "@#") || lower_case(text.substr(at, 4)) == "www.";
}

/// Apostrophes before a formula count as one too, so that adding one can be undone.
bool looks_like_formula(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("' \t\r\n");
  return first != std::string_view::npos && is_one_of(cell[first], "=+-@") && !parse_double(cell.substr(first));
}

template <class Group>
std::function<void(std::span<const Group>)> renaming_groups(std::function<void(std::span<const Group>)> sink) {
  return [sink = std::move(sink)](std::span<const Group> groups) {
    if (std::ranges::none_of(groups, looks_like_formula, &Group::group)) return sink(groups);
    std::vector<Group> renamed(groups.begin(), groups.end());
    for (Group& one : renamed) one.group = without_formula(one.group);
    sink(renamed);
  };
}

}  // namespace

std::string printable(std::string_view text) { return without_controls(text, false); }
std::string printable_lines(std::string_view text) { return without_controls(text, true); }

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string markdown_escaped(std::string_view text) {
  const std::string plain = printable(trimmed(text));
  // Where a list's marker would end, as in "- a" or "12. a"; or a rule would, as in "---".
  const std::size_t marker = plain.find_first_not_of("0123456789");
  const bool is_marker = marker < plain.size() && is_one_of(plain[marker], marker == 0 ? "-+=" : ".)") &&
                         (marker + 1 == plain.size() || is_one_of(plain[marker + 1], " -="));
  std::string escaped;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const char c = plain[at];
    if (is_one_of(c, "\\`*_[]|~$#") || (is_marker && at == marker)) escaped += '\\';
    escaped += is_one_of(c, "<>&") ? xml_escaped({&c, 1}) : std::string(1, c);
    if (starts_reference(plain, at)) escaped += "&#8288;";  // a word joiner, which has no width
  }
  return escaped;
}

std::string without_formula(std::string_view cell) { return (looks_like_formula(cell) ? "'" : "") + std::string(cell); }

std::string_view with_formula(std::string_view cell) {
  return cell.starts_with('\'') && looks_like_formula(cell) ? cell.substr(1) : cell;
}

std::vector<std::string> without_formulas(std::vector<std::string> names) {
  for (std::string& name : names) name = without_formula(name);
  return names;
}

GroupSink without_formulas(GroupSink sink) { return renaming_groups(std::move(sink)); }
MulticlassGroupSink without_formulas(MulticlassGroupSink sink) { return renaming_groups(std::move(sink)); }

}  // namespace scoresweep::detail
