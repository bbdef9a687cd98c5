#include "cli/jobs/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/machine.hpp"

namespace scoresweep::detail {
namespace {

/// The task ids of a job array, as it was submitted this time.
struct JobArray {
  std::optional<Index> task = integer_from_environment("SLURM_ARRAY_TASK_ID");
  Index first = integer_from_environment("SLURM_ARRAY_TASK_MIN").value_or(0);
  Index step = std::max<Index>(integer_from_environment("SLURM_ARRAY_TASK_STEP").value_or(1), 1);
  Index count = integer_from_environment("SLURM_ARRAY_TASK_COUNT").value_or(0);
  Index last = integer_from_environment("SLURM_ARRAY_TASK_MAX").value_or(first + (count - 1) * step);
};

/// Unlike SLURM_NTASKS, this is not set for a batch script itself.
constexpr const char* step_tasks = "SLURM_STEP_NUM_TASKS";

/// Such as "4 ranks", if a launcher started this process as one of several.
std::optional<std::string> several_ranks() {
  // Open MPI's mpirun; MPICH's Hydra, and those built on it; and last srun, through which either may start its daemons.
  for (const char* size : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", step_tasks}) {
    if (const auto ranks = integer_from_environment(size))
      return *ranks > 1 ? std::optional(fmt::format("{} ranks", *ranks)) : std::nullopt;
  }
  if (integer_from_environment("PMIX_RANK").value_or(0) > 0) return "several ranks";  // PMIx does not say how many
  return std::nullopt;
}

std::optional<std::string> doubt_job_array() {
  const JobArray array;
  if (!array.task || (array.count > 1 && array.first <= 1)) return std::nullopt;
  return fmt::format(
      "the job array has only {}, so --shard slurm gives {} the whole test set\nIf it is a part of a larger "
      "array that was submitted again, pass --shard slurm/N, where N counts all the shards.",
      array.count == 1 ? "one task" : fmt::format("the tasks {} to {}", array.first, array.last),
      array.count == 1 ? "it" : "those");
}

}  // namespace

Share share_from_slurm() {
  const JobArray array;
  const Share of_step{integer_from_environment("SLURM_PROCID").value_or(-1),
                      integer_from_environment(step_tasks).value_or(0)};
  if (!array.task) return of_step;
  if (array.last != array.first + (array.count - 1) * array.step)
    refuse_value("shard", "slurm", "The job array has gaps. Give --shard slurm/N, where N counts all the shards.");
  if (array.count == 1 && *array.task > 1) {
    refuse_value("shard", "slurm",
                 fmt::format("Task {} is alone in its job array, so it would read the whole test set. Give --shard "
                             "slurm/N, where N counts all the shards.",
                             *array.task));
  }
  const Index place = (*array.task - array.first) / array.step;
  if (of_step.count <= 1) return {place, array.count};
  return {place * of_step.count + of_step.index, array.count * of_step.count};
}

Share share_of_array_task(Index count) {
  const std::string text = fmt::format("slurm/{}", count);
  const std::optional<Index> task = JobArray().task;
  if (!task) refuse_value("shard", text, "SLURM_ARRAY_TASK_ID is not set. Run it in a job array, or give I/N.");
  if (*task < 0 || *task >= count) {
    refuse_value("shard", text,
                 fmt::format("This is task {}, and shards count from 0. Submit --array=0-{}.", *task, count - 1));
  }
  return {*task, count};
}

std::vector<std::string> launch_warnings(const Arguments& arguments, const Communicator* communicator) {
  std::vector<std::string> warnings;
  const std::string shard = arguments.shard ? arguments.words_for("shard").front() : "";
  if (const auto doubt = shard == "slurm" ? doubt_job_array() : std::nullopt) warnings.push_back(*doubt);
  const std::optional<std::string> ranks = several_ranks();
  if (!ranks) return warnings;
  if (communicator != nullptr && communicator->size() == 1) {
    warnings.push_back(fmt::format(
        "the launcher started {}, but --mpi finds this one alone, so each does the whole job\nUse the launcher of the "
        "MPI that scoresweep was built with, or give srun its --mpi=pmix or --mpi=pmi2.",
        *ranks));
  } else if (communicator == nullptr && shard.empty()) {
    warnings.push_back(fmt::format("the launcher started {}, and each does the whole job\nTo share it, pass --mpi{}.",
                                   *ranks, arguments.is(command::merge) ? "" : ", or --shard with --save"));
  } else if (shard.starts_with("slurm/")) {
    warnings.push_back(fmt::format(
        "the launcher started {}, and with --shard {} each reads the same share\nStart one for each task of the array.",
        *ranks, shard));
  }
  return warnings;
}

}  // namespace scoresweep::detail
