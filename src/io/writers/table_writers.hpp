// Curves, group tables and slice tables, streamed to files.
#pragma once

#include <algorithm>
#include <functional>

#include "engine/store/file.hpp"
#include "scoresweep/binary.hpp"
#include "scoresweep/multiclass.hpp"

namespace scoresweep::detail {

/// What the files' names may end in.
std::vector<std::string> curve_extensions();
std::vector<std::string> group_table_extensions();

/// Throws InputError if this build cannot write the format of `path`, so that no work is done in vain.
void require_writer(const std::string& path);

struct CurveFormat {
  std::string extension;              ///< One of `curve_extensions`. A .npy file holds a structured array.
  std::vector<std::string> classes;   ///< None for a single curve.
  std::vector<DataType> score_types;  ///< One for each curve.
};

struct GroupFormat {
  std::string extension;            ///< One of `group_table_extensions`.
  std::vector<std::string> models;  ///< None for a single model.

  Index tables() const { return std::max<Index>(std::ssize(models), 1); }
};

/// Gives a model's groups to a sink.
using GroupSource = std::function<void(Index model, const GroupSink&)>;

/// Writes what `produce` gives its sink.
void write_curves(File& file, const CurveFormat& format, const std::function<void(const CurveSink&)>& produce);
void write_group_table(File& file, const GroupFormat& format, const GroupSource& produce);
void write_group_table(File& file, const std::string& extension,
                       const std::function<void(const MulticlassGroupSink&)>& produce);

/// A table that is held whole. It has at least one column of each kind, and all have one length.
struct WholeTable {
  std::vector<std::pair<std::string, std::vector<std::string>>> texts;
  std::vector<std::pair<std::string, std::vector<Number>>> numbers;
};

/// `extension` is one of `group_table_extensions`. A column holds integers only if all its cells are.
void write_whole_table(File& file, const std::string& extension, const WholeTable& table);

}  // namespace scoresweep::detail
