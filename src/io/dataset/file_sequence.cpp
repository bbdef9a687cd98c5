#include "io/dataset/file_sequence.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/blocks.hpp"
#include "io/source/paths.hpp"
#include "platform/values.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {

FileSequence::FileSequence(std::vector<std::string> files, const TableOptions& options)
    : files_(std::move(files)), options_(options) {
  for (std::size_t file = 0; file < files_.size(); ++file) {
    std::unique_ptr<Table> table = open_table(files_[file], options_);
    if (table->columns().empty() && !first_header_.empty()) continue;
    must_rewind_ = !first_header_.empty();
    file_ = file;
    table_ = std::move(table);
    first_header_ = table_->columns();
    if (first_header_.empty()) continue;
    if (!table_->is_left_out() || (!must_rewind_ && !std::ranges::all_of(files_, can_reread))) break;
  }
  if (!first_header_.empty()) return;
  throw InputError(fmt::format("{} is empty\nGive data with at least one row.",
                               files_.size() > 1 ? "each of " + listed(files_) : table_->name()));
}

std::size_t FileSequence::select(const Request& request, const std::optional<std::string>& spec,
                                 const Selection& selection) {
  Choice& choice = choices_.emplace_back(Choice{request, spec, selection, {}});
  for (const Index column : selection.columns) choice.names.push_back(first_header_[column]);
  selections_.push_back(selection);
  values_.emplace_back();
  return choices_.size() - 1;
}

std::vector<Selection> FileSequence::selections_for(const Table& table) const {
  std::vector<Selection> selections;
  for (const Choice& choice : choices_) {
    Selection& selection = selections.emplace_back(choice.selection);
    const bool by_elements = selection.columns.empty();
    if (table.is_left_out() || (by_elements ? table.shape().has_value() : table.columns() == first_header_)) continue;
    const auto named = [&] {
      return choice.spec ? find_columns(table, choice.request, *choice.spec) : data_columns(table, options_.id);
    };
    if (by_elements || std::ranges::any_of(choice.names, &std::string::empty) ||
        (choice.names.size() > 1 && named().size() != choice.names.size())) {
      throw InputError(fmt::format("{} does not have the columns of the files before it\nGive {} files of one form.",
                                   table.name(), choice.request.flag));
    }
    for (std::size_t index = 0; index < choice.names.size(); ++index) {
      selection.columns[index] = require_named(table, choice.request, choice.names[index]);
    }
  }
  return selections;
}

void FileSequence::measure_files() {
  std::vector<Index> rows;
  Index counted_in_bytes = 0;
  starts_ = {0};
  can_reopen_ = std::ranges::all_of(files_, can_reread);
  shapes_.resize(files_.size());
  for (std::size_t slot = 0; !can_reopen_ && slot < choices_.size(); ++slot)
    choices_[slot].selection.integers_as_text = selections_[slot].integers_as_text = choices_[slot].request.keeps_type;
  for (std::size_t file = 0; can_reopen_ && file < files_.size(); ++file) {
    sizes_.push_back(bytes_in({files_[file]}));
    const std::unique_ptr<Table> other = file == file_ ? nullptr : open_table(files_[file], options_);
    const Table* const table = other ? other.get() : table_.get();
    const bool empty = table->columns().empty();
    const std::vector<Selection> selections = empty ? std::vector<Selection>(1) : selections_for(*table);
    const Selection& selection = selections.front();
    for (std::size_t slot = 0; !empty && slot < choices_.size(); ++slot) {
      if (choices_[slot].request.keeps_type && !selections[slot].columns.empty() &&
          table->has_nulls(selections[slot].columns.front()))
        choices_[slot].selection.integers_as_text = selections_[slot].integers_as_text = true;
    }
    splittable_ = splittable_ && table->is_splittable();
    starts_.push_back(starts_.back() + (empty ? 0 : table->extent(selection)));
    shapes_[file] = table->row_shape(selection);
    rows.push_back(table->rows(selection).value_or(0));
    counted_in_bytes += Index{!empty && !table->rows(selection)};
  }
  if (can_reopen_ && counted_in_bytes == 0) rows_by_file_ = rows;
}

std::pair<Index, Index> FileSequence::share_of(std::size_t file) const {
  const auto [begin, end] = share_.value_or(std::pair(Index{0}, starts_.back()));
  return {std::clamp(begin, starts_[file], starts_[file + 1]) - starts_[file],
          std::clamp(end, starts_[file], starts_[file + 1]) - starts_[file]};
}

void FileSequence::take_share(Index index, Index count) {
  const auto boundary = [&](Index part) { return static_cast<Index>(Uint128(starts_.back()) * part / count); };
  share_ = {boundary(index), boundary(index + 1)};
  block_rows_ = block_used_ = rows_in_all_ = 0;
  open(0);
}

void FileSequence::open(std::size_t file) {
  table_.reset();
  must_rewind_ = false;
  rows_of_file_ = 0;
  for (file_ = file; file_ < files_.size(); ++file_) {
    if (share_ && share_of(file_).first == share_of(file_).second) continue;
    table_ = open_table(files_[file_], options_);
    if (table_->columns().empty()) continue;
    selections_ = selections_for(*table_);
    if (share_) table_->restrict(share_of(file_).first, share_of(file_).second);
    return;
  }
}

Index FileSequence::rows_skipped(std::size_t file) const {
  if (!share_) return 0;
  const std::unique_ptr<Table> table = open_table(files_[file], options_);
  table->restrict(share_of(file).first, share_of(file).second);
  return table->rows_skipped();
}

std::optional<double> FileSequence::progress() const {
  if (!can_reopen_) return std::nullopt;
  const auto [begin, end] = share_.value_or(std::pair(Index{0}, starts_.back()));
  const Index at = file_ < files_.size() ? starts_[file_] + table_->position() : end;
  return at < end ? static_cast<double>(at - begin) / static_cast<double>(end - begin) : 1;
}

Index FileSequence::available() {
  if (must_rewind_) open(0);
  while (block_used_ == block_rows_ && file_ < files_.size()) {
    block_used_ = 0;
    for (Values& values : values_) {
      values.text_type = TextType::text;
      values.bad = {};
    }
    block_rows_ = table_->read(selections_, values_);
    if (block_rows_ > 0) break;
    // A library, or the last page of a map, gives zeros for what is gone.
    if (can_reopen_ && bytes_in({files_[file_]}) < sizes_[file_])
      throw MachineError(files_[file_] + " shrank while it was being read\nWait for whatever writes it to end.");
    open(file_ + 1);
  }
  return block_rows_ - block_used_;
}

MatrixView FileSequence::view(std::size_t slot, Index rows) const {
  return rows_of(values_[slot].view, block_used_, rows);
}

void FileSequence::consume(Index rows) {
  block_used_ += rows;
  rows_of_file_ += rows;
  rows_in_all_ += rows;
}

}  // namespace scoresweep::detail
