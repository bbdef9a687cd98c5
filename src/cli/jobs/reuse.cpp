#include "cli/jobs/reuse.hpp"

#include <algorithm>
#include <filesystem>

#include "engine/mpi/collective.hpp"
#include "io/source/paths.hpp"
#include "report/model/document.hpp"
#include "tasks/engine.hpp"

namespace scoresweep::detail {

std::uint64_t job_checksum(const Arguments& arguments, const std::vector<std::string>& inputs,
                           std::uint64_t fingerprint) {
  if (arguments.output.save.empty()) return 0;
  Writer job;
  job.put(version());
  job.put(arguments.command);
  job.put(fingerprint);
  job.put(arguments.shard.value_or(Share{}).index);
  job.put(arguments.shard.value_or(Share{0, 0}).count);
  std::vector<GivenOption> given = arguments.given;
  std::ranges::sort(given, {}, &GivenOption::name);
  for (const GivenOption& option : given) {
    if (option.heading == Option::Heading::output || option.heading == Option::Heading::resources) continue;
    job.put(option.name);
    job.put(option.words);
  }
  if (arguments.at_from_report) job.put(arguments.at_from_report->dump());
  for (const std::string& path : inputs) {
    if (!can_reread(path)) return 0;
    job.put(path);
    job.put(std::filesystem::file_size(path));
    job.put(std::filesystem::last_write_time(path).time_since_epoch().count());
  }
  return checksum_of(job.bytes);
}

bool can_reuse(const Arguments& arguments, std::uint64_t job, Communicator* communicator) {
  const std::string& path = arguments.output.save;
  if (!arguments.output.reuse) return false;
  if (path.empty()) throw InputError("--reuse keeps a summary that is already saved\nName it with --save.");
  if (job == 0)
    throw InputError("--reuse cannot tell whether a pipe holds the same rows as before\nGive files, or leave it out.");
  const auto is_saved = [&] {
    try {
      return can_reread(path) && SummaryHead::read(path).job == job && is_intact_summary(path);
    } catch (const InputError&) {  // there is none, or it is cut short
      return false;
    }
  };
  const bool asks = communicator == nullptr || communicator->rank() == 0;
  return least_over_ranks(communicator, Index{!asks || is_saved()}) == 1;
}

}  // namespace scoresweep::detail
