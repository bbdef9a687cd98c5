// What reading takes from the options of the job that it serves.
#pragma once

#include <algorithm>

#include "io/table.hpp"
#include "platform/machine.hpp"
#include "scoresweep/options.hpp"

namespace scoresweep::detail {

/// `reading`, with the job's resources and conditions.
inline TableOptions for_job(TableOptions reading, const Options& job) {
  reading.threads = job.threads > 0 ? job.threads : static_cast<int>(available_threads());
  reading.memory = job.memory > 0 ? job.memory : available_memory();
  reading.block_bytes = std::clamp<Index>(reading.memory / 128, 1 << 16, std::min<Index>(reading.threads, 16) << 21);
  reading.scratch = job.scratch;
  reading.where = job.where;
  return reading;
}

}  // namespace scoresweep::detail
