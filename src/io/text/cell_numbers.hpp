// Numbers as people and spreadsheets write them: with decimal commas, grouped digits and percent signs.
#pragma once

#include <string_view>

#include "io/table.hpp"

namespace scoresweep::detail {

/// How to read 1.234 and 1,234, whose mark may be for decimals or for thousands. Other numbers are unambiguous.
struct NumberStyle {
  char decimal = 0;              ///< The decimal mark, or 0 if it is not known.
  bool stated = false;           ///< By the user, and not inferred from other cells.
  bool point_may_group = false;  ///< The file's separator suggests a locale where a point may mark thousands.
};

/// The decimal mark of a cell that can be read in only one way, or else 0.
char evident_decimal(std::string_view cell);

/// Whether a trimmed cell is a number in any style.
bool looks_like_number(std::string_view cell);

/// A trimmed cell such as 0,5 or 50% as 0.5. Any other, and one that can be read in two ways, stays as it is.
std::string plainly_spelled(std::string cell, const NumberStyle& style);

/// The correctly rounded value of a trimmed cell, or NaN if it is missing. Throws ParseError, naming `column`.
double number_in_cell(std::string_view cell, Kind kind, const NumberStyle& style, std::string_view column);

}  // namespace scoresweep::detail
