#include "tasks/settings.hpp"

#include <algorithm>

#include "platform/values.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

std::pair<const char*, Commands> task_of(AnyOptions options) {
  if (std::holds_alternative<CompareOptions*>(options)) return {"compare", command::compare};
  if (std::holds_alternative<MulticlassCompareOptions*>(options))
    return {"multiclass_compare", command::compare | command::multiclass};
  if (std::holds_alternative<MulticlassOptions*>(options)) return {"multiclass", command::multiclass};
  if (std::holds_alternative<MultilabelOptions*>(options)) return {"multilabel", command::multilabel};
  return {"binary", command::binary};
}

std::string saved_name(std::string_view option) {
  std::string name(option);
  std::ranges::replace(name, '_', '-');
  return name;
}

/// `at_from` has no row in the table, since no front end takes it as words.
constexpr const char* carried_name = "at-from";

/// Each threshold's name, rule and value, in turn.
Words carried_words(const std::vector<CarriedThreshold>& carried) {
  Words words;
  for (const CarriedThreshold& one : carried) words.insert(words.end(), {one.name, one.rule, to_text(one.threshold)});
  return words;
}

std::vector<CarriedThreshold> carried_in(const Words& words) {
  if (words.size() % 3 != 0) throw Malformed{};
  std::vector<CarriedThreshold> carried;
  for (std::size_t first = 0; first < words.size(); first += 3) {
    const std::optional<Number> threshold = parse_number(words[first + 2]);
    if (!threshold) throw Malformed{};
    carried.push_back({words[first], words[first + 1], *threshold});
  }
  return carried;
}

bool agree(const Option& option, Words ours, Words theirs) {
  if (option.any_order) {
    std::ranges::sort(ours);
    std::ranges::sort(theirs);
  }
  return ours == theirs;
}

void require_task(const std::string& theirs, const std::string& ours) {
  if (theirs == ours) return;
  throw input_error(ErrorCode::bad_summary, {},
                    "it holds a {} evaluation, not a {} one\nMerge only summaries of one task.", theirs, ours);
}

}  // namespace

Settings Settings::of(AnyOptions options) {
  const auto [name, task] = task_of(options);
  Settings settings{name};
  for (const Option& option : option_table()) {
    if ((option.saved & task) == 0) continue;
    if (Words words = words_of(option, option.member.in(options)); !words.empty())
      settings.values[saved_name(option.name())] = std::move(words);
  }
  if (auto* const* labels = std::get_if<MultilabelOptions*>(&options); labels != nullptr && !(*labels)->at_from.empty())
    settings.values[carried_name] = carried_words((*labels)->at_from);
  return settings;
}

void Settings::restore(AnyOptions options) const {
  require_task(task, task_of(options).first);
  for (const Option& option : option_table()) {
    Words words = words_for(option.name());
    if (words.empty() || (option.saved & task_of(options).second) == 0) continue;
    const Target target = option.member.in(options);
    if (std::holds_alternative<Families*>(target)) std::erase(words, "");  // each family has its place
    try {
      set_option(option, target, words);
    } catch (const InputError&) {
      throw Malformed{};
    }
  }
  auto* const* labels = std::get_if<MultilabelOptions*>(&options);
  if (labels != nullptr && values.contains(carried_name)) (*labels)->at_from = carried_in(values.at(carried_name));
}

Words Settings::words_for(std::string_view option) const {
  const auto found = values.find(saved_name(option));
  return found == values.end() ? Words() : found->second;
}

void Settings::forget(std::string_view option) { values.erase(saved_name(option)); }

void Settings::write(Writer& out) const {
  out.put(task);
  out.put(values.size());
  for (const auto& [name, words] : values) {
    out.put(name);
    out.put(words);
  }
}

Settings Settings::read(Reader& in) {
  Settings settings{std::string(in.text()), {}};
  for (Index left = in.length(); left > 0; --left) {
    Words& words = settings.values[std::string(in.text())];
    words = in.texts();
    if (words.empty()) throw Malformed{};
  }
  return settings;
}

std::vector<std::string> Settings::choices_that_differ(const Settings& other) const {
  std::vector<std::string> names;
  for (const Option& option : option_table()) {
    if (option.saved != 0 && !option.must_agree && words_for(option.name()) != other.words_for(option.name()))
      names.emplace_back(option.name());
  }
  if (words_for("at_from") != other.words_for("at_from")) names.emplace_back("at_from");
  return names;
}

void Settings::require_compatible(const Settings& other) const {
  require_task(other.task, task);
  for (const Option& option : option_table()) {
    const Words ours = words_for(option.name()), theirs = other.words_for(option.name());
    if (!option.must_agree || agree(option, ours, theirs)) continue;
    const auto describe = [&](const Words& words) {
      if (option.name() == "names") return "with the models " + listed(words);
      return (words.empty() ? "without " : "with ") + spelled(option.name(), listed(words));
    };
    throw InputError(fmt::format("it was made {}, and the rest {}\nMake them all with the same options.",
                                 describe(theirs), describe(ours)),
                     {}, -1, ErrorCode::bad_summary, std::string(option.name()));
  }
}

}  // namespace scoresweep::detail
