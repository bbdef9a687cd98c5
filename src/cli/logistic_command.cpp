// `logistic`: from the data options to a regression.
#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/feed.hpp"
#include "cli/first_rows.hpp"
#include "engine/backend_choice.hpp"
#include "io/dataset/reshape.hpp"
#include "io/source/paths.hpp"
#include "platform/values.hpp"
#include "report/outline.hpp"
#include "schema/errors.hpp"
#include "tasks/logistic/logistic.hpp"

namespace scoresweep::detail {
namespace {

/// Throws InputError unless the first rows of these features can be read as they are requested.
void try_first_rows(const Arguments& arguments, std::vector<Request> requests) {
  Dataset dataset(arguments.data.files, std::move(requests), table_options(arguments));
  if (!dataset.next().empty()) dataset.next();  // a reader gives the rows before a bad one first
}

/// Whether a feature holds words: its first rows cannot be read as numbers, and none of them is one.
bool holds_words(const Arguments& arguments, Request request) {
  try {
    try_first_rows(arguments, {request});
    return false;
  } catch (const InputError& error) {
    request.kind = Kind::text;
    Dataset as_text(arguments.data.files, {request}, table_options(arguments));
    const std::vector<MatrixView> views = as_text.peek();
    const auto is_number = [](const std::string& label) { return parse_double(label).has_value(); };
    if (!views.empty() && std::ranges::none_of(labels_in(views.front().values), is_number)) return true;
    throw InputError(
        fmt::format("{}\nIf its values are categories, pass --categorical {}.", error.problem(), request.spec));
  }
}

/// Each look reads the first rows of the files, so features are tried together, and apart only where that fails.
void find_words(const Arguments& arguments, std::span<Request* const> features) {
  if (features.size() == 1 && holds_words(arguments, *features.front())) features.front()->kind = Kind::text;
  if (features.size() <= 1) return;
  std::vector<Request> together;
  for (const Request* const feature : features) together.push_back(*feature);
  try {
    try_first_rows(arguments, together);
  } catch (const InputError&) {
    find_words(arguments, features.first(features.size() / 2));
    find_words(arguments, features.subspan(features.size() / 2));
  }
}

std::vector<Request> logistic_requests(const Arguments& arguments) {
  const auto options = arguments.options_for<LogisticOptions>();
  if (options.features.empty())
    throw InputError("logistic needs features\nName their columns, as in --features age,weight.");
  // A pipe can be read only once, so there words must be declared.
  const bool can_look = std::ranges::all_of(require_files(arguments.data.files), can_reread);
  std::vector<Request> requests;
  for (const std::string& spec : options.features) {
    Request& request = requests.emplace_back(Request{"--features", spec, Kind::number, Arity::many});
    const bool declared = std::ranges::count(options.categorical, lower_case(spec), lower_case) > 0;
    if (declared) request.kind = Kind::text;
  }
  std::vector<Request*> doubtful;
  for (Request& request : requests) {
    if (can_look && request.kind == Kind::number && request.spec != "-") doubtful.push_back(&request);
  }
  find_words(arguments, doubtful);
  requests.push_back(label_request(arguments));
  return requests;
}

/// One column of a matrix, as an array of its own.
ArrayView column_of(const MatrixView& view, Index column, Bytes& storage) {
  if (view.columns == 1) return view.values;
  const Field matrix(view);
  const Index rows = view.values.size / view.columns, bytes = bytes_of(matrix.type);
  storage.resize(rows * bytes);
  for (Index row = 0; row < rows; ++row)
    std::memcpy(&storage[row * bytes],
                matrix.as<std::uint8_t>() + (matrix.start_of(row) + column * matrix.inner) * bytes, bytes);
  ArrayView own(storage.data(), rows, matrix.type);
  own.names = view.values.names;
  own.ordered = view.values.ordered;
  return own;
}

}  // namespace

ExitStatus run_logistic(const Arguments& arguments) {
  Stopwatch stopwatch;
  const std::vector<Request> requests = logistic_requests(arguments);
  Dataset dataset(arguments.data.files, requests, table_options(arguments));
  if (!arguments.output.quiet) std::ranges::for_each(dataset.notes(), say);
  auto options = arguments.options_for<LogisticOptions>();
  options.features.clear();                            // one that was typed may stand for several columns
  std::vector<std::pair<std::size_t, Index>> sources;  // each feature's request and column
  for (std::size_t request = 0; request + 1 < requests.size(); ++request) {
    const std::vector<std::string>& names = dataset.column_names(request);
    const std::string& spec = requests[request].spec;
    std::erase_if(options.categorical, [&](const std::string& name) { return lower_case(name) == lower_case(spec); });
    for (Index column = 0; column < std::ssize(names); ++column) {
      options.features.push_back(!names[column].empty() ? names[column]
                                 : names.size() == 1    ? spec
                                                        : fmt::format("{}:{}", spec, column + 1));
      sources.emplace_back(request, column);
    }
  }
  for (std::size_t feature = 0; feature < sources.size(); ++feature) {
    if (requests[sources[feature].first].kind == Kind::text) options.categorical.push_back(options.features[feature]);
  }
  prefer_cpu_if_small(options, dataset.likely_cells());
  Outputs outputs(arguments.output, dataset.files());
  outputs.expect(outline_of("logistic", options));
  Regression regression(options);
  Progress progress(!arguments.output.quiet);
  LogisticReport report;
  try {
    progress.begin("reading");
    std::vector<Bytes> storage(sources.size());
    for (auto views = dataset.next(); !views.empty(); views = dataset.next()) {
      std::vector<ArrayView> features(sources.size());
      for (std::size_t feature = 0; feature < sources.size(); ++feature)
        features[feature] = column_of(views[sources[feature].first], sources[feature].second, storage[feature]);
      ArrayView labels = views.back().values;
      if (dataset.facts(views.size() - 1).traits.enumerates && means_numbers(labels, {}, {}, arguments))
        labels.names = {};
      regression.update(labels, features);
      progress.advance(views.back().values.size, dataset.progress());
    }
    stopwatch.lap("read");
    progress.begin("fitting");
    report = regression.compute();
    stopwatch.lap("compute");
    progress.finish();
  } catch (const InputError& error) {
    if (error.field().empty() || error.code() == ErrorCode::bad_option) throw;
    std::size_t request = requests.size() - 1;
    for (std::size_t feature = 0; feature < sources.size(); ++feature) {
      if (error.field() == Regression::feature_field(feature)) request = sources[feature].first;
    }
    throw within(dataset.locate(request, error.row()), error);
  }
  report.warnings.insert(report.warnings.begin(), dataset.warnings().begin(), dataset.warnings().end());
  Document document = document_of(report, options);
  document["run"] = stopwatch.run(arguments, report.backend, dataset.files());
  return outputs.finish(document);
}

}  // namespace scoresweep::detail
