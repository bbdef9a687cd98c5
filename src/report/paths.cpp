#include "report/paths.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "platform/text.hpp"
#include "report/model/node.hpp"
#include "schema/figure.hpp"

namespace scoresweep::detail {
namespace {

/// The keys that name a list's items. The items of other lists go by their indexes.
struct NamedList {
  std::string_view key, first;
  std::string_view separator, second;
};

constexpr NamedList named_lists[] = {{"slices", "by", "=", "value"}, {"gaps", "by", ",", "model"},
                                     {"pairs", "a", ",", "b"},       {"models", "name"},
                                     {"changes", "model"},           {"per_class", "class"},
                                     {"operating_points", "rule"},   {"coefficients", "name"},
                                     {"leaderboard", "name"}};

const NamedList* named_list(const Document& parent, std::string_view key) {
  const auto* const found = std::ranges::find(named_lists, key, &NamedList::key);
  return parent.is_array() && found != std::end(named_lists) ? found : nullptr;
}

ItemName item_name(const NamedList* list, const std::string& key, const Document& value) {
  if (list == nullptr) return {.whole = key};
  const visual::Node item(value);
  const std::string first = item[list->first].text();
  if (list->second.empty() || !item[list->second].defined()) return {.whole = first};
  return {first, first + std::string(list->separator) + item[list->second].text()};
}

/// Removes the text in double quotes at the front of `text`, in which a quote is written twice. It is a quotation only
/// if what follows may follow one.
std::optional<std::string> take_quotation(std::string_view& text) {
  if (!text.starts_with('"')) return std::nullopt;
  std::string inner;
  for (std::size_t at = 1; at + 1 < text.size(); inner += text[at++]) {
    if (text[at] != '"') continue;
    ++at;
    if (text[at] == '"') continue;
    if (std::string_view("]=,").find(text[at]) == std::string_view::npos) break;
    text.remove_prefix(at);
    return inner;
  }
  return std::nullopt;
}

/// Removes what follows an opening bracket, through the closing one. Quotes and a star count at the start of a part.
std::optional<PathStep> take_name(std::string_view& text) {
  PathStep step{PathStep::Kind::name};
  for (bool starts_part = true; !text.starts_with(']'); text.remove_prefix(1)) {
    if (starts_part) step.text += take_quotation(text).value_or("");
    if (text.empty()) return std::nullopt;
    if (text.front() == ']') break;
    if (starts_part && text.starts_with("*]")) {
      step.kind = PathStep::Kind::pattern;
    } else {
      step.text += text.front();
    }
    starts_part = text.front() == '=' || text.front() == ',';
  }
  text.remove_prefix(1);
  return step;
}

std::string quoted_if_needed(std::string_view name) {
  const auto holds = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (!holds("]") && !name.starts_with('"') && !holds("=\"") && !holds(",\"") && !name.ends_with('*'))
    return std::string(name);
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void add_flat_figures(const Document& value, const std::string& path, std::string_view under,
                      std::vector<std::pair<std::string, Number>>& figures) {
  if (!value.is_structured()) {
    const Number figure = visual::Node(value).number();
    // A class may be called "inf".
    const bool is_name = value.is_string() && holds_text(under);
    if (!std::isnan(figure) && !is_name) figures.emplace_back(path, figure);
    return;
  }
  const NamedList* const list = named_list(value, under);
  for (const auto& item : value.items()) {
    const std::string& key = item.key();
    if (key == "schema" || key == "run" || key == "gates" || key == "confusion_matrix") continue;
    const PathStep step{list == nullptr ? PathStep::Kind::key : PathStep::Kind::name,
                        item_name(list, key, item.value()).whole};
    add_flat_figures(item.value(), extended_path(path, {&step, 1}), value.is_object() ? key : under, figures);
  }
}

}  // namespace

std::vector<PathStep> take_path(std::string_view& text) {
  std::vector<PathStep> steps;
  for (char lead = '.';; text.remove_prefix(1)) {
    if (lead == '[') {
      const std::optional<PathStep> step = take_name(text);
      if (!step) return {};
      steps.push_back(*step);
    } else {
      const std::size_t size = std::min(text.find_first_of(".[]<>=! \t"), text.size());
      if (size == 0) return {};
      steps.push_back({PathStep::Kind::key, std::string(text.substr(0, size))});
      text.remove_prefix(size);
    }
    if (!text.starts_with('.') && !text.starts_with('[')) return steps;
    lead = text.front();
  }
}

std::string extended_path(std::string start, PathSteps steps) {
  for (const auto& [kind, text] : steps) {
    if (kind == PathStep::Kind::key) {
      start.append(start.empty() ? "" : ".").append(text);
    } else if (kind == PathStep::Kind::name || text.empty()) {
      start.append("[").append(quoted_if_needed(text)).append(kind == PathStep::Kind::name ? "]" : "*]");
    } else {
      start.append("[").append(quoted_if_needed(text.substr(0, text.size() - 1))).append(1, text.back()).append("*]");
    }
  }
  return start;
}

bool ItemName::is_picked_by(const PathStep& step) const {
  if (step.kind != PathStep::Kind::pattern) return step.text == whole || (!family.empty() && step.text == family);
  return step.text.empty() || (step.text.size() > family.size() && whole.starts_with(step.text));
}

std::vector<PathChild> children_at(const Document& parent, std::string_view under, const PathStep& step) {
  std::vector<PathChild> children;
  if (!parent.is_structured()) return children;
  const bool by_key = step.kind == PathStep::Kind::key;
  const NamedList* const list = by_key ? nullptr : named_list(parent, under);
  for (const auto& item : parent.items()) {
    if (ItemName name = item_name(list, item.key(), item.value()); name.is_picked_by(step))
      children.push_back({{list == nullptr ? PathStep::Kind::key : PathStep::Kind::name, name.whole}, &item.value()});
  }
  return children;
}

std::vector<std::string> choices_at(const Document& parent, std::string_view under, PathStep::Kind kind) {
  std::vector<std::string> choices;
  for (PathChild& child : children_at(parent, kind == PathStep::Kind::key ? "" : under, {PathStep::Kind::pattern}))
    choices.push_back(std::move(child.step.text));
  return choices;
}

std::vector<std::pair<std::string, Number>> flat_figures(const Document& report) {
  std::vector<std::pair<std::string, Number>> figures;
  add_flat_figures(report, "", "", figures);
  return figures;
}

}  // namespace scoresweep::detail
