// What travels between processes, as Python's values: summaries as bytes, and a second round's sums as arrays.
#pragma once

#include "engine/store/file.hpp"
#include "python/binding.hpp"
#include "tasks/binary/rounds.hpp"

namespace scoresweep::detail::python {

/// What `write` puts in a file. It goes through one in memory, so that a pickle holds an ordinary summary.
nb::bytes bytes_written_by(const std::function<void(File&)>& write);

/// Each as a tuple of its digest, its keys and its values.
nb::list list_of(std::vector<PartitionSums> sums);
std::vector<PartitionSums> partition_sums_of(const nb::list& list);

}  // namespace scoresweep::detail::python
