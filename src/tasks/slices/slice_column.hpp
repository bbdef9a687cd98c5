// One `by` array: its values, or their buckets, as codes.
#pragma once

#include "engine/labels/vocabularies.hpp"
#include "tasks/slices/bucket_numbers.hpp"

namespace scoresweep::detail {

/// For each name in `by`.
inline constexpr std::int32_t most_slices = 10'000;

/// Throws the InputError for more values than `most_slices`. `advice` is a sentence, or empty.
[[noreturn]] void throw_too_many_slices(const std::string& by, const std::string& advice);

/// Where a column is, and what is done with it.
struct SliceSource {
  std::string column;
  std::size_t array = 0;  ///< Its place among a batch's `by`.
  std::size_t role = 0;   ///< Its place among a chunk's fields.
  const Bucketing* bucketing = nullptr;
};

class SliceColumn final : private Vocabulary {
 public:
  explicit SliceColumn(const SliceSource& source);
  SliceColumn(const SliceColumn&) = delete;
  SliceColumn& operator=(const SliceColumn&) = delete;

  void begin_batch();
  /// Each row's code, for a chunk in host memory. They are valid until the next call.
  /// Throws InputError for values that do not suit the buckets, or are too many.
  const std::int32_t* code_rows(Chunk& chunk, Workspace& workspace);

  /// The name of each code.
  const Names& names() const { return values_.names(); }
  /// Each code's place in a report.
  std::vector<std::int32_t> places() const;
  /// Says in a sentence how to put the values in buckets. Empty unless they are all numbers, or all times.
  std::string advice() const;
  void warn(std::vector<std::string>& warnings) const;

  void write(Archive& out) const { values_.write(out); }
  /// Returns the code here of each of the archive's.
  std::vector<std::int32_t> merge_from(ArchiveReader& in);

 private:
  /// Names a bucket's number, or a count of ticks.
  std::int32_t code(std::string_view number, const Place& place) override;
  void require_few_values() const;

  static constexpr const char* missing_name = "(missing)";

  std::string name_;
  std::size_t array_, role_;
  IdVocabulary values_{missing_name};
  std::optional<BucketNumbers> buckets_;
  std::int64_t ticks_per_day_ = 0;  ///< Of the times, not in buckets, that `coder_` has cached.
  std::unique_ptr<LabelCoder> coder_;
};

}  // namespace scoresweep::detail
