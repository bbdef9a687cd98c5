#include "io/dataset/file_sequence.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/blocks.hpp"
#include "io/dataset/absent_mask.hpp"
#include "io/source/paths.hpp"
#include "platform/parallel.hpp"
#include "platform/values.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {

FileSequence::FileSequence(std::vector<std::string> files, const TableOptions& options)
    : files_(std::move(files)), options_(options), facts_(files_.size()) {
  can_reopen_ = std::ranges::all_of(files_, [](const std::string& path) { return path.empty() || can_reread(path); });
  for (std::size_t file = 0; file < files_.size(); ++file) {
    if (files_[file].empty()) continue;
    std::unique_ptr<Table> table = open_table(files_[file], options_);
    if (table->columns().empty() && !first_header_.empty()) continue;
    must_rewind_ = !first_header_.empty();
    file_ = file;
    table_ = std::move(table);
    first_header_ = table_->columns();
    if (first_header_.empty()) continue;
    if (!table_->is_left_out() || (!must_rewind_ && !can_reopen_)) break;
  }
  must_rewind_ = must_rewind_ || std::ranges::any_of(std::span(files_).first(file_), &std::string::empty);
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

void FileSequence::measure_absent_mask(std::size_t file, const FileSequence& scores) {
  if (!scores.rows_by_file_ || !table_->rows(selections_.front())) {
    throw input_error(ErrorCode::bad_input, {},
                      "{} has no mask, and <absent_mask> cannot stand in for text or a pipe\nGive images or arrays.",
                      scores.files_[file]);
  }
  facts_[file].shape = scores.facts_[file].shape;
  starts_.push_back(starts_.back() + (*scores.rows_by_file_)[file]);
}

void FileSequence::measure_files(const FileSequence& scores) {
  std::vector<Index> rows;
  Index counted_in_bytes = 0;
  starts_ = {0};
  for (std::size_t slot = 0; !can_reopen_ && slot < choices_.size(); ++slot)
    choices_[slot].selection.integers_as_text = selections_[slot].integers_as_text = choices_[slot].request.keeps_type;
  for (std::size_t file = 0; can_reopen_ && file < files_.size(); ++file) {
    if (files_[file].empty()) {
      measure_absent_mask(file, scores);
      rows.push_back(starts_.back() - starts_[file]);
      continue;
    }
    const double size = bytes_in({files_[file]});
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
    facts_[file] = {table->row_shape(selection), table->traits().image, table->bytes_to_load(), size};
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

bool FileSequence::has_images() const {
  return options_.whole_images ||
         std::ranges::any_of(facts_, [](const FileFacts& own) { return own.image.has_value(); });
}

Index FileSequence::share_start(Index index, Index count) const {
  const auto even = static_cast<Index>(Uint128(starts_.back()) * index / count);
  const auto file = static_cast<std::size_t>(std::ranges::upper_bound(starts_, even) - starts_.begin() - 1);
  if (file == files_.size() || !has_images()) return even;
  const Index pixels = std::max<Index>(ImageShape::of(facts_[file].shape).pixels(), 1);
  return starts_[file] + (even - starts_[file] + pixels / 2) / pixels * pixels;
}

void FileSequence::take_share(Index begin, Index end) {
  share_ = {begin, end};
  loaded_.clear();
  block_rows_ = block_used_ = rows_in_all_ = 0;
  open(0);
}

std::unique_ptr<Table> FileSequence::open_file(std::size_t file) const {
  return files_[file].empty() ? absent_mask(starts_[file + 1] - starts_[file], facts_[file].shape, options_)
                              : open_table(files_[file], options_);
}

void FileSequence::load_ahead(std::size_t first) {
  constexpr Index budget_shares = 8;      // one is for the images of all sequences
  constexpr Index images_per_thread = 4;  // so that few threads wait for the last
  Index room = options_.memory / budget_shares / options_.sequences;
  std::vector<std::size_t> files;
  for (std::size_t file = first; file < files_.size() && std::ssize(files) < images_per_thread * options_.threads;
       ++file) {
    if (facts_[file].bytes_to_load == 0 || !is_in_share(file)) continue;
    room -= facts_[file].bytes_to_load;
    if (room < 0) break;
    files.push_back(file);
    loaded_[file] = nullptr;
  }
  parallel_for(std::ssize(files), options_.threads, [&](Index task, int /*worker*/) {
    std::unique_ptr<Table>& table = loaded_.at(files[task]);
    try {
      table = open_file(files[task]);
      table->load();
    } catch (const InputError&) {
      table.reset();  // it fails again in its turn, so that the same file is named on every run
    }
  });
}

void FileSequence::open(std::size_t file) {
  table_.reset();
  must_rewind_ = false;
  rows_of_file_ = 0;
  for (file_ = file; file_ < files_.size(); ++file_) {
    if (!is_in_share(file_)) continue;
    if (facts_[file_].bytes_to_load > 0 && loaded_.empty() && options_.threads > 1) load_ahead(file_);
    auto loaded = loaded_.extract(file_);
    table_ = loaded && loaded.mapped() ? std::move(loaded.mapped()) : open_file(file_);
    if (table_->columns().empty()) continue;
    if (!files_[file_].empty()) selections_ = selections_for(*table_);
    if (share_) table_->restrict(share_of(file_).first, share_of(file_).second);
    return;
  }
}

Index FileSequence::rows_skipped(std::size_t file) const {
  if (!share_) return 0;
  const std::unique_ptr<Table> table = open_file(file);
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
    if (can_reopen_ && bytes_in({files_[file_]}) < facts_[file_].size)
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
