// CSV and TSV with a header line.
#pragma once

#include "io/table.hpp"
#include "store/file.hpp"

namespace scoresweep::detail {

/// `start` is what has been read from the file already.
std::unique_ptr<Table> open_csv(const std::shared_ptr<File>& file, std::string_view start, const TableOptions& options);

}  // namespace scoresweep::detail
