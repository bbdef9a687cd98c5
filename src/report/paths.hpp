// Paths into a report, such as slices[country=BR].models[new].roc_auc, and the flat forms of a report that they name.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/model/document.hpp"

namespace scoresweep::detail {

struct PathStep {
  enum class Kind : std::uint8_t {
    key,     ///< Of an object, or a list's index from 0. It follows a dot.
    name,    ///< Of a list's item. It is in brackets.
    pattern  ///< Brackets that end in a star. The text is what comes before that.
  };

  Kind kind = Kind::key;
  std::string text;
};

using PathSteps = std::span<const PathStep>;

/// Removes a path from the front of `text`. It has no steps if it is malformed.
std::vector<PathStep> take_path(std::string_view& text);
/// `start` with the steps after it, as `take_path` reads them.
std::string extended_path(std::string start, PathSteps steps);

/// What a list's item is called: "new"; or in two parts, "country" and then "=BR".
struct ItemName {
  std::string family;
  std::string whole;

  /// A name picks the item, or all of its family. A pattern never reaches into a longer family's name.
  bool is_picked_by(const PathStep& step) const;
};

/// A value, and the step that leads to it alone.
struct PathChild {
  PathStep step;
  const Document* value = nullptr;
};

/// What `step` leads to from `parent`, which lies under the key `under`.
std::vector<PathChild> children_at(const Document& parent, std::string_view under, const PathStep& step);
/// The keys, or the names, that a step of this kind could take there.
std::vector<std::string> choices_at(const Document& parent, std::string_view under, PathStep::Kind kind);

/// Each defined figure under its path, by name wherever a list has names. `run`, `gates` and the confusion matrix are
/// left out.
std::vector<std::pair<std::string, Number>> flat_figures(const Document& report);

struct ReportColumn {
  std::string name;
  std::vector<Document> cells;  ///< Numbers, text or booleans, and null for what is undefined.
  bool is_text = false;         ///< If not, "inf" and "-inf" are numbers.
};

/// The list at `path`, such as "slices" or "models[new].calibration", with a row for each item.
/// An interval gives `roc_auc_ci_low` and `roc_auc_ci_high`, an object `macro.f1`, the first operating point `recall`,
/// and a later one `operating_points[best-f1].recall`. Other lists within an item are left out.
/// A comparison's slice has a row for each `model`, with its changes. Throws InputError unless `path` names one list.
std::vector<ReportColumn> report_columns(const Document& report, std::string_view path);

}  // namespace scoresweep::detail
