// The options that say how files are read.
#include "cli/option_builder.hpp"

namespace scoresweep::detail {

void add_reading_options(OptionBuilder& b, TableOptions& options) {
  using Text = OptionBuilder::Text;
  b.text("--id", "COLUMN", options.id, "Pair the rows of the data options' files by this column, not by position");
  b.value("--separator", "CHAR",
          "What parts the cells of text: comma, semicolon, tab, pipe, space or any one character; by default, "
          "whichever fits",
          [&options](Text text) { options.text.separator = parse_separator(text); });
  b.value("--decimal", "point|comma", "The decimal mark of text, for numbers such as 1,234 that leave it open",
          [&options](Text text) { options.text.decimal = parse_decimal(text); });
  b.choice("--header", options.text.header, {{"yes", true}, {"no", false}},
           "Whether text starts with column names; by default, as it appears to");
  b.whole("--skip-lines", "N", options.text.skip_lines, 0, 1'000'000, "Leave out the first lines of each text file");
}

}  // namespace scoresweep::detail
