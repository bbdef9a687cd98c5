// Pairs the files of different options by their names.
#pragma once

#include "io/dataset/choice.hpp"

namespace scoresweep::detail {

/// A path less its extension, and less a .gz or .zst after that.
std::string without_extension(const std::string& path);

/// Under `PairBy::name`, puts each request's files in the order of their partners among the first request's. An absent
/// mask is an empty path. Throws InputError for any other file that has no partner.
void pair_files(std::span<ResolvedRequest> requests, const TableOptions& options);

}  // namespace scoresweep::detail
