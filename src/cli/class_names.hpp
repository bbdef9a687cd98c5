// The value of --class-names, which is a list or a file.
#pragma once

#include "cli/arguments.hpp"

namespace scoresweep::detail {

/// If --class-names names a file, puts the file's lines in its place. Throws InputError.
void read_class_names(Arguments& arguments);

}  // namespace scoresweep::detail
