#include "io/text/csv_dialect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/text/cell_numbers.hpp"
#include "platform/values.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index dialect_records = 64;

bool is_fraction(const std::string& cell) { return CsvRecord{.cells = {cell}}.has_fraction(); }
bool is_word(const std::string& cell) { return !looks_like_number(cell) && !is_missing(cell) && !parse_double(cell); }

class HeaderFinder {
 public:
  HeaderFinder(CsvSample sample, const std::string& name, const TableOptions& options)
      : sample_(std::move(sample)), records_(sample_.records), name_(name), options_(options), used_(sample_.width) {
    const auto is_unused = [&](const CsvRecord& record) {
      return record.cells.size() != sample_.width || record.cells[used_ - 1].empty();
    };
    while (used_ > 1 && std::ranges::all_of(records_, is_unused)) --used_;
  }

  CsvDialect find() {
    if (records_.empty()) return {sample_.syntax};
    const Index line = options_.text.header == false ? first_plain() : find_first_line();
    if (!records_[line].error.empty()) throw InputError(fmt::format("{}, header: {}", name_, records_[line].error));
    const bool headed = options_.text.header ? *options_.text.header : holds_names(line);
    CsvDialect dialect{sample_.syntax, records_[line].cells, 0, headed ? records_[line].end : records_[line].begin,
                       sample_.spans_lines};
    if (headed && has_row_names(line)) {
      dialect.columns.emplace(dialect.columns.begin());
      dialect.notes.push_back(name_ + ": the header is one name short, so taking the first column for row names");
    }
    while (dialect.columns.size() > sample_.width && dialect.columns.back().empty()) dialect.columns.pop_back();
    dialect.width = dialect.columns.size();
    if (fits(line)) {
      dialect.width = sample_.width;
      dialect.columns.resize(used_);
    }
    if (!headed) dialect.columns.assign(dialect.columns.size(), "");
    const bool named_above = !headed && options_.text.header != false && take_commented_names(line, dialect.columns);
    if (headed && records_[line].comment) uncomment(dialect.columns);

    const auto is_title = [](const CsvRecord& record) { return !record.comment; };
    if (const Index titles = std::count_if(records_.begin(), records_.begin() + line, is_title); titles > 0) {
      dialect.notes.push_back(
          fmt::format("{}: skipping {} line{} above the table", name_, titles, titles == 1 ? "" : "s"));
    }
    if (!headed && !named_above && !options_.text.header)
      dialect.notes.push_back(name_ + worded(": taking the first line for data; pass <header=yes> if it holds names"));
    const bool could_be_row = records_[line].has_number() ? !dialect.columns.front().empty() : !has_numbers_after(line);
    if (headed && could_be_row && line + 1 < size() && !options_.text.header && !names_wanted(line, true)) {
      dialect.notes.push_back(worded("{}: taking the first line ({}) for names; pass <header=no> if it is data", name_,
                                     listed(dialect.columns, 3)));
    }
    sample_.records.erase(sample_.records.begin(), sample_.records.begin() + line + Index{headed});
    dialect.rows = std::move(sample_.records);
    return dialect;
  }

 private:
  Index size() const { return std::ssize(records_); }
  bool fits(Index line) const {
    return records_[line].cells.size() >= used_ && records_[line].cells.size() <= sample_.width;
  }
  bool names_wanted(Index line, bool letters) const {
    const Index names = wanted_names_in(records_[line].cells, options_, letters);
    return names > 1 || (names == 1 && (options_.id.empty() || !starts_trials(line)));  // "target" is a usual name
  }
  bool has_numbers_after(Index line) const {
    return std::any_of(records_.begin() + line + 1, records_.end(), std::mem_fn(&CsvRecord::has_number));
  }
  Index first_plain() const {
    const Index line = std::ranges::find(records_, false, &CsvRecord::comment) - records_.begin();
    return line < size() ? line : 0;
  }

  /// The cells of a column in the rows after `line`.
  std::vector<std::string> below(Index line, std::size_t column) const {
    std::vector<std::string> cells;
    for (Index row = line + 1; row < size(); ++row) {
      if (fits(row) && column < records_[row].cells.size()) cells.push_back(records_[row].cells[column]);
    }
    return cells;
  }

  /// R leaves the column of its row names out of the header. So would decimal commas seem to, among commas.
  bool has_row_names(Index line) const {
    if (records_[line].cells.size() + 1 != used_ || used_ != sample_.width || line + 1 == size() || !fits(line + 1))
      return false;
    const std::vector<std::string> names = below(line, 0);
    const bool quoted = records_[line].quoted && records_[line + 1].quoted;
    return (quoted || sample_.syntax.separator != ',') && std::ranges::none_of(names, is_fraction) &&
           std::set(names.begin(), names.end()).size() == names.size();
  }

  /// The line that has wanted names, if one comes before the rows of numbers.
  std::optional<Index> find_by_names() const {
    std::optional<Index> misfit, commented;
    for (Index line = 0, fitting = 0; line < std::min(size(), dialect_records); ++line) {
      const CsvRecord& record = records_[line];
      const bool numbered = record.has_number();
      const bool letters = !numbered && (fitting == 0 || has_numbers_after(line));
      if ((fitting == 0 || !numbered) && names_wanted(line, letters)) {
        if (record.comment && fits(line)) commented = line;
        if (!record.comment && (fits(line) || has_row_names(line))) return line;
        if (!record.comment && !misfit) misfit = line;
      }
      if (record.comment || !fits(line)) continue;
      if (looks_like_number(record.cells.front()) || (used_ == 1 && !has_numbers_after(line))) break;
      ++fitting;
    }
    // A comment is the header only if the line after it is not.
    return commented && *commented + 1 < size() && !records_[*commented + 1].has_number() &&
                   has_numbers_after(*commented)
               ? misfit
           : commented ? commented
                       : misfit;
  }

