#include "cli/slice_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "cli/feed.hpp"
#include "platform/workers.hpp"
#include "tasks/slices/quantiles.hpp"

namespace scoresweep::detail {
namespace {

bool is_bucketed(const Options& options, const std::string& column) {
  return std::ranges::any_of(options.buckets,
                             [&](const std::string& text) { return Bucketing::parse(text).column == column; });
}

/// The columns that one --by may cross, as they are typed.
std::vector<std::string> crossed_columns(const Arguments& arguments, const std::string& by) {
  const bool comma_is_in_path = arguments.data.files.empty() && file_named_in(by).find(',') != std::string::npos;
  const bool may_cross = by.find(',') != std::string::npos && !by.starts_with(',') && !by.ends_with(',');
  if (!may_cross || comma_is_in_path || is_bucketed(arguments.options, by)) return {by};
  Options crossing;
  crossing.crosses = {by};
  return columns_of(crossing, by);
}

std::vector<Request> requests_for(const Arguments& arguments, const std::string& by) {
  const std::vector<std::string> columns = crossed_columns(arguments, by);
  const bool names_files = arguments.data.files.empty();
  std::string file = names_files ? file_named_in(columns.front()) : "";
  bool is_one_table = columns.size() > 1 && columns.front() != file;
  std::vector<Request> requests;
  for (const std::string& column : columns) {
    Request& request = requests.emplace_back(Request{"--by", column, Kind::text});
    if (is_bucketed(arguments.options, column)) request.kind = Kind::value;
    if (column == "@file") {
      is_one_table = false;
    } else if (const std::string own = names_files ? file_named_in(column) : ""; !own.empty()) {
      is_one_table = is_one_table && requests.size() == 1;
      file = own;
    } else if (!file.empty()) {
      request.spec = fmt::format("{}:{}", file, column);  // FILE:A,B
    }
  }
  for (Request& request : requests) {
    if (is_one_table) request.whole_name = file.empty() ? by : std::string(trimmed(by).substr(file.size() + 1));
  }
  return requests;
}

}  // namespace

std::vector<Request> slice_requests(const Arguments& arguments) {
  std::vector<Request> all;
  for (const std::string& by : arguments.options.by)
    std::ranges::move(requests_for(arguments, by), std::back_inserter(all));
  return all;
}

SliceColumns::SliceColumns(const Arguments& arguments, const std::vector<Request>& all, const Dataset& dataset) {
  std::size_t first = std::ranges::find(all, "--by", &Request::flag) - all.begin();
  for (const std::string& by : arguments.options.by) {
    const std::size_t count = crossed_columns(arguments, by).size();
    const std::vector<std::string>& found = dataset.column_names(first);
    const std::string& whole = all[first].whole_name;
    const bool is_one =
        count == 1 || (!whole.empty() && !found.empty() && lower_case(found.front()) == lower_case(whole));
    if (!is_one && std::ranges::count(crosses, by) == 0) crosses.push_back(by);
    for (std::size_t column = 0; column < (is_one ? 1 : count); ++column) requests.push_back(first + column);
    first += count;
  }
}

void require_two_passes_possible(const Arguments& arguments, const Dataset& dataset) {
  for (const std::string& text : arguments.options.buckets) {
    const Bucketing bucketing = Bucketing::parse(text);
    if (bucketing.quantiles == 0 || (dataset.can_restart() && !arguments.shard)) continue;
    throw InputError(fmt::format(
        "--buckets {} must first read the whole column, which {}\nGive the edges, as in "
        "--buckets {}=18,30,50.",
        clipped(text), arguments.shard ? "a shard does not" : "a pipe does not allow", clipped(bucketing.column)));
  }
}

void find_quantile_edges(Options& options, const Arguments& arguments, std::vector<Request> requests,
                         const SliceColumns& columns, const Dataset& dataset) {
  const std::vector<Bucketing> bucketings = bucketings_of(options);
  const std::vector<std::string> names = columns_of(options);
  std::vector<std::size_t> entries, sources;  // of `options.buckets`, and of `requests`
  for (std::size_t entry = 0; entry < bucketings.size(); ++entry) {
    if (bucketings[entry].quantiles == 0) continue;
    entries.push_back(entry);
    sources.push_back(columns.requests[std::ranges::find(names, bucketings[entry].column) - names.begin()]);
  }
  if (entries.empty()) return;
  // In text, and in files that are paired, the other columns help to say what is a row.
  if (!arguments.data.files.empty() && dataset.facts(0).traits.typed) {
    std::vector<Request> only;
    only.reserve(sources.size());
    for (std::size_t& source : sources) only.push_back(requests[std::exchange(source, only.size())]);
    requests = std::move(only);
  }

  const TableOptions reading = table_options(arguments);
  Resources resources = options;
  resources.memory = reading.memory / std::ssize(entries);
  std::deque<QuantileEdges> edges;
  for (const std::size_t entry : entries) edges.emplace_back(bucketings[entry], resources);
  const WorkerScope workers;
  Dataset rows(arguments.data.files, std::move(requests), reading);
  for (std::vector<MatrixView> views = rows.next(); !views.empty(); views = rows.next()) {
    for (std::size_t index = 0; index < edges.size(); ++index) {
      try {
        edges[index].add(views[sources[index]].values);
      } catch (const InputError& error) {
        if (error.row() < 0) throw;
        throw InputError(rows.locate(sources[index], error.row()) + ": " + error.problem());
      }
    }
  }
  for (std::size_t index = 0; index < edges.size(); ++index)
    options.buckets[entries[index]] = edges[index].with_edges();
}

}  // namespace scoresweep::detail
