#include "io/arrays/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "io/blocks.hpp"
#include "io/text/json.hpp"
#include "platform/times.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index longest_header = 1 << 20;
constexpr Index largest_element = 1 << 24;
constexpr std::size_t longest_path = 1 << 10;  // of a field within nested records, which also bounds their depth

/// The header is a Python dictionary. Its tuples become lists, and lose their trailing commas.
std::string python_as_json(std::string_view python) {
  std::string json;
  for (std::size_t at = 0; at < python.size(); ++at) {
    const char c = python[at];
    if (c == '\'' || c == '"') {
      json += '"';
      for (++at; at < python.size() && python[at] != c; ++at) {
        const char own = python[at += std::size_t{python[at] == '\\' && at + 1 < python.size()}];
        json += own == '"' || own == '\\' ? std::string{'\\', own} : std::string{own};
      }
      json += '"';
    } else if (static_cast<unsigned char>(c) > ' ' && c != 'L') {  // Python 2 ends a long integer with L
      if (json.ends_with(',') && (c == ')' || c == ']' || c == '}')) json.pop_back();
      json += c == '(' ? "[" : c == ')' ? "]" : lower_case({&c, 1});
    }
  }
  return json;
}

void require_header(bool holds) {
  if (!holds) throw ParseError{};
}

std::vector<Index> shape_of(const JsonValue& tuple) {
  const std::optional<std::vector<Index>> lengths = lengths_in(tuple);
  if (!lengths) throw ParseError{};
  return *lengths;
}

/// For a type such as "M8[ms]"; 0 for any other, and for units that do not divide a day.
std::int64_t ticks_per_day_of(std::string_view code) {
  static const std::map<std::string_view, std::int64_t> units{{"M8[D]", 1},
                                                              {"M8[h]", 24},
                                                              {"M8[m]", seconds_per_day / 60},
                                                              {"M8[s]", seconds_per_day},
                                                              {"M8[ms]", seconds_per_day * 1'000},
                                                              {"M8[us]", seconds_per_day * 1'000'000},
                                                              {"M8[ns]", nanoseconds_per_day}};
  const auto found = units.find(code);
  return found == units.end() ? 0 : found->second;
}

/// From a type such as "<f4".
ArrayField npy_field(std::string_view code, const std::string& file) {
  static constexpr std::array<std::string_view, 12> numbers{"u1", "i1", "u2", "i2", "u4", "i4",
                                                            "u8", "i8", "f2", "",   "f4", "f8"};
  require_header(code.size() >= 2);
  if (code[1] == 'O')
    throw InputError(file +
                     " holds pickled Python objects\nSave numbers or strings instead, as with array.astype(float).");
  ArrayField field{"", ArrayField::Form::other, DataType::u8, code[0] == '>', 0, 0, clipped(code)};
  require_header(std::from_chars(code.begin() + 2, code.end(), field.size).ec == std::errc{} && field.size >= 0 &&
                 field.size <= largest_element);
  field.ticks_per_day = ticks_per_day_of(code.substr(1));
  const std::string_view stored = field.ticks_per_day > 0 ? "i8" : code.substr(1) == "b1" ? "u1" : code.substr(1);
  const auto* known = std::ranges::find(numbers, stored);
  if (known != numbers.end()) field.form = ArrayField::Form::number;
  if (known != numbers.end()) field.type = static_cast<DataType>(known - numbers.begin());
  if (code[1] == 'S') field.form = ArrayField::Form::bytes;
  if (code[1] == 'U') field.form = ArrayField::Form::utf32;
  if (code[1] == 'U') field.size *= 4;
  return field;
}

/// Adds the fields of a record, and those of records within it under dotted names. Each is (name, type) or
/// (name, type, shape), where the name may be (title, name).
void add_record(const JsonValue& record, const std::string& prefix, const std::string& file, ArrayLayout& layout) {
  require_header(prefix.size() < longest_path);
  for (const JsonValue& tuple : record) {
    std::vector<const JsonValue*> parts;
    for (const JsonValue& part : tuple) parts.push_back(&part);
    require_header(parts.size() == 2 || parts.size() == 3);
    const std::string name(parts[0][parts[0]->descendants].text);
    if (parts[1]->type == JsonValue::Type::list) {
      if (parts.size() > 2)
        throw InputError(file +
                         " holds arrays of records within records\nSave the field that is wanted as a plain array.");
      add_record(*parts[1], prefix + name + '.', file, layout);
      continue;
    }
    ArrayField field = npy_field(parts[1]->text, file);
    for (const Index length : parts.size() > 2 ? shape_of(*parts[2]) : std::vector<Index>{}) {
      require_header(length >= 1 && length <= largest_element);
      field.items = std::max<Index>(field.items, 1) * length;
      require_header(field.items <= most_table_columns && field.size * field.items <= largest_element);
    }
    field.name = prefix + name;
    field.offset = layout.element_size;
    layout.element_size += field.size * std::max<Index>(field.items, 1);
    if (!name.empty()) layout.fields.push_back(field);  // padding has no name
  }
}

ArrayLayout parse_npy_header(std::string_view header, const std::string& file) try {
  JsonParser json("");
  std::map<std::string_view, const JsonValue*> members;
  for (const JsonValue& member : json.parse(python_as_json(header))) members[member.key] = &member;
  const JsonValue *type = members["descr"], *shape = members["shape"], *order = members["fortran_order"];
  if (!type || !shape || !order || order->type != JsonValue::Type::boolean || members.size() != 3) throw ParseError{};
  ArrayLayout layout{.shape = shape_of(*shape),
                     .fortran_order = order->text == "true",
                     .records = type->type == JsonValue::Type::list};
  if (layout.records) add_record(*type, "", file, layout);
  if (!layout.records) layout.element_size = layout.fields.emplace_back(npy_field(type->text, file)).size;
  require_header(layout.element_size > 0 && !layout.fields.empty());
  return layout;
} catch (const ParseError&) {
  throw InputError(file + " has a damaged .npy header\nSave it again with numpy.save.");
}

}  // namespace

ArrayLayout read_npy_header(Source& source) {
  const auto require = [&](bool holds, const char* problem) {
    if (!holds)
      throw InputError(fmt::format("{} {}\nCopy it, or save it again with numpy.save.", source.name(), problem));
  };
  const std::string_view start = source.peek(12);
  require(start.starts_with(npy_magic), "does not start as a NumPy array does");
  require(start.size() == 12, "is cut short");
  const int version = static_cast<std::uint8_t>(start[npy_magic.size()]);
  require(version >= 1 && version <= 3, "has an unknown .npy version");
  const Index length_bytes = version == 1 ? 2 : 4;
  Index length = 0;
  std::memcpy(&length, &start[8], length_bytes);
  require(length <= longest_header, "has a header of more than 1 MiB");
  const std::string_view header = source.peek(8 + length_bytes + length).substr(8 + length_bytes);
  require(std::ssize(header) == length, "is cut short");
  ArrayLayout layout = parse_npy_header(header, source.name());
  layout.data_offset = 8 + length_bytes + length;
  return layout;
}

std::string npy_header(std::string_view type, Index rows) {
  constexpr std::size_t preamble = 10, alignment = 64;
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({:20},), }}", type, rows);
  text.resize((preamble + text.size()) / alignment * alignment + alignment - preamble - 1, ' ');
  text += '\n';
  return std::string(npy_magic) + '\1' + '\0' + static_cast<char>(text.size() & 0xFF) +
         static_cast<char>(text.size() >> 8) + text;
}

}  // namespace scoresweep::detail
