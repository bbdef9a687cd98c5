// The commands that fill an evaluator, from rows or from summaries, and report on it.
#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/feed.hpp"
#include "cli/jobs/launcher.hpp"
#include "cli/jobs/merged_choices.hpp"
#include "cli/jobs/mpi_job.hpp"
#include "cli/jobs/reuse.hpp"
#include "cli/jobs/shards.hpp"
#include "engine/backend_choice.hpp"
#include "engine/mpi/collective.hpp"
#include "io/source/paths.hpp"
#include "io/text/matrix_file.hpp"
#include "io/writers/table_writers.hpp"
#include "platform/machine.hpp"
#include "report/forms.hpp"
#include "report/outline.hpp"
#include "report/render/escape.hpp"
#include "schema/errors.hpp"
#include "schema/figure.hpp"

namespace scoresweep::detail {
namespace {

/// One rank writes the outputs, and speaks for all.
bool leads(const Communicator* communicator) { return communicator == nullptr || communicator->rank() == 0; }

/// One run of an evaluating command, from opening its outputs to writing them.
template <class TaskEvaluator, class TaskOptions>
class Job {
 public:
  Job(const Arguments& arguments, Communicator* communicator, const Stopwatch& stopwatch,
      std::vector<std::string> inputs, const TaskOptions& options, const Feed* feed = nullptr)
      : arguments_(arguments),
        communicator_(communicator),
        stopwatch_(stopwatch),
        inputs_(std::move(inputs)),
        options_(options),
        leads_(leads(communicator)),
        outputs_(arguments.output, files_read(), leads_),
        evaluator_(settle_options(feed)),
        progress_(leads_ && !arguments.output.quiet) {
    const Workspace& workspace = Access::engine(evaluator_).task().workspace();
    if (leads_ && !arguments.output.quiet) std::ranges::for_each(workspace.notes(), say);
    stopwatch_.lap("start");
    progress_.begin("reading");
  }

  TaskEvaluator& evaluator() { return evaluator_; }
  Progress& progress() { return progress_; }

  /// `warnings` are about the input as a whole.
  ExitStatus finish(const Provenance& provenance, const std::vector<std::string>& warnings) {
    Engine& engine = Access::engine(evaluator_);
    engine.synchronize();
    stopwatch_.lap("read");
    if (communicator_ != nullptr) {
      progress_.begin("exchanging ranges");
      engine.join(*communicator_);
      stopwatch_.lap("exchange");
    }
    progress_.begin(options_.bootstrap > 0 ? "resampling" : "sweeping");
    auto report = [&] {
      const WorkShare all([&](double done) { progress_.advance(0, done); });
      return compute();
    }();
    stopwatch_.lap("compute");
    progress_.begin("writing");
    if constexpr (!std::is_same_v<TaskEvaluator, MulticlassCompareEvaluator>) {
      if (report) write_tables(*report);
    }
    const CurveData curves = report && outputs_.wants_plots() ? curve_data_of(evaluator_, *report) : CurveData();
    if (!arguments_.output.save.empty()) engine.save(outputs_.file(arguments_.output.save), provenance);
    stopwatch_.lap("write");
    progress_.finish();
    if (!report) {
      outputs_.commit();
      if (arguments_.output.quiet || !leads_) return done;
      std::ranges::for_each(engine.task().workspace().warnings(), say);
      say(fmt::format("saved {}; `scoresweep merge` makes the report", arguments_.output.save));
      return done;
    }
    report->warnings.insert(report->warnings.begin(), warnings.begin(), warnings.end());
    Document document = leads_ ? document_of(*report, options_) : Document();
    document["run"] = describe_run(report->rows + report->rows_dropped + report->rows_filtered, report->backend,
                                   engine.task().workspace());
    return outputs_.finish(document, curves);
  }

 private:
  using TaskReport = decltype(std::declval<TaskEvaluator>().compute());
  static constexpr bool compares = std::is_same_v<TaskEvaluator, CompareEvaluator>;

  /// Refuses bad options and outputs before any row is read, and then reads what the options themselves need.
  const TaskOptions& settle_options(const Feed* feed) {
    validate(options_);
    outputs_.expect(outline_of(settings_of(options_).task, options_));
    if (feed != nullptr) feed->find_edges(options_);
    return options_;
  }

  std::vector<std::string> files_read() const {
    std::vector<std::string> files = inputs_;
    if (!arguments_.at_from.empty()) files.push_back(arguments_.at_from);
    if (!arguments_.class_names_file.empty()) files.push_back(arguments_.class_names_file);
    return files;
  }

