#include "uploader.hpp"

#include <cstring>

#include "core/parallel.hpp"

namespace scoresweep::detail::gpu {

Uploader::Uploader(const Context& context, int threads) : context_(context), threads_(threads) {
  const DeviceScope scope(context.device());
  for (Lane& lane : lanes_) {
    lane.copied = make_event();
    lane.consumed = make_event();
    lane.stream = make_stream();
  }
}

const void* Uploader::stage(const void* host, Index bytes) {
  constexpr Index thread_bytes = 1 << 20;  // one core copies far slower than the bus
  const DeviceScope scope(context_.device());
  Lane& lane = lanes_[lane_];
  if (slots_used_ == 0) {
    check(cudaEventSynchronize(lane.copied.get()), "uploading");
    check(cudaStreamWaitEvent(lane.stream.get(), lane.consumed.get(), 0), "uploading");
  }
  if (slots_used_ == lane.slots.size()) lane.slots.emplace_back();
  Slot& slot = lane.slots[slots_used_++];
  if (slot.device.size() < bytes) {
    slot = {};
    void* pinned = nullptr;
    check(cudaMallocHost(&pinned, bytes), "allocating pinned memory");
    slot.pinned.reset(pinned);
    slot.device = context_.array<std::byte>(bytes);
    order(context_.stream(), lane.stream.get(), lane.consumed);
  }
  parallel_spans(bytes, thread_bytes, threads_, [&](Index begin, Index end, int /*worker*/) {
    std::memcpy(static_cast<std::byte*>(slot.pinned.get()) + begin, static_cast<const std::byte*>(host) + begin,
                end - begin);
  });
  check(cudaMemcpyAsync(slot.device.data(), slot.pinned.get(), bytes, cudaMemcpyHostToDevice, lane.stream.get()),
        "uploading");
  order(lane.stream.get(), context_.stream(), lane.copied);
  return slot.device.data();
}

void Uploader::end_batch() {
  if (slots_used_ == 0) return;
  const DeviceScope scope(context_.device());
  check(cudaEventRecord(lanes_[lane_].consumed.get(), context_.stream()), "uploading");
  lane_ = (lane_ + 1) % lanes_.size();
  slots_used_ = 0;
}

}  // namespace scoresweep::detail::gpu
