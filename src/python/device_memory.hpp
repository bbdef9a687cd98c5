// What other libraries' device arrays need of CUDA. A build without it has device_memory_absent.cpp.
#pragma once

#include <memory>
#include <vector>

#include "core/portable.hpp"

namespace scoresweep::detail::python {

inline constexpr int most_axes = 8;

int current_device();
/// The GPU that has this address, or -1 if the host has.
int device_of(const void* address);
/// Makes a GPU current until the result goes.
std::shared_ptr<void> enter_device(int device);

// These act on the current GPU.

/// Makes later work on `follower` wait for the work now queued on `leader`.
void order_streams(void* leader, void* follower);
void wait_for(void* stream);

struct Strided {
  const void* data = nullptr;
  int item_bytes = 0;
  std::vector<Index> shape;
  std::vector<Index> strides;  ///< In bytes.
};

/// A copy in C order, which is made and freed in the order of `stream`.
std::shared_ptr<void> pack(const Strided& array, void* stream);

}  // namespace scoresweep::detail::python
