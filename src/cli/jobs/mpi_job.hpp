// Joining an MPI job. MPI lives in a module, so that other runs neither need it nor wait for it to load.
#pragma once

#include <memory>

#include "cli/arguments.hpp"
#include "engine/mpi/communicator.hpp"

namespace scoresweep::detail {

/// Starts MPI; destroying the result ends it. Throws MachineError if this build has none.
std::unique_ptr<Communicator> join_mpi_job();

/// Gives this rank its part of its node: a GPU, and unless they were chosen, threads and memory.
void share_node(const Communicator& communicator, Resources& resources);

}  // namespace scoresweep::detail
