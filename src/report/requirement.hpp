// The condition of a gate: a path, a comparison and a bound.
#pragma once

#include <array>
#include <string>

#include "report/paths.hpp"

namespace scoresweep::detail {

class Requirement {
 public:
  /// From text such as "macro.f1>=0.8" or "slices[country=*].roc_auc>=before-0.002". Throws InputError.
  explicit Requirement(std::string text);

  const std::string& text() const { return text_; }
  PathSteps path() const { return path_; }
  bool looks_back() const { return looks_back_; }

  /// `before` is the earlier report's figure, which counts only if this looks back.
  double bound(double before) const { return looks_back_ ? before + number_ : number_; }
  /// Never, if either is undefined.
  bool holds(double figure, double bound) const;

  /// Throws InputError, for a step that is none of the `choices` under the path `place`.
  [[noreturn]] void refuse_step(const std::string& place, const PathStep& step,
                                const std::vector<std::string>& choices) const;
  /// Throws InputError, for a path that ends at text, a list or an object.
  [[noreturn]] void refuse_end(const std::vector<std::string>& choices) const;

 private:
  std::string text_;
  std::vector<PathStep> path_;
  std::array<bool, 3> outcomes_{};  ///< When the figure is below the bound, at it and above it.
  bool looks_back_ = false;
  double number_ = undefined;
};

}  // namespace scoresweep::detail
