// Parquet and Arrow IPC files, as record batches of the columns that are wanted.
#pragma once

#include <arrow/record_batch.h>
#include <arrow/result.h>

#include "io/formats.hpp"

namespace scoresweep::detail {

/// Throws std::bad_alloc, or InputError naming the file.
void check(const arrow::Status& status, const std::string& file);

template <class T>
T checked(arrow::Result<T> result, const std::string& file) {
  check(result.status(), file);
  return std::move(result).ValueUnsafe();
}

/// A field, by its place in the schema and in each struct on the way to it.
using FieldPath = std::vector<int>;

struct BatchRequest {
  std::vector<FieldPath> fields;  ///< In order. A batch has their top-level fields, perhaps without the other children.
  Index first_group = 0;
  Index end_group = 1;
  Index batch_rows = 1;  ///< A hint. IPC files ignore it, since their batches are stored whole.
  int threads = 1;
};

struct MemoryNeeds {
  Index pages = 0;
  Index longest_string = 0;
};

class BatchFile {
 public:
  virtual ~BatchFile() = default;

  virtual std::shared_ptr<arrow::Schema> schema() const = 0;
  /// The rows of each part that can be read by itself, on any thread; nothing for a stream, which is one part.
  virtual std::optional<std::vector<Index>> group_rows() const = 0;
  /// About how much memory a row of these fields takes, if the file says.
  virtual Index row_bytes(const std::vector<FieldPath>& /*fields*/) const { return 0; }
  /// What the readers of these fields hold at once, and the longest string that many rows may repeat, in the groups
  /// that are not `skipped`.
  virtual MemoryNeeds memory_needs(const std::vector<FieldPath>& /*fields*/,
                                   const std::vector<bool>& /*skipped*/) const {
    return {};
  }
  /// False if the file says that no row of a group meets the condition on a field, whose values are of `type`.
  virtual bool may_meet(Index /*group*/, const FieldPath& /*field*/, const arrow::DataType& /*type*/,
                        Predicate& /*predicate*/) const {
    return true;
  }
  /// Whether a field has nulls, if the file says.
  virtual std::optional<bool> has_nulls(const FieldPath& /*field*/) const { return std::nullopt; }
  /// Whether batches are the file's own bytes, which nothing has checked.
  virtual bool needs_validation() const = 0;
  virtual std::shared_ptr<arrow::RecordBatchReader> read(const BatchRequest& request) const = 0;
  /// Stops the pages that have been read from counting as this process's memory. They stay readable.
  virtual void release() const = 0;
};

std::unique_ptr<BatchFile> open_batch_file(const std::shared_ptr<File>& file, const std::string& name,
                                           ArrowFormat format);

}  // namespace scoresweep::detail
