// One name in `by`: which slice each row is in, and what the slices are called.
#pragma once

#include <deque>

#include "tasks/slices/cross_coder.hpp"
#include "tasks/slices/slice_column.hpp"

namespace scoresweep::detail {

/// Slices have codes from 0, in the order in which they appear.
class Slicer {
 public:
  Slicer(std::string by, const std::vector<SliceSource>& sources);

  const std::string& by() const { return by_; }
  std::int32_t size() const { return crosses_.empty() ? columns_.front().names().size() : crosses_.back().size(); }

  void begin_batch();
  /// Each row's slice, for a chunk in host memory. Throws InputError if there are too many.
  std::span<const std::int32_t> code_rows(Chunk& chunk, Workspace& workspace);

  /// The slices in the order of a report: by the first column, then by the second, and so on.
  std::vector<std::int32_t> in_order() const;
  /// One for each column.
  std::vector<std::string> values_of(std::int32_t slice) const;
  void warn(std::vector<std::string>& warnings) const;

  void write(Archive& out) const;
  /// Returns the code here of each of the archive's slices.
  std::vector<std::int32_t> merge_from(ArchiveReader& in);

 private:
  /// A slice's code in each column.
  std::vector<std::int32_t> codes_of(std::int32_t slice) const;
  void require_few(const CrossCoder& cross) const;

  std::string by_;
  std::deque<SliceColumn> columns_;
  std::vector<CrossCoder> crosses_;  ///< Each crosses the columns so far with the next.
};

}  // namespace scoresweep::detail
