#include "report/gates.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "platform/text.hpp"
#include "report/model/node.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

/// Follows one requirement's path through a report and the earlier one together, and judges each figure at its end.
class GateWalk {
 public:
  GateWalk(const Requirement& requirement, const Document& report, const Document& against)
      : requirement_(requirement) {
    visit({.value = &report, .before = &against}, requirement.path());
    // A key that some slices lack fails there. One that nothing has is a mistake.
    if (dead_end_ && !reached_an_end_) requirement_.refuse_step(dead_end_->place, dead_end_->step, dead_end_->choices);
  }

  Document gate() const {
    return {{"condition", requirement_.text()},
            {"passed", failures_.empty()},
            {"checked", checked_},
            {"failures", failures_}};
  }

  /// Empty if nothing was skipped.
  std::string warning() const {
    if (skipped_.empty()) return "";
    return fmt::format("The gate {} skips what the earlier report lacks{}: {}.", requirement_.text(),
                       checked_ == 0 ? ", and so checks nothing" : "", listed(skipped_));
  }

 private:
  struct Place {
    std::string path, under;
    const Document* value = nullptr;
    const Document* before = nullptr;  ///< Null if the earlier report has nothing here.
  };

  struct DeadEnd {
    std::string place;
    PathStep step;
    std::vector<std::string> choices;
  };

  void visit(const Place& place, PathSteps rest) {
    if (rest.empty() || place.value->is_null()) return judge(place, rest);
    const PathStep& step = rest.front();
    const bool is_pattern = step.kind == PathStep::Kind::pattern;
    const std::vector<PathChild> children = children_at(*place.value, place.under, step);
    if (children.empty()) {
      // To have no regressions is no failure.
      if (is_pattern && place.under == "regressions") return;
      if (!is_pattern && !dead_end_) dead_end_ = {place.path, step, choices_at(*place.value, place.under, step.kind)};
      return fail(extended_path(place.path, rest), nullptr, requirement_.bound(undefined));
    }
    std::map<std::string, const Document*> earlier;
    if (requirement_.looks_back() && place.before != nullptr) {
      for (const auto& [own, value] : children_at(*place.before, place.under, step)) earlier.emplace(own.text, value);
    }
    static const Document no_items = Document::array();
    const bool precedes_pattern = rest.size() > 1 && rest[1].kind == PathStep::Kind::pattern && place.before != nullptr;
    for (const auto& [own, value] : children) {
      Place next{extended_path(place.path, {&own, 1}), own.text, value, earlier[own.text]};
      if (next.before == nullptr && is_pattern && requirement_.looks_back() && place.before != nullptr) {
        skipped_.push_back(next.path);
        continue;
      }
      if (next.before == nullptr && precedes_pattern) next.before = &no_items;
      visit(next, rest.subspan(1));
    }
  }

  void judge(const Place& place, PathSteps rest) {
    reached_an_end_ = true;
    const double figure = number_in(*place.value);
    if (std::isnan(figure) && !place.value->is_null())
      requirement_.refuse_end(choices_at(*place.value, place.under, PathStep::Kind::name));
    const double bound = requirement_.bound(place.before == nullptr ? undefined : number_in(*place.before));
    if (!requirement_.holds(figure, bound)) return fail(extended_path(place.path, rest), *place.value, bound);
    ++checked_;
  }

  void fail(const std::string& path, const Document& value, double bound) {
    ++checked_;
    failures_.push_back({{"path", path}, {"value", value}, {"bound", document_of(bound)}});
  }

  const Requirement& requirement_;
  std::size_t checked_ = 0;
  Document failures_ = Document::array();
  std::vector<std::string> skipped_;
  bool reached_an_end_ = false;
  std::optional<DeadEnd> dead_end_;
};

}  // namespace

Gates::Gates(const std::vector<std::string>& conditions, Document against)
    : requirements_(conditions.begin(), conditions.end()), against_(std::move(against)) {
  const auto looking_back = std::ranges::find_if(requirements_, &Requirement::looks_back);
  if (against_.is_null() && looking_back != requirements_.end()) {
    throw input_error(ErrorCode::bad_option, {},
                      "cannot use <require={}>: there is no earlier report\nName the one that 'before' means with "
                      "<against>.",
                      looking_back->text());
  }
  if (!against_.is_null() && empty()) {
    throw input_error(ErrorCode::bad_option, {}, "<against> gives 'before' its meaning in a gate\nAdd <require={}>.",
                      "roc_auc>=before-0.002");
  }
}

void Gates::require_task(const Document& report) const {
  const std::string task = task_of(visual::Node(report)), earlier = task_of(visual::Node(against_));
  if (earlier.empty() || earlier == task) return;
  throw input_error(ErrorCode::bad_option, {},
                    "the report of <against> is of the task {}, and this one is of {}\nName one of the same task.",
                    clipped(earlier), task);
}

void Gates::expect(const Document& outline) const {
  require_task(outline);
  for (const Requirement& requirement : requirements_) check_against_outline(requirement, outline);
}

bool Gates::judge(Document& report) const {
  if (empty()) return true;
  require_task(report);
  Document gates = Document::array();
  std::vector<std::string> warnings;
  for (const Requirement& requirement : requirements_) {
    const GateWalk walk(requirement, report, against_);
    gates.push_back(walk.gate());
    if (std::string warning = walk.warning(); !warning.empty()) warnings.push_back(std::move(warning));
  }
  if (!against_.is_null() && std::ranges::none_of(requirements_, &Requirement::looks_back))
    warnings.push_back(worded("No gate says 'before', so the report of <against> was not used."));
  for (const std::string& warning : warnings) report["warnings"].push_back(warning);
  const bool passed = std::ranges::all_of(gates, [](const Document& gate) { return gate["passed"].get<bool>(); });
  report["gates"] = std::move(gates);
  return passed;
}

}  // namespace scoresweep::detail
