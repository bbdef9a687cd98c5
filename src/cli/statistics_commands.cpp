// `binomial` and `history`.
#include "cli/commands.hpp"
#include "cli/feed.hpp"
#include "cli/training_log.hpp"

namespace scoresweep::detail {

ExitStatus run_binomial(const Arguments& arguments) {
  const Stopwatch stopwatch;
  Outputs outputs(arguments.output, {});
  Document report = document_of(binomial(arguments.successes, arguments.trials, arguments.binomial));
  report["run"] = stopwatch.run(arguments, "cpu", {});
  return outputs.finish(report);
}

ExitStatus run_history(const Arguments& arguments) {
  const Stopwatch stopwatch;
  const std::vector<std::string>& files = arguments.data.files;
  if (files.size() != 1) throw InputError("history takes one training log\nSee `scoresweep history --help`.");
  Outputs outputs(arguments.output, files);
  const TrainingLog log =
      read_training_log(files.front(), arguments.train, arguments.validation, table_options(arguments));
  Document report = document_of(judge_history(log), log);
  report["run"] = stopwatch.run(arguments, "cpu", files);
  return outputs.finish(report);
}

}  // namespace scoresweep::detail
