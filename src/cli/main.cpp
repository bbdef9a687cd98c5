// The one place that prints errors, picks the exit status and handles signals.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

#include "cli/commands.hpp"
#include "cli/jobs/mpi_job.hpp"

namespace scoresweep::detail {
namespace {

void end_by_signal(int number) {
  OutputFile::remove_all_pending();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void end_by_lost_input(int /*number*/) {
  constexpr std::string_view message =
      "scoresweep: an input file shrank, or its disk failed, while it was being read\n";
  OutputFile::remove_all_pending();
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(machine_failed);
}

void handle_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXCPU}) {
    if (std::signal(number, end_by_signal) == SIG_IGN) std::signal(number, SIG_IGN);  // as under nohup
  }
  std::signal(SIGBUS, end_by_lost_input);
  std::signal(SIGXFSZ, SIG_IGN);  // so that the write fails, and the file can be named
}

ExitStatus fail(ExitStatus status, const std::string& message, Communicator* communicator) {
  if (communicator == nullptr) {
    say(message);
    std::fflush(nullptr);
    _exit(status);  // a library that ran out of memory or threads may crash in its destructors
  }
  // Often every rank meets the same fault. The later ones wait, so that the first ends the job and speaks alone.
  constexpr int patient_ranks = 8;
  if (communicator->rank() > 0)
    std::this_thread::sleep_for(std::chrono::milliseconds(1000 + 500 * std::min(communicator->rank(), patient_ranks)));
  say("rank " + std::to_string(communicator->rank()) + ": " + message);
  communicator->abort(status);
  return status;
}

ExitStatus run(int count, const char* const* words) {
  std::unique_ptr<Communicator> communicator;
  spell_options_as_flags();
  try {
    const std::optional<Arguments> arguments = parse_arguments(count, words);
    if (!arguments) return done;
    if (arguments->mpi) communicator = join_mpi_job();
    handle_signals();
    const Command& chosen = *std::ranges::find(command_table(), arguments->command, &Command::name);
    return chosen.run != nullptr ? chosen.run(*arguments) : run_evaluation(*arguments, communicator.get());
  } catch (const InputError& error) {
    return fail(bad_input, error.what(), communicator.get());
  } catch (const std::bad_alloc&) {
    return fail(machine_failed, "out of memory\nLower --memory, so that more is spilled to disk.", communicator.get());
  } catch (const std::exception& error) {
    return fail(machine_failed, error.what(), communicator.get());
  }
}

}  // namespace
}  // namespace scoresweep::detail

int main(int count, char** words) { return scoresweep::detail::run(count, words); }
