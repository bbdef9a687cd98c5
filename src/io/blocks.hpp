// Helpers with which the readers fill, slice and join blocks of `Values`.
#pragma once

#include <array>

#include "io/table.hpp"
#include "platform/names.hpp"

namespace scoresweep::detail {

[[noreturn]] void throw_in_row(const std::string& file, Index rows_before, const ParseError& error);
[[noreturn]] void throw_list_length(const std::string& column, Index found, Index wanted);

/// Dictionary-encodes a block's strings. Labels are short and few, so a small cache finds most in one comparison.
class TextDictionary {
 public:
  static constexpr std::size_t longest_short = 7;

  std::int32_t add(std::string_view text) {
    if (text.size() > longest_short) return names_.add(text);
    std::uint64_t word = 0;
    for (std::size_t at = 0; at < text.size(); ++at)
      word |= std::uint64_t{static_cast<std::uint8_t>(text[at])} << 8 * at;
    return add_short(text, word);
  }

  /// `word` holds the bytes of `text`, the first lowest, and zeros above.
  std::int32_t add_short(std::string_view text, std::uint64_t word) {
    const std::uint64_t key = word | (text.size() + 1) << 56;
    Slot& slot = slots_[key * 0x9E3779B97F4A7C15 >> 58];
    if (slot.key != key) [[unlikely]]
      slot = {key, add_uncached(text)};
    return slot.number;
  }

  /// The strings in the order of their numbers, as UTF-8.
  std::vector<std::string> list() const { return to_utf8(names_.list()); }

 private:
  struct Slot {
    std::uint64_t key = 0;
    std::int32_t number = 0;
  };

  std::int32_t add_uncached(std::string_view text);

  std::array<Slot, 64> slots_{};
  Names names_;
};

/// Grows the storage to hold `count` values, keeping its contents.
template <class T>
T* room_for(Values& values, Index count) {
  if (values.storage.size() < count * sizeof(T)) values.storage.resize(count * sizeof(T));
  return reinterpret_cast<T*>(values.storage.data());
}

/// These point the view at the storage, which holds numbers or int32 indices into `names`.
void view_numbers(Values& values, DataType type, Index rows, Index width);
void view_texts(Values& values, std::vector<std::string> names, Index rows, Index width);

/// Some rows of a view.
MatrixView rows_of(const MatrixView& view, Index first, Index rows);

/// A value as a label, or a time in ISO 8601. A missing one is the empty text.
std::string text_at(const ArrayView& values, Index index);

/// Makes a row-major matrix of columns. If their types differ, they become doubles or, for `Kind::text`, texts.
void interleave(std::span<const ArrayView> columns, Kind kind, Values& out);

/// Joins blocks of one width and type, and merges their dictionaries. It moves their names out.
void concatenate(std::span<Values* const> blocks, int threads, Values& out);

}  // namespace scoresweep::detail
