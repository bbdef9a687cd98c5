// The first pass over a column, which turns "age=q10" into edges.
#pragma once

#include "engine/tally/tally.hpp"
#include "tasks/slices/buckets.hpp"

namespace scoresweep::detail {

/// Finds exact quantiles, on the CPU and within the memory budget. Every row counts once, whatever its weight.
class QuantileEdges {
 public:
  QuantileEdges(const Bucketing& bucketing, const Resources& resources);

  /// Numbers, times or text that spells them, in host or device memory. Missing values are passed over.
  void add(ArrayView values, void* stream = nullptr);
  /// For the parts of a column that are read in different places.
  void write(Archive& out);
  void merge_from(ArchiveReader& in);
  /// The entry for `Options::buckets`, such as "age=18,30,50". Edges that tie are one, so the ranges may be fewer.
  std::string with_edges();

 private:
  void add_values(const Field& values, Index rows);
  void add_text(const Field& values, Index rows);
  /// `values` are numbers or, with `ticks_per_day`, ticks; and NaN where missing. The first choose the tally's type.
  void tally(std::vector<long double>& values, std::int64_t ticks_per_day);
  std::string edge_text(Key key) const;

  Bucketing bucketing_;
  Workspace workspace_;
  std::unique_ptr<Tally<Count>> tally_;
  std::int64_t ticks_per_day_ = 0;  ///< Of the tally's values, if they are times.
  std::optional<DataType> type_;    ///< The type of the values given; float64 if there are several.
  Index rows_given_ = 0;
  HostBuffers downloaded_;
};

}  // namespace scoresweep::detail
