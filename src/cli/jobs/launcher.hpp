// What Slurm or an MPI launcher says of this process, in its environment.
#pragma once

#include "cli/arguments.hpp"

namespace scoresweep::detail {

/// For --shard slurm: this task's place in its job array, its srun step or both. Outside them, its count is 0.
Share share_from_slurm();
/// For --shard slurm/N. Both throw InputError.
Share share_of_array_task(Index count);

/// Reasons to think that the launcher's processes do not divide the work as was meant. `communicator` is that of --mpi.
std::vector<std::string> launch_warnings(const Arguments& arguments, const Communicator* communicator);

}  // namespace scoresweep::detail
