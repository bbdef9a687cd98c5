#include "tasks/multiclass/class_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "engine/labels/class_columns.hpp"
#include "engine/labels/spellings.hpp"

namespace scoresweep::detail {
namespace {

std::optional<std::size_t> class_number(const std::string& label) {
  const std::string key = label_key(label);
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), number);
  return error == std::errc{} && end == key.data() + key.size() ? std::optional(number) : std::nullopt;
}

/// Null for a class that the names do not reach.
const std::string* name_given(const std::string& label, const MulticlassOptions& options) {
  const std::optional<std::size_t> number = class_number(label);
  return number && *number < options.class_names.size() ? &options.class_names[*number] : nullptr;
}

}  // namespace

std::vector<std::string> shown_classes(const std::vector<std::string>& classes, const MulticlassOptions& options) {
  if (options.class_names.empty() || classes.empty()) return classes;
  if (std::ranges::none_of(classes, [](const std::string& label) { return class_number(label).has_value(); })) {
    throw input_error(ErrorCode::unclear_classes, {},
                      "<class_names> names the integer classes from 0, but the classes are {}\nLeave it out; to put "
                      "classes in order, use <classes>.",
                      listed(classes));
  }
  // All names count, so that a class is called the same in every test set.
  std::multiset<std::string_view> uses(options.class_names.begin(), options.class_names.end());
  std::vector<std::string> shown = classes;
  std::vector<std::size_t> named;
  for (std::size_t place = 0; place < classes.size(); ++place) {
    const std::string* const name = name_given(classes[place], options);
    if (name == nullptr || name->empty()) {
      uses.insert(classes[place]);
    } else {
      shown[place] = *name;
      named.push_back(place);
    }
  }
  std::set<std::string> given;
  for (const std::size_t place : named) {
    std::string& name = shown[place];
    for (std::size_t own = 1; uses.count(name) > own || !given.insert(name).second; own = 0)
      name += fmt::format(" ({})", classes[place]);
  }
  return shown;
}

void check_names_fit_columns(const std::vector<std::string>& classes, const MulticlassOptions& options) {
  if (options.class_names.size() <= classes.size() || classes != column_numbers(classes.size())) return;
  throw input_error(ErrorCode::unclear_classes, {"scores"},
                    "there are {} score columns, but {} names in <class_names>\nGive one name for each column, with no "
                    "heading and no extra class such as a background.",
                    classes.size(), options.class_names.size());
}

void warn_of_unnamed(const std::vector<std::string>& classes, const MulticlassOptions& options, Warnings& warnings) {
  if (options.class_names.empty()) return;
  const IgnoredLabels left_out(options.ignore_label);
  std::vector<std::string> unnamed;
  std::ranges::copy_if(classes, std::back_inserter(unnamed), [&](const std::string& label) {
    return name_given(label, options) == nullptr && !left_out.holds(label);
  });
  if (unnamed.empty()) return;
  warnings.push_back(worded("<class_names> names the classes 0 to {}, so others keep their labels ({}).",
                            options.class_names.size() - 1, listed(unnamed)));
}

void rename_classes(PerClassFigures& figures, const std::vector<std::string>& shown) {
  figures.classes = shown;
  for (std::size_t place = 0; place < figures.per_class.size(); ++place) figures.per_class[place].name = shown[place];
}

}  // namespace scoresweep::detail
