// Results as Python's values: documents as dicts, and tables as NumPy arrays.
#pragma once

#include "python/binding.hpp"
#include "report/model/document.hpp"
#include "schema/figure_table.hpp"

namespace scoresweep::detail::python {

nb::object object_of(const Document& document);

/// Collects curves without the GIL, and then gives them to Python as columns.
class CurveColumns {
 public:
  explicit CurveColumns(bool with_rates) : with_rates_(with_rates) {}

  void add(std::span<const CurvePoint> points);
  nb::dict release();

 private:
  bool with_rates_;
  bool weighted_ = false;
  std::vector<Index> starts_;
  std::vector<double> threshold_, tp_, fp_, recall_, fpr_, precision_;
  std::vector<std::int16_t> threshold_rest_;  ///< What a double loses of a 64-bit integer, as far as any is lost.
};

/// The same for a group table, whose columns `figures` describes.
template <const auto& figures>
class GroupColumns {
 public:
  explicit GroupColumns(bool with_names) : with_names_(with_names) {}

  template <class Group>
  void add(std::span<const Group> groups) {
    for (const Group& group : groups) {
      if (with_names_) names_.push_back(group.group);
      for (std::size_t column = 1; column < columns_.size(); ++column)
        columns_[column].push_back(figures[column].number_in(group));
    }
  }

  nb::dict release() {
    nb::dict columns;
    columns["group"] = texts_of(names_);
    for (std::size_t column = 1; column < columns_.size(); ++column)
      columns[text_of(figures[column].key)] = array_of(std::move(columns_[column]));
    return columns;
  }

 private:
  bool with_names_;
  std::vector<std::string> names_;
  std::array<std::vector<double>, figures.size()> columns_;  ///< The first is unused: it is `names_`.
};

/// The cells of the confusion matrix that are not zero, which a document lacks past 1,024 classes, and the figures
/// that need them all.
nb::dict cells_of(const MulticlassReport& report);

}  // namespace scoresweep::detail::python
