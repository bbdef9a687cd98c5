#include "engine/filter/batch_filter.hpp"

#include <algorithm>

#include "platform/text.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

/// The elements [begin, end) of an array, in host memory.
Field on_host(const Field& array, Index begin, Index end, void* stream, HostBuffers& buffers) {
  Chunk part = Chunk{.fields = {array}}.subchunk(begin, end);
  download(part, stream, buffers);
  return part[0];
}

void check_where_array(const ArrayView& column, const Condition& condition, Index rows) {
  const auto refuse = [&](const std::string& problem) {
    throw InputError(fmt::format("the `where` array for '{}' {}", clipped(condition.text), problem), "where");
  };
  if (column.size != rows) refuse(fmt::format("has {} rows, but the batch has {}", column.size, rows));
  if (column.data == nullptr || reinterpret_cast<std::uintptr_t>(column.data) % bytes_of(column.type) != 0)
    refuse("is null or misaligned");
  if ((!column.names.empty() || column.ticks_per_day != 0) && is_float(column.type))
    refuse("has names or times, so it must hold integers");
}

/// `first_row` is the caller's number for the first of `indices`.
void check_name_indices(const ArrayView& indices, Index first_row) {
  with_word(indices.type, [&]<class Word>(Word) {
    const std::span values(static_cast<const Word*>(indices.data), indices.size);
    const auto past = std::ranges::find_if(
        values, [&](Word index) { return index >= indices.names.size() && value_of(index, indices.type) >= 0; });
    if (past == values.end()) return;
    throw InputError(fmt::format("index {} is past the {} names of where", *past, indices.names.size()), "where",
                     first_row + (past - values.begin()));
  });
}

}  // namespace

void ListedTruths::check(Index rows) const {
  if (offsets.empty()) return;
  if (std::ssize(offsets) != rows + 1 || !std::ranges::is_sorted(offsets) || offsets.front() < 0 ||
      offsets.back() > labels.size)
    throw InputError("label_offsets must rise within label_lists, and be one more than the rows", "labels");
}

BatchFilter::BatchFilter(const std::vector<std::string>& where) {
  for (const std::string& text : where) predicates_.emplace_back(Condition::parse(text));
}

void BatchFilter::check(const Chunk& batch, const ListedTruths& truths, const BatchBase& base) {
  if (base.rows_filtered.value_or(0) > 0 && predicates_.empty())
    throw InputError("a batch has `rows_filtered`, but the options have no conditions in `where`", "where");
  if (base.rows_filtered && !base.where.empty()) throw InputError("give `where` or `rows_filtered`, not both", "where");
  if (base.rows_filtered || batch.rows == 0) return;
  if (base.where.size() != predicates_.size()) {
    throw InputError(
        fmt::format("a batch needs {} `where` arrays, one for each condition in the options", predicates_.size()),
        "where");
  }
  for (std::size_t index = 0; index < predicates_.size(); ++index) {
    check_where_array(base.where[index], predicates_[index].condition(), batch.rows);
    predicates_[index].require_suited(base.where[index], TextType::text);
  }
  if (!predicates_.empty()) truths.check(batch.rows);
}

void BatchFilter::mask_rows(const BatchBase& base, Index begin, Index end, int threads) {
  mask_.reset(end - begin);
  for (std::size_t index = 0; index < predicates_.size(); ++index) {
    ArrayView column = base.where[index];
    column.data = on_host(column, begin, end, base.stream, laid_out_).data;
    column.size = end - begin;
    if (!column.names.empty()) check_name_indices(column, trail_.input_rows());
    predicates_[index].narrow(column, TextType::text, mask_.data(), threads);
  }
}

ListedTruths BatchFilter::pick_truths(const ListedTruths& truths, Index begin, std::span<const std::int32_t> rows,
                                      void* stream) {
  if (truths.offsets.empty()) return {};
  const std::span<const std::int64_t> offsets = truths.offsets.subspan(begin, mask_.rows() + 1);
  HostBuffers downloaded;
  Field labels = on_host(truths.labels, offsets.front(), offsets.back(), stream, downloaded);
  const Index size = bytes_of(labels.type);
  auto* const picked = listed_.get<std::byte>(0, (offsets.back() - offsets.front()) * size);
  offsets_.assign(1, 0);
  for (const Index row : rows) {
    const Index count = offsets[row + 1] - offsets[row];
    std::copy_n(labels.as<std::byte>() + (offsets[row] - offsets.front()) * size, count * size,
                picked + offsets_.back() * size);
    offsets_.push_back(offsets_.back() + count);
  }
  labels.data = picked;
  labels.size = offsets_.back();
  return {labels, offsets_};
}

void BatchFilter::apply(const Chunk& batch, const ListedTruths& truths, const BatchBase& base,
                        const Workspace& workspace, const Add& add) {
  rows_filtered_ += base.rows_filtered.value_or(0);
  if (base.where.empty() || batch.rows == 0) {
    trail_.add_kept(batch.rows);
    return add(batch, truths);
  }
  Index columns = 1;
  for (const Field& field : batch.fields) columns = std::max(columns, field.columns);
  const Index step = std::clamp<Index>(workspace.batch_cells() / columns, 1, RowMask::most_rows);
  for (Index begin = 0; begin < batch.rows; begin += step) {
    const Index end = std::min(begin + step, batch.rows);
    mask_rows(base, begin, end, workspace.threads());
    const std::span<const std::int32_t> rows = mask_.list();
    trail_.add(mask_, std::ssize(rows));
    rows_filtered_ += end - begin - std::ssize(rows);
    if (rows.empty()) continue;
    Chunk piece = batch.subchunk(begin, end);
    download(piece, base.stream, laid_out_);
    make_row_major(piece, laid_out_, workspace.threads());
    keep_rows(piece, rows, picked_, workspace.threads());
    add(piece, pick_truths(truths, begin, rows, base.stream));
  }
}

InputError BatchFilter::renumbered(const InputError& error) const {
  if (predicates_.empty() || error.row() < 0 || error.field() == "where") return error;
  return {error.problem(), error.field(), trail_.input_row(error.row()), error.code(), error.option()};
}

void BatchFilter::reset() {
  rows_filtered_ = 0;
  trail_ = {};
}

}  // namespace scoresweep::detail
