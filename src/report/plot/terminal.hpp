// Curves drawn in characters, with no control sequence, so that they also read well in a job's log.
#pragma once

#include <string>

namespace scoresweep::detail::visual {

struct Family;

struct Terminal {
  int columns = 80;
  bool unicode = false;  ///< Allows Braille patterns, which have eight dots to a character.
};

/// ROC and precision-recall: side by side, or one above the other in a narrow terminal.
std::string terminal_text(const Family& family, const Terminal& terminal);

}  // namespace scoresweep::detail::visual
