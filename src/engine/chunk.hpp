// A chunk is some rows of a caller's batch, for any task, with a field for each array. This cuts and moves them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/workspace.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {

inline constexpr Index most_columns = 1 << 22;  // up to here, softmax's split sums are exact

/// The index of each of a chunk's fields. The scores or predictions of any further models follow these, and the `by`
/// arrays come last.
struct Role {
  enum : std::uint8_t {
    scores,
    labels,
    predicted,
    weights,
    positives,
    negatives,
    region_sizes,  ///< No caller gives these: a task adds them to whole images.
    groups,
    clusters,
    count
  };

  static std::size_t of_model(std::size_t model) { return model == 0 ? std::size_t{scores} : count + model - 1; }

  /// The name of the batch's member, as InputError::field gives it.
  static std::string name(std::size_t role);
};

/// One array of a chunk. It is false if the caller did not give it.
struct Field : Matrix {
  Index size = 0;
  Memory memory = Memory::host;
  std::span<const std::string> names;
  bool ordered = false;
  std::int64_t ticks_per_day = 0;
  DeviceLabelCoder* coder = nullptr;  ///< Given while these are labels that a store is to code as it reads them.

  Field() = default;
  Field(const MatrixView& view);
  Field(const ArrayView& view) : Field(MatrixView{view, 1}) {}

  Index row_bytes() const { return columns * bytes_of(type); }
  template <class T>
  const T* as() const {
    return static_cast<const T*>(data);
  }
};

struct Chunk {
  Index rows = 0;
  Index first_row = 0;
  std::vector<Field> fields = std::vector<Field>(Role::count);
  std::size_t other_models = 0;  ///< The models after the first.

  std::size_t first_by() const { return Role::count + other_models; }
  bool is_other_model(std::size_t role) const { return role >= Role::count && role < first_by(); }
  /// The role of a model's scores or, if the chunk has hard predictions, of those.
  std::size_t output_of(std::size_t model) const {
    return model == 0 && fields[Role::predicted] ? std::size_t{Role::predicted} : Role::of_model(model);
  }
  /// A field's InputError::field, such as "labels" or "predicted[2]".
  std::string name_of(std::size_t role) const;
  Field& operator[](std::size_t role) { return fields[role]; }
  const Field& operator[](std::size_t role) const { return fields[role]; }

  Chunk subchunk(Index begin, Index end) const;
};

/// Host memory for rewritten fields, one buffer for each. A chunk is valid until they are next used.
class HostBuffers {
 public:
  template <class T>
  T* get(std::size_t role, Index count) {
    if (buffers_.size() <= role) buffers_.resize(role + 1);
    if (buffers_[role].size() < count * sizeof(T)) buffers_[role].resize(count * sizeof(T));
    return reinterpret_cast<T*>(buffers_[role].data());
  }

 private:
  std::vector<Bytes> buffers_;
};

/// The InputError::field of a model's scores.
std::string scores_field(std::size_t model);

/// The error for a row that lacks `what`.
InputError missing_value(const char* what, const std::string& field, Index row);

/// Sets `rows`. Throws InputError unless the fields are aligned, have sound shapes and agree on it. If the rows are
/// images of `pixels` each, the weights, groups, clusters and `by` fields may have one value for each image instead.
void check_and_count_rows(Chunk& batch, Index pixels = 0);

/// Brings the fields that are on the device to the host, row by row, and waits.
void download(Chunk& chunk, void* stream, HostBuffers& buffers);

/// Copies those matrices in host memory that are not row-major yet.
void make_row_major(Chunk& chunk, HostBuffers& buffers, int threads);

/// Copies the given rows of a row-major host matrix to `out`.
void copy_rows(const Matrix& matrix, std::span<const std::int32_t> rows, void* out, int threads);

/// Leaves only the given rows in a row-major host chunk.
void keep_rows(Chunk& chunk, std::span<const std::int32_t> rows, HostBuffers& buffers, int threads);

/// The given rows of a row-major host chunk, without its `by` fields.
Chunk gather(const Chunk& chunk, std::span<const std::int32_t> rows, HostBuffers& buffers);

/// The chunk in the processor's memory, without its clusters, its region sizes and its `by` fields.
Chunk stage(const Chunk& chunk, const Processor& processor);

}  // namespace scoresweep::detail
