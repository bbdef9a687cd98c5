// The streaming interface that every task shares.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scoresweep/array.hpp"
#include "scoresweep/report.hpp"

namespace scoresweep {

/// What a batch of any task may carry beside its labels and scores.
///
/// Host memory may be reused as soon as `update` returns. Device memory is read in the order of `stream`: after
/// the work queued there before the call, and before the work queued there after it. It must be on the evaluator's
/// first GPU.
struct BatchBase {
  ArrayView weights;             ///< One for each row, finite and not negative.
  std::vector<ArrayView> by;     ///< One array for each name in `Options::by`, or for each column that it crosses.
  void* stream = nullptr;        ///< The cudaStream_t that orders device memory; null is the default stream.
  std::vector<ArrayView> where;  ///< The column of each condition in `Options::where`.
  /// In place of `where`, from a caller that has applied the conditions: how many rows it left out of this batch.
  std::optional<std::uint64_t> rows_filtered;
  /// If not 0, the rows are the pixels of whole images of this shape, row by row. The weights, groups, clusters and
  /// `by` arrays may then have one value for each image.
  std::int64_t height = 0, width = 0;
};

namespace detail {
class Engine;
struct Access;
}  // namespace detail

/// Evaluates a test set that arrives in batches. Without weights, counts, thresholds and the AUC are the same to
/// the bit however the rows are ordered, batched or shared among evaluators, and on either back end.
///
/// All batches must give the same arrays, with one score type. A bad row throws InputError: on the CPU from
/// `update`, on a GPU as late as `compute`. After `update` or `merge` has failed partway, every call but `reset`
/// throws that error again; a merge that is refused changes nothing. One evaluator serves one thread at a time.
template <class TaskOptions, class Batch, class Figures>
class Evaluator {
 public:
  /// Throws InputError for a bad option, and MachineError if the back end asked for is not usable.
  explicit Evaluator(const TaskOptions& options = {});
  Evaluator(Evaluator&& other) noexcept;
  Evaluator& operator=(Evaluator&& other) noexcept;
  ~Evaluator();

  void update(const Batch& batch);

  /// Adds the rows of `other`, which keeps them too. It may be on another back end.
  void merge(Evaluator& other);

  /// The report on all rows so far. More may be added afterwards.
  [[nodiscard]] Report<Figures> compute();

  /// Streams each class's curve: the origin, then one point for each distinct score, most positive first.
  /// With `max_points` (2 or more), each curve is thinned to at most that many of its points.
  void curve(const CurveSink& sink, std::int64_t max_points = 0);

  /// Forgets all rows and keeps the options.
  void reset();

  /// Writes a summary of the rows so far, from which the same report can be made. The file appears whole or not at all.
  void save(const std::string& path);

  /// Adds the rows of a summary. Throws InputError if it is damaged, or was made with options that conflict.
  void merge(const std::string& path);

  /// An evaluator with a summary's rows and the options that shaped them. To choose resources or reporting options,
  /// change what `saved_options` returns, construct an evaluator from it, and merge the summary.
  [[nodiscard]] static Evaluator load(const std::string& path);
  [[nodiscard]] static TaskOptions saved_options(const std::string& path);

 private:
  friend struct detail::Access;
  std::unique_ptr<detail::Engine> engine_;
};

}  // namespace scoresweep
