// The values of options that have a syntax of their own. Each throws InputError.
#pragma once

#include "cli/arguments.hpp"

namespace scoresweep::detail {

/// A character, or its name.
char parse_separator(const std::string& text);
char parse_decimal(const std::string& text);
bool parse_header(const std::string& text);
/// A name that iconv knows. An unknown one fails even if no file turns out to be text.
std::string parse_encoding(const std::string& text);
/// I/N; slurm/N for this task of a job array; or "slurm" for this task of a job array or of srun.
Share parse_shard(const std::string& text);

}  // namespace scoresweep::detail
