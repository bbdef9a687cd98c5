// Writes the package's modules _figures and _keywords, from the tables of figures and options. The build runs it.
#include <fmt/os.h>
#include <fmt/ranges.h>

#include <cctype>
#include <set>

#include "schema/figure.hpp"
#include "schema/option.hpp"

namespace scoresweep::detail {
namespace {

/// A list of objects, whose classes have capitals, can be searched by name.
std::string python_type_of(const std::string& type) {
  constexpr std::string_view list = "list[";
  return type.starts_with(list) && std::isupper(type[list.size()]) != 0 ? "NamedL" + type.substr(1) : type;
}

void write_figures(fmt::ostream out) {
  out.print(R"("""The classes of a report's parts. The build writes this file from src/schema/figure_table.hpp."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from ._document import Figures as Figures
from ._document import NamedList

Interval = tuple[float, float]
)");
  for (const Record& record : records()) {
    out.print("\n\nclass {}({}):\n{}", record.name, record.bases, record.terms.empty() ? "    pass\n" : "");
    for (const Term& term : record.terms) {
      out.print("    {}: {}\n", term.path == "class" ? "class_" : term.path, python_type_of(term.type));
      if (!term.meaning.empty()) out.print("    \"\"\"{}\"\"\"\n", term.meaning);
    }
  }
}

std::string literal_of(const Words& choices) {
  Words shown;
  for (const std::string& word : choices) shown.push_back(word.front() <= '9' ? word : '"' + word + '"');
  return fmt::format("Literal[{}]", fmt::join(shown, ", "));
}

template <class... Places>
bool is_one_of(const Target& target) {
  return (std::holds_alternative<Places*>(target) || ...);
}

std::string type_of(const Option& option, const Target& target) {
  std::string type = "str";
  if (is_one_of<bool>(target)) type = "bool";
  if (is_one_of<int, std::int64_t, std::uint64_t, std::vector<int>>(target)) type = "int";
  if (is_one_of<double, std::optional<double>>(target)) type = "float";
  if (is_one_of<Families>(target)) type = literal_of(words_of(option, target));
  if (option.meaning == Option::Meaning::label) type = "Label";
  if (option.meaning == Option::Meaning::bytes) type = "int | str";
  if (option.meaning == Option::Meaning::path) type = "str | os.PathLike[str]";
  if (std::holds_alternative<EnumTarget>(target)) type = literal_of(choices_of(option));
  if (option.name() == "classes") return "Label | Iterable[Label] | Mapping[Any, Any]";
  if (option.name() == "class_names") return "str | os.PathLike[str] | Iterable[Label] | Mapping[Any, Any]";
  if (option.name() == "buckets") return "str | Iterable[str] | Mapping[str, Any]";
  if (option.name() == "trained_negative_rate") return "float | str | Iterable[str] | Mapping[str, float]";
  return option.values == Option::Values::one ? type : fmt::format("{0} | Iterable[{0}]", type);
}

template <class TaskOptions>
void write_keywords_of(fmt::ostream& out, const char* name) {
  TaskOptions options;
  out.print("\n\nclass {}(TypedDict, total=False):\n", name);
  for (const Option& option : option_table()) {
    if (!option.is_keyword || find_option(option.name(), &options) != &option) continue;
    out.print("    {}: {} | None\n", option.name(), type_of(option, option.member.in(&options)));
    if (!option.help.empty()) out.print("    \"\"\"{}.\"\"\"\n", option.help);
  }
  if constexpr (requires { options.at_from; }) out.print("    at_from: EarlierReport | None\n");
  if (std::is_base_of_v<Options, TaskOptions>) {
    out.print("    curve_points: int | None\n    id: str | int | Iterable[str | int] | None\n");
    out.print("    pair_by: {} | None\n", literal_of({"order", "name"}));
  }
  if (std::is_base_of_v<BinaryOptions, TaskOptions>)
    out.print("    absent_mask: {} | None\n", literal_of({"error", "negative"}));
  if (std::is_base_of_v<Options, TaskOptions> || std::is_same_v<TaskOptions, LogisticOptions>)
    out.print("    title: str | None\n    require: str | Iterable[str] | None\n    against: EarlierReport | None\n");
}

void write_keywords(fmt::ostream out) {
  out.print(R"("""The keyword options. The build writes this file from src/schema/option_table.cpp."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

from ._document import Figures

Label = str | int | float
EarlierReport = Figures | Mapping[str, Any] | str | os.PathLike[str]
)");
  const auto write_names = [&](const char* set, auto holds) {
    std::set<std::string_view> names;
    for (const Option& option : option_table()) {
      if (option.is_keyword && holds(option)) names.insert(option.name());
    }
    out.print("{} = {{\"{}\"}}\n", set, fmt::join(names, "\", \""));
  };
  write_names("LISTS", [](const Option& option) { return option.values != Option::Values::one; });
  write_names("LABELS", [](const Option& option) { return option.meaning == Option::Meaning::label; });
  write_names("SIZES", [](const Option& option) { return option.meaning == Option::Meaning::bytes; });
  write_names("PATHS", [](const Option& option) { return option.meaning == Option::Meaning::path; });
  write_keywords_of<RateOptions>(out, "RateOptions");
  write_keywords_of<BinaryOptions>(out, "BinaryOptions");
  write_keywords_of<MulticlassOptions>(out, "MulticlassOptions");
  write_keywords_of<MultilabelOptions>(out, "MultilabelOptions");
  write_keywords_of<CompareOptions>(out, "CompareOptions");
  write_keywords_of<MulticlassCompareOptions>(out, "MulticlassCompareOptions");
  write_keywords_of<LogisticOptions>(out, "LogisticOptions");
  write_keywords_of<SelftestOptions>(out, "SelftestOptions");
}

}  // namespace
}  // namespace scoresweep::detail

/// Writes into the current folder.
int main() {  // NOLINT(bugprone-exception-escape): a failure should stop the build
  scoresweep::detail::write_figures(fmt::output_file("_figures.py"));
  scoresweep::detail::write_keywords(fmt::output_file("_keywords.py"));
}
