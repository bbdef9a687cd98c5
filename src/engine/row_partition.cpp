#include "engine/row_partition.hpp"

#include <algorithm>
#include <utility>

#include "platform/parallel.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index least_part_block_bytes = 4 << 10, ample_part_block_bytes = 32 << 10, most_part_block_bytes = 1 << 20;

constexpr Index least_span_rows = 1 << 16;
constexpr Index line_places = 16;  // in a cache line, which no two threads should write

/// For the blocks that all the parts are filling.
Index filling_bytes(Workspace& workspace) { return workspace.storage()->capacity() / 4; }

template <class Word>
void scatter_words(std::span<const std::int32_t> places, const void* values, void* arranged) {
  const auto* const from = static_cast<const Word*>(values);
  auto* const to = static_cast<Word*>(arranged);
  const Index rows = std::ssize(places);
#pragma GCC unroll 4
  for (Index row = 0; row < rows; ++row) to[places[row]] = from[row];
}

void scatter_rows(std::span<const std::int32_t> places, const std::byte* values, Index width, void* arranged) {
  if (width == 1) return scatter_words<std::uint8_t>(places, values, arranged);
  // A row of a matrix may be as wide as a word, and not be aligned like one.
  const bool aligned = reinterpret_cast<std::uintptr_t>(values) % width == 0;
  if (width == 2 && aligned) return scatter_words<std::uint16_t>(places, values, arranged);
  if (width == 4 && aligned) return scatter_words<std::uint32_t>(places, values, arranged);
  if (width == 8 && aligned) return scatter_words<std::uint64_t>(places, values, arranged);
  for (Index row = 0; row < std::ssize(places); ++row)
    std::memcpy(static_cast<std::byte*>(arranged) + places[row] * width, values + row * width, width);
}

}  // namespace

void RowOrder::arrange(std::span<const std::int32_t> parts, Index count, int threads) {
  const Index rows = std::ssize(parts), stride = count + line_places;
  threads_ = threads;
  span_rows_ = std::max(ceil_div(rows, threads), least_span_rows);
  const Index spans = ceil_div(rows, span_rows_);
  next_.assign(spans * stride, 0);
  starts_.resize(count + 1);
  places_.resize(rows);
  parallel_spans(rows, span_rows_, threads, [&](Index begin, Index end, int /*worker*/) {
    std::int32_t* const sizes = &next_[begin / span_rows_ * stride];
#pragma GCC unroll 4
    for (const std::int32_t part : parts.subspan(begin, end - begin)) ++sizes[part];
  });
  std::int32_t place = 0;
  for (Index part = 0; part < count; ++part) {
    starts_[part] = place;
    for (Index span = 0; span < spans; ++span) place += std::exchange(next_[span * stride + part], place);
  }
  starts_[count] = place;
  parallel_spans(rows, span_rows_, threads, [&](Index begin, Index end, int /*worker*/) {
    std::int32_t *const next = &next_[begin / span_rows_ * stride], *const places = places_.data();
    const std::int32_t* const own = parts.data();
#pragma GCC unroll 4
    for (Index row = begin; row < end; ++row) places[row] = next[own[row]]++;
  });
}

void RowOrder::scatter(const void* values, Index width, void* arranged) const {
  if (width == 0) return;
  parallel_spans(std::ssize(places_), span_rows_, threads_, [&](Index begin, Index end, int /*worker*/) {
    scatter_rows(std::span(places_).subspan(begin, end - begin), static_cast<const std::byte*>(values) + begin * width,
                 width, arranged);
  });
}

RowPartition::RowPartition(Workspace& workspace, const std::vector<Index>& widths, Index parts)
    : workspace_(workspace),
      block_bytes_(std::clamp(filling_bytes(workspace) / parts, least_part_block_bytes, most_part_block_bytes)),
      parts_(parts, KeptRows(workspace.storage(), widths, block_bytes_)),
      arranged_(widths.size()) {}

Index RowPartition::ample_parts(Workspace& workspace) {
  return ceil_div(filling_bytes(workspace), ample_part_block_bytes);
}

void RowPartition::add(std::span<const std::int32_t> parts, const std::vector<const void*>& columns) {
  const std::vector<Index>& widths = parts_.front().widths();
  order_.arrange(parts, std::ssize(parts_));
  for (std::size_t column = 0; column < widths.size(); ++column) {
    arranged_[column].resize(parts.size() * widths[column]);
    order_.scatter(columns[column], widths[column], arranged_[column].data());
    added_bytes_ += std::ssize(arranged_[column]);
  }
  workspace_.require_resident(std::ssize(parts_) * block_bytes_ + added_bytes_ / block_bytes_ * Index{sizeof(Block)},
                              "the lists of the kept rows' blocks");
  std::vector<const void*> own(widths.size());
  for (Index part = 0; part < std::ssize(parts_); ++part) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      own[column] = arranged_[column].data() + order_.start(part) * widths[column];
    parts_[part].add(own, order_.start(part + 1) - order_.start(part));
  }
}

}  // namespace scoresweep::detail
