// All that the rest of the library knows of CUDA. A build without CUDA implements it in absent.cpp.
#pragma once

#include <memory>
#include <vector>

#include "core/backend.hpp"
#include "scoresweep/devices.hpp"

namespace scoresweep::detail {

/// Each GPU, or one unusable entry that says why there is none.
std::vector<Device> describe_gpus();

int gpu_count();
Device describe_gpu(int index);

/// The back end on a GPU: for index -1, the calling thread's current one. A budget of 0 takes most of what is free.
/// Throws MachineError, with the reason, if the GPU is not usable.
std::unique_ptr<Backend> make_cuda_backend(int index, int threads, Index budget);

/// Copies device memory to the host after the work queued on `stream`, and waits.
void copy_to_host(void* host, const void* device, Index bytes, void* stream);

}  // namespace scoresweep::detail
