#include "host/handles.hpp"

#include <cudaTypedefs.h>

#include <string>

#include "schema/errors.hpp"

namespace scoresweep::detail::gpu {
namespace {

thread_local int open_scopes = 0;

/// Null if the driver lacks it. Linking the driver instead would stop the program from loading where there is none.
template <class Function>
Function driver_function(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  constexpr unsigned version = 12000;
  succeeded(cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableDefault, nullptr));
#else  // 12.4 can ask only for its own version of a function, which for these three is the same
  succeeded(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, nullptr));
#endif
  return reinterpret_cast<Function>(function);
}

/// cudaSetDevice makes a context, which takes about 500 MB and fails if another process has the device to itself.
/// So if the device has none, the thread is left with no current context, as it was.
void return_to(int device) {
  static const auto get_device = driver_function<PFN_cuDeviceGet_v2000>("cuDeviceGet");
  static const auto get_state = driver_function<PFN_cuDevicePrimaryCtxGetState_v7000>("cuDevicePrimaryCtxGetState");
  static const auto set_context = driver_function<PFN_cuCtxSetCurrent_v4000>("cuCtxSetCurrent");
  CUdevice handle = 0;
  unsigned flags = 0;
  int active = 0;
  const bool known = get_device != nullptr && get_state != nullptr && set_context != nullptr &&
                     get_device(&handle, device) == CUDA_SUCCESS && get_state(handle, &flags, &active) == CUDA_SUCCESS;
  if (known && active == 0) {
    set_context(nullptr);
  } else {
    succeeded(cudaSetDevice(device));
  }
}

}  // namespace

bool succeeded(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

void check(cudaError_t status, std::string_view doing) {
  if (succeeded(status)) return;
  const std::string remedy = status == cudaErrorMemoryAllocation
                                 ? worded("Lower <device_memory>, or pass <backend=cpu>.")
                                 : worded("Check the GPU with <devices()>, or pass <backend=cpu>.");
  throw MachineError("the GPU failed while " + std::string(doing) + ": " + cudaGetErrorString(status) + "\n" + remedy);
}

DeviceScope::DeviceScope(int device, std::nothrow_t) noexcept : status_(cudaGetDevice(&previous_)) {
  if (status_ == cudaSuccess && previous_ != device) {
    status_ = cudaSetDevice(device);
    switched_ = status_ == cudaSuccess;
  }
  if (open_scopes++ == 0) cudaGetLastError();
}

DeviceScope::DeviceScope(int device) : DeviceScope(device, std::nothrow) { check(status_, "being made current"); }

DeviceScope::~DeviceScope() {
  --open_scopes;
  if (switched_) return_to(previous_);
}

int device_attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "describing itself");
  return value;
}

int current_device() noexcept {
  int device = 0;
  succeeded(cudaGetDevice(&device));
  return device;
}

cudaError_t synchronize(cudaStream_t stream) noexcept {
  return succeeded(cudaStreamQuery(stream)) ? cudaSuccess : cudaStreamSynchronize(stream);
}

cudaError_t synchronize_and_destroy(cudaStream_t stream) noexcept {
  succeeded(synchronize(stream));
  return cudaStreamDestroy(stream);
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return Event(event);
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

void order(cudaStream_t first, cudaStream_t second, const Event& event) {
  check(cudaEventRecord(event.get(), first), "ordering streams");
  check(cudaStreamWaitEvent(second, event.get(), 0), "ordering streams");
}

cudaError_t wait_for(const Event& event) noexcept {
  return succeeded(cudaEventQuery(event.get())) ? cudaSuccess : cudaEventSynchronize(event.get());
}

}  // namespace scoresweep::detail::gpu
