// Curves and group tables, streamed to files.
#pragma once

#include <functional>

#include "scoresweep/binary.hpp"
#include "store/file.hpp"

namespace scoresweep::detail {

struct CurveFormat {
  bool npy = false;                  ///< A structured array; otherwise CSV.
  std::vector<std::string> classes;  ///< None for a single curve.
  DataType score_type = DataType::f64;
};

/// Writes what `produce` gives its sink.
void write_curves(File& file, const CurveFormat& format, const std::function<void(const CurveSink&)>& produce);
void write_group_table(File& file, const std::function<void(const GroupSink&)>& produce);

}  // namespace scoresweep::detail
