// What reading takes from the options of the job that it serves.
#pragma once

#include <algorithm>

#include "engine/labels/spellings.hpp"
#include "io/table.hpp"
#include "platform/machine.hpp"
#include "platform/values.hpp"
#include "schema/errors.hpp"
#include "scoresweep/options.hpp"

namespace scoresweep::detail {

/// `reading`, with the job's resources and conditions. Each of `files_at_once` holds a block.
inline TableOptions for_job(TableOptions reading, const Options& job, Index files_at_once) {
  reading.threads = job.threads > 0 ? job.threads : static_cast<int>(available_threads());
  reading.memory = job.memory > 0 ? job.memory : available_memory();
  reading.block_bytes = std::clamp<Index>(reading.memory / 128, 1 << 16, std::min<Index>(reading.threads, 16) << 21);
  reading.block_bytes = std::max<Index>(reading.block_bytes / std::max<Index>(files_at_once / 2, 1), 1 << 12);
  reading.scratch = job.scratch;
  reading.where = job.where;
  return reading;
}

/// Throws InputError if the pixels of an absent mask, which are 0 unless `reading` says otherwise, would not be
/// negative.
inline void check_absent_masks(const TableOptions& reading, const std::string& positive, const Options& job) {
  if (reading.absent_mask != TableOptions::AbsentMask::negative) return;
  const std::string label = reading.negative.empty() ? "0" : reading.negative;
  const std::string named = lower_case(canonical_label(positive));
  if (named != label && (label != "0" || named != "false") && !IgnoredLabels(job.ignore_label).holds(label)) return;
  throw input_error(ErrorCode::bad_option, {},
                    "<absent_mask=negative> gives pixels the label {}, which is not negative here\nName the negative "
                    "label with <negative>.",
                    label);
}

}  // namespace scoresweep::detail
