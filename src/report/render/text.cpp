// A report for a terminal or a log.
#include <algorithm>
#include <ranges>

#include "report/render/escape.hpp"
#include "report/render/render.hpp"

namespace scoresweep::detail::visual {
namespace {

constexpr std::size_t terminal_width = 100;

using Line = std::vector<std::string>;

/// A cell takes so many columns: for its figure, its interval and its mark.
constexpr std::size_t columns_of_a_cell = 3;

/// With `stacked`, an interval leaves its column for a line of its own below.
std::vector<Line> lines_of(const FigureTable& table, bool stacked) {
  std::vector<Line> lines;
  const auto add = [&](const Row& row) {
    Line line, below;
    for (const auto& [text, interval, tone] : row) {
      const std::string bounds = interval.empty() ? "" : '(' + interval + ')';
      line.insert(line.end(), {text == dash ? "-" : printable(text), stacked ? "" : bounds, change_mark(tone)});
      below.insert(below.end(), {stacked ? bounds : "", "", ""});
    }
    lines.push_back(std::move(line));
    if (!std::ranges::all_of(below, &std::string::empty)) lines.push_back(std::move(below));
  };
  if (!table.head.empty()) add(table.head);
  std::ranges::for_each(table.rows, add);
  return lines;
}

/// The first `left` columns are aligned to the left, and the rest to the right. Empty columns take no room.
Line aligned(const std::vector<Line>& lines, std::size_t left) {
  std::vector<std::size_t> widths;
  for (const Line& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (std::size_t column = 0; column < line.size(); ++column)
      widths[column] = std::max(widths[column], display_width(line[column]));
  }
  Line rows;
  for (const Line& line : lines) {
    std::string& row = rows.emplace_back();
    for (std::size_t column = 0; column < line.size(); ++column) {
      const std::string padding(widths[column] - display_width(line[column]), ' ');
      if (widths[column] > 0) row += "  " + (column < left ? line[column] + padding : padding + line[column]);
    }
    row.erase(row.find_last_not_of(' ') + 1);
  }
  return rows;
}

std::string table_text(const FigureTable& table) {
  const auto width = [](const Line& rows) {
    std::size_t widest = 0;
    for (const std::string& row : rows) widest = std::max(widest, display_width(row));
    return widest;
  };
  const Line beside = aligned(lines_of(table, false), columns_of_a_cell * table.names),
             below = aligned(lines_of(table, true), columns_of_a_cell * table.names);
  const bool stacks = width(beside) > terminal_width && width(below) <= terminal_width;
  std::string text = printable(table.title) + '\n';
  for (const std::string& row : stacks ? below : beside) text += row + '\n';
  for (const std::string& item : table.items) text += wrapped(item, "  - ");
  return text + wrapped(table.note, "  ");
}

std::string findings_text(const Findings& findings) {
  std::string text = findings.title + '\n';
  for (const Finding& item : findings.items) {
    const std::string lead = item.mark.empty() ? "  " : "  " + item.mark + "  ";
    text += wrapped(item.text, lead);
    for (const std::string& detail : item.details) text += wrapped(detail, std::string(lead.size(), ' ') + "- ");
  }
  return text + wrapped(findings.note, "  ");
}

}  // namespace

std::string wrapped(const std::string& text, const std::string& lead) {
  const std::string plain = printable(text);
  std::string lines, line = lead;
  for (const auto part : std::views::split(plain, ' ')) {
    const std::string_view word(part.begin(), part.end());
    if (word.empty()) continue;
    if (line.size() > lead.size() && display_width(line) + 1 + display_width(word) > terminal_width) {
      lines += line + '\n';
      line.assign(lead.size(), ' ');
    }
    line.append(line.size() > lead.size() ? " " : "").append(word);
  }
  return line.size() > lead.size() ? lines + line + '\n' : lines;
}

std::string text_of(const ReportModel& model) {
  std::vector<std::string> sections, run;
  if (!model.title.empty()) {
    sections.push_back(printable(model.title) + '\n' + wrapped(joined(model.subject, "; "), "  ") +
                       wrapped(joined({model.advice.mark, model.advice.text}, ": "), "  ") +
                       wrapped(model.verdict, "  "));
  }
  for (const Findings& findings : model.findings) sections.push_back(findings_text(findings));
  for (const FigureTable& table : model.tables) sections.push_back(table_text(table));
  for (const auto& [name, value] : model.run) {
    if (name == "Ran on" || name == "Time" || name == "Memory") run.push_back(value);
  }
  // Only a job that reads rows measures its memory, and only its time is of interest.
  if (run.size() == 3) sections.push_back(wrapped("Ran on " + joined(run, "; "), ""));
  return joined(sections, "\n");
}

}  // namespace scoresweep::detail::visual
