#include "io/dataset.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/values.hpp"
#include "io/paths.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

/// Where input cannot be cut, every shard reads it all, and takes this many rows in its turn.
constexpr Index stripe_rows = 1 << 12;

struct OwnFile {
  std::vector<std::string> files;
  std::optional<std::string> columns;
};

OwnFile parse_own_file(const Request& request) {
  if (request.spec.empty())
    throw InputError(fmt::format("there is no data for {0}\nGive a table as an argument, or {0} FILE.", request.flag));
  OwnFile own{find_files(request.spec), {}};
  for (std::size_t colon = request.spec.find(':'); own.files.empty() && colon != std::string::npos;
       colon = request.spec.find(':', colon + 1)) {
    own = {find_files(request.spec.substr(0, colon)), request.spec.substr(colon + 1)};
  }
  if (!own.files.empty()) return own;
  throw InputError(fmt::format(
      "there is no file at {}, which {} names\nCheck the path; to name a column, give the table as an argument.",
      request.spec, request.flag));
}

std::string name_of(const std::vector<std::string>& files) {
  return files == std::vector<std::string>{"-"} ? "standard input" : listed(files, 2);
}

}  // namespace

Dataset::Dataset(const std::vector<std::string>& files, std::vector<Request> requests, const TableOptions& options) {
  const std::vector<std::string> tables = require_files(files);
  sources_.resize(requests.size());
  // Every file is opened before any column is chosen, since whether N x 2 scores are pairs depends on the labels.
  std::vector<std::optional<std::string>> specs(requests.size());
  for (std::size_t index = 0; index < requests.size(); ++index) {
    Source& source = sources_[index] = {requests[index]};
    if (source.request.spec == "@file" && index > 0) continue;
    const OwnFile own = tables.empty() ? parse_own_file(source.request) : OwnFile{tables, source.request.spec};
    if (own.columns != "") specs[index] = own.columns;
    source.stream =
        stream_for(own.files, {source.request.arity == Arity::many ? options.class_axis : -1, options.block_bytes},
                   !tables.empty());
    source.slot = 0;
  }
  for (std::size_t index = 0; index < sources_.size(); ++index) {
    Source& source = sources_[index];
    if (!source.slot) continue;
    Stream& stream = streams_[source.stream];
    const Selection selection = choose(stream.table(), source.request, specs[index], tables.empty());
    for (const Index column : selection.columns) source.names.push_back(stream.table().columns()[column]);
    source.columns = selection.columns;
    source.slot = stream.select(source.request, specs[index], selection);
  }
  for (Stream& stream : streams_) stream.survey();
  marks_.resize(streams_.size());
  check_lengths();
}

std::size_t Dataset::stream_for(const std::vector<std::string>& files, const TableOptions& options, bool shared) {
  for (std::size_t index = 0; index < streams_.size(); ++index) {
    if (streams_[index].files() == files && (shared || !streams_[index].table().shape())) return index;
  }
  streams_.emplace_back(files, options);
  return streams_.size() - 1;
}

Selection Dataset::choose(const Table& table, const Request& request, const std::optional<std::string>& spec,
                          bool bare) {
  const std::size_t most =
      request.arity == Arity::many ? table.columns().size() : 1 + std::size_t{request.arity == Arity::one_or_two};
  if (spec) {
    const std::vector<Index> columns = find_columns(table, request, *spec);
    if (columns.size() <= most) return {columns, request.kind};
    throw InputError(fmt::format("{} {} names {} columns of {}, and takes at most {}", request.flag, *spec,
                                 columns.size(), table.name(), most));
  }
  const std::vector<Index> all = data_columns(table);
  if (const auto shape = table.shape(); bare && shape) {
    // Two columns of scores are a pair for each row, unless the labels have as many elements.
    const Table& labels = streams_[sources_[std::min<std::size_t>(1, sources_.size() - 1)].stream].table();
    const bool paired = request.arity == Arity::one_or_two && all.size() == 2 && labels.shape() != shape &&
                        (!labels.shape() || labels.extent({}) != table.extent({}));
    return {request.arity == Arity::many || paired ? all : std::vector<Index>{}, request.kind};
  }
  const auto is_usual = [&](const std::string& name) {
    return std::ranges::count(request.usual_names, lower_case(name)) > 0;
  };
  const bool takes_all = request.arity != Arity::one_or_two || std::ranges::none_of(table.columns(), is_usual);
  if (bare && all.size() <= most && (takes_all || all.size() == 1)) return {all, request.kind};
  const Index guess = guess_column(table, request);
  notes_.push_back(fmt::format("using column '{}' for {}", table.columns()[guess], request.flag));
  return {{guess}, request.kind};
}

std::vector<std::string> Dataset::files() const {
  std::vector<std::string> all;
  for (const Stream& stream : streams_) all.insert(all.end(), stream.files().begin(), stream.files().end());
  return all;
}

std::string Dataset::describe_columns() const {
  std::string text;
  for (const Source& source : sources_)
    text += fmt::format("{} {};", source.request.flag, fmt::join(source.columns, ","));
  return text;
}

bool Dataset::can_restart() const { return std::ranges::all_of(streams_, &Stream::divisible); }

bool Dataset::pairs_files(std::size_t stream) const {
  return streams_[stream].files().size() == streams_.front().files().size();
}

void Dataset::throw_unequal(std::size_t other, std::optional<std::size_t> file, Index leader_rows,
                            Index other_rows) const {
  const auto name = [&](const Stream& stream) { return file ? stream.files()[*file] : name_of(stream.files()); };
  throw InputError(fmt::format("{} has {} rows, but {} has {}\nRows pair by position, so they must be as many.",
                               name(streams_.front()), leader_rows, name(streams_[other]), other_rows));
}

