#include "io/csv_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/names.hpp"
#include "core/values.hpp"
#include "io/csv_records.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

/// Whether a first line is data. pandas heads unnamed columns 0, 1, 2, ..., which from three on is no likely row.
bool lacks_names(std::span<const std::string_view> cells) {
  bool counting = cells.size() >= 3;
  for (std::size_t index = 0; index < cells.size(); ++index)
    counting = counting && cells[index] == std::to_string(index);
  const auto is_fraction = [](std::string_view cell) {
    return parse_double(cell) && cell.find('.') != std::string_view::npos;
  };
  return !counting &&
         (std::ranges::all_of(cells, [](std::string_view cell) { return parse_double(cell).has_value(); }) ||
          (cells.size() == 2 && !cells.front().empty() && std::ranges::any_of(cells, is_fraction)));
}

bool is_blank(std::span<const std::string_view> cells) { return std::ranges::all_of(cells, &std::string_view::empty); }

class CsvTable final : public Table {
 public:
  CsvTable(const std::shared_ptr<File>& file, std::string_view start, const TableOptions& options)
      : Table(file->name()),
        records_(file, start),
        size_(file->size()),
        block_bytes_(std::min<Index>(options.block_bytes, 1 << 20)) {
    try {
      while (records_.next() && is_blank(records_.cells())) {
      }
    } catch (const CsvRecords::Fault& fault) {
      throw InputError(fmt::format("{}, header: {}", name(), fault.problem));
    }
    set_columns({records_.cells().begin(), records_.cells().end()});
    if (!columns().empty() && lacks_names(records_.cells())) {
      throw InputError(
          fmt::format("{} starts with numbers ({}), not with column names\nAdd a header line, such as score,label.",
                      name(), listed(columns())));
    }
    first_record_ = records_.position();
  }

  std::optional<Index> rows(const Selection& /*selection*/) const override { return std::nullopt; }
  Index extent(const Selection& /*selection*/) const override { return size_; }
  Index position() const override { return records_.position(); }

  void restrict(Index begin, Index end) override {
    if (begin > records_.position()) records_.skip_to(begin);
    first_record_ = records_.position();
    end_ = end;
  }

  Index rows_skipped() const override {
    if (size_ < 0 || end_ == no_end) return 0;
    const std::unique_ptr<Table> front = open_table(name(), {});
    front->restrict(0, first_record_);
    Index count = 0;
    for (Index block = 1; block > 0; count += block) block = front->read({}, {});
    return count;
  }

  Index read(std::span<const Selection> selections, std::span<Values> values) override {
    Index width = 1;
    for (const Selection& selection : selections) width += std::ssize(selection.columns);
    const Index most = ceil_div(block_bytes_, 8 * width);
    std::vector<Names> names(selections.size());
    for (std::size_t index = 0; index < selections.size(); ++index)
      values[index].storage.resize(8 * most * selections[index].columns.size());
    Index count = 0;
    try {
      for (const Index start = position(); count < most && position() - start < 4 * block_bytes_ && next_row();
           ++count, ++rows_read_) {
        for (std::size_t index = 0; index < selections.size(); ++index)
          store(selections[index], count, values[index].storage, names[index]);
      }
    } catch (const CsvRecords::Fault& fault) {
      throw InputError(fmt::format("{}, row {}: {}", name(), rows_skipped() + rows_read_ + 1, fault.problem));
    }
    for (std::size_t index = 0; index < selections.size(); ++index) {
      Values& own = values[index];
      const Index columns = std::ssize(selections[index].columns);
      own.names = names[index].list();
      own.view = {
          {own.storage.data(), count * columns, selections[index].kind == Kind::text ? DataType::i32 : DataType::f64},
          columns};
      own.view.values.names = own.names;
    }
    return count;
  }

 private:
  static constexpr Index no_end = std::numeric_limits<Index>::max();

  /// Blank lines are skipped, except that in a file of one column they are missing values unless they end it.
  bool next_row() {
    if (blanks_ > 0) {
      --blanks_;
      return true;
    }
    Index blanks = 0;
    for (;; ++blanks) {
      if (position() >= end_ || !records_.next()) return false;
      if (!records_.cells().empty()) break;
    }
    if (records_.spans_lines() && end_ < size_) {
      throw CsvRecords::Fault{
          "a quoted cell has a line break, so the file cannot be cut into shards\nEvaluate each file "
          "whole with --save, or remove the line breaks."};
    }
    if (columns().size() == 1) blanks_ = blanks;
    if (records_.cells().size() == columns().size()) return true;
    throw CsvRecords::Fault{
        fmt::format("it has {} cells, but the header has {} ({})\nThe first line must name every column, and a cell "
                    "that holds the separator must be quoted.",
                    records_.cells().size(), columns().size(), listed(columns()))};
  }

  void store(const Selection& selection, Index row, Bytes& storage, Names& names) const {
    auto place = static_cast<std::size_t>(row) * selection.columns.size();
    for (const Index column : selection.columns) {
      const std::string_view cell = blanks_ > 0 ? std::string_view() : records_.cells()[column];
      if (selection.kind == Kind::text) {
        reinterpret_cast<std::int32_t*>(storage.data())[place++] = names.add(cell);
      } else {
        reinterpret_cast<double*>(storage.data())[place++] = number_in(cell, column, selection.kind);
      }
    }
  }

  double number_in(std::string_view cell, Index column, Kind kind) const {
    if (kind == Kind::count) records_.require_plain_count(cell);
    const std::optional<double> number = parse_double(cell);
    if (number && (kind != Kind::count || !(*number >= 0x1p53))) return *number;
    if (is_missing(cell)) return undefined;
    const char* remedy = cell.find(',') != std::string_view::npos
                             ? "Write numbers with a decimal point and no thousands separator."
                             : "Correct it, or name another column.";
    throw CsvRecords::Fault{fmt::format("column '{}' holds \"{}\", which is {}\n{}", clipped(columns()[column]),
                                        clipped(cell), number ? "too large a count for text" : "not a number",
                                        number ? "Give counts as an int64 array." : remedy)};
  }

  CsvRecords records_;
  Index size_;
  Index block_bytes_;
  Index first_record_ = 0;
  Index end_ = no_end;
  Index rows_read_ = 0;
  Index blanks_ = 0;  ///< Missing values still to give before the current record.
};

}  // namespace

std::unique_ptr<Table> open_csv(const std::shared_ptr<File>& file, std::string_view start,
                                const TableOptions& options) {
  return std::make_unique<CsvTable>(file, start, options);
}

}  // namespace scoresweep::detail
