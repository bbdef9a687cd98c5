#include "cli/outputs.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "io/source/paths.hpp"
#include "io/table.hpp"
#include "io/writers/table_writers.hpp"
#include "platform/values.hpp"
#include "report/carried.hpp"
#include "report/forms.hpp"
#include "report/model/node.hpp"
#include "report/render/escape.hpp"

namespace scoresweep::detail {
namespace {

/// The width of the terminal at `descriptor`, and whether the user's locale can show more than ASCII.
Terminal terminal_at(int descriptor) {
  const auto setting = [](std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (const char* value = std::getenv(name); value != nullptr && *value != 0) return lower_case(value);
    }
    return std::string();
  };
  Terminal terminal;
  if (winsize size{}; ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) terminal.columns = size.ws_col;
  if (const double columns = parse_double(setting({"COLUMNS"})).value_or(0); columns >= 1 && columns < 10'000)
    terminal.columns = static_cast<int>(columns);
  const std::string locale = setting({"LC_ALL", "LC_CTYPE", "LANG"});
  terminal.unicode = locale.find("utf-8") != std::string::npos || locale.find("utf8") != std::string::npos;
  return terminal;
}

void write_slices(File& file, const std::string& extension, const Document& report) {
  WholeTable table;
  for (const ReportColumn& column : report_columns(report, "slices")) {
    if (column.is_text) {
      std::vector<std::string> texts;
      texts.reserve(column.cells.size());
      for (const Document& cell : column.cells) texts.push_back(visual::Node(cell).text());
      table.texts.emplace_back(column.name, extension == ".csv" ? without_formulas(texts) : texts);
    } else {
      std::vector<Number>& numbers = table.numbers.emplace_back(column.name, std::vector<Number>()).second;
      for (const Document& cell : column.cells) numbers.push_back(visual::Node(cell).number());
    }
  }
  write_whole_table(file, extension, table);
}

}  // namespace

File& standard_output() {
  static File file(dup(STDOUT_FILENO), "standard output");
  return file;
}

void say(const std::string& message) {
  std::fputs(("scoresweep: " + printable_lines(message) + (message.ends_with('\n') ? "" : "\n")).c_str(), stderr);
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
      inputs_(inputs),
      active_(active),
      gates_(arguments_.requirements, arguments_.against.empty() ? Document() : read_report(arguments_.against)) {
  if (!arguments_.against.empty()) inputs_.push_back(arguments_.against);
  if (arguments_.curve_points > 0 && arguments_.curve.empty())
    throw InputError("--curve-points thins a curve file\nName one with --curve.");
  for (const std::string& path : arguments_.reports) open("-o", path, {".html", ".md", ".json", ".txt", ".csv"});
  if (!arguments_.curve.empty()) open("--curve", arguments_.curve, curve_extensions());
  if (!arguments_.group_table.empty()) open("--group-table", arguments_.group_table, group_table_extensions());
  if (!arguments_.slice_table.empty()) open("--slice-table", arguments_.slice_table, group_table_extensions());
  if (!arguments_.matrix.empty()) open("--matrix", arguments_.matrix, {".csv"});
  if (!arguments_.save.empty()) open("--save", arguments_.save, {".sweep"});
  if (arguments_.plots.empty() || !active_) return;
  plot_folder_ = std::make_unique<PlotFolder>(arguments_.plots);
  require_unused("--plots", arguments_.plots);
}

void Outputs::open(const std::string& flag, const std::string& path, const std::vector<std::string>& extensions) {
  if (std::ranges::count(extensions, extension_of(path)) == 0) {
    throw InputError(fmt::format("cannot write {} {}\nIts name must end in {}.", flag, path,
                                 extensions.size() > 1 ? "one of " + listed(extensions) : extensions.front()));
  }
  require_writer(path);
  if (!active_) return;
  require_unused(flag, path);
  files_[path] = OutputFile::create(path);
}

void Outputs::require_unused(const std::string& flag, const std::string& path) const {
  const auto is_input = [&](const std::string& input) {
    return is_same_file(input == "-" ? "/dev/stdin" : input, path);
  };
  if (can_reread(path) && std::ranges::any_of(inputs_, is_input)) {
    throw InputError(fmt::format("{} {} would overwrite an input\nChoose another name.", flag, path));
  }
  for (const auto& [other, file] : files_) {
    if (is_same_file(other, path))
      throw InputError(fmt::format("{} is named for two outputs\nGive {} another name.", path, flag));
  }
}

void Outputs::expect(const Document& outline) const {
  if (!arguments_.slice_table.empty() && visual::Node(outline)["by"].size() == 0)
    throw InputError("--slice-table needs slices\nName their column with --by.");
  gates_.expect(outline);
}

OutputFile* Outputs::file(const std::string& path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? nullptr : found->second.get();
}

bool Outputs::wants_plots() const {
  const auto is_page = [](const std::string& path) { return extension_of(path) == ".html"; };
  return arguments_.plot || !arguments_.plots.empty() || std::ranges::any_of(arguments_.reports, is_page);
}

void Outputs::write_plots(const Document& report, const CurveData& curves) {
  const std::vector<NamedSvg> plots = svg_plots(report, curves);
  if (plots.empty() && !arguments_.quiet) say("this report has nothing for --plots to draw");
  plot_folder_->make();
  for (const auto& [name, text] : plots) {
    const std::string path = plot_folder_->path_of(name);
    open("--plots", path, {".svg"});
    file(path)->append(text);
  }
}

/// With --json it goes to standard error, so that standard output can still be parsed.
void Outputs::draw_in_terminal(const Document& report, const CurveData& curves) const {
  const std::string text = terminal_plots(report, curves, terminal_at(arguments_.json ? STDERR_FILENO : STDOUT_FILENO));
  if (text.empty()) {
    if (!arguments_.quiet)
      say("there is no curve for --plot to draw\nIt needs --score, rows of both classes, and ranking in any --only.");
  } else if (arguments_.json) {
    std::fputs(text.c_str(), stderr);
  } else {
    standard_output().append((standard_output().written() > 0 ? "\n" : "") + text);
  }
}

void Outputs::commit() {
  if (const OutputFile* summary = file(arguments_.save)) summary->sync();
  for (const auto& [path, file] : files_) file->commit();
}

ExitStatus Outputs::finish(Document& report, const CurveData& curves) {
  if (!active_) return done;
  const bool passed = gates_.judge(report);
  if (!arguments_.title.empty()) report["title"] = arguments_.title;
  for (const std::string& path : arguments_.reports) {
    const std::string extension = extension_of(path);
    if (extension == ".json") file(path)->append(json_text(report));
    if (extension == ".csv") file(path)->append(csv_text(report));
    if (extension == ".txt") file(path)->append(report_text(report, true));
    if (extension == ".md") file(path)->append(markdown_text(report));
    if (extension == ".html") file(path)->append(html_text(report, curves));
  }
  if (OutputFile* table = file(arguments_.slice_table))
    write_slices(*table, extension_of(arguments_.slice_table), report);
  if (plot_folder_) write_plots(report, curves);
  commit();
  if (arguments_.json) {
    standard_output().append(json_text(report));
  } else if (!arguments_.quiet || arguments_.reports.empty()) {
    standard_output().append(report_text(report, false));
  }
  if (arguments_.plot) draw_in_terminal(report, curves);
  if (!arguments_.quiet) std::fputs(warnings_text(report).c_str(), stderr);
  std::ranges::for_each(gate_complaints(report), say);
  return passed ? done : unmet;
}

}  // namespace scoresweep::detail
