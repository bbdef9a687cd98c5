// Whether some summaries make up one whole test set.
#pragma once

#include "io/dataset/dataset.hpp"
#include "tasks/engine.hpp"

namespace scoresweep::detail {

/// Tells test sets apart by their columns and by each file's size and two ends, in order. Names do not count, since
/// nodes may mount the files in different places.
std::uint64_t fingerprint_of(const Dataset& dataset);

struct ShardAudit {
  /// In the order to merge them in, however they were named: by path, but each test set's together and by shard.
  std::vector<SummaryHead> summaries;
  Shards shards;                      ///< What the summaries hold between them.
  std::vector<std::string> warnings;  ///< What `allow_partial` let pass.
};

/// Throws InputError for a damaged summary and, unless `allow_partial`, for a missing or repeated shard or file, and
/// for shards that divide a test set in two ways.
ShardAudit audit_shards(const std::vector<std::string>& paths, bool allow_partial);

}  // namespace scoresweep::detail
