// The rows of the whole test set, or of one slice, as a task holds them.
#pragma once

#include "engine/chunk.hpp"
#include "engine/store/archive.hpp"
#include "scoresweep/binary.hpp"
#include "scoresweep/report.hpp"

namespace scoresweep::detail {

/// For a merge: this evaluator's code for each of the other's classes, named groups and clusters.
struct Renumbering {
  std::vector<std::int32_t> classes;
  std::vector<std::int32_t> groups;
  std::vector<std::int32_t> clusters;
};

class Part {
 public:
  virtual ~Part() = default;
  /// Called before `add`, with the coded chunk not yet staged, in case the part must keep a copy of its rows.
  virtual void keep(const Chunk& /*chunk*/) {}
  /// The chunk is coded and in the processor's memory.
  virtual void add(Processor& processor, const Chunk& chunk, const Rows& rows) = 0;
  virtual RowStats row_stats() = 0;
  /// The `rows` of its figures, where `row_stats` counts cells.
  virtual Count rows() { return row_stats().rows; }
  virtual void curve(const CurveSink& sink, Index max_points) = 0;
  /// The calibration of all the cells of a matrix, pooled. Empty unless they are kept, and are probabilities.
  virtual std::vector<CalibrationBin> cell_calibration() { return {}; }
  virtual void write(Archive& out) = 0;
  virtual void merge_from(ArchiveReader& in, const Renumbering& renumbering) = 0;
};

}  // namespace scoresweep::detail
