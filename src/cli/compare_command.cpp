// `compare`: from the data options to a report on several models.
#include <algorithm>

#include "cli/commands.hpp"
#include "cli/feed.hpp"
#include "cli/mpi_job.hpp"
#include "eval/engine.hpp"
#include "io/table_writers.hpp"
#include "report/escape.hpp"
#include "report/page.hpp"

namespace scoresweep::detail {

ExitStatus run_compare(Arguments arguments, Cluster* cluster) {
  Stopwatch stopwatch;
  const OutputArguments& output = arguments.output;
  const bool leads = cluster == nullptr || cluster->rank() == 0;
  if (cluster != nullptr) share_node(*cluster, arguments.options);
  Feed feed(arguments);
  Dataset& dataset = feed.dataset();
  if (leads && !output.quiet) std::ranges::for_each(dataset.notes(), say);
  if (cluster != nullptr) {
    if (!dataset.can_restart()) throw InputError("--mpi cannot share out a pipe\nGive files that every rank can read.");
    dataset.take_share(cluster->rank(), cluster->size());
  }
  CompareOptions options{arguments.options, feed.model_names(), arguments.baseline};
  options.expected_rows = dataset.expected_rows();
  Outputs outputs(output, dataset.files(), leads);
  CompareEvaluator evaluator(options);
  Progress progress(leads && !output.quiet);
  CompareReport report;
  try {
    progress.begin("reading");
    feed.run(evaluator, progress);
    if (cluster != nullptr) Access::engine(evaluator).join(*cluster);
    stopwatch.lap("read");
    progress.begin("sweeping");
    report = evaluator.compute();
    stopwatch.lap("compute");
  } catch (const InputError& error) {
    throw feed.located(error);
  }
  const auto curves = [&](const CurveSink& sink) { evaluator.curve(sink, output.curve_points); };
  CurveFormat format{extension_of(output.curve), options.names};
  if (format.extension == ".csv") format.classes = without_formulas(options.names);
  if (!output.curve.empty())
    leads ? write_curves(*outputs.file(output.curve), format, curves) : curves([](auto /*points*/) {});
  const CurveData plotted = outputs.wants_plots() ? curve_data_of(evaluator, report) : CurveData();
  progress.finish();
  Document document = document_of(report, options);
  document["run"] = stopwatch.run(arguments, report.backend, dataset.files());
  return outputs.finish(document, plotted);
}

}  // namespace scoresweep::detail
