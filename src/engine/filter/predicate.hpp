// A condition, tested on a column in the column's own type. The readers and the library both use it.
#pragma once

#include <optional>

#include "core/keys.hpp"
#include "engine/filter/condition.hpp"
#include "platform/names.hpp"

namespace scoresweep::detail {

/// What the names of a column of text stand for.
enum class TextType : std::uint8_t {
  text,     ///< Themselves. Only a negative index is missing.
  untyped,  ///< Cells of a text file, or partition keys: numbers where the condition's value is one. Empty is missing.
  numbers,  ///< Decimals and integers that a double would round.
};

/// Its functions throw InputError if the condition's value is not of the column's type.
class Predicate {
 public:
  explicit Predicate(Condition condition);

  const Condition& condition() const { return condition_; }
  /// Whether the condition is an inequality with a number.
  bool orders_numbers() const;
  /// Whether any of its values is a number.
  bool has_numbers() const { return !numbers_.empty(); }
  /// Whether a double compares with its values as the decimal that it was rounded from does.
  bool suits_doubles() const;

  /// Throws as `narrow` would, and reads no row.
  void require_suited(const ArrayView& column, TextType type);
  /// Clears the byte of `mask` for each row of a host array that does not meet the condition.
  void narrow(const ArrayView& column, TextType type, std::uint8_t* mask, int threads);

  /// Whether one cell meets it. Nothing if the cell is a word, which cannot be put in order with a number.
  std::optional<bool> meets(std::string_view cell, TextType type) const;
  /// Whether any value from the first of `bounds` to the second might meet it. Missing cells are not considered.
  bool may_meet_within(const ArrayView& bounds, TextType type);

 private:
  /// The keys from `first` to `last`, in the order of the values.
  struct KeySpan {
    Key first = 0;
    Key last = 0;
  };
  /// A value of the condition that is a number.
  struct Literal {
    double rounded = 0;
    std::string text;
  };

  [[noreturn]] void refuse(const std::string& value, const char* holds, const std::string& remedy) const;
  /// Whether a cell meets an inequality, given whether it is below (-1), at (0) or above (1) the value.
  bool accepts(int order) const;
  bool is_among(std::string_view cell, TextType type) const;

  /// The value in the units of a column of numbers or times.
  long double number_for(const std::string& value, const ArrayView& column) const;
  /// The keys that meet the condition, in order.
  const std::vector<KeySpan>& spans_for(const ArrayView& column);
  void narrow_numbers(const ArrayView& column, std::uint8_t* mask, int threads);

  /// For an inequality on ordered categories, the place of its value among them.
  std::optional<Index> rank_in(const ArrayView& column) const;
  void narrow_text(const ArrayView& column, TextType type, std::uint8_t* mask, int threads) const;

  Condition condition_;
  Names words_;                      ///< The values as they are spelled.
  std::vector<Literal> numbers_;     ///< Those that are numbers, in order.
  std::vector<std::string> truths_;  ///< Those that are "true" or "false", in lower case.

  std::optional<std::pair<DataType, std::int64_t>> spans_are_for_;  ///< A type, and its ticks a day.
  std::vector<KeySpan> spans_;
};

}  // namespace scoresweep::detail
