#include "cli/jobs/mpi_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cuda_backend.hpp"
#include "platform/machine.hpp"
#include "platform/modules.hpp"

namespace scoresweep::detail {

std::unique_ptr<Communicator> join_mpi_job() {
  const ModuleEntry entry = load_module("mpi", "scoresweep_join_mpi", Symbols::global);
  if (entry.function == nullptr) {
    throw MachineError(fmt::format(
        "cannot use --mpi: {}\nLoad or install the site's MPI (Debian: libopenmpi-dev), and run ./build.sh again.",
        entry.problem));
  }
  return std::unique_ptr<Communicator>(reinterpret_cast<Communicator* (*)()>(entry.function)());
}

void share_node(const Communicator& communicator, Resources& resources) {
  const int neighbours = communicator.local_size();
  // Ranks that are bound to one socket see the same CPUs, as unbound ones do.
  if (resources.threads == 0)
    resources.threads = static_cast<int>(std::clamp<Index>(cpus_on_node() / neighbours, 1, available_threads()));
  const Index sharing = ceil_div(neighbours, tasks_on_node());  // srun's tasks have their shares already
  if (resources.memory == 0) resources.memory = std::max(default_budget(available_memory()) / sharing, least_memory);
  if (resources.backend == BackendChoice::cpu) return;

  const int choices = resources.devices.empty() ? gpu_count() : static_cast<int>(resources.devices.size());
  if (choices == 0) return;
  const int place = communicator.local_rank() % choices;
  const Device own = describe_gpu(resources.devices.empty() ? place : resources.devices[place]);
  if (!own.usable && resources.devices.empty() && resources.backend == BackendChoice::automatic) return;
  resources.devices = {own.index};
  const Index sharers = ceil_div(neighbours - place, choices);
  if (resources.device_memory == 0 && sharers > 1)
    resources.device_memory = default_budget(static_cast<Index>(own.memory_bytes)) / sharers;
}

}  // namespace scoresweep::detail