  /// A part of a test set need not make a report by itself: it may have no rows, or lack the positive class.
  std::optional<TaskReport> compute() {
    const bool only_saves = !arguments_.output.save.empty() && !arguments_.output.wants_report();
    if (only_saves && arguments_.shard) return std::nullopt;
    try {
      return evaluator_.compute();
    } catch (const InputError& error) {
      const bool is_partial = error.code() == ErrorCode::no_rows || error.code() == ErrorCode::unclear_positive;
      if (!only_saves || !is_partial || (error.option() == "where" && arguments_.command != "merge")) throw;
      if (leads_ && !arguments_.output.quiet) say("these rows alone make no report: " + error.problem());
      return std::nullopt;
    }
  }

  /// Every rank takes part in a curve or a group table, and the first writes it.
  void write_tables(const TaskReport& report) {
    const OutputArguments& output = arguments_.output;
    const auto names_for = [&](const std::string& path) {
      std::vector<std::string> names;
      if constexpr (requires { report.classes; }) names = report.classes;
      if constexpr (compares) names = options_.names;
      return extension_of(path) == ".csv" ? without_formulas(names) : names;
    };
    if (!output.curve.empty()) {
      CurveFormat format{extension_of(output.curve), names_for(output.curve), {}};
      for (std::size_t index = 0; index < std::max<std::size_t>(format.classes.size(), 1); ++index) {
        if constexpr (compares) {
          format.score_types.push_back(report.models[index].score_type);
        } else {
          format.score_types.push_back(report.score_type);
        }
      }
      const auto curves = [&](const CurveSink& sink) { evaluator_.curve(sink, output.curve_points); };
      leads_ ? write_curves(*outputs_.file(output.curve), format, curves) : curves([](auto /*points*/) {});
    }
    if constexpr (std::is_base_of_v<BinaryOptions, TaskOptions>) {
      const GroupFormat format{extension_of(output.group_table), names_for(output.group_table)};
      const auto groups = [&]([[maybe_unused]] Index model, const GroupSink& sink) {
        const GroupSink safe = format.extension == ".csv" ? without_formulas(sink) : sink;
        if constexpr (compares) {
          evaluator_.group_table(model, safe);
        } else {
          evaluator_.group_table(safe);
        }
      };
      if (OutputFile* file = outputs_.file(output.group_table)) {
        write_group_table(*file, format, groups);
      } else if (!output.group_table.empty()) {
        for (Index model = 0; model < format.tables(); ++model) groups(model, [](auto /*rows*/) {});
      }
    }
    if constexpr (std::is_same_v<TaskEvaluator, MulticlassEvaluator>) {
      const std::string extension = extension_of(output.group_table);
      const auto groups = [&](const MulticlassGroupSink& sink) {
        group_table(evaluator_, extension == ".csv" ? without_formulas(sink) : sink);
      };
      if (!output.group_table.empty())
        leads_ ? write_group_table(*outputs_.file(output.group_table), extension, groups)
               : groups([](auto /*rows*/) {});
      if (OutputFile* file = outputs_.file(output.matrix)) {
        MulticlassFigures matrix;
        matrix.classes = without_formulas(report.classes);
        matrix.confusion_matrix = report.confusion_matrix;
        write_matrix(matrix, *file);
      }
    }
  }

  Document describe_run(std::uint64_t rows, const std::string& backend, Workspace& workspace) const {
    Document run = stopwatch_.run(arguments_, backend, inputs_);
    run["threads"] = workspace.threads();
    run["gpus"] = workspace.on_host() ? 0 : workspace.processors().size();
    run["ranks"] = communicator_ == nullptr ? 1 : communicator_->size();
    run["rows_per_second"] = static_cast<double>(rows) / number_in(run["seconds"]);
    std::vector<Index> peak{peak_memory()}, spilled{Index(workspace.storage()->bytes_spilled())};
    combine_over_ranks(communicator_, peak, greater<Index>);
    combine_over_ranks(communicator_, spilled);
    run["peak_memory_bytes"] = peak.front();
    run["bytes_spilled"] = spilled.front();
    return run;
  }

