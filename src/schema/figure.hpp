// What a row of the table of figures says.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "scoresweep/number.hpp"

namespace scoresweep::detail {

/// The table of a report that lists a figure. A figure with none is shown only where a table names it.
enum class Section : std::uint8_t { none, counts, rates, ranking, calibration, overall, test, fit, losses };

/// How a value is shown to people.
enum class Format : std::uint8_t {
  figure,  ///< To four decimals.
  count,   ///< In full, if it is whole.
  change,  ///< The same, with its sign.
  exact,   ///< With the digits that make it read back.
  p_value,
  text,
  yes_no,
};

/// What a report must have been asked for, or must have met, to hold a key. They combine as bits.
namespace needs {
inline constexpr unsigned rows = 1U << 0;  ///< As opposed to a table of counts.
inline constexpr unsigned ranking = 1U << 1, calibration = 1U << 2, bootstrap = 1U << 3, partial_auc = 1U << 4,
                          groups = 1U << 5, clusters = 1U << 6, class_thresholds = 1U << 7, top_k = 1U << 8,
                          models = 1U << 9, aupro = 1U << 10, group_score = 1U << 11;
}  // namespace needs

/// A key of a report, and the member of the public struct `Of` that holds its value.
/// A row without a label borrows that, and the meaning and format, from the first row that has the same key.
template <class Of>
struct Figure {
  std::string_view key;
  std::variant<std::monostate, double Of::*, std::optional<double> Of::*, Number Of::*, Interval Of::*, int Of::*,
               std::int64_t Of::*, std::uint64_t Of::*, bool Of::*, std::string Of::*, std::vector<std::string> Of::*>
      member;
  /// The Python type of a key that has no `member`, which src/report/model/document.cpp fills by hand; or of text
  /// that is null when it is empty.
  std::string_view type;
  unsigned needs = 0;
  Section section = Section::none;
  std::string_view label;
  std::string_view brief;  ///< For the head of a column, if the label is too long.
  std::string_view meaning;
  Format format = Format::figure;
  bool lower_is_better = false;  ///< Said only of a change.

  /// Undefined unless the member is a Number or a double.
  Number number_in(const Of& source) const {
    if (const auto* const number = std::get_if<Number Of::*>(&member)) return source.**number;
    const auto* const real = std::get_if<double Of::*>(&member);
    return real != nullptr ? source.**real : undefined;
  }
};

/// A row of the table, for code that reads a report's JSON document instead of its struct.
struct Term {
  std::string path;  ///< The key, or several with "/" between them.
  std::string type;  ///< In Python's notation.
  Section section = Section::none;
  std::string label, brief, meaning;
  Format format = Format::figure;
  bool lower_is_better = false;
};

using Terms = std::vector<Term>;

/// The keys of one kind of JSON object, which is a class in Python.
struct Record {
  std::string_view name;
  std::string_view bases;
  Terms terms;
};

/// Every kind, each after its bases.
const std::vector<Record>& records();

/// What the functions below call a comparison of K-class models. Its report's `task` is "compare", as its command is.
inline constexpr std::string_view multiclass_compare_task = "multiclass_compare";

/// Those of a kind of object, with its bases'. Any other type has none.
Terms terms_of_record(std::string_view name);
/// The keys at the top of the report of a task that reads rows. Any other task has none.
Terms terms_of_report(std::string_view task);
/// Those of the objects in the list under `key`, in a task's report. None, if that is no list of objects.
Terms terms_of_items(std::string_view task, std::string_view key);

/// The type of the first row that has this key, or nothing.
std::string_view type_of_key(std::string_view key);
/// Whether that is text, or a list of it.
bool holds_text(std::string_view key);
/// Whether it is a list, a matrix or a figure for each K.
bool holds_several(std::string_view key);

/// The figures that a section lists, in the table's order.
Terms terms_in(Section section);

/// A path such as "macro/f1" has a term of its own, or that of its last key. An unknown key is its own label.
Term term_of(const std::string& path);
Terms terms_of(const std::vector<std::string>& paths, const std::string& prefix = "");

/// Where a figure's interval is: "f1_ci" for "f1", and "top_k_accuracy_ci/5" for "top_k_accuracy/5".
std::string interval_path(const std::string& path);

}  // namespace scoresweep::detail
