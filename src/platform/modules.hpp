// Heavy libraries live in modules, which are loaded only by a run that needs them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace scoresweep::detail {

/// Whether libraries that are loaded later see a module's symbols, as Open MPI's plug-ins must.
enum class Symbols : std::uint8_t { local, global };

struct ModuleEntry {
  void* function = nullptr;
  std::string problem;  ///< Why there is no function.
};

/// Where modules lie: beside the program or in ../libexec/scoresweep, until Python assigns its own as it starts.
std::vector<std::string>& module_folders();

/// A C function of libscoresweep_NAME.so, from the first of those folders that has it. It stays loaded.
ModuleEntry load_module(const std::string& name, const char* function, Symbols symbols = Symbols::local);

}  // namespace scoresweep::detail
