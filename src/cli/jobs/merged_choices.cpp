#include "cli/jobs/merged_choices.hpp"

#include <algorithm>

#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

/// These only add figures, and a merge has no words to turn them off.
bool only_adds(const std::string& option) { return option == "ovo" || option == "top_k" || option == "aupro"; }

bool is_chosen(const Arguments& arguments, const std::string& option) {
  if (option == "at" || option == "at_from") return arguments.find("at") != nullptr || !arguments.at_from.empty();
  return arguments.find(option) != nullptr;
}

}  // namespace

SummaryHead agreed_head(const std::vector<SummaryHead>& summaries, const Arguments& arguments,
                        std::vector<std::string>& warnings) {
  const auto first = std::ranges::find_if(summaries, &SummaryHead::has_rows);
  if (first == summaries.end()) return summaries.front();
  const auto counts = [&](const SummaryHead& one) { return one.has_rows && one.settings.task == first->settings.task; };
  SummaryHead agreed = *first;
  std::vector<std::string> left_out;
  for (const SummaryHead& other : summaries) {
    if (!counts(other)) continue;
    for (const std::string& option : first->settings.choices_that_differ(other.settings)) {
      if (is_chosen(arguments, option) || std::ranges::count(left_out, option) > 0) continue;
      const auto lacking = std::ranges::find_if(
          summaries, [&](const SummaryHead& one) { return counts(one) && one.settings.words_for(option).empty(); });
      if (!only_adds(option) || lacking == summaries.end()) {
        throw InputError(
            fmt::format("{} and {} were made with different {}\nMake them with the same, or give it to merge.",
                        first->path, other.path, spelled(option)));
      }
      agreed.settings.forget(left_out.emplace_back(option));
      warnings.push_back(
          fmt::format("{} was saved without {}, so those figures are left out.", lacking->path, spelled(option)));
    }
  }
  return agreed;
}

}  // namespace scoresweep::detail
