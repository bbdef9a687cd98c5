// The table of commands, and those that read no labelled rows.
#include "cli/commands.hpp"

#include "cli/feed.hpp"
#include "cli/training_log.hpp"
#include "io/source/paths.hpp"
#include "io/text/matrix_file.hpp"
#include "report/model/model.hpp"
#include "report/render/escape.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

/// Opens the outputs, makes a report on the CPU and writes it.
ExitStatus report_on(const Arguments& arguments, const std::function<Document()>& make) {
  const Stopwatch stopwatch;
  Outputs outputs(arguments.output, arguments.data.files);
  Document report = make();
  report["run"] = stopwatch.run(arguments, "cpu", arguments.data.files);
  return outputs.finish(report);
}

Document from_counts(const Arguments& a) {
  if (!a.tp || !a.fp || !a.fn || !a.tn || a.find("orientation") != nullptr) {
    throw InputError(
        "confusion takes all of --tp, --fp, --fn and --tn, or a matrix file\nSee `scoresweep confusion --help`.");
  }
  return document_of_counts(confusion(*a.tp, *a.fp, *a.fn, *a.tn, a.options), a.options);
}

Document from_matrix(const Arguments& a) {
  if (a.data.files.size() > 1 || a.tp || a.fp || a.fn || a.tn)
    throw InputError("confusion takes one matrix file, or four counts, and not both");
  const std::optional<bool> actual_rows = a.find("orientation") != nullptr
                                              ? std::optional(a.orientation == Arguments::Orientation::actual_rows)
                                              : std::nullopt;
  MatrixFile matrix = read_matrix(a.data.files.front(), actual_rows, a.data.reading.text.encoding);
  for (std::string& name : matrix.classes) name = std::string(with_formula(name));
  try {
    MulticlassReport report = confusion(matrix.cells, {a.options, matrix.classes});
    report.warnings.insert(report.warnings.begin(), matrix.warnings.begin(), matrix.warnings.end());
    return document_of_counts(report, matrix.rows_are_actual ? "actual-rows" : "predicted-rows", a.options);
  } catch (const InputError& error) {
    throw within(a.data.files.front(), error);
  }
}

ExitStatus run_confusion(const Arguments& a) {
  return report_on(a, [&] { return a.data.files.empty() ? from_counts(a) : from_matrix(a); });
}

ExitStatus run_binomial(const Arguments& a) {
  return report_on(a, [&] { return document_of(binomial(a.successes, a.trials, a.options_for<BinomialOptions>())); });
}

ExitStatus run_history(const Arguments& a) {
  if (a.data.files.size() != 1) throw InputError("history takes one training log\nSee `scoresweep history --help`.");
  return report_on(a, [&] {
    const TrainingLog log = read_training_log(a.data.files.front(), a.train, a.validation, table_options(a));
    return document_of(judge_history(log), log);
  });
}

ExitStatus run_devices(const Arguments& a) {
  return report_on(a, [] { return document_of(devices()); });
}

ExitStatus run_generate(const Arguments& arguments) {
  if (arguments.rows == 0) throw InputError("generate needs --rows\nSay how many, as in --rows 1e6.");
  const bool prints = arguments.scores_file.empty() || arguments.scores_file == "-";
  if (arguments.labels_file == "-") throw InputError("--labels cannot be standard output\nName a file.");
  if (!arguments.labels_file.empty() &&
      is_same_file(prints ? "/dev/stdout" : arguments.scores_file, arguments.labels_file))
    throw InputError("-o and --labels must name different files");
  const auto create = [](const std::string& path) {
    return path.empty() || path == "-" ? nullptr : OutputFile::create(path);
  };
  Synthetic source = arguments.synthetic;
  source.seed = arguments.options.seed;
  const auto scores = create(arguments.scores_file), labels = create(arguments.labels_file);
  write_synthetic(source, arguments.rows, scores ? *scores : standard_output(), labels.get());
  if (scores) scores->commit();
  if (labels) labels->commit();
  return done;
}

}  // namespace

ExitStatus run_selftest(const Arguments& arguments) {
  const Stopwatch stopwatch;
  const auto options = arguments.options_for<SelftestOptions>();
  const SelftestReport result = selftest(options);
  Document report = document_of(result, options);
  report["run"] = stopwatch.run(arguments, result.checks.back().backend, {});
  Outputs(arguments.output, {}).finish(report);
  if (result.passed) return done;
  say("the self-test failed, first for " + visual::selftest_failures(visual::Node(report)).front() +
      "\nDo not trust that back end or route on this machine. docs/selftest.md says what to do.");
  return machine_failed;
}

std::span<const Command> command_table() {
  static constexpr auto table = std::to_array<Command>({
      {"binary", command::binary, "Evaluate two classes, from scores or hard predictions",
       " predictions.csv --score p_fraud --label is_fraud --at max-fpr=0.001"},
      {"multiclass", command::multiclass, "Evaluate one of K classes, from K scores, hard predictions or both",
       " --score logits.npy --label y.npy --logits --top-k 5"},
      {"multilabel", command::multilabel, "Evaluate K truths and K scores a row",
       " --score scores.npy --label truths.csv --at best-f1"},
      {"compare", command::comparing, "Rank models on the same rows, and test whether they differ",
       " predictions.csv --score old --score new --label click"},
      {"merge", command::merge, "Combine saved summaries into one report",
       " shards/*.sweep --at best-f1 -o report.json"},
      {"confusion", command::confusion, "Rates from four counts, or from a confusion matrix",
       " --tp 5 --fp 3 --fn 7 --tn 7", run_confusion},
      {"binomial", command::binomial, "The exact test of K successes in N trials", " 8 10 --p 0.5", run_binomial},
      {"logistic", command::logistic, "Logistic regression, with tests of its coefficients",
       " births.csv --label low --features age,smoke,race --categorical race", run_logistic},
      {"history", command::history, "Find overfitting, and the epoch to stop at, in a training log", " metrics.csv",
       run_history},
      {"devices", command::devices, "List the back ends and GPUs, and why any is unusable", "", run_devices},
      {"selftest", command::selftest, "Check every back end, GPU and route against a plain sort, and time them",
       " --devices 0 --route count --json", run_selftest},
      {"generate", command::generate, "Write seeded synthetic scores and labels",
       " --rows 1e8 --seed 1 -o scores.npy --labels labels.npy", run_generate},
  });
  return table;
}

}  // namespace scoresweep::detail
