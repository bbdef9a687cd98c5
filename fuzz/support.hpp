// What the fuzzers share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace scoresweep::detail {

/// The path of a file in memory that holds `bytes`, until the next call.
std::string as_file(std::string_view bytes);

/// Reads the first columns of a table in every way that they allow: whole, in small blocks on threads, and in two
/// shards. Aborts if the ways disagree. `choices` picks the options.
void read_every_way(std::string_view bytes, std::uint8_t choices);

/// Each fuzzer defines this. InputError is the one exception that it may let out.
void fuzz(std::string_view bytes);

}  // namespace scoresweep::detail
