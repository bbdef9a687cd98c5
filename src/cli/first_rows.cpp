#include "cli/first_rows.hpp"

#include <algorithm>

#include "engine/labels/class_columns.hpp"
#include "engine/labels/vocabularies.hpp"
#include "io/dataset/reshape.hpp"
#include "platform/values.hpp"

namespace scoresweep::detail {

bool are_one_hot_cells(const ColumnFacts& facts, const ArrayView& labels) {
  constexpr Index least_rows = 3;
  if (facts.row_shape.size() != 2 || !labels.names.empty() || labels.size < least_rows * facts.row_shape.back())
    return false;
  const Index width = facts.row_shape.back();
  const Column cells{labels.data, labels.type};
  for (Index first = 0; first + width <= labels.size; first += width) {
    Index ones = 0, zeros = 0;
    for (Index cell = first; cell < first + width; ++cell) {
      ones += Index{cells.value(cell) == 1};
      zeros += Index{cells.value(cell) == 0};
    }
    if (ones != 1 || zeros != width - 1) return false;
  }
  return true;
}

void refuse_guessed_predictions(const ColumnFacts& facts, const std::string& column, const MatrixView& scores) {
  if (lower_case(column).find("pred") == std::string::npos || facts.score_like.empty()) return;
  const NameList values = labels_in(scores.values);
  if (!std::ranges::all_of(values, [](const std::string& value) { return value == "0" || value == "1"; })) return;
  throw InputError(
      fmt::format("column '{}' holds only 0 and 1, so it seems to be hard predictions\nName the scores with --score "
                  "(there is {}), or "
                  "pass --predicted {}.",
                  clipped(column), listed(facts.score_like), clipped(column)));
}

std::optional<std::string> doubt_class_predictions(const std::string& model, const ArrayView& scores,
                                                   const ArrayView& labels, const BinaryOptions& options) {
  const NameList classes = labels_in(labels), values = labels_in(scores);
  const auto is_class = [&](const std::string& value) { return std::ranges::binary_search(classes, value); };
  // Most of them are enough, since a rare class may be predicted before it occurs.
  const auto shared = std::ranges::count_if(values, is_class);
  if (shared < 3 || 2 * shared <= std::ssize(values)) return std::nullopt;
  const std::string problem = fmt::format("scores of {} seem to be predicted classes", clipped(model));
  constexpr const char* remedy = "To compare those, pass --task multiclass, with --predicted in place of --score.";
  const auto [lowest, highest] = std::ranges::minmax(values, label_less);
  const std::string positive = canonical_label(options.positive.value_or(highest));
  if (options.negative || !(options.lower_is_positive ? label_less(lowest, positive) : label_less(positive, highest)))
    return fmt::format("The {}, whose AUC has a meaning only if they are ordered. {}", problem, remedy);
  throw InputError(fmt::format("the {}, whose AUC would mean nothing\n{}", problem, remedy));
}

bool means_numbers(const ArrayView& labels, const ArrayView& other, const std::vector<std::string>& score_columns,
                   const Arguments& arguments) {
  NameList names(labels.names.begin(), labels.names.end());
  std::erase(names, "");
  const auto is_name = [&](const std::string& word) { return std::ranges::count(names, word) > 0; };
  if (other.size > 0 && other.names.empty()) return true;
  for (const char* option : {"positive", "classes", "ignore_label"}) {
    const Words words = arguments.words_for(option);
    if (!words.empty())
      return std::ranges::none_of(words, is_name) && parse_double(words.front().substr(0, words.front().find(',')));
  }
  if (arguments.is(command::one_of_k)) {
    const auto are_named_here = [&](const NameList& naming) { return std::ranges::any_of(naming, is_name); };
    return score_columns.size() > 1 && std::ranges::none_of(class_namings(score_columns), are_named_here);
  }
  const bool evident = std::ranges::all_of(names, [](const std::string& name) { return evident_side(name) >= 0; });
  return !evident && (other.size == 0 || std::ranges::equal(labels.names, other.names));
}

}  // namespace scoresweep::detail
