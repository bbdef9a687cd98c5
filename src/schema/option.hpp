// What a row of the table of options says, and what is done with one: setting, checking and saving its value.
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "scoresweep/scoresweep.hpp"

namespace scoresweep::detail {

/// A set of commands, as bits.
using Commands = unsigned;

namespace command {
inline constexpr Commands binary = 1U << 0, multiclass = 1U << 1, multilabel = 1U << 2, compare = 1U << 3,
                          merge = 1U << 4, confusion = 1U << 5, binomial = 1U << 6, logistic = 1U << 7,
                          history = 1U << 8, devices = 1U << 9, selftest = 1U << 10, generate = 1U << 11;
inline constexpr Commands compare_classes = 1U
                                            << 12;  ///< `compare --task multiclass`. Plain `compare` is of two classes.
inline constexpr Commands comparing = compare | compare_classes;
inline constexpr Commands one_of_k = multiclass | compare_classes;
inline constexpr Commands two_classes = binary | compare;
inline constexpr Commands many_classes = one_of_k | multilabel;
inline constexpr Commands evaluators = two_classes | many_classes;
inline constexpr Commands ranking = evaluators | merge;  ///< Those that report on scores.
inline constexpr Commands with_curves = ranking & ~compare_classes;
inline constexpr Commands reading = evaluators | logistic;  ///< Those that read labelled rows.
inline constexpr Commands reporting = ranking | confusion | binomial | logistic | history;
}  // namespace command

/// Any public struct of options.
using AnyOptions =
    std::variant<RateOptions*, Resources*, BinaryOptions*, MulticlassOptions*, MultilabelOptions*, CompareOptions*,
                 MulticlassCompareOptions*, LogisticOptions*, BinomialOptions*, SelftestOptions*>;

/// An option's values as they are typed. A flag has none.
using Words = std::vector<std::string>;

/// An enumeration of one byte. Its words stand in the option's `shape`, in the order of the enumerators.
struct EnumTarget {
  unsigned char* index;
};

/// Takes a value that has a syntax of its own.
using Parser = std::function<void(const std::string&)>;

/// Where an option's value goes. It is monostate for a struct that lacks the option.
using Target =
    std::variant<std::monostate, bool*, int*, std::int64_t*, std::uint64_t*, double*, std::optional<double>*,
                 std::string*, std::optional<std::string>*, std::vector<int>*, Words*, Families*, EnumTarget, Parser>;

template <class Value>
Target target_of(Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    static_assert(sizeof(Value) == 1);
    return EnumTarget{reinterpret_cast<unsigned char*>(&value)};
  } else {
    return &value;
  }
}

/// An option's name, and the way to its value.
struct OptionMember {
  std::string_view name;
  std::function<Target(AnyOptions)> in;
};

/// What a number must lie in.
struct Bounds {
  enum class Ends : std::uint8_t { closed, above_least, open };
  /// What a 0 outside the bounds stands for. `automatic` is only a struct's default, and cannot be typed.
  enum class Zero : std::uint8_t { refused, off, automatic };

  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  Ends ends = Ends::closed;
  Zero zero = Zero::refused;
};

struct Option {
  enum class Heading : std::uint8_t { general, data, figures, output, resources };
  enum class Values : std::uint8_t { one, repeated, commas };
  /// What a value stands for, where its type does not tell.
  enum class Meaning : std::uint8_t { plain, label, bytes, path };

  OptionMember member;
  Commands commands = 0;  ///< Those that have a flag for it.
  Heading heading = Heading::general;
  std::string_view shape;  ///< What --help shows for its value.
  std::string help;
  Values values = Values::one;
  Meaning meaning = Meaning::plain;
  Bounds bounds;
  Commands saved = 0;       ///< The tasks whose summaries keep it.
  bool must_agree = false;  ///< Summaries that differ in it cannot be merged.
  bool any_order = false;   ///< The order of its values does not matter to that.
  bool is_keyword = true;   ///< Otherwise Python sets it from the names of the arrays.

  std::string_view name() const { return member.name; }
};

/// The library's options. One that needs other words in some command's help has a second row.
std::span<const Option> option_table();

/// The row of an option that `options` has, or null.
const Option* find_option(std::string_view name, AnyOptions options);

/// Replaces a value by what `words` say. Throws InputError if they are not of its type, or out of its bounds.
void set_option(const Option& option, const Target& target, const Words& words);

/// The reverse, in the form that summaries keep. It is empty for a flag that is off, and for the first enumerator.
Words words_of(const Option& option, const Target& target);

/// The words that an enumeration takes.
Words choices_of(const Option& option);

/// Throws InputError if any value is out of its bounds.
void validate_options(AnyOptions options);

template <class TaskOptions>
void validate(TaskOptions options) {
  validate_options(&options);
}

/// A number, which is exact if it is whole. Throws InputError, for the option `name`, if `text` is not one.
Number parse_option_number(std::string_view name, const std::string& text);

/// Throws the InputError for a value that an option does not take.
[[noreturn]] void refuse_value(std::string_view name, const std::string& text, const std::string& remedy);

}  // namespace scoresweep::detail
