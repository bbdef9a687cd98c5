// The values of options that are more than a plain number or word. Each throws InputError, naming `flag`.
#pragma once

#include "cli/arguments.hpp"

namespace scoresweep::detail {

double parse_real(const std::string& flag, const std::string& text);
Number parse_count(const std::string& flag, const std::string& text);
/// A whole number from `least` to `most`, which may be written as 1e9.
Index parse_whole(const std::string& flag, const std::string& text, Index least, Index most);
/// Such as 512M or 1.5GiB. The units are powers of 1024.
Index parse_bytes(const std::string& flag, const std::string& text);
/// A character, or its name.
char parse_separator(const std::string& text);
char parse_decimal(const std::string& text);
/// I/N, or "slurm" for this task of a job array or of srun.
Share parse_shard(const std::string& text);

}  // namespace scoresweep::detail
