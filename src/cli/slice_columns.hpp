// From --by and --buckets to the columns that slice the rows.
#pragma once

#include "cli/arguments.hpp"
#include "io/dataset/dataset.hpp"

namespace scoresweep::detail {

/// A request for each column of each --by. "A,B" is taken for two, until the files show otherwise.
std::vector<Request> slice_requests(const Arguments& arguments);

/// What each --by turned out to name.
struct SliceColumns {
  std::vector<std::string> crosses;   ///< As in Options.
  std::vector<std::size_t> requests;  ///< The dataset's request for each of a batch's `by` arrays.

  /// The dataset was opened with `all`, which end with those of `slice_requests`.
  SliceColumns(const Arguments& arguments, const std::vector<Request>& all, const Dataset& dataset);
};

/// Throws InputError if --buckets asks for quantiles, and the rows cannot all be read twice.
void require_two_passes_possible(const Arguments& arguments, const Dataset& dataset);

/// Reads every row of the columns whose buckets are quantiles, and puts their edges in `options`. `dataset` was opened
/// with `requests`, and is left as it is.
void find_quantile_edges(Options& options, const Arguments& arguments, std::vector<Request> requests,
                         const SliceColumns& columns, const Dataset& dataset);

}  // namespace scoresweep::detail
