#include "tasks/slices/slices.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace scoresweep::detail {

Slices::Slices(Workspace& workspace, const Options& options, std::size_t first_by, MakePart make_part)
    : workspace_(workspace),
      by_(options.by),
      first_by_(first_by),
      min_rows_(options.min_slice_rows),
      make_part_(std::move(make_part)) {
  const std::vector<Bucketing> bucketings = bucketings_of(options);
  for (const std::string& by : by_) {
    std::vector<SliceSource> sources;
    for (const std::string& column : columns_of(options, by)) {
      const auto own = std::ranges::find(bucketings, column, &Bucketing::column);
      sources.push_back({column, arrays_, first_by + arrays_, own == bucketings.end() ? nullptr : &*own});
      ++arrays_;
    }
    families_.emplace_back(by, sources);
  }
}

void Slices::check(const Chunk& batch) const {
  if (batch.fields.size() != first_by_ + arrays_ ||
      !std::all_of(batch.fields.begin() + first_by_, batch.fields.end(),
                   [](const Field& by) { return static_cast<bool>(by); })) {
    throw InputError(fmt::format("a batch needs {} `by` arrays, one for each name in the options{}", arrays_,
                                 arrays_ > by_.size() ? ", or for each column that it crosses" : ""),
                     "by");
  }
}

void Slices::begin_batch() {
  for (Family& family : families_) family.slicer.begin_batch();
}

void Slices::make_new_parts(Family& family) {
  for (; std::ssize(family.parts) < family.slicer.size(); ++part_count_) family.parts.push_back(make_part_());
}

Chunk Slices::arranged(const Chunk& chunk) {
  Chunk moved{chunk.rows, 0, {chunk.fields.begin(), chunk.fields.begin() + chunk.first_by()}, chunk.other_models};
  for (std::size_t role = 0; role < moved.fields.size(); ++role) {
    Field& field = moved[role];
    if (!field) continue;
    auto* const values = gathered_.get<std::byte>(role, chunk.rows * field.row_bytes());
    order_.scatter(std::exchange(field.data, values), field.row_bytes(), values);
  }
  return moved;
}

void Slices::route(Chunk& chunk, const Feeder& feed) {
  std::vector<Processor>& processors = workspace_.processors();
  for (Family& family : families_) {
    const std::span<const std::int32_t> codes = family.slicer.code_rows(chunk, workspace_);
    make_new_parts(family);
    order_.arrange(codes, family.slicer.size(), workspace_.threads());
    const Chunk rows = arranged(chunk);
    for (std::int32_t code = 0; code < family.slicer.size(); ++code) {
      const Index begin = order_.start(code), end = order_.start(code + 1);
      // A slice keeps to one processor.
      if (begin < end) feed(*family.parts[code], processors[code % processors.size()], rows.subchunk(begin, end));
    }
  }
}

Slices::Listing Slices::list() {
  Listing listing;
  for (Family& family : families_) {
    for (const std::int32_t code : family.slicer.in_order()) {
      Part& part = *family.parts[code];
      if (part.row_stats().rows == 0) continue;
      if (min_rows_ > 1 && part.rows() < min_rows_) {
        ++listing.hidden;
        continue;
      }
      std::vector<std::string> values = family.slicer.values_of(code);
      listing.shown.push_back({family.slicer.by(), fmt::to_string(fmt::join(values, ",")), std::move(values), &part});
    }
  }
  return listing;
}

void Slices::warn(const Listing& listing, std::vector<std::string>& warnings) const {
  Names said;  // a column may be in several crosses
  for (const Family& family : families_) {
    std::vector<std::string> own;
    family.slicer.warn(own);
    for (const std::string& warning : own) said.add(warning);
  }
  std::map<std::pair<std::string_view, std::string_view>, const Entry*> by_name;
  for (const Entry& slice : listing.shown) {
    if (by_name.try_emplace({slice.by, slice.value}, &slice).first->second->values == slice.values) continue;
    said.add(fmt::format("Two slices of {} are both named '{}', since values hold commas. `values` tells them apart.",
                         clipped(slice.by), clipped(slice.value)));
    break;
  }
  std::ranges::move(said.list(), std::back_inserter(warnings));
}

void Slices::write(Archive& out) {
  for (Family& family : families_) {
    family.slicer.write(out);
    for (const auto& part : family.parts) part->write(out);
  }
}

void Slices::merge_from(ArchiveReader& in, const Renumbering& renumbering) {
  for (Family& family : families_) {
    const std::vector<std::int32_t> codes = family.slicer.merge_from(in);
    make_new_parts(family);
    for (const std::int32_t code : codes) family.parts[code]->merge_from(in, renumbering);
  }
}

}  // namespace scoresweep::detail
