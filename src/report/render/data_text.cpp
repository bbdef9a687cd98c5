// Documents as text for programs: JSON and CSV.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "report/model/document.hpp"
#include "report/render/escape.hpp"

namespace scoresweep::detail {
namespace {

/// Labels are bytes, and JSON is UTF-8: a byte that is not valid there becomes U+FFFD. The library escapes
/// only the C0 controls, and a terminal obeys others too.
std::string compact(const Document& value) {
  std::string text = value.dump(-1, ' ', false, Document::error_handler_t::replace);
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x7F; })) return text;
  std::string escaped;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t start = text.size() - rest.size();
    const char32_t character = take_character(rest);
    escaped += is_control(character) ? fmt::format("\\u{:04x}", unsigned{character})
                                     : text.substr(start, text.size() - rest.size() - start);
  }
  return escaped;
}

/// A confusion matrix has a million, for which the library's writer is slow.
void append_counts(const Document::array_t& counts, std::string& text) {
  const std::size_t start = text.size();
  text.resize(start + 1 + counts.size() * (std::numeric_limits<std::uint64_t>::digits10 + 2));
  char* out = &text[start];
  char* const end = text.data() + text.size();
  for (const Document& count : counts) {
    *out++ = ',';
    out = std::to_chars(out, end, count.get<std::uint64_t>()).ptr;
  }
  text[start] = '[';
  *out++ = ']';
  text.resize(out - text.data());
}

void append_json(const Document& value, std::size_t depth, std::string& text) {
  const auto is_plain = [](const Document& item) { return item.is_primitive(); };
  if (value.is_array() && !value.empty() && std::ranges::all_of(value, &Document::is_number_unsigned))
    return append_counts(value.get_ref<const Document::array_t&>(), text);
  if (value.empty() || value.is_primitive() || (value.is_array() && std::ranges::all_of(value, is_plain))) {
    text += compact(value);
    return;
  }
  text += value.is_array() ? '[' : '{';
  for (const auto& item : value.items()) {
    text.append("\n").append(2 * depth + 2, ' ');
    if (value.is_object()) text.append("\"").append(item.key()).append("\": ");  // keys are ours, and need no escapes
    append_json(item.value(), depth + 1, text);
    text += ',';
  }
  text.back() = '\n';
  text.append(2 * depth, ' ') += value.is_array() ? ']' : '}';
}

void append_csv(const Document& value, const std::string& path, std::string& text) {
  if (value.is_structured()) {
    for (const auto& item : value.items())
      append_csv(item.value(), path.empty() ? item.key() : path + '.' + item.key(), text);
    return;
  }
  text.append(path).append(",");
  if (!value.is_null())
    text += value.is_string() ? csv_quoted(without_formula(value.get<std::string>())) : compact(value);
  text += '\n';
}

}  // namespace

std::string json_text(const Document& document) {
  std::string text;
  append_json(document, 0, text);
  return text += '\n';
}

std::string csv_text(const Document& document) {
  std::string text = "key,value\n";
  append_csv(document, "", text);
  return text;
}

}  // namespace scoresweep::detail
