// Host batches on their way to the device.
#pragma once

#include <array>
#include <vector>

#include "context.hpp"

namespace scoresweep::detail::gpu {

/// A ring of lanes, each with pinned buffers, device buffers and a stream. While the host fills one lane, the next
/// is on the bus and kernels read the third. Buffers grow to fit the first batches and are then reused.
class Uploader {
 public:
  Uploader(const Context& context, int threads);

  /// Returns a device copy that the context's stream may read until `end_batch`. Waits only if the lane's last
  /// upload has not finished.
  const void* stage(const void* host, Index bytes);
  void end_batch();

 private:
  struct Slot {
    Owner<void*, cudaFreeHost> pinned;
    DeviceArray<std::byte> device;
  };
  struct Lane {
    std::vector<Slot> slots;  ///< One for each array of a batch.
    Event copied, consumed;
    Stream stream;
  };

  const Context& context_;
  int threads_;
  std::array<Lane, 3> lanes_;
  std::size_t lane_ = 0;
  std::size_t slots_used_ = 0;
};

}  // namespace scoresweep::detail::gpu
