// Rows divided once into parts, so that work whose tables do not fit in memory reads each row for one table only.
#pragma once

#include "engine/kept_rows.hpp"

namespace scoresweep::detail {

/// A counting sort of some rows by their parts.
class RowOrder {
 public:
  /// Each row's part is below `count`. Within a part, rows keep their order. `scatter` uses the same threads.
  void arrange(std::span<const std::int32_t> parts, Index count, int threads = 1);

  /// Where a part starts, or the one before it ends.
  Index start(Index part) const { return starts_[part]; }
  /// Copies a value of `width` bytes for each row to its place.
  void scatter(const void* values, Index width, void* arranged) const;

 private:
  std::vector<std::int32_t> starts_, places_;
  std::vector<std::int32_t> next_;  ///< For each span of rows, the place of its next row of each part.
  Index span_rows_ = 1;
  int threads_ = 1;
};

class RowPartition {
 public:
  /// `widths` are as for KeptRows.
  RowPartition(Workspace& workspace, const std::vector<Index>& widths, Index parts);

  /// The most parts that it can be given without its blocks becoming small.
  static Index ample_parts(Workspace& workspace);

  /// All is in host memory.
  void add(std::span<const std::int32_t> parts, const std::vector<const void*>& columns);
  KeptRows& operator[](Index part) { return parts_[part]; }

 private:
  Workspace& workspace_;
  Index block_bytes_;
  Index added_bytes_ = 0;
  std::vector<KeptRows> parts_;
  RowOrder order_;
  std::vector<Bytes> arranged_;
};

/// Numbers that wait in storage, and are taken in the order in which they were put.
class CountQueue {
 public:
  explicit CountQueue(std::shared_ptr<Storage> storage) : run_(std::make_unique<Run>(std::move(storage))) {}

  void put(std::span<const Count> numbers) {
    run_->append({{}, std::ssize(numbers)},
                 std::span(reinterpret_cast<const std::uint8_t*>(numbers.data()), numbers.size_bytes()));
  }
  /// Call it once all have been put.
  Count take() {
    if (left_.empty()) left_ = run_->read(run_->blocks()[next_block_++], buffer_);
    Count number = 0;
    std::memcpy(&number, left_.data(), sizeof number);
    left_ = left_.subspan(sizeof number);
    return number;
  }

 private:
  std::unique_ptr<Run> run_;
  std::size_t next_block_ = 0;
  Bytes buffer_;
  std::span<const std::uint8_t> left_;
};

}  // namespace scoresweep::detail
