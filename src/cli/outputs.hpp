// Everything a command writes. Files are opened before the work starts, and appear together when it has succeeded.
#pragma once

#include <chrono>
#include <map>

#include "cli/arguments.hpp"
#include "cli/plot_folder.hpp"
#include "engine/store/file.hpp"
#include "report/gates.hpp"
#include "report/model/curve_data.hpp"

namespace scoresweep::detail {

enum ExitStatus : std::uint8_t { done = 0, unmet = 1, bad_input = 2, machine_failed = 3 };

/// Standard output, as a file whose failures are reported.
File& standard_output();

/// Prints "scoresweep: ..." on standard error, with no control character but the newline.
void say(const std::string& message);

/// The seconds that each phase of a run takes.
class Stopwatch {
 public:
  /// Ends the phase that began with the last call.
  void lap(const std::string& phase);
  /// The `run` object that every report has.
  Document run(const Arguments& arguments, const std::string& backend, const std::vector<std::string>& inputs) const;

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
  Document phases_ = Document::object();
};

class Outputs {
 public:
  /// Throws InputError if a file cannot be written, has an unknown format, is named twice or is one of `inputs`.
  /// Unless `active`, as on all ranks but the first, it writes nothing.
  Outputs(OutputArguments arguments, const std::vector<std::string>& inputs, bool active = true);

  /// Throws InputError for an output or a gate that the report cannot serve. `outline` is as `outline_of` makes it.
  void expect(const Document& outline) const;

  /// The file for one of the arguments' paths. Null if that is empty, or this is not active.
  OutputFile* file(const std::string& path) const;
  /// Whether `finish` draws curves, and so needs their data. It is the same on every rank.
  bool wants_plots() const;

  /// Adds the title and the gates to the report, writes it everywhere and commits every file.
  ExitStatus finish(Document& report, const CurveData& curves = {});
  void commit();

 private:
  void open(const std::string& flag, const std::string& path, const std::vector<std::string>& extensions);
  void require_unused(const std::string& flag, const std::string& path) const;
  void write_plots(const Document& report, const CurveData& curves);
  void draw_in_terminal(const Document& report, const CurveData& curves) const;

  OutputArguments arguments_;
  std::vector<std::string> inputs_;
  bool active_;
  Gates gates_;
  std::unique_ptr<PlotFolder> plot_folder_;  ///< It outlives the files in it.
  std::map<std::string, std::unique_ptr<OutputFile>> files_;
};

}  // namespace scoresweep::detail
