// Whether a summary is already the one that a command would save.
#pragma once

#include "cli/arguments.hpp"

namespace scoresweep::detail {

/// For `Provenance::job`. It covers the shard, the options of data and figures as they were typed, and the path, size
/// and time of change of each input. It is 0 if one is a pipe, or if nothing is to be saved.
std::uint64_t job_checksum(const Arguments& arguments, const std::vector<std::string>& inputs,
                           std::uint64_t fingerprint = 0);

/// Whether --reuse was given, and the file of --save is that job's, whole and undamaged. Collective.
bool can_reuse(const Arguments& arguments, std::uint64_t job, Communicator* communicator);

}  // namespace scoresweep::detail
