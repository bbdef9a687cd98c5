#include "cli/outputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "core/values.hpp"
#include "io/table.hpp"
#include "io/table_writers.hpp"
#include "report/text.hpp"

namespace scoresweep::detail {

File& standard_output() {
  static File file(dup(STDOUT_FILENO), "standard output");
  return file;
}

void say(const std::string& message) {
  std::fputs(("scoresweep: " + message + (message.ends_with('\n') ? "" : "\n")).c_str(), stderr);
}

void Stopwatch::lap(const std::string& phase) {
  const Clock::time_point now = Clock::now();
  phases_[phase] = std::chrono::duration<double>(now - last_).count();
  last_ = now;
}

Document Stopwatch::run(const Arguments& arguments, const std::string& backend,
                        const std::vector<std::string>& inputs) const {
  return {{"version", version()},
          {"backend", backend},
          {"seconds", std::chrono::duration<double>(Clock::now() - start_).count()},
          {"phases", phases_},
          {"inputs", inputs},
          {"options", arguments.words}};
}

Outputs::Outputs(OutputArguments arguments, const std::vector<std::string>& inputs, bool active)
    : arguments_(std::move(arguments)),
      active_(active),
      requirements_(arguments_.requirements.begin(), arguments_.requirements.end()) {
  if (arguments_.curve_points > 0 && arguments_.curve.empty())
    throw InputError("--curve-points thins a curve file\nName one with --curve.");
  for (const std::string& path : arguments_.reports) open("-o", path, {".json", ".txt", ".csv"}, inputs);
  if (!arguments_.curve.empty()) open("--curve", arguments_.curve, curve_extensions(), inputs);
  if (!arguments_.group_table.empty()) open("--group-table", arguments_.group_table, group_table_extensions(), inputs);
  if (!arguments_.matrix.empty()) open("--matrix", arguments_.matrix, {".csv"}, inputs);
  if (!arguments_.save.empty()) open("--save", arguments_.save, {".sweep"}, inputs);
}

void Outputs::open(const std::string& flag, const std::string& path, const std::vector<std::string>& extensions,
                   const std::vector<std::string>& inputs) {
  namespace fs = std::filesystem;
  if (std::ranges::count(extensions, extension_of(path)) == 0) {
    throw InputError(fmt::format("cannot write {} {}\nIts name must end in {}.", flag, path,
                                 extensions.size() > 1 ? "one of " + listed(extensions) : extensions.front()));
  }
  if (!active_) return;
  std::error_code unknown;
  const auto resolved = [&](const std::string& name) { return fs::weakly_canonical(fs::absolute(name), unknown); };
  if (fs::exists(path, unknown) &&
      std::ranges::any_of(inputs, [&](const std::string& input) { return fs::equivalent(input, path, unknown); })) {
    throw InputError(fmt::format("{} {} would overwrite an input\nChoose another name.", flag, path));
  }
  for (const auto& [other, file] : files_) {
    if (resolved(other) == resolved(path))
      throw InputError(fmt::format("{} is named for two outputs\nGive {} another name.", path, flag));
  }
  files_[path] = OutputFile::create(path);
}

OutputFile* Outputs::file(const std::string& path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? nullptr : found->second.get();
}

bool Outputs::wants_report() const {
  return arguments_.json || !arguments_.reports.empty() || !requirements_.empty() || !arguments_.curve.empty() ||
         !arguments_.group_table.empty() || !arguments_.matrix.empty();
}

void Outputs::commit() {
  if (const OutputFile* summary = file(arguments_.save)) summary->sync();
  for (const auto& [path, file] : files_) file->commit();
}

ExitStatus Outputs::finish(const Document& report) {
  if (!active_) return done;
  std::vector<std::string> failures;
  for (const Requirement& requirement : requirements_) {
    if (const auto failure = requirement.failure_in(report)) failures.push_back(*failure);
  }
  for (const std::string& path : arguments_.reports) {
    const std::string extension = extension_of(path);
    if (extension == ".json") file(path)->append(json_text(report));
    if (extension == ".csv") file(path)->append(csv_text(report));
    if (extension == ".txt") file(path)->append(report_text(report, true));
  }
  commit();
  if (arguments_.json) {
    standard_output().append(json_text(report));
  } else if (!arguments_.quiet || arguments_.reports.empty()) {
    standard_output().append(report_text(report, false));
  }
  if (!arguments_.quiet) std::fputs(warnings_text(report).c_str(), stderr);
  std::ranges::for_each(failures, say);
  return failures.empty() ? done : unmet;
}

}  // namespace scoresweep::detail
