// Keeps users' text as text, in each form that it is written in.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "platform/text.hpp"
#include "scoresweep/binary.hpp"
#include "scoresweep/multiclass.hpp"

namespace scoresweep::detail {

/// Valid UTF-8 with "?" for each control and stray byte.
std::string printable(std::string_view text);
/// The same, but newlines stay.
std::string printable_lines(std::string_view text);

/// For the text or a quoted attribute of HTML or SVG.
std::string xml_escaped(std::string_view text);

/// For a paragraph or a table's cell. Nor does it make the links, mentions and emoji that code hosts add.
std::string markdown_escaped(std::string_view text);

/// Puts an apostrophe before what a spreadsheet would run: "=1+2" becomes "'=1+2". Numbers such as "-1" stay.
std::string without_formula(std::string_view cell);
/// The reverse.
std::string_view with_formula(std::string_view cell);

std::vector<std::string> without_formulas(std::vector<std::string> names);
/// A sink that passes groups on to `sink`, with such names.
GroupSink without_formulas(GroupSink sink);
MulticlassGroupSink without_formulas(MulticlassGroupSink sink);

}  // namespace scoresweep::detail
