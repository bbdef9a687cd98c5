#include "io/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/values.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index longest_header = 1 << 20;
constexpr Index largest_element = 1 << 24;
constexpr std::size_t most_axes = 64;

/// Reads the Python dictionary that the header is.
class HeaderParser {
 public:
  HeaderParser(std::string_view text, std::string file) : rest_(text), file_(std::move(file)) {}

  ArrayLayout parse() {
    ArrayLayout layout;
    int seen = 0;
    items('{', '}', [&] {
      const std::string key = text();
      expect(':');
      if (key == "descr") {
        seen |= 1;
        element(layout);
      } else if (key == "shape") {
        seen |= 2;
        layout.shape = lengths();
      } else if (key == "fortran_order") {
        seen |= 4;
        layout.fortran_order = take("True");
        require(layout.fortran_order || take("False"));
      } else {
        require(false);
      }
    });
    require(seen == 7 && layout.element_size > 0 && !layout.fields.empty());
    return layout;
  }

 private:
  void require(bool holds) const {
    if (!holds)
      throw InputError(
          file_ +
          " has a .npy header that is damaged, or describes nested records\nSave a plain array with numpy.save.");
  }
  bool at(char next) {
    rest_ = trimmed(rest_);
    return rest_.starts_with(next);
  }
  bool take(std::string_view word) {
    const bool found = at(word.front()) && rest_.starts_with(word);
    if (found) rest_.remove_prefix(word.size());
    return found;
  }
  void expect(char next) { require(take({&next, 1})); }

  template <class Item>
  void items(char open, char close, Item item) {
    expect(open);
    while (!at(close)) {
      item();
      if (!take(",")) break;
    }
    expect(close);
  }

  std::string text() {
    require(at('\'') || at('"'));
    const std::size_t end = rest_.find(rest_.front(), 1);
    require(end != std::string_view::npos);
    std::string found(rest_.substr(1, end - 1));
    rest_.remove_prefix(end + 1);
    return found;
  }

  std::vector<Index> lengths() {
    std::vector<Index> found;
    items('(', ')', [&] {
      const auto [end, status] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), found.emplace_back());
      require(status == std::errc{} && found.back() >= 0 && found.size() <= most_axes);
      rest_.remove_prefix(end - rest_.data());
      take("L");  // Python 2's long integers
    });
    return found;
  }

  ArrayField field_of(const std::string& code) const {
    static constexpr std::array<std::string_view, 12> numbers{"u1", "i1", "u2", "i2", "u4", "i4",
                                                              "u8", "i8", "f2", "",   "f4", "f8"};
    require(code.size() >= 2);
    if (code[1] == 'O')
      throw InputError(file_ +
                       " holds pickled Python objects\nSave numbers or strings instead, as with array.astype(float).");
    ArrayField field{"", ArrayField::Form::other, DataType::u8, code[0] == '>', 0, 0, clipped(code)};
    require(std::from_chars(&code[2], code.data() + code.size(), field.size).ec == std::errc{} && field.size >= 0 &&
            field.size <= largest_element);
    const auto* known = std::ranges::find(numbers, code.substr(1) == "b1" ? "u1" : code.substr(1));
    if (known != numbers.end()) field.form = ArrayField::Form::number;
    if (known != numbers.end()) field.type = static_cast<DataType>(known - numbers.begin());
    if (code[1] == 'S') field.form = ArrayField::Form::bytes;
    if (code[1] == 'U') field.form = ArrayField::Form::utf32;
    if (code[1] == 'U') field.size *= 4;
    return field;
  }

  void element(ArrayLayout& layout) {
    require(layout.fields.empty());
    layout.records = at('[');
    if (!layout.records) {
      layout.element_size = layout.fields.emplace_back(field_of(text())).size;
      return;
    }
    items('[', ']', [&] {
      expect('(');
      const std::string name = text();
      expect(',');
      ArrayField field = field_of(text());
      for (const Index length : take(",") && at('(') ? lengths() : std::vector<Index>{}) {
        require(length <= largest_element && field.size * length <= largest_element);
        field = {"", ArrayField::Form::other, field.type, false, 0, field.size * length, "nested arrays of"};
      }
      expect(')');
      field.name = name;
      field.offset = layout.element_size;
      layout.element_size += field.size;
      if (!name.empty()) layout.fields.push_back(field);  // padding has no name
    });
  }

  std::string_view rest_;
  std::string file_;
};

}  // namespace

ArrayLayout read_npy_header(const File& file) {
  const auto require = [&](bool holds, const char* problem) {
    if (!holds)
      throw InputError(fmt::format("{} {}\nCopy it, or save it again with numpy.save.", file.name(), problem));
  };
  std::array<std::uint8_t, 12> start{};
  require(file.size() >= std::ssize(start), "is cut short");
  file.read(0, start.data(), std::ssize(start));
  const int version = start[npy_magic.size()];
  require(version >= 1 && version <= 3, "has an unknown .npy version");
  const Index length_bytes = version == 1 ? 2 : 4;
  Index length = 0;
  std::memcpy(&length, &start[8], length_bytes);
  require(length <= longest_header, "has a header of more than 1 MiB");
  require(8 + length_bytes + length <= file.size(), "is cut short");
  std::string header(length, '\0');
  file.read(8 + length_bytes, header.data(), length);
  ArrayLayout layout = HeaderParser(header, file.name()).parse();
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