  const Arguments& arguments_;
  Communicator* communicator_;
  Stopwatch stopwatch_;
  std::vector<std::string> inputs_;
  TaskOptions options_;
  bool leads_;
  Outputs outputs_;
  TaskEvaluator evaluator_;
  Progress progress_;
};

/// In place of a job whose summary is already saved. Any other output that is wanted is made from that.
template <class TaskEvaluator, class TaskOptions>
ExitStatus reuse_summary(Arguments arguments, Communicator* communicator, const Stopwatch& stopwatch,
                         const std::vector<std::string>& inputs, TaskOptions options,
                         const std::vector<std::string>& warnings) {
  const std::string path = std::exchange(arguments.output.save, "");
  if (leads(communicator) && !arguments.output.quiet) say(fmt::format("{} is up to date, and is reused", path));
  if (!arguments.output.wants_report()) return done;
  SummaryHead::read(path).restore(&options);  // with the edges of quantiles
  Job<TaskEvaluator, TaskOptions> job(arguments, communicator, stopwatch, inputs, options);
  if (leads(communicator)) job.evaluator().merge(path);
  return job.finish({}, warnings);
}

template <class TaskEvaluator, class TaskOptions>
ExitStatus evaluate_rows(const Arguments& arguments, Communicator* communicator) {
  const Stopwatch stopwatch;
  if (!arguments.output.group_table.empty() && arguments.data.group.empty())
    throw InputError("--group-table needs groups\nName them with --group.");
  Feed feed(arguments);
  Dataset& dataset = feed.dataset();
  const bool speaks = !arguments.output.quiet && leads(communicator);
  if (feed.has_one_hot_pairs()) {
    if (!dataset.can_restart() || arguments.data.label.empty())
      throw InputError("the labels are one-hot, in two columns\nName the positive class's, as in --label FILE:2.");
    Arguments again = arguments;
    again.data.label += ":2";
    if (speaks) say("the labels are one-hot, so taking their second column for class 1");
    return evaluate_rows<TaskEvaluator, TaskOptions>(again, communicator);
  }
  if (speaks) std::ranges::for_each(arguments.data.models.notes, say);
  if (speaks) std::ranges::for_each(dataset.notes(), say);
  auto options = arguments.options_for<TaskOptions>();
  options.crosses = feed.crosses();
  if constexpr (requires { options.classes; }) options.classes = feed.classes();
  if constexpr (requires { options.names; }) options.names = feed.model_names();
  if (communicator == nullptr) {
    const auto shares = static_cast<double>(arguments.shard.value_or(Share{}).count);
    prefer_cpu_if_small(options, dataset.likely_cells() / shares, options.bootstrap);
  }

  // Rows have a place in their test set only for the sake of a bootstrap, now or at a merge.
  const bool places_rows = !arguments.output.save.empty() || (communicator != nullptr && options.bootstrap > 0);
  std::vector<std::uint64_t> fingerprint{places_rows && leads(communicator) ? fingerprint_of(dataset) : 0};
  combine_over_ranks(communicator, fingerprint);
  feed.place_rows_in(fingerprint.front());
  Provenance provenance{.job = job_checksum(arguments, dataset.files(), fingerprint.front())};
  std::vector<std::string> of_shard;
  if (const std::optional<Share> shard = arguments.shard) {
    dataset.take_share(shard->index, shard->count);
    provenance.shards = {{fingerprint.front(), shard->count, {shard->index}}};
    if (shard->count > 1)
      of_shard = {fmt::format("These figures are for shard {} of {} alone.", shard->index, shard->count)};
  }
  if (communicator != nullptr) {
    if (!dataset.can_restart()) throw InputError("--mpi cannot share out a pipe\nGive files that every rank can read.");
    dataset.take_share(communicator->rank(), communicator->size());
  }
  options.expected_rows = dataset.expected_rows();
  const auto warnings = [&] {
    std::vector<std::string> all = feed.warnings();
    all.insert(all.end(), of_shard.begin(), of_shard.end());
    return all;
  };
  if (can_reuse(arguments, provenance.job, communicator))
    return reuse_summary<TaskEvaluator>(arguments, communicator, stopwatch, dataset.files(), options, warnings());
  try {
    Job<TaskEvaluator, TaskOptions> job(arguments, communicator, stopwatch, dataset.files(), options, &feed);
    feed.run(job.evaluator(), job.progress());
    if (speaks && !arguments.output.save.empty())
      std::ranges::for_each(feed.warnings(), say);  // there may be no report
    return job.finish(provenance, warnings());
  } catch (const InputError& error) {
    // Whether letter case matters is known only at the end. If it does, and the rows can be read again, they are.
    if (error.code() != ErrorCode::mixed_case || !dataset.can_restart()) throw feed.located(error);
  }
  Arguments again = arguments;
  again.given.push_back({"match_case"});
  return evaluate_rows<TaskEvaluator, TaskOptions>(again, communicator);
}

/// The readers and the evaluator send data of many classes to `multiclass`, which takes only one model.
ExitStatus compare_two_classes(const Arguments& arguments, Communicator* communicator) {
  try {
    return evaluate_rows<CompareEvaluator, CompareOptions>(arguments, communicator);
  } catch (const InputError& error) {
    const std::string_view text = error.what(), problem = text.substr(0, text.find('\n'));
    const bool has_many_columns = problem.ends_with("takes at most 2");
    // The evaluator stops at the second label that is not evident, and so cannot tell that there are more.
    const bool lacks_positive = error.code() == ErrorCode::unclear_positive && error.option() == "positive" &&
                                !arguments.options.positive && !arguments.options.negative;
    if (!has_many_columns && !lacks_positive && text.find("multiclass`", problem.size()) == std::string_view::npos)
      throw;
    throw InputError(fmt::format(
        "{}\nFor models of K classes, pass --task multiclass, with --score for a score for each class or --predicted "
        "for predicted classes. {}",
        problem,
        error.code() == ErrorCode::unclear_positive ? "For the scores of one class against the rest, name it with "
                                                      "--positive, or drop a label with --ignore-label."
                                                    : "For two, give each model one score a row, as in FILE:2."));
  }
}

template <class TaskEvaluator, class TaskOptions>
ExitStatus merge_summaries(const Arguments& arguments, Communicator* communicator,
                           const std::vector<std::string>& paths, Commands task) {
  const Stopwatch stopwatch;
  for (const GivenOption& option : arguments.given) {
    if ((option.commands & command::evaluators) != 0 && (option.commands & task) == 0) {
      throw InputError(
          fmt::format("{} does not apply to the task of {}\nLeave it out.", spelled(option.name), paths.front()));
    }
  }
  ShardAudit audit = audit_shards(paths, arguments.allow_partial);
  const SummaryHead agreed = agreed_head(audit.summaries, arguments, audit.warnings);
  TaskOptions options;
  agreed.restore(&options);
  options = arguments.options_for(options);
  if (communicator == nullptr) prefer_cpu_if_small(options, bytes_in(paths), options.bootstrap);
  const Provenance provenance{audit.shards, job_checksum(arguments, paths)};
  if (can_reuse(arguments, provenance.job, communicator))
    return reuse_summary<TaskEvaluator>(arguments, communicator, stopwatch, paths, options, audit.warnings);

  Job<TaskEvaluator, TaskOptions> job(arguments, communicator, stopwatch, paths, options);
  // Ranks are joined in their order, so each takes summaries that follow one another.
  const auto [rank, ranks] = communicator == nullptr ? Share{} : Share{communicator->rank(), communicator->size()};
  for (Index index = std::ssize(paths) * rank / ranks; index < std::ssize(paths) * (rank + 1) / ranks; ++index) {
    try {
      job.evaluator().merge(audit.summaries[index].path);
    } catch (const InputError& error) {
      if (error.problem().find("the rest") == std::string::npos) throw;
      throw InputError(fmt::format("{} The first of the rest is {}.", error.what(), agreed.path));
    }
  }
  return job.finish(provenance, audit.warnings);
}

ExitStatus merge(const Arguments& arguments, Communicator* communicator) {
  const std::vector<std::string> paths = require_files(arguments.data.files);
  if (paths.empty()) throw InputError("merge needs summaries\nGive the files that --save wrote.");
  const std::string task = SummaryHead::read(paths.front()).settings.task;
  if (task == "multiclass")
    return merge_summaries<MulticlassEvaluator, MulticlassOptions>(arguments, communicator, paths, command::multiclass);
  if (task == multiclass_compare_task) {
    return merge_summaries<MulticlassCompareEvaluator, MulticlassCompareOptions>(arguments, communicator, paths,
                                                                                 command::compare_classes);
  }
  if (task == "compare")
    return merge_summaries<CompareEvaluator, CompareOptions>(arguments, communicator, paths, command::compare);
  if (task == "multilabel")
    return merge_summaries<MultilabelEvaluator, MultilabelOptions>(arguments, communicator, paths, command::multilabel);
  return merge_summaries<BinaryEvaluator, BinaryOptions>(arguments, communicator, paths, command::binary);
}

}  // namespace

ExitStatus run_evaluation(Arguments arguments, Communicator* communicator) {
  if (!arguments.output.quiet) std::ranges::for_each(launch_warnings(arguments, communicator), say);
  if (communicator != nullptr) {
    if (arguments.shard)
      throw InputError("--mpi cannot go with --shard, since each shares out the rows\nGive only one.");
    share_node(*communicator, arguments.options);
  }
  if (arguments.command == "binary") return evaluate_rows<BinaryEvaluator, BinaryOptions>(arguments, communicator);
  if (arguments.is(command::compare)) return compare_two_classes(arguments, communicator);
  if (arguments.is(command::compare_classes))
    return evaluate_rows<MulticlassCompareEvaluator, MulticlassCompareOptions>(arguments, communicator);
  if (arguments.command == "multiclass")
    return evaluate_rows<MulticlassEvaluator, MulticlassOptions>(arguments, communicator);
  if (arguments.command == "multilabel")
    return evaluate_rows<MultilabelEvaluator, MultilabelOptions>(arguments, communicator);
  return merge(arguments, communicator);
}

}  // namespace scoresweep::detail
