// Which GPUs there are, and why one cannot be used. Only the GPU that a job has chosen is started.
#include <fmt/format.h>

#include "cuda_backend.hpp"
#include "host/architectures.hpp"
#include "parts.hpp"

namespace scoresweep::detail {
namespace gpu {
namespace {

struct GpuCount {
  int count = 0;
  std::string reason;   ///< Why there is none.
  bool broken = false;  ///< There is a driver, and it does not work for us.
};

/// 0 if there is none.
int driver_version() {
  int version = 0;
  succeeded(cudaDriverGetVersion(&version));
  return version;
}

GpuCount count_gpus() {
  int count = 0;  // with no driver, the runtime leaves it unset
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (succeeded(status) && count > 0) return {count};
  const int driver = driver_version();
  if (driver == 0 || status == cudaErrorStubLibrary) return {0, "no NVIDIA driver is installed"};
  if (status == cudaSuccess || status == cudaErrorNoDevice) return {0, "no GPU is visible"};
  std::string reason = cudaGetErrorString(status);
  if (status == cudaErrorInsufficientDriver) {
    reason = fmt::format("the driver supports CUDA {}, and this build needs {}; update the NVIDIA driver",
                         driver / 1000, CUDART_VERSION / 1000);
  }
  if (status == cudaErrorInitializationError) reason += "; CUDA cannot be used after a fork, so start workers by spawn";
  return {0, reason, true};
}

int capability_of(int index) {
  return 10 * device_attribute(cudaDevAttrComputeCapabilityMajor, index) +
         device_attribute(cudaDevAttrComputeCapabilityMinor, index);
}

KernelCode code_on(int index) { return code_for(SCORESWEEP_CUDA_ARCHITECTURES, capability_of(index)); }

std::string lacks_code(int index, cudaError_t status) {
  const int capability = capability_of(index);
  return fmt::format("{} (compute capability {}.{}); if the build lacks that, set CMAKE_CUDA_ARCHITECTURES",
                     cudaGetErrorString(status), capability / 10, capability % 10);
}

std::string cannot_compile(int index, int driver) {
  return fmt::format(
      "the driver supports CUDA {}.{}, and needs {}.{} to compile this build's kernels for the card; update the NVIDIA "
      "driver, or build with CMAKE_CUDA_ARCHITECTURES={}",
      driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, capability_of(index));
}

/// Why the GPU cannot be used, as far as can be told without a context. Empty if it can.
std::string evident_problem(int index) {
  if (device_attribute(cudaDevAttrComputeMode, index) == cudaComputeModeProhibited)
    return "its compute mode is prohibited";
  const KernelCode code = code_on(index);
  if (code == KernelCode::none) return lacks_code(index, cudaErrorNoKernelImageForDevice);
  const int driver = driver_version();
  return needs_newer_driver(code, driver, CUDART_VERSION) ? cannot_compile(index, driver) : "";
}

/// The same, from starting the GPU and loading a kernel.
std::string problem_in_use(int index) {
  if (std::string problem = evident_problem(index); !problem.empty()) return problem;
  const DeviceScope scope(index);
  const cudaError_t status = probe_kernels();
  return succeeded(status) ? "" : lacks_code(index, status);
}

Device describe(int index, std::string (*find_problem)(int)) {
  Device device{"cuda", index, "", 0, false, ""};
  try {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "describing itself");
    device.name = properties.name;
    device.memory_bytes = properties.totalGlobalMem;
    device.reason = find_problem(index);
    device.usable = device.reason.empty();
  } catch (const MachineError& error) {
    const std::string_view message = error.what();
    device.reason = message.substr(0, message.find('\n'));
  }
  return device;
}

}  // namespace

int start_gpu(int index) {
  const GpuCount gpus = count_gpus();
  if (gpus.broken) throw MachineError(gpus.reason);
  if (gpus.count == 0) throw NoGpu(gpus.reason);
  if (index >= gpus.count) throw MachineError(fmt::format("there is no GPU {}; the last is {}", index, gpus.count - 1));
  const Device device = describe_gpu(index < 0 ? current_device() : index);
  if (!device.usable) throw MachineError(device.reason);
  return device.index;
}

std::string compilation_note(int index) {
  if (code_on(index) != KernelCode::ptx) return {};
  const int capability = capability_of(index);
  return fmt::format(
      "This build has no machine code for compute capability {}.{}, so the driver compiles the kernels when they are "
      "first used, which can take a minute, and then caches them. To avoid that, build with "
      "CMAKE_CUDA_ARCHITECTURES={}.",
      capability / 10, capability % 10, capability);
}

}  // namespace gpu

std::vector<Device> describe_gpus() {
  const gpu::GpuCount gpus = gpu::count_gpus();
  if (gpus.count == 0) return {{"cuda", -1, "", 0, false, gpus.reason}};
  std::vector<Device> found(gpus.count);
  for (int index = 0; index < gpus.count; ++index) found[index] = gpu::describe(index, gpu::evident_problem);
  return found;
}

int gpu_count() { return gpu::count_gpus().count; }

Device describe_gpu(int index) { return gpu::describe(index, gpu::problem_in_use); }

}  // namespace scoresweep::detail
