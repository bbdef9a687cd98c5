// The parser. It is the one file that includes CLI11, which is slow to compile.
#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>

#include "cli/option_builder.hpp"

namespace scoresweep::detail {

OptionBuilder::OptionBuilder(CLI::App& app, Text name, Text job, Text example)
    : command_(*app.add_subcommand(name, job)) {
  command_.footer("Example:\n  scoresweep " + name + example);
}

void OptionBuilder::files(std::vector<std::string>& files, Text help) {
  command_.add_option("FILE", files, help)->type_name("");
}

void OptionBuilder::operand(Text name, Text help, const Take& take) {
  command_.add_option_function<std::string>(name, take, help)->type_name("")->required();
}

void OptionBuilder::flag(Text name, bool& value, Text help) { command_.add_flag(name, value, help)->group(heading_); }

void OptionBuilder::value(Text name, Text shape, Text help, const Take& take) {
  command_.add_option_function<std::string>(name, take, help)->type_name(shape)->group(heading_);
}

void OptionBuilder::list(Text name, Text shape, bool commas, Text help, const Take& take) {
  const auto take_all = [take, commas](const CLI::results_t& texts) {
    for (Text text : texts) std::ranges::for_each(commas ? CLI::detail::split(text, ',') : CLI::results_t{text}, take);
    return true;
  };
  command_.add_option(name, take_all, help)->type_name(shape)->group(heading_)->take_all();
}

bool Arguments::has(const std::string& option) const { return std::ranges::count(given, option) > 0; }

std::optional<Arguments> parse_arguments(int count, const char* const* words) {
  Arguments a;
  a.words.assign(words + 1, words + count);
  CLI::App app("Exact ROC and precision-recall curves and confusion matrices, on a GPU or a CPU.", "scoresweep");
  app.set_version_flag("--version", "scoresweep " + version());
  app.footer(
      "`scoresweep COMMAND --help` lists a command's options.\n"
      "Exit status: 0 done, 1 a --require not met, 2 bad usage or input, 3 the machine failed.");
  app.require_subcommand(0, 1);
  add_commands(app, a);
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
  const CLI::App& command = *app.get_subcommands().front();
  a.command = command.get_name();
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() > 0) a.given.push_back(option->get_name());
  }
  return a;
}

}  // namespace scoresweep::detail
