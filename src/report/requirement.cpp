#include "report/requirement.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "platform/values.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::size_t most_choices = 64;

const std::map<std::string_view, std::array<bool, 3>>& comparisons() {
  static const std::map<std::string_view, std::array<bool, 3>> all{
      {"<", {true, false, false}}, {"<=", {true, true, false}}, {"==", {false, true, false}},
      {"=", {false, true, false}}, {"!=", {true, false, true}}, {">=", {false, true, true}},
      {">", {false, false, true}}};
  return all;
}

/// What follows "before": nothing, or a sign and a number. Anything else is undefined.
double margin_in(std::string_view text) {
  if (text.empty()) return 0;
  const std::string_view size = trimmed(text.substr(1));
  if ((text.front() != '+' && text.front() != '-') || size.starts_with('+') || size.starts_with('-')) return undefined;
  return (text.front() == '-' ? -1 : 1) * parse_double(size).value_or(undefined);
}

}  // namespace

Requirement::Requirement(std::string text) : text_(std::move(text)) {
  constexpr std::string_view before = "before";
  std::string_view rest = trimmed(text_);
  path_ = take_path(rest);
  rest = trimmed(rest);
  const std::size_t end = std::min(rest.find_first_not_of("<>=!"), rest.size());
  const auto comparison = comparisons().find(rest.substr(0, end));
  rest = trimmed(rest.substr(end));
  looks_back_ = rest.starts_with(before);
  number_ = looks_back_ ? margin_in(trimmed(rest.substr(before.size()))) : parse_double(rest).value_or(undefined);
  if (path_.empty() || comparison == comparisons().end() || std::isnan(number_)) {
    throw input_error(ErrorCode::bad_option, {},
                      "cannot use <require={}>\nGive a figure, one of < <= == != >= > and a bound, in quotes: "
                      "'roc_auc>=0.8', or 'slices[country=*].roc_auc>=before-0.002'.",
                      text_);
  }
  outcomes_ = comparison->second;
}

bool Requirement::holds(double figure, double bound) const {
  return !std::isunordered(figure, bound) && outcomes_[int{figure >= bound} + int{figure > bound}];
}

void Requirement::refuse_step(const std::string& place, const PathStep& step,
                              const std::vector<std::string>& choices) const {
  throw input_error(ErrorCode::bad_option, {}, "cannot use <require={}>: {} has no '{}{}'\n{}", text_,
                    place.empty() ? "the report" : place, step.text, step.kind == PathStep::Kind::pattern ? "*" : "",
                    choices.empty() ? "Nothing lies under it." : "It has: " + listed(choices, most_choices) + '.');
}

void Requirement::refuse_end(const std::vector<std::string>& choices) const {
  throw input_error(ErrorCode::bad_option, {}, "cannot use <require={}>: {} is not a number\nName one figure.{}", text_,
                    extended_path("", path_), choices.empty() ? "" : " It has: " + listed(choices, most_choices) + '.');
}

}  // namespace scoresweep::detail