  /// The header or, if there is none, the first row.
  Index find_first_line() const {
    if (const std::optional<Index> line = find_by_names()) return *line;
    const Index top = first_plain();
    const auto is_padded_title = [&](Index line) {
      const std::vector<std::string>& cells = records_[line].cells;
      return used_ > 1 && line + 1 < size() && !records_[line + 1].has_number() && is_word(cells.front()) &&
             std::all_of(cells.begin() + 1, cells.end(), std::mem_fn(&std::string::empty));
    };
    Index line = top;
    while (line < size() && (records_[line].comment || !fits(line) || is_padded_title(line))) ++line;
    if (line == size() || line == top) return top;
    if (!records_[line - 1].comment && (records_[line].has_number() || records_[line - 1].quoted) &&
        !records_[line - 1].has_fraction() && has_row_names(line - 1) &&
        used_ > 2 - std::size_t{records_[line - 1].quoted})
      return line - 1;
    if (!records_[line].has_number() || !records_[line].error.empty()) return line;
    // Above a row of numbers, a line of several cells or of numbers is a faulty header or row, and no title.
    for (Index above = line - 1; above >= top; --above) {
      const CsvRecord& record = records_[above];
      if (!record.comment && (record.cells.size() > 1 || record.has_number() || !record.error.empty())) return above;
    }
    return line;
  }

  /// Kaldi's lists of trials have no header, and their ids need not come again.
  bool starts_trials(Index line) const {
    const auto is_verdict = [](const std::string& cell) { return cell == "target" || cell == "nontarget"; };
    return used_ == 3 && fits(line) && is_verdict(records_[line].cells[2]) &&
           std::ranges::all_of(below(line, 2), is_verdict);
  }

  bool holds_names(Index line) const {
    const std::vector<std::string>& cells = records_[line].cells;
    if (names_wanted(line, !records_[line].has_number()) || records_[line].comment) return true;
    if (!fits(line)) return !records_[line].has_fraction();
    if (starts_trials(line)) return false;
    bool counting = true, recurring = true;
    Index numbers = 0, words = 0, over_fractions = 0;
    for (std::size_t column = 0; column < used_; ++column) {
      const std::string& cell = cells[column];
      const std::vector<std::string> rest = below(line, column);
      if (looks_like_number(cell)) {
        counting = counting && cell == std::to_string(numbers);
        over_fractions += Index{std::ranges::any_of(rest, is_fraction)};
        ++numbers;
        continue;
      }
      const bool over_numbers = 2 * std::ranges::count_if(rest, looks_like_number) > std::ssize(rest);
      const bool recurs = std::ranges::count(rest, cell) > 0;
      if (column == 0 && cell.empty() && !recurs) return true;  // pandas' index
      if (is_word(cell) && over_numbers && !recurs) return true;
      words += Index{is_word(cell)};
      recurring = recurring && (recurs || !is_word(cell));
    }
    if (numbers == 0) return !recurring;
    if (records_[line].has_fraction()) return false;
    // pandas heads unnamed columns 0, 1, 2, ..., which from three on is no likely row.
    if (counting && numbers >= (words > 0 ? 2 : 3)) return true;
    if (words > 0 && over_fractions == numbers && !counting) return true;
    if (!counting || (numbers == 1 && over_fractions == 0)) return false;
    throw input_error(ErrorCode::bad_input, {},
                      "{}: the first line ({}) may be a row, or the header that pandas gives unnamed columns\nSay "
                      "which: <header=no>, or <header=yes>.",
                      name_, listed(cells));
  }

  static void uncomment(std::vector<std::string>& names) {
    if (names.front().starts_with("# ")) names.front() = std::string(trimmed(names.front().substr(1)));
  }

  /// numpy.savetxt writes its header as a comment.
  bool take_commented_names(Index line, std::vector<std::string>& columns) const {
    if (line == 0 || !records_[line - 1].comment) return false;
    std::vector<std::string> names = records_[line - 1].cells;
    if (names.front() == "#" && names.size() > columns.size()) names.erase(names.begin());
    uncomment(names);
    const bool named =
        names.size() == columns.size() && (names.size() > 1 || wanted_names_in(names, options_, true) > 0);
    if (named) columns = names;
    return named;
  }

  CsvSample sample_;
  const std::vector<CsvRecord>& records_;
  const std::string& name_;
  const TableOptions& options_;
  std::size_t used_;  ///< The columns up to the last that has anything in it.
};

}  // namespace

CsvDialect dialect_of(const TextSample& sample, const std::string& name, const TableOptions& options) {
  CsvSample split = split_sample(sample, options);
  if (!split.ambiguity.empty()) throw InputError(name + ": " + split.ambiguity);
  if (split.records.empty() && !sample.whole)
    throw InputError(name + worded(" starts with more than 64 KiB of empty lines\nRemove them, or pass <skip_lines>."));
  return HeaderFinder(std::move(split), name, options).find();
}

}  // namespace scoresweep::detail
