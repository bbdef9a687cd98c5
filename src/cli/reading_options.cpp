// The options that say how files are read.
#include "cli/option_builder.hpp"

namespace scoresweep::detail {

void add_reading_options(OptionBuilder& /*b*/, TableOptions& /*options*/) {}

}  // namespace scoresweep::detail
