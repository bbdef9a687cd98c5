// A report's model and its plots, laid out.
#pragma once

#include <array>

#include "report/model/model.hpp"
#include "report/plot/family.hpp"

namespace scoresweep::detail::visual {

/// `family` has the curves that the plots' tracks are of.
std::string html_of(const ReportModel& model, const std::vector<Plot>& plots, const Family& family);
std::string markdown_of(const ReportModel& model);
/// Without the warnings, which may go to another stream. No character but the newline is a control.
std::string text_of(const ReportModel& model);

/// `text` wrapped to the width of a terminal, after `lead`.
std::string wrapped(const std::string& text, const std::string& lead);

/// A mark after a sign for its tone, such as a cross. Empty if the mark is.
inline std::string signed_mark(Tone tone, const std::string& mark) {
  constexpr std::array signs{"", "\u2713 ", "! ", "\u2717 "};
  return mark.empty() ? "" : signs[static_cast<std::size_t>(tone)] + mark;
}

inline std::string subject_line(const ReportModel& model) { return joined(model.subject, " \u00b7 "); }

/// The threshold explorer's elements and counts, for explorer.js. Empty if there is no curve.
std::string explorer_html(const Family& family);

/// page.css and explorer.js, which the build embeds.
std::string_view page_style();
std::string_view page_script();

}  // namespace scoresweep::detail::visual
