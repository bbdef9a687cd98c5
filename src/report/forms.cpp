#include "report/forms.hpp"

#include "report/model/findings.hpp"
#include "report/plot/plots.hpp"
#include "report/render/render.hpp"

namespace scoresweep::detail {

using namespace visual;

std::string warnings_text(const Document& report) {
  std::string text;
  for (const Node warning : Node(report)["warnings"].items()) text += wrapped(warning.text(), "Warning: ");
  return text;
}

std::vector<std::string> gate_complaints(const Document& report) {
  constexpr std::size_t most_failures = 10;
  std::vector<std::string> complaints;
  for (const Node gate : Node(report)["gates"].items()) {
    const std::string failures = joined(failures_of(gate, most_failures), "\n  ");
    if (!failures.empty()) complaints.push_back(gate["condition"].text() + " is not met: " + failures);
  }
  return complaints;
}

std::string report_text(const Document& report, bool with_warnings) {
  const std::string text = text_of(model_of(Node(report), in_text, std::string::npos));
  return with_warnings ? joined({text, warnings_text(report)}, "\n") : text;
}

std::string html_text(const Document& report, const CurveData& curves) {
  constexpr std::size_t most_bytes = 1'900'000;
  const Node root(report);
  const Family family = main_family(root, curves);
  const std::vector<Plot> plots = plots_of(root, family, curves);
  // The plots have a bound of their own. Long tables of long names give way until the page fits.
  for (std::size_t most_rows = 1024;; most_rows /= 4) {
    std::string page = html_of(model_of(root, in_page, most_rows), plots, family);
    if (page.size() <= most_bytes || most_rows <= 4) return page;
  }
}

std::string markdown_text(const Document& report) {
  constexpr std::size_t most_rows = 12;
  return markdown_of(model_of(Node(report), in_markdown, most_rows));
}

std::vector<NamedSvg> svg_plots(const Document& report, const CurveData& curves) {
  const Node root(report);
  std::vector<NamedSvg> files;
  for (const Plot& plot : plots_of(root, main_family(root, curves), curves))
    files.push_back({plot.about.name, svg_file(plot)});
  return files;
}

std::string terminal_plots(const Document& report, const CurveData& curves, const Terminal& terminal) {
  return terminal_text(main_family(Node(report), curves), terminal);
}

}  // namespace scoresweep::detail
