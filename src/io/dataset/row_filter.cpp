#include "io/dataset/row_filter.hpp"

#include <algorithm>

#include "engine/chunk.hpp"
#include "io/blocks.hpp"

namespace scoresweep::detail {

RowFilter::RowFilter(const PairedRows& rows, int threads) : rows_(rows), threads_(threads) {
  for (std::size_t request = 0; request < rows.requests(); ++request) {
    if (const auto& predicate = rows.request(request).must_meet) tests_.push_back({request, *predicate});
  }
}

/// Where the reader has not parsed the cells as numbers, it has not found the words among them.
void RowFilter::add_words(Test& test, const ArrayView& column, std::vector<BadRow>& undecided) const {
  const auto is_word = [&](const std::string& name) { return !test.predicate.meets(name, TextType::untyped); };
  if (rows_.text_type(test.request) != TextType::untyped || !test.predicate.orders_numbers() ||
      std::ranges::none_of(column.names, is_word))
    return;
  test.problem = fmt::format("column '{}' holds a word, which is not a number\nCorrect it, or name another column.",
                             clipped(test.predicate.condition().column));
  for (Index row = 0; row < column.size; ++row) {
    if (is_word(text_at(column, row))) undecided.push_back({row, test.request, test.problem});
  }
}

void RowFilter::test(std::span<const MatrixView> views) {
  mask_.reset(views.front().values.size / views.front().columns);
  std::uint8_t* const mask = mask_.data();
  bad_rows_.clear();
  for (Test& test : tests_) {
    const ArrayView& column = views[test.request].values;
    // A condition cannot leave out a row whose cell for it could not be read. Only another can.
    std::vector<BadRow> undecided = rows_.bad_rows(test.request, mask_.rows());
    add_words(test, column, undecided);
    std::erase_if(undecided, [&](const BadRow& bad) { return mask[bad.row] == 0; });
    test.predicate.narrow(column, rows_.text_type(test.request), mask, threads_);
    for (const BadRow& bad : undecided) mask[bad.row] = 1;
    bad_rows_.insert(bad_rows_.end(), undecided.begin(), undecided.end());
  }
  for (std::size_t request = 0; request < rows_.requests(); ++request) {
    if (!rows_.request(request).must_meet)
      std::ranges::copy(rows_.bad_rows(request, mask_.rows()), std::back_inserter(bad_rows_));
  }
  std::erase_if(bad_rows_, [&](const BadRow& bad) { return mask[bad.row] == 0; });
  std::ranges::stable_sort(bad_rows_, {}, &BadRow::row);
}

FilteredRows::FilteredRows(PairedRows& rows, std::size_t requests, int threads)
    : rows_(rows), threads_(threads), filter_(rows, threads), kept_(requests) {}

void FilteredRows::require_uncut(std::span<const std::int32_t> kept) const {
  const Index pixels = rows_.image_shape().pixels();
  for (Index at = 0; pixels > 0 && at < std::ssize(kept); at += pixels) {
    if (kept[at] % pixels == 0 && at + pixels <= std::ssize(kept) && kept[at + pixels - 1] - kept[at] == pixels - 1)
      continue;
    throw input_error(
        ErrorCode::bad_input, {},
        "<aupro> needs whole images, but <where> leaves out a part of one\nTo leave out pixels, mark them "
        "in the masks, and pass <ignore_label>.");
  }
}

Index FilteredRows::pick(std::vector<MatrixView>& views) {
  filter_.test(views);
  RowMask& mask = filter_.mask();
  if (!filter_.bad_rows().empty()) {
    const BadRow& bad = filter_.bad_rows().front();
    error_ = rows_.describe(bad);
    std::fill(mask.data() + bad.row, mask.data() + mask.rows(), 0);
  }
  const std::span<const std::int32_t> rows = mask.list();
  if (rows.empty() && !error_.empty()) throw InputError(error_);
  require_uncut(rows);
  views.resize(kept_.size());
  for (std::size_t request = 0; std::ssize(rows) < mask.rows() && request < views.size(); ++request) {
    MatrixView& view = views[request];
    const Field all(view);
    auto* const kept = room_for<std::byte>(kept_[request], std::ssize(rows) * all.row_bytes());
    copy_rows(all, rows, kept, threads_);
    view.values.data = kept;
    view.values.size = std::ssize(rows) * view.columns;
  }
  return std::ssize(rows);
}

std::vector<MatrixView> FilteredRows::peek() {
  while (true) {
    std::vector<MatrixView> views = rows_.peek();
    const bool found = views.empty() || pick(views) > 0;
    error_.clear();  // the rows will be read again, if they are this shard's
    if (found) return views;
    rows_.pass_over(filter_.mask().rows());
  }
}

std::vector<MatrixView> FilteredRows::next() {
  if (!error_.empty()) throw InputError(error_);
  while (true) {
    std::vector<MatrixView> views = rows_.next();
    if (views.empty()) return views;
    const Index kept = pick(views);
    trail_.add(filter_.mask(), kept);
    if (kept > 0) return views;
  }
}

}  // namespace scoresweep::detail
