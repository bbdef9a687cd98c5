// A report as Markdown, with GitHub's tables.
#include "report/render/escape.hpp"
#include "report/render/render.hpp"

namespace scoresweep::detail::visual {
namespace {

std::string strong_mark(Tone tone, const std::string& mark) {
  return mark.empty() ? "" : "**" + signed_mark(tone, mark) + "**";
}

std::string row_of(const Row& cells) {
  std::string line = "|";
  for (const auto& [text, interval, tone] : cells) {
    const std::string figure = markdown_escaped(interval.empty() ? text : (text + " (").append(interval) + ')');
    line += ' ' + joined({figure, strong_mark(tone, change_mark(tone))}, " ") + " |";
  }
  return line + '\n';
}

std::string table_of(const FigureTable& table) {
  std::string text = row_of(table.head) + '|';
  for (std::size_t column = 0; column < table.head.size(); ++column)
    text += column < table.names || (table.explained && column + 1 == table.head.size()) ? ":--|" : "--:|";
  text += '\n';
  for (const Row& row : table.rows) text += row_of(row);
  return text;
}

std::string paragraph(const std::string& text) { return text.empty() ? "" : '\n' + markdown_escaped(text) + '\n'; }

/// Those that lead the report, or the rest.
std::string tables_markdown(const ReportModel& model, bool leading) {
  std::string text;
  for (const FigureTable& table : model.tables) {
    if (table.leads == leading) text += "\n### " + table.title + "\n\n" + table_of(table) + paragraph(table.note);
  }
  return text;
}

std::string findings_markdown(const Findings& findings) {
  std::string text = "\n### " + findings.title + "\n\n";
  for (const Finding& item : findings.items) {
    text += "- " + joined({strong_mark(item.tone, item.mark), markdown_escaped(item.text)}, " ") + '\n';
    for (const std::string& detail : item.details) text += "  - " + markdown_escaped(detail) + '\n';
  }
  return text + paragraph(findings.note);
}

}  // namespace

std::string markdown_of(const ReportModel& model) {
  std::string text = "## " + markdown_escaped(model.title) + '\n';
  if (const Finding& advice = model.advice; !advice.mark.empty())
    text += '\n' + joined({strong_mark(advice.tone, advice.mark), markdown_escaped(advice.text)}, ": ") + '\n';
  text += paragraph(model.verdict) + paragraph(subject_line(model));
  for (const Findings& findings : model.findings) text += findings_markdown(findings);
  text += tables_markdown(model, true);
  if (!model.findings.empty() && !model.headlines.empty()) text += "\n### Headline figures\n";
  bool has_interval = false;
  for (const Headline& headline : model.headlines) has_interval = has_interval || !headline.interval.empty();
  FigureTable headlines{"", "", {"Figure", "Value", model.interval_name, "Meaning"}, {}, 1, true};
  for (const auto& [name, value, interval, meaning, tone] : model.headlines) {
    headlines.rows.push_back({name, value, interval, meaning});
    headlines.rows.back()[1].tone = tone;
  }
  if (!has_interval) {
    headlines.head.erase(headlines.head.begin() + 2);
    for (Row& row : headlines.rows) row.erase(row.begin() + 2);
  }
  if (!headlines.rows.empty()) text += '\n' + table_of(headlines);
  for (const std::string& warning : model.warnings) text += "\n> **Warning:** " + markdown_escaped(warning) + '\n';
  text += tables_markdown(model, false);
  std::string run;
  for (const auto& [name, value] : model.run) {
    if (name == "Command" || name == "Version") run += "- " + name + ": " + markdown_escaped(value) + '\n';
  }
  return run.empty() ? text : text + "\n### How it was made\n\n" + run;
}

}  // namespace scoresweep::detail::visual
