// Each row's bucket, as a number that says which range or period it is.
#pragma once

#include "tasks/slices/buckets.hpp"

namespace scoresweep::detail {

/// A missing value is 0. Ranges count from 1, and so do hours and days from 1970 on, so that the usual numbers are
/// small.
class BucketNumbers {
 public:
  /// `bucketing` has edges or a period.
  explicit BucketNumbers(Bucketing bucketing) : bucketing_(std::move(bucketing)), ranges_(bucketing_.range_names()) {}

  const Bucketing& bucketing() const { return bucketing_; }
  /// Call before the first chunk of each batch, whose names may differ from the last one's.
  void begin_batch() { of_names_.clear(); }
  /// For rows in host memory, from `first` on. The result is valid until the next call.
  std::span<const std::int64_t> of(const Field& values, Index rows, const Place& first, int threads);
  /// Empty for a missing value. The days of one month have the same name if that is the period.
  std::string name(std::int64_t number) const;

 private:
  /// The edges as keys of one type.
  struct EdgeKeys {
    DataType type;
    std::int64_t ticks_per_day;
    std::int64_t first_range = 1;  ///< That of the type's least value.
    std::vector<Key> last_below;   ///< For each edge that some value of the type is below.
  };

  const EdgeKeys& edge_keys(const Field& values);
  std::int64_t of_text(std::string_view text, const Place& place) const;
  void number_text(const Field& values, const Place& first);

  Bucketing bucketing_;
  std::vector<std::string> ranges_;
  std::optional<EdgeKeys> edge_keys_;
  std::vector<std::optional<std::int64_t>> of_names_;
  std::vector<std::int64_t> numbers_;
};

}  // namespace scoresweep::detail
