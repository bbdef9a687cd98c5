// What this job may really use, which on a cluster or in a container is less than the machine has.
#pragma once

#include <optional>
#include <string>

#include "core/portable.hpp"

namespace scoresweep::detail {

/// The least of the CPU affinity, the cgroup's quota and Slurm's grant.
int available_threads();

/// In bytes, the least of the free memory, the cgroup's limit, Slurm's grant and the address-space limit.
Index available_memory();

/// The same for a system whose /proc and /sys are under `root`.
int available_threads(const std::string& root);
Index available_memory(const std::string& root);

std::optional<Index> integer_from_environment(const char* name);

}  // namespace scoresweep::detail