void Dataset::check_lengths() {
  const Stream& leader = streams_.front();
  const auto total = [](const std::vector<Index>& rows) { return std::reduce(rows.begin(), rows.end()); };
  for (std::size_t other = 0; other < streams_.size(); ++other) {
    const auto& ours = leader.rows_by_file();
    const auto& theirs = streams_[other].rows_by_file();
    if (theirs) expected_rows_ = total(*theirs);
    if (!ours || !theirs) continue;
    for (std::size_t file = 0; pairs_files(other) && file < ours->size(); ++file) {
      const std::vector<Index>&a = leader.shapes()[file], &b = streams_[other].shapes()[file];
      if (a != b && a.size() > 1 && (b.size() > 1 || (*ours)[file] != (*theirs)[file])) {
        throw InputError(fmt::format(
            "the rows of {} have shape ({}), but those of {} have ({})\nArrays pair element by element. "
            "Check --class-axis, pick a column with FILE:NUMBER, or use `multiclass` for a score for each class.",
            leader.files()[file], fmt::join(a, ", "), streams_[other].files()[file], fmt::join(b, ", ")));
      }
      if ((*ours)[file] != (*theirs)[file]) throw_unequal(other, file, (*ours)[file], (*theirs)[file]);
    }
    if (total(*ours) != total(*theirs)) throw_unequal(other, std::nullopt, total(*ours), total(*theirs));
  }
}

/// Reads on only to say how long each side is.
void Dataset::throw_out_of_step(std::size_t other, Index rows_before) {
  const std::size_t first = std::min(streams_.front().file(), streams_[other].file());
  const auto count = [&](Stream& stream) {
    while (stream.available() > 0 && (!pairs_files(other) || stream.file() == first))
      stream.consume(stream.available());
    return stream.rows_in_all() - rows_before;
  };
  const Index ours = count(streams_.front()), theirs = count(streams_[other]);
  throw_unequal(other, pairs_files(other) ? std::optional(first) : std::nullopt, ours, theirs);
}

Index Dataset::align() {
  Stream& leader = streams_.front();
  Index rows = leader.available();
  for (std::size_t other = 1; other < streams_.size(); ++other) {
    Stream& stream = streams_[other];
    const Index theirs = stream.available();
    if (pairs_files(other) ? stream.file() != leader.file() : (theirs == 0) != (leader.available() == 0)) {
      const Stream& behind = stream.file() < leader.file() ? stream : leader;
      throw_out_of_step(other, pairs_files(other) ? behind.rows_in_all() - behind.rows_of_file() : 0);
    }
    rows = std::min(rows, theirs);
  }
  return rows;
}

std::vector<MatrixView> Dataset::views(Index rows) {
  std::vector<MatrixView> all;
  for (std::size_t index = 0; rows > 0 && index < sources_.size(); ++index) {
    const Source& source = sources_[index];
    const Stream& stream = streams_[source.stream];
    if (!source.slot && std::ssize(zeros_) < rows) zeros_.resize(rows);
    all.push_back(
        source.slot
            ? stream.view(*source.slot, rows)
            : MatrixView{{std::span(zeros_).first(rows), std::span(stream.files()).subspan(stream.file(), 1)}, 1});
  }
  return all;
}

std::vector<MatrixView> Dataset::peek() { return views(align()); }

void Dataset::take_share(Index index, Index count) {
  expected_rows_ = ceil_div(expected_rows_, count);
  const bool all_counted =
      std::ranges::all_of(streams_, [](const Stream& stream) { return stream.rows_by_file().has_value(); });
  if (all_counted || (streams_.size() == 1 && can_restart())) {
    for (Stream& stream : streams_) stream.take_share(index, count);
  } else {
    stripe_index_ = index;
    stripe_count_ = count;
  }
}

std::vector<MatrixView> Dataset::next() {
  for (bool ours = false; !ours;) {
    for (Stream& stream : streams_) stream.consume(pending_);
    pending_ = align();
    const Index row = streams_.front().rows_in_all();
    if (stripe_count_ > 1) pending_ = std::min(pending_, stripe_rows - row % stripe_rows);
    ours = pending_ == 0 || row / stripe_rows % stripe_count_ == stripe_index_;
  }
  for (std::size_t index = 0; pending_ > 0 && index < streams_.size(); ++index) {
    const Mark mark{given_, streams_[index].file(), streams_[index].rows_of_file()};
    std::vector<Mark>& marks = marks_[index];
    if (marks.empty() || marks.back().file != mark.file || mark.row - marks.back().row != given_ - marks.back().given)
      marks.push_back(mark);
  }
  given_ += pending_;
  return views(pending_);
}

std::string Dataset::locate(std::size_t request, Index row) const {
  const Source& source = sources_[request];
  const Stream& stream = streams_[source.stream];
  const std::vector<Mark>& marks = marks_[source.stream];
  if (row < 0 || marks.empty()) return name_of(stream.files());
  const Mark& mark = *std::prev(std::ranges::upper_bound(marks, row, {}, &Mark::given));
  const bool named = source.names.size() == 1 && !source.names.front().empty();
  return fmt::format("{}, row {}{}", name_of({stream.files()[mark.file]}),
                     stream.rows_skipped(mark.file) + mark.row + row - mark.given + 1,
                     named ? ", column '" + clipped(source.names.front()) + "'" : "");
}

}  // namespace scoresweep::detail
