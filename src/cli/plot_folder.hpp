// The folder of --plots. What it will hold is known only with the report, so it is checked first and made last.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace scoresweep::detail {

class PlotFolder {
 public:
  /// Throws InputError if the folder could not be made or written to.
  explicit PlotFolder(std::string path);
  PlotFolder(const PlotFolder&) = delete;
  PlotFolder& operator=(const PlotFolder&) = delete;
  /// Removes the folders that `make` made, if they are still empty.
  ~PlotFolder();

  void make();
  std::string path_of(const std::string& name) const;

 private:
  std::string path_;
  std::vector<std::filesystem::path> absent_;  ///< The folder and those above it that did not exist, deepest first.
  bool made_ = false;
};

}  // namespace scoresweep::detail
