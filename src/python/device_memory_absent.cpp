// Device arrays in a build without CUDA.
#include "python/device_memory.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail::python {
namespace {

[[noreturn]] void refuse() {
  throw MachineError(
      "cannot read device memory: this build has no CUDA\nInstall again with nvcc on the PATH, or move the array to "
      "the host.");
}

}  // namespace

int current_device() { refuse(); }
int device_of(const void* /*address*/) { refuse(); }
std::shared_ptr<void> enter_device(int /*device*/) { refuse(); }
void order_streams(void* /*leader*/, void* /*follower*/) { refuse(); }
void wait_for(void* /*stream*/) { refuse(); }
std::shared_ptr<void> pack(const Strided& /*array*/, void* /*stream*/) { refuse(); }

}  // namespace scoresweep::detail::python
