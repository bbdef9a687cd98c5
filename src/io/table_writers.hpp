// Curves and group tables, streamed to files.
#pragma once

#include <functional>

#include "scoresweep/binary.hpp"
#include "store/file.hpp"

namespace scoresweep::detail {

/// What the files' names may end in.
std::vector<std::string> curve_extensions();
std::vector<std::string> group_table_extensions();

/// Throws InputError if this build cannot write the format of `path`, so that no work is done in vain.
void require_writer(const std::string& path);

struct CurveFormat {
  std::string extension;             ///< One of `curve_extensions`. A .npy file holds a structured array.
  std::vector<std::string> classes;  ///< None for a single curve.
  DataType score_type = DataType::f64;
};

/// Writes what `produce` gives its sink.
void write_curves(File& file, const CurveFormat& format, const std::function<void(const CurveSink&)>& produce);
void write_group_table(File& file, const std::string& extension, const std::function<void(const GroupSink&)>& produce);

}  // namespace scoresweep::detail
