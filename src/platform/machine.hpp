// What this job may really use, which on a cluster or in a container is less than the machine has.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/portable.hpp"

namespace scoresweep::detail {

inline constexpr Index least_memory = 32 << 20;  ///< The smallest budget, and what each thread's tables are allowed.
inline constexpr Index least_device_memory = 4 << 20;

/// The memory budget of a job that is given none.
constexpr Index default_budget(Index free_bytes) { return free_bytes / 5 * 4; }

/// The tasks of this Slurm step that share this node; 1 outside a step.
Index tasks_on_node();
/// The node's CPUs, or those of them that Slurm gave the job.
Index cpus_on_node();

/// The least of the CPU affinity, the cgroup's quota and Slurm's grant.
int available_threads();

/// In bytes, this task's share of the least of the free memory, what the cgroup has left and Slurm's grant; within the
/// limit on address space.
Index available_memory();
/// The most bytes that this program has had resident. Unlike `getrusage`, it leaves out those of whatever launched it.
Index peak_memory();

/// The same for a system whose /proc and /sys are under `root`.
int available_threads(const std::string& root);
Index available_memory(const std::string& root);

/// Asks for huge pages under memory that is yet to be touched. Reading a large table at random is then much faster.
void prefer_huge_pages(void* start, Index bytes);

template <class T>
void reserve_in_huge_pages(std::vector<T>& values, std::size_t count) {
  values.reserve(count);
  prefer_huge_pages(values.data(), static_cast<Index>(count * sizeof(T)));
}

std::optional<Index> integer_from_environment(const char* name);

}  // namespace scoresweep::detail
