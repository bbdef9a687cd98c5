#include "cli/plot_folder.hpp"

#include <unistd.h>

#include <cerrno>

#include "scoresweep/error.hpp"

namespace scoresweep::detail {

namespace fs = std::filesystem;

PlotFolder::PlotFolder(std::string path) : path_(std::move(path)) {
  const auto refuse = [&](const std::string& reason) {
    throw InputError("cannot write --plots " + path_ + ": " + reason + "\nName a folder that you can write to.");
  };
  std::error_code error;
  fs::path place = fs::absolute(path_);
  for (; fs::symlink_status(place, error).type() == fs::file_type::not_found; place = place.parent_path())
    absent_.push_back(place);
  if (!fs::is_directory(place, error)) refuse(error ? error.message() : place.string() + " is not a folder");
  if (access(place.c_str(), W_OK | X_OK) != 0) refuse(std::generic_category().message(errno));
}

PlotFolder::~PlotFolder() {
  if (!made_) return;
  for (const fs::path& folder : absent_) rmdir(folder.c_str());
}

void PlotFolder::make() {
  made_ = true;
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw MachineError("cannot make --plots " + path_ + ": " + error.message() + "\nChoose another folder.");
}

std::string PlotFolder::path_of(const std::string& name) const { return fs::path(path_) / (name + ".svg"); }

}  // namespace scoresweep::detail
