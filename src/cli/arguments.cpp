// The parser. It is the one file that includes CLI11, which is slow to compile.
#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>

#include "cli/class_names.hpp"
#include "cli/commands.hpp"
#include "cli/models.hpp"
#include "report/model/document.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::array headings{"Options", "Data", "Figures", "Output", "Resources"};

bool is_operand(std::string_view name) { return name.front() < 'a'; }

std::string flag_of(std::string_view name) {
  if (is_operand(name)) return std::string(name);
  std::string flag = "--" + std::string(name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

/// Declares an option to the parser, which then notes its words in `given`.
void declare(CLI::App& command, const Option& option, std::vector<GivenOption>& given) {
  const std::string name(option.name()), flag = (name == "output" ? "-o," : "") + flag_of(name);
  const auto note = [&option, &given, name](const CLI::results_t& texts) {
    Words& words = given.emplace_back(GivenOption{name, option.commands, {}, option.heading}).words;
    for (const std::string& text : texts) {
      if (text.empty() && option.values != Option::Values::commas)
        throw InputError(flag_of(name) + " is empty\nGive it a value.");
      const Words parts = option.values == Option::Values::commas ? CLI::detail::split(text, ',') : Words{text};
      words.insert(words.end(), parts.begin(), parts.end());
    }
    return true;
  };
  CLI::Option* declared = nullptr;
  if (option.shape.empty() && !is_operand(name)) {
    declared = command.add_flag_callback(flag, [note] { note({}); }, option.help);
  } else {
    declared = command.add_option(flag, note, option.help)->type_name(std::string(option.shape));
    if (option.values != Option::Values::one) declared->take_all();
  }
  if (!is_operand(name)) {
    declared->group(headings.at(static_cast<std::size_t>(option.heading)));
  } else if (option.values == Option::Values::one) {
    declared->required();
  } else {
    declared->expected(1, -1)->allow_extra_args();
  }
}

std::vector<CarriedThreshold> thresholds_from(const Arguments& arguments, std::string_view task) {
  try {
    return carried_thresholds(*arguments.at_from_report, task);
  } catch (const InputError& error) {
    throw within(arguments.at_from, error);
  }
}

/// `compare` parses the options of both its tasks. This refuses those of the other one, and finds the models.
void settle_comparison(Arguments& arguments) {
  const bool of_two = arguments.task == Arguments::Task::binary;
  arguments.bit = of_two ? command::compare : command::compare_classes;
  for (const GivenOption& option : arguments.given) {
    if (arguments.is(option.commands)) continue;
    throw InputError(flag_of(option.name) +
                     (of_two ? " needs --task multiclass\nPass that for models of K classes, or leave it out."
                             : " does not apply to --task multiclass\nLeave it out."));
  }
  arguments.data.models = find_models(arguments);
}

}  // namespace

const GivenOption* Arguments::find(std::string_view name) const {
  const auto found = std::ranges::find(given, name, &GivenOption::name);
  return found == given.end() ? nullptr : &*found;
}

void Arguments::apply(AnyOptions target) const {
  for (const GivenOption& one : given) {
    if (const Option* option = find_option(one.name, target)) set_option(*option, option->member.in(target), one.words);
  }
}

void Arguments::carry_thresholds(BinaryOptions& target) const {
  if (!at_from_report) return;
  target.at_from = thresholds_from(*this, "binary");
  // By default, compare names a model by its scores as they were typed. So one of them can be evaluated alone.
  std::vector<CarriedThreshold> own;
  for (const CarriedThreshold& one : target.at_from) {
    if (command == "binary" && one.name == data.score) own.push_back({"", one.rule, one.threshold});
  }
  if (!own.empty()) target.at_from = own;
}

void Arguments::carry_thresholds(CompareOptions& target) const {
  if (at_from_report) target.at_from = thresholds_from(*this, "compare");
}

void Arguments::carry_thresholds(MultilabelOptions& target) const {
  // What is typed replaces what a summary saved, be that either option.
  if (find("at") != nullptr) target.at_from.clear();
  if (!at_from_report) return;
  if (find("at") == nullptr) target.at.reset();
  target.at_from = thresholds_from(*this, "multilabel");
}

std::optional<Arguments> parse_arguments(int count, const char* const* words) {
  Arguments arguments;
  arguments.words.assign(words + 1, words + count);
  const std::vector<Option> own = command_options(arguments);
  // Under each heading, the help names the columns first, and the ways to share a job last.
  std::vector<const Option*> all;
  all.reserve(own.size() + option_table().size());
  for (const Option& option : own) all.push_back(&option);
  for (const Option& option : option_table()) all.push_back(&option);
  std::ranges::stable_partition(all, [](const Option* one) { return one->name() != "shard" && one->name() != "mpi"; });
  std::ranges::stable_sort(all, {}, &Option::heading);

  CLI::App app("Exact ROC and precision-recall curves and confusion matrices, on a GPU or a CPU.", "scoresweep");
  app.set_version_flag("--version", "scoresweep " + version());
  app.footer(
      "`scoresweep COMMAND --help` lists a command's options.\n"
      "Exit status: 0 done, 1 a --require not met, 2 bad usage or input, 3 the machine failed.");
  app.require_subcommand(0, 1);
  for (const Command& one : command_table()) {
    CLI::App& command = *app.add_subcommand(one.name, one.job);
    command.footer(std::string("Example:\n  scoresweep ") + one.name + one.example);
    for (const Option* option : all) {
      if ((option->commands & one.bit) != 0) declare(command, *option, arguments.given);
    }
  }
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    throw InputError(std::string(error.what()) + "\nSee `scoresweep " + command + "--help`.");
  }
  if (app.get_subcommands().empty()) throw InputError("a command is needed\n" + app.help());
  arguments.command = app.get_subcommands().front()->get_name();
  for (const Option& option : own) {
    const GivenOption* given = arguments.find(option.name());
    if (given != nullptr && given->commands == option.commands) set_option(option, option.member.in({}), given->words);
  }
  arguments.bit = std::ranges::find(command_table(), arguments.command, &Command::name)->bit;
  if (arguments.is(command::comparing)) settle_comparison(arguments);
  read_class_names(arguments);
  arguments.apply(&arguments.options);
  if (!arguments.at_from.empty()) arguments.at_from_report = std::make_shared<Document>(read_report(arguments.at_from));
  return arguments;
}

void spell_options_as_flags() {
  spelling().option = [](std::string_view name, std::string_view value) {
    // A batch's fields are plural, and the flags that name their columns are not.
    for (const std::string_view field : {"scores", "labels", "weights", "groups", "clusters"}) {
      if (name == field) name.remove_suffix(1);
    }
    return value.empty() ? flag_of(name) : flag_of(name).append(" ").append(value);
  };
  spelling().command = [](std::string_view name) { return "`scoresweep " + std::string(name) + '`'; };
}

}  // namespace scoresweep::detail
