// Whether some summaries make up one whole test set.
#pragma once

#include "eval/engine.hpp"

namespace scoresweep::detail {

struct ShardAudit {
  Shards shards;                      ///< What the summaries hold between them.
  std::vector<std::string> warnings;  ///< What `allow_partial` let pass.
};

/// Throws InputError for a damaged summary and, unless `allow_partial`, for a missing or repeated shard or file.
ShardAudit audit_shards(const std::vector<std::string>& paths, bool allow_partial);

}  // namespace scoresweep::detail
