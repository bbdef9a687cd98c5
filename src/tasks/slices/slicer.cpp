#include "tasks/slices/slicer.hpp"

#include <algorithm>
#include <numeric>

namespace scoresweep::detail {

Slicer::Slicer(std::string by, const std::vector<SliceSource>& sources)
    : by_(std::move(by)), columns_(sources.begin(), sources.end()), crosses_(sources.size() - 1) {}

void Slicer::begin_batch() {
  for (SliceColumn& column : columns_) column.begin_batch();
}

std::span<const std::int32_t> Slicer::code_rows(Chunk& chunk, Workspace& workspace) {
  const auto codes_in = [&](SliceColumn& column) {
    return CrossCoder::Codes{column.code_rows(chunk, workspace), column.names().size()};
  };
  CrossCoder::Codes codes = codes_in(columns_.front());
  for (std::size_t step = 0; step < crosses_.size(); ++step) {
    codes = crosses_[step].code_rows(codes, codes_in(columns_[step + 1]), chunk.rows, workspace.threads());
    require_few(crosses_[step]);
  }
  return {codes.rows, static_cast<std::size_t>(chunk.rows)};
}

void Slicer::require_few(const CrossCoder& cross) const {
  if (cross.size() <= most_slices) return;
  const auto size_of = [](const SliceColumn& column) { return column.names().size(); };
  throw_too_many_slices(by_, std::ranges::max_element(columns_, {}, size_of)->advice());
}

std::vector<std::int32_t> Slicer::codes_of(std::int32_t slice) const {
  std::vector<std::int32_t> codes(columns_.size());
  for (std::size_t column = crosses_.size(); column > 0; --column)
    std::tie(slice, codes[column]) = crosses_[column - 1][slice];
  codes.front() = slice;
  return codes;
}

std::vector<std::int32_t> Slicer::in_order() const {
  std::vector<std::vector<std::int32_t>> places(columns_.size()), ranks(size());
  std::ranges::transform(columns_, places.begin(), &SliceColumn::places);
  for (std::int32_t slice = 0; slice < size(); ++slice) {
    ranks[slice] = codes_of(slice);
    for (std::size_t column = 0; column < columns_.size(); ++column)
      ranks[slice][column] = places[column][ranks[slice][column]];
  }
  std::vector<std::int32_t> slices(size());
  std::iota(slices.begin(), slices.end(), 0);
  std::ranges::sort(slices, [&](std::int32_t a, std::int32_t b) { return ranks[a] < ranks[b]; });
  return slices;
}

std::vector<std::string> Slicer::values_of(std::int32_t slice) const {
  std::vector<std::string> values;
  for (const std::int32_t code : codes_of(slice)) values.emplace_back(columns_[values.size()].names()[code]);
  return values;
}

void Slicer::warn(std::vector<std::string>& warnings) const {
  for (const SliceColumn& column : columns_) column.warn(warnings);
}

void Slicer::write(Archive& out) const {
  for (const SliceColumn& column : columns_) column.write(out);
  if (crosses_.empty()) return;
  out.put(size());
  for (std::int32_t slice = 0; slice < size(); ++slice) {
    for (const std::int32_t code : codes_of(slice)) out.put(code);
  }
}

std::vector<std::int32_t> Slicer::merge_from(ArchiveReader& in) {
  std::vector<std::vector<std::int32_t>> own_codes;
  own_codes.reserve(columns_.size());
  for (SliceColumn& column : columns_) own_codes.push_back(column.merge_from(in));
  if (crosses_.empty()) return own_codes.front();
  const auto read_code = [&](std::size_t column) {
    return own_codes[column][in.number_below(std::ssize(own_codes[column]))];
  };
  std::vector<std::int32_t> slices(in.length());
  for (std::int32_t& slice : slices) {
    slice = read_code(0);
    for (std::size_t step = 0; step < crosses_.size(); ++step) slice = crosses_[step].code(slice, read_code(step + 1));
    require_few(crosses_.back());
  }
  return slices;
}

}  // namespace scoresweep::detail
