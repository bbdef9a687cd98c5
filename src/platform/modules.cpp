#include "platform/modules.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace scoresweep::detail {

std::vector<std::string>& module_folders() {
  static std::vector<std::string> folders = [] {
    std::error_code unknown;
    const std::filesystem::path own = std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path();
    return std::vector<std::string>{own, own.parent_path() / "libexec" / "scoresweep"};
  }();
  return folders;
}

ModuleEntry load_module(const std::string& name, const char* function, Symbols symbols) {
  namespace fs = std::filesystem;
  std::error_code unknown;
  const std::string file = "libscoresweep_" + name + ".so";
  for (const std::string& folder : module_folders()) {
    const fs::path path = fs::path(folder) / file;
    if (!path.is_absolute() || !fs::exists(path, unknown)) continue;
    void* const module = dlopen(path.c_str(), symbols == Symbols::global ? RTLD_NOW | RTLD_GLOBAL : RTLD_LAZY);
    void* const entry = module != nullptr ? dlsym(module, function) : nullptr;
    return {entry, entry != nullptr ? "" : dlerror()};
  }
  return {nullptr, "this build has no " + file};
}

}  // namespace scoresweep::detail
