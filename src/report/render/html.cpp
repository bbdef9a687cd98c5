// The page. Text reaches it through `element`, which escapes it.
#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>

#include "report/render/escape.hpp"
#include "report/render/render.hpp"

namespace scoresweep::detail::visual {
namespace {

/// The policy has the browser refuse every request, whatever the page might hold.
constexpr const char* page_start = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
)";

/// Nothing, if there is no text.
std::string element(const std::string& tag, const std::string& text, const std::string& kind = "") {
  if (text.empty()) return "";
  return '<' + tag + (kind.empty() ? ">" : " class=\"" + kind + "\">") + xml_escaped(text) + "</" + tag + '>';
}

std::string facts_html(const std::vector<Fact>& facts, const std::string& kind) {
  std::string html;
  for (const auto& [name, value] : facts)
    html += "<div>" + element("dt", name) + element("dd", value, name == "Command" ? "command" : "") + "</div>";
  return html.empty() ? "" : "<dl class=\"" + kind + "\">" + html + "</dl>\n";
}

std::string section(const std::string& id, const std::string& title, const std::string& html) {
  return html.empty() ? "" : "<section id=\"" + id + "\">" + element("h2", title) + '\n' + html + "</section>\n";
}

std::string class_of(Tone tone) {
  constexpr std::array names{"plain", "good", "doubtful", "bad"};
  return names[static_cast<std::size_t>(tone)];
}

std::string mark_html(Tone tone, const std::string& mark) {
  return element("b", signed_mark(tone, mark), "mark " + class_of(tone));
}

std::string advice_html(const Finding& advice) {
  if (advice.mark.empty()) return "";
  return "<p class=\"advice " + class_of(advice.tone) + "\">" +
         element("strong", signed_mark(advice.tone, advice.mark) + (advice.text.empty() ? "" : ":")) + ' ' +
         xml_escaped(advice.text) + "</p>\n";
}

/// All but the first few are folded away, so that they leave the first screen to the other findings.
std::string details_html(const std::vector<std::string>& details) {
  constexpr std::size_t most_unfolded = 2;
  std::string shown, folded;
  for (std::size_t index = 0; index < details.size(); ++index)
    (index < most_unfolded ? shown : folded) += element("li", details[index]);
  return (shown.empty() ? "" : "<ul>" + shown + "</ul>") +
         (folded.empty() ? "" : "<details><summary>The rest</summary><ul>" + folded + "</ul></details>");
}

std::string findings_html(const std::vector<Findings>& all) {
  std::string html;
  for (const Findings& findings : all) {
    html += "<section id=\"" + findings.name + "\">" + element("h2", findings.title) + "<ul>\n";
    for (const Finding& item : findings.items) {
      html += "<li>" + mark_html(item.tone, item.mark) + " <div>" + xml_escaped(item.text) +
              details_html(item.details) + "</div></li>\n";
    }
    html += "</ul>" + element("p", findings.note, "meaning") + "</section>\n";
  }
  return html.empty() ? "" : "\n<div class=\"findings\">" + html + "</div>";
}

std::string header_html(const ReportModel& model, const std::string& lead) {
  std::string html = "<header>" + element("h1", model.title) + element("p", subject_line(model), "subject") +
                     advice_html(model.advice) + element("p", model.verdict, "verdict") + findings_html(model.findings);
  if (!lead.empty()) html += "\n<div class=\"lead\">" + lead + "</div>";
  html += "\n<dl class=\"headlines\">\n";
  for (const auto& [name, value, interval, meaning, tone] : model.headlines) {
    html += "<div>" + element("dt", name) + "<dd class=\"value\">" +
            joined({xml_escaped(value), mark_html(tone, change_mark(tone))}, " ") + "</dd>";
    if (!interval.empty())
      html += "<dd class=\"interval\">" + element("small", model.interval_name) + element("span", interval) + "</dd>";
    html += element("dd", meaning, "meaning") + "</div>\n";
  }
  html += "</dl>\n";
  if (!model.warnings.empty()) {
    html += R"(<ul class="warnings" aria-label="Warnings">)";
    for (const std::string& warning : model.warnings) html += element("li", warning);
    html += "</ul>\n";
  }
  return html + "</header>\n";
}

/// Radio buttons choose among the views, so that this needs no script.
std::string figure_html(std::span<const Plot> views) {
  const Plot& first = views.front();
  std::string start = first.height > 1.4 * plot_width ? R"(<figure class="tall">)" : "<figure>";
  if (first.width > plot_width)
    start = R"(<figure class="wide" style="--width: )" + std::to_string(std::lround(first.width)) + "px\">";
  std::string html = start + element("h3", first.about.title);
  for (const Plot& plot : views.size() > 1 ? views : std::span<const Plot>()) {
    const std::string id = "view-" + plot.about.name;
    html.append(R"(<input type="radio" name=")").append(first.about.name).append("\" id=\"").append(id);
    html.append(&plot == &first ? "\" checked>" : "\">").append("<label for=\"").append(id).append("\">");
    html.append(xml_escaped(plot.about.view)).append("</label>");
  }
  for (const Plot& plot : views)
    html += "\n<div class=\"view\">" + svg_element(plot) + element("p", plot.about.caption, "meaning") + "</div>";
  return html + "</figure>\n";
}

