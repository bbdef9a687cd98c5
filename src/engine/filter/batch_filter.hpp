// `Options::where` for an evaluator: it masks the rows of a caller's batches, and counts those that it leaves out.
#pragma once

#include <functional>

#include "engine/chunk.hpp"
#include "engine/filter/predicate.hpp"
#include "engine/filter/row_mask.hpp"
#include "scoresweep/evaluator.hpp"

namespace scoresweep::detail {

/// Truths that are a list of labels for each row, as in MultilabelBatch. Other truths have no offsets.
struct ListedTruths {
  Field labels;
  std::span<const std::int64_t> offsets;

  /// Throws InputError unless the lists, if there are any, are those of so many rows.
  void check(Index rows) const;
};

class BatchFilter {
 public:
  using Add = std::function<void(const Chunk& rows, const ListedTruths& truths)>;

  /// Throws InputError for a condition that cannot be read.
  explicit BatchFilter(const std::vector<std::string>& where);

  /// Throws InputError unless a batch, whose rows have been counted, has what the conditions need.
  void check(const Chunk& batch, const ListedTruths& truths, const BatchBase& base);
  /// Gives `add` the rows of a checked batch that meet the conditions. Those that it has to pick are in host memory.
  void apply(const Chunk& batch, const ListedTruths& truths, const BatchBase& base, const Workspace& workspace,
             const Add& add);

  /// As in RowTrail.
  bool will_forget_rows() const { return trail_.is_full(); }
  /// An error about the kept rows, with the caller's own number for its row.
  InputError renumbered(const InputError& error) const;

  std::uint64_t rows_filtered() const { return rows_filtered_; }
  void add_filtered(std::uint64_t rows) { rows_filtered_ += rows; }
  void reset();

 private:
  void mask_rows(const BatchBase& base, Index begin, Index end, int threads);
  ListedTruths pick_truths(const ListedTruths& truths, Index begin, std::span<const std::int32_t> rows, void* stream);

  std::vector<Predicate> predicates_;
  std::uint64_t rows_filtered_ = 0;
  RowMask mask_;
  RowTrail trail_;
  HostBuffers laid_out_, picked_, listed_;
  std::vector<std::int64_t> offsets_;
};

}  // namespace scoresweep::detail
