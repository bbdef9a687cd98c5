#include "io/dataset/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "io/dataset/file_names.hpp"
#include "io/source/paths.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

ResolvedRequest parse_own_file(const Request& request) {
  if (request.spec.empty())
    throw InputError(fmt::format("there is no data for {0}\nGive a table as an argument, or {0} FILE.", request.flag));
  if (const std::string file = file_named_in(request.spec); !file.empty())
    return {request, find_files(file), request.spec.substr(std::min(file.size() + 1, request.spec.size())), true};
  throw InputError(
      fmt::format("there is no file at {}, which {} names\nCheck the path; to name a column, give the table as an "
                  "argument, or write FILE:COLUMN.",
                  request.spec, request.flag));
}

/// The id's columns in some files. In "1,2,list.txt:2,3", list.txt has its own, and the first two are for all others.
std::string id_columns_in(const std::vector<std::string>& files, const std::string& id) {
  std::string own, general, others;
  std::string* columns = &general;
  for (const auto piece : std::views::split(id, ',')) {
    std::string name(piece.begin(), piece.end());
    const std::string file = name.find(':') == name.npos ? "" : file_named_in(name);
    if (!file.empty() && file != name) {
      columns = std::ranges::equal(find_files(file), files, is_same_file) ? &own : &others;
      name.erase(0, file.size() + 1);
    }
    *columns += ',' + name;
  }
  if (!own.empty() || !general.empty()) return (own.empty() ? general : own).substr(1);
  throw input_error(ErrorCode::bad_option, {}, "<id> names no column of {0}\nAdd one, as in {1},{0}:1.", files.front(),
                    id);
}

}  // namespace

std::string file_named_in(const std::string& spec) {
  if (!find_files(spec).empty()) return spec;
  for (std::size_t colon = spec.find(':'); colon != std::string::npos; colon = spec.find(':', colon + 1)) {
    if (!find_files(spec.substr(0, colon)).empty()) return spec.substr(0, colon);
  }
  return "";
}

Dataset::Dataset(const std::vector<std::string>& files, std::vector<Request> requests, const TableOptions& options) {
  const std::vector<std::string> tables = require_files(files);
  const bool joins = !options.id.empty();
  if (joins && !tables.empty()) {
    throw input_error(ErrorCode::bad_input, {},
                      "<id> pairs the files that different options name, but files given as arguments are parts of one "
                      "table\nName them as in <scores=entry.csv:score> <labels=truth.csv:label>.");
  }
  if (joins && options.whole_images) {
    throw input_error(ErrorCode::bad_option, {},
                      "<aupro> needs whole images, but <id> pairs single rows\nPair the files with <pair_by=name>.");
  }
  const std::size_t asked = requests.size();
  for (const std::string& text : options.where) {
    const auto predicate = std::make_shared<const Predicate>(Condition::parse(text));
    requests.push_back(
        {.flag = spelled("where"), .spec = predicate->condition().column, .kind = Kind::value, .must_meet = predicate});
  }
  std::vector<std::vector<ResolvedRequest>> sides(1);
  for (Request& request : requests) {
    ResolvedRequest resolved{std::move(request)};
    if (resolved.request.spec != "@file" || places_.empty())
      resolved = tables.empty() ? parse_own_file(resolved.request)
                                : ResolvedRequest{resolved.request, tables, resolved.request.spec};
    if (resolved.spec == "") resolved.spec.reset();
    std::size_t side = 0;
    while (joins && !places_.empty() && !resolved.files.empty() && side < sides.size() &&
           sides[side].front().files != resolved.files)
      ++side;
    if (side == sides.size()) sides.emplace_back();
    places_.push_back({side, sides[side].size()});
    sides[side].push_back(std::move(resolved));
  }
  for (std::vector<ResolvedRequest>& side : sides) {
    pair_files(side, options);
    TableOptions own = options;
    if (joins) {
      own.id = id_columns_in(side.front().files, options.id);
      side.push_back({id_request(own.id), side.front().files, own.id, true});
    }
    const PairedRows& rows = sides_.emplace_back(std::move(side), own);
    notes_.insert(notes_.end(), rows.notes().begin(), rows.notes().end());
    warnings_.insert(warnings_.end(), rows.warnings().begin(), rows.warnings().end());
  }
  places_.resize(asked);
  if (joins) {
    join_ = std::make_unique<IdJoin>(sides_, places_, options);
  } else if (!options.where.empty()) {
    filtered_ = std::make_unique<FilteredRows>(sides_.front(), asked, options.threads);
  }
}

std::vector<MatrixView> Dataset::peek() {
  return join_ ? join_->peek() : filtered_ ? filtered_->peek() : sides_.front().peek();
}

std::vector<MatrixView> Dataset::next() {
  return join_ ? join_->next() : filtered_ ? filtered_->next() : sides_.front().next();
}

const std::vector<std::string>& Dataset::column_names(std::size_t request) const {
  return sides_[places_[request].side].column_names(places_[request].request);
}

std::vector<std::string> Dataset::files() const {
  std::vector<std::string> all;
  for (const PairedRows& side : sides_) std::ranges::move(side.files(), std::back_inserter(all));
  return all;
}

double Dataset::likely_cells() const {
  constexpr double cell_bytes = 4;  // what a score takes at least, in text or in a compressed file
  if (expected_rows() == 0) return bytes_in(files()) / cell_bytes;
  std::size_t columns = 0;
  for (std::size_t request = 0; request < places_.size(); ++request) columns += column_names(request).size();
  return static_cast<double>(expected_rows()) * static_cast<double>(std::max<std::size_t>(columns, 2) - 1);
}

std::string Dataset::describe_columns() const {
  std::string text = join_ ? "ranges of ids;" : "";  // so as not to go with shards that divided the ids otherwise
  for (const PairedRows& side : sides_) text += side.describe_columns();
  return text;
}

bool Dataset::can_restart() const { return std::ranges::all_of(sides_, &PairedRows::can_restart); }

void Dataset::take_share(Index index, Index count) {
  share_index_ = index;
  join_ ? join_->take_share(index, count) : sides_.front().take_share(index, count);
}

std::string Dataset::locate(std::size_t request, Index row) const {
  const auto [side, own] = places_[request];
  if (filtered_ && row >= 0) row = filtered_->trail().input_row(row);
  return sides_[side].locate(own, join_ && row >= 0 ? join_->row_in_side(side, row) : row);
}

}  // namespace scoresweep::detail