std::string plots_html(const std::vector<Plot>& plots) {
  std::string html;
  for (auto begin = plots.begin(), end = begin; begin != plots.end(); begin = end) {
    ++end;
    while (end != plots.end() && !end->about.view.empty() && end->about.title == begin->about.title) ++end;
    if (!begin->about.leads) html += figure_html({begin, end});
  }
  return html.empty() ? "" : "<div class=\"plots\">\n" + html + "</div>\n";
}

std::string row_html(const FigureTable& table, const Row& cells, bool is_head) {
  std::string html = "<tr>";
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const bool is_meaning = table.explained && column + 1 == cells.size();
    const std::string tag = is_head ? "th" : "td";
    html += '<' + tag + (column < table.names ? " class=\"name\"" : is_meaning ? " class=\"meaning\"" : "");
    if (!is_head && !is_meaning && !(table.explained && column == 0))
      html += " data-head=\"" + xml_escaped(table.head[column].text) + '"';
    const Tone tone = cells[column].tone;
    html += '>' + joined({mark_html(tone, change_mark(tone)), xml_escaped(cells[column].text)}, " ");
    if (!cells[column].interval.empty()) html += ' ' + element("small", '(' + cells[column].interval + ')');
    html += "</" + tag + '>';
  }
  return html + "</tr>\n";
}

/// The pixels that a table needs to show its columns side by side, with the sizes and padding of page.css.
double least_width(const FigureTable& table) {
  constexpr double size = 14.4, small = 12, bold = 1.1, padding = 16, scroll_bar = 16;
  constexpr double least_name = 60, unbroken_name = 120, least_meaning = 180;
  double total = scroll_bar;
  for (std::size_t column = 0; column < table.head.size(); ++column) {
    double width = 0;
    for (const auto word : std::views::split(table.head[column].text, ' '))
      width = std::max(width, bold * text_width({word.begin(), word.end()}, size));
    for (const Row& row : table.rows) {
      const auto& [text, interval, tone] = row[column];
      const double mark = bold * text_width(signed_mark(tone, change_mark(tone)), size);
      width = std::max({width, mark + text_width(text, size), text_width('(' + interval + ')', small)});
    }
    if (column < table.names) width = std::clamp(width, least_name, unbroken_name);
    total += padding + (table.explained && column + 1 == table.head.size() ? least_meaning : width);
  }
  return total;
}

/// Where it has less room than it needs, page.css makes each row a card. The font size carries that need to it.
std::string table_html(const FigureTable& table) {
  constexpr std::size_t most_unscrolled_rows = 40;
  std::string html = "<article>" + element("h3", table.title) + element("p", table.note, "meaning") +
                     "<div class=\"scroll" + (table.rows.size() > most_unscrolled_rows ? " long" : "") +
                     "\" style=\"font-size: " + std::to_string(std::lround(std::ceil(least_width(table) / 10))) +
                     R"(px" tabindex="0" role="region" aria-label=")" + xml_escaped(table.title) + "\"><table" +
                     (table.explained ? " class=\"explained\"" : "") + ">\n<thead>" +
                     row_html(table, table.head, true) + "</thead><tbody>\n";
  for (const Row& row : table.rows) html += row_html(table, row, false);
  return html + "</tbody></table></div>" + facts_html(table.meanings, "meanings") + "</article>\n";
}

}  // namespace

std::string html_of(const ReportModel& model, const std::vector<Plot>& plots, const Family& family) {
  const std::string explorer = explorer_html(family);
  std::string lead, tables;
  for (const FigureTable& table : model.tables) (table.leads ? lead : tables) += table_html(table);
  for (const Plot& plot : plots) lead += plot.about.leads ? figure_html({&plot, 1}) : "";
  std::string html =
      page_start + element("title", model.title + (model.subject.empty() ? "" : ": " + subject_line(model)));
  html.append("\n<style>\n").append(page_style()).append("</style>\n</head>\n<body>\n<main>\n");
  html += header_html(model, lead) + section("plots", "Plots", explorer + plots_html(plots)) +
          section("tables", "Tables", tables) + section("run", "How it was made", facts_html(model.run, "facts")) +
          "</main>\n";
  if (!explorer.empty()) html.append("<script>\n").append(page_script()).append("</script>\n");
  return html + "</body>\n</html>\n";
}

}  // namespace scoresweep::detail::visual
