// Folders named KEY=VALUE, as Hive and Spark write them, as columns of the files within.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "io/dataset/columns.hpp"
#include "io/formats.hpp"
#include "io/text/cell_numbers.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::uint8_t byte = 0;
    const char* const digits = text.data() + at + 1;
    const bool escaped =
        text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += escaped ? static_cast<char>(byte) : text[at];
    if (escaped) at += 2;
  }
  return decoded;
}

class PartitionedTable final : public Table {
 public:
  PartitionedTable(std::unique_ptr<Table> file, std::vector<std::string> names, std::vector<std::string> keys,
                   const TableOptions& options)
      : Table(file->name()), file_(std::move(file)), keys_(std::move(keys)) {
    set_columns(std::move(names));
    set_traits(file_->traits());
    left_out_ = options.may_skip() &&
                std::ranges::any_of(options.own_conditions, [&](const Condition& own) { return fails(own); });
  }

  Index own_columns() const override { return file_->own_columns(); }
  std::vector<std::string> notes() const override { return file_->notes(); }
  std::optional<ListShape> list_shape(Index column) const override {
    return is_key(column) ? std::nullopt : file_->list_shape(column);
  }
  bool has_nulls(Index column) const override { return !left_out_ && !is_key(column) && file_->has_nulls(column); }
  std::optional<Index> rows(const Selection& /*selection*/) const override { return file_->rows({}); }
  Index extent(const Selection& /*selection*/) const override { return file_->extent({}); }
  bool is_splittable() const override { return file_->is_splittable(); }
  void restrict(Index begin, Index end) override { file_->restrict(begin, end_ = end); }
  Index position() const override { return file_->position(); }
  Index rows_skipped() const override { return file_->rows_skipped(); }
  bool is_left_out() const override { return left_out_; }
  bool skipped_block() const override { return left_out_ || file_->skipped_block(); }

  Index read(std::span<const Selection> selections, std::span<Values> values) override {
    if (left_out_) return count_rows();
    // A selection with a key in it is taken apart, and its other columns are read singly.
    const auto has_key = [&](const Selection& one) {
      return std::ranges::any_of(one.columns, [&](Index column) { return is_key(column); });
    };
    std::vector<Selection> own;
    for (const Selection& selection : selections) {
      if (!has_key(selection)) {
        own.push_back(selection);
        continue;
      }
      for (const Index column : selection.columns) {
        if (!is_key(column))
          own.push_back({.columns = {column}, .kind = selection.kind, .defers_errors = selection.defers_errors});
      }
    }
    read_.resize(own.size());
    const Index count = file_->read(own, read_);
    if (count == 0 || skipped_block()) return count;
    auto next = read_.begin();
    for (std::size_t index = 0; index < selections.size(); ++index) {
      const Selection& selection = selections[index];
      if (!has_key(selection)) {
        values[index].borrow(*next++);
      } else if (selection.columns.size() == 1) {
        repeat_key(selection.columns.front(), selection.kind, count, values[index]);
      } else {
        std::vector<Values> keys(selection.columns.size());
        std::vector<ArrayView> views;
        for (const Index column : selection.columns) {
          if (is_key(column)) repeat_key(column, selection.kind, count, keys[views.size()]);
          if (!is_key(column)) values[index].bad.add_all(next->bad);
          views.push_back(is_key(column) ? keys[views.size()].view.values : next++->view.values);
        }
        interleave(views, selection.kind, values[index]);
      }
    }
    return count;
  }

 private:
  bool is_key(Index column) const { return column >= own_columns(); }

  bool fails(const Condition& condition) const {
    const std::optional<Index> column = column_named(*this, condition.column);
    return column && is_key(*column) &&
           Predicate(condition).meets(keys_[*column - own_columns()], TextType::untyped) == false;
  }

  /// Text and streams do not say how many rows they have, so they are split into rows, and no cell is parsed.
  Index count_rows() {
    const std::optional<Index> all = file_->rows({});
    if (!all) return file_->read({}, {});
    const Index end = std::min(end_, *all), count = end - file_->position();
    file_->restrict(end, end);
    return count;
  }

  void repeat_key(Index column, Kind kind, Index rows, Values& values) const {
    const std::string& key = keys_[column - own_columns()];
    if (kind == Kind::text || kind == Kind::value) {
      values.text_type = TextType::untyped;
      std::fill_n(room_for<std::int32_t>(values, rows), rows, 0);
      return view_texts(values, {key}, rows, 1);
    }
    try {
      std::fill_n(room_for<double>(values, rows), rows, number_in_cell(key, kind, {}, columns()[column]));
    } catch (const ParseError& error) {
      throw InputError(fmt::format("{}: {}", name(), error.problem));
    }
    view_numbers(values, DataType::f64, rows, 1);
  }

  std::unique_ptr<Table> file_;
  std::vector<std::string> keys_;
  std::vector<Values> read_;
  bool left_out_ = false;
  Index end_ = std::numeric_limits<Index>::max();
};

}  // namespace

std::unique_ptr<Table> with_partition_keys(std::unique_ptr<Table> table, const std::string& path,
                                           const TableOptions& options) {
  if (table->columns().empty() || path.find('=') == std::string::npos) return table;
  std::vector<std::string> names = table->columns(), keys;
  for (const std::filesystem::path& folder : std::filesystem::path(path).lexically_normal().parent_path()) {
    const std::string text = folder.string();
    const std::size_t sign = text.find('=');
    if (sign == 0 || sign == std::string::npos) continue;
    const std::string name = percent_decoded(text.substr(0, sign)), value = percent_decoded(text.substr(sign + 1));
    const Index column = std::ranges::find(names, name) - names.begin();
    if (column < table->own_columns()) continue;
    if (column == std::ssize(names)) {
      names.push_back(name);
      keys.emplace_back();
    }
    keys[column - table->own_columns()] = value == "__HIVE_DEFAULT_PARTITION__" ? "" : value;
  }
  if (keys.empty()) return table;
  return std::make_unique<PartitionedTable>(std::move(table), std::move(names), std::move(keys), options);
}

}  // namespace scoresweep::detail
