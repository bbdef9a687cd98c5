#include "report/outline.hpp"

#include <algorithm>

#include "platform/values.hpp"
#include "report/model/node.hpp"
#include "schema/errors.hpp"
#include "schema/figure.hpp"

namespace scoresweep::detail {
namespace {

/// Follows a path through the types of the table of figures.
class OutlineCheck {
 public:
  OutlineCheck(const Requirement& requirement, const Document& outline)
      : requirement_(requirement), outline_(outline) {}

  void check_object(const Terms& terms, PathSteps rest) const {
    std::vector<std::string> keys;
    for (const Term& term : terms) {
      if (!holds_text(term.path) && std::ranges::count(keys, term.path) == 0) keys.push_back(term.path);
    }
    if (rest.empty()) requirement_.refuse_end(keys);
    if (rest.front().kind == PathStep::Kind::pattern) return;
    const auto term = std::ranges::find(terms, rest.front().text, &Term::path);
    if (term == terms.end()) refuse(rest, keys);
    require_its_option(term->path);
    check_value(*term, rest.subspan(1));
  }

 private:
  [[noreturn]] void refuse(PathSteps rest, const std::vector<std::string>& choices) const {
    const PathSteps whole = requirement_.path();
    requirement_.refuse_step(extended_path("", whole.first(whole.size() - rest.size())), rest.front(), choices);
  }

  void require_its_option(const std::string& key) const {
    const auto is_unset = [&](const char* option) {
      return outline_[option].exists() && outline_[option].size() == 0 && outline_[option].text().empty();
    };
    if ((key == "slices" || key == "gaps" || key == "slices_hidden") && is_unset("by")) {
      throw input_error(ErrorCode::bad_option, {}, "cannot use <require={}>: the report has no '{}'\nPass <by>.",
                        requirement_.text(), key);
    }
    if ((key == "changes" || key == "regressions") && is_unset("baseline")) {
      throw input_error(ErrorCode::bad_option, {}, "cannot use <require={}>: the report has no '{}'\nPass <baseline>.",
                        requirement_.text(), key);
    }
  }

  void check_value(const Term& term, PathSteps rest) const {
    if (term.type == "Any" || term.type.starts_with("NDArray")) return;
    if (const Terms members = terms_of_record(term.type); !members.empty()) return check_object(members, rest);
    const bool is_interval = term.type == "Interval", is_by_k = term.type.starts_with("dict[");
    if (is_interval || is_by_k) {
      const std::vector<std::string> ends =
          is_interval ? std::vector<std::string>{"0", "1"} : std::vector<std::string>{};
      if (rest.empty()) requirement_.refuse_end(ends);
      const bool is_one = is_by_k ? is_index(rest.front()) : std::ranges::count(ends, rest.front().text) > 0;
      if (!is_one && rest.front().kind != PathStep::Kind::pattern)
        refuse(rest, is_by_k ? std::vector<std::string>{"a figure for each K of " + spelled("top_k")} : ends);
      if (term.type == "dict[int, Interval]") return check_value({.type = "Interval"}, rest.subspan(1));
      if (rest.size() > 1) refuse(rest.subspan(1), {});
    } else if (const Terms members = terms_of_items(task_of(outline_), term.path); !members.empty()) {
      if (rest.empty()) requirement_.refuse_end(names_in(term.path));
      check_item(term.path, rest);
      check_object(members, rest.subspan(1));
    } else if (holds_text(term.path) || term.type == "bool") {
      requirement_.refuse_end({});
    } else if (!rest.empty()) {
      refuse(rest, {});
    }
  }

  static bool is_index(const PathStep& step) {
    return !step.text.empty() && step.text.find_first_not_of("0123456789") == std::string::npos;
  }

  std::vector<std::string> known(const char* key) const {
    std::vector<std::string> names;
    for (const visual::Node name : outline_[key].items()) names.push_back(name.text());
    return names;
  }

  /// Those of a list's items, with a star for the part that only the rows can tell. None, if they are not known.
  std::vector<std::string> names_in(const std::string& list) const {
    if (list == "per_class") return known("classes");
    if (list == "operating_points") return known("rules");
    std::vector<std::string> models = known("models"), names;
    if (list == "changes") std::erase(models, outline_["baseline"].text());
    if (list == "models" || list == "changes" || list == "leaderboard") return models;
    if (list == "slices") {
      for (const std::string& by : known("by")) names.push_back(by + "=*");
    } else if (list == "gaps") {
      for (const std::string& by : known("by")) {
        names.push_back(by);
        for (const std::string& model : models) names.push_back((by + ',').append(model));
      }
    } else if (list == "pairs") {
      for (auto first = models.begin(); first != models.end(); ++first) {
        for (auto second = first + 1; second != models.end(); ++second) names.push_back(*first + ',' + *second);
      }
    }
    return names;
  }

  void check_item(const std::string& list, PathSteps rest) const {
    const PathStep& step = rest.front();
    const std::vector<std::string> names = names_in(list);
    if (step.kind == PathStep::Kind::key) {
      if (!is_index(step)) refuse(rest, {"its items by [NAME], by [*] or by an index from 0"});
      return;
    }
    const auto may_pick = [&](const std::string& name) {
      if (list == "slices") return (step.text + '=').starts_with(name.substr(0, name.size() - 1)) || step.text.empty();
      return ItemName{.whole = name}.is_picked_by(step) || canonical_label(name) == step.text;
    };
    if (!names.empty() && std::ranges::none_of(names, may_pick)) refuse(rest, names);
  }

  const Requirement& requirement_;
  visual::Node outline_;
};

}  // namespace

void check_against_outline(const Requirement& requirement, const Document& outline) {
  const Terms terms = terms_of_report(task_of(visual::Node(outline)));
  if (!terms.empty()) OutlineCheck(requirement, outline).check_object(terms, requirement.path());
}

}  // namespace scoresweep::detail
