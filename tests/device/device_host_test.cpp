// The CUDA back end as a guest in a process: the caller's memory, errors and current device, and what it keeps.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cstring>

#include "../support/reference.hpp"
#include "host/device_pool.hpp"
#include "host/uploader.hpp"
#include "parts.hpp"

namespace scoresweep::test {
namespace {

namespace gpu = detail::gpu;
using detail::Index;

using DeviceHost = OnBackend;
INSTANTIATE_TEST_SUITE_P(, DeviceHost, testing::Values(BackendChoice::cuda), [](const auto&) { return "cuda"; });

/// A copy of some values in pages of its own, of which the first `pinned_share` is page-locked.
template <class T>
class Pinned {
 public:
  explicit Pinned(const std::vector<T>& values, double pinned_share = 1) : size_(values.size()) {
    data_ = static_cast<T*>(mmap(nullptr, bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::ranges::copy(values, data_);
    const auto pinned_bytes = static_cast<std::size_t>(static_cast<double>(bytes()) * pinned_share);
    EXPECT_EQ(cudaHostRegister(data_, pinned_bytes, cudaHostRegisterDefault), cudaSuccess);
  }
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned() {
    cudaHostUnregister(data_);
    munmap(data_, bytes());
  }

  [[nodiscard]] std::span<T> span() const { return {data_, size_}; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }
  void overwrite() const { std::memset(data_, 0xFF, bytes()); }
  /// Any later read by the simulator ends the process.
  void forbid_reading() const { mprotect(data_, bytes(), PROT_NONE); }

 private:
  std::size_t size_;
  T* data_;
};

bool is_simulated() { return devices().back().name.find("simulated") != std::string::npos; }

BinaryReport on_cpu(const Sample<float>& sample) {
  BinaryOptions options;
  options.backend = BackendChoice::cpu;
  return evaluate(options, sample.batch());
}

Index pool_bytes(cudaMemPoolAttr attribute) {
  std::uint64_t bytes = 0;
  EXPECT_EQ(cudaMemPoolGetAttribute(gpu::DevicePool::current().handle(), attribute, &bytes), cudaSuccess);
  return static_cast<Index>(bytes);
}

TEST_P(DeviceHost, PinnedRowsMayBeOverwrittenAsSoonAsUpdateReturns) {
  const auto sample = probabilities(300'000, 500, 1);
  for (const double pinned_share : {1.0, 0.5}) {
    BinaryOptions small = options();
    small.device_memory = 32 << 20;                   // five batches, so the ring comes round
    small.expected_rows = std::ssize(sample.scores);  // a store that grows would wait by itself
    BinaryEvaluator evaluator(small);
    const Pinned labels(sample.labels, pinned_share);
    const Pinned scores(sample.scores, pinned_share);
    evaluator.update(labels.span(), scores.span());
    labels.overwrite();
    scores.overwrite();
    expect_identical(evaluator.compute(), on_cpu(sample));
  }
}

TEST_P(DeviceHost, PinnedRowsAreNotReadAfterUpdateThrows) {
  const std::vector<std::uint8_t> bytes = integers<std::uint8_t>(200'000, 256, 1);
  std::vector<std::uint8_t> labels = integers<std::uint8_t>(bytes.size(), 2, 2);
  labels[150'000] = 7;
  BinaryOptions small = options();
  small.device_memory = 64 << 20;  // the bad row is in the second batch
  BinaryEvaluator evaluator(small);
  const Pinned scores(bytes);
  EXPECT_EQ(error_from([&] { evaluator.update(labels, scores.span()); }).row(), 150'000);
  scores.forbid_reading();
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

TEST_P(DeviceHost, OnlyLargePinnedArraysAreReadInPlace) {
  if (!is_simulated()) GTEST_SKIP() << "only the simulator reads pinned memory as late as it may";
  const gpu::Context context(0, 0);
  gpu::Uploader uploader(context, 2);
  const auto is_read_late = [&](std::span<std::uint8_t> host) {
    host.back() = 1;
    const auto* const staged = static_cast<const std::uint8_t*>(uploader.stage(host.data(), std::ssize(host)));
    host.back() = 2;
    const bool late = context.read(staged + host.size() - 1) == 2;
    uploader.end_batch();
    return late;
  };
  std::vector<std::uint8_t> pageable(1 << 20);
  const Pinned pinned(pageable);
  EXPECT_TRUE(is_read_late(pinned.span()));
  EXPECT_FALSE(is_read_late(pinned.span().first(1000)));
  EXPECT_FALSE(is_read_late(pageable));
}

TEST_P(DeviceHost, AHandledErrorOfTheCallersIsNotOurs) {
  const auto sample = probabilities(5000, 800, 1);
  const auto fail_and_carry_on = [] {
    void* memory = nullptr;
    ASSERT_EQ(cudaMalloc(&memory, std::size_t{1} << 60), cudaErrorMemoryAllocation);
  };
  fail_and_carry_on();
  BinaryEvaluator evaluator(options());
  fail_and_carry_on();
  evaluator.update(sample.batch());
  fail_and_carry_on();
  expect_reference(evaluator.compute(), rows_of(sample));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_P(DeviceHost, TheCallersDeviceStaysCurrent) {
  if (usable_gpus() < 2) GTEST_SKIP() << "needs two GPUs";
  const auto sample = probabilities(2000, 100, 1);
  for (const int callers : {1, 0}) {
    ASSERT_EQ(cudaSetDevice(callers), cudaSuccess);
    BinaryOptions other = options();
    other.devices = {1 - callers};
    expect_reference(evaluate(other, sample.batch()), rows_of(sample));
    EXPECT_EQ(gpu::current_device(), callers);
  }
}

TEST_P(DeviceHost, ThePoolKeepsAnEighthOfTheCardUntilItIsReleased) {
  if (!gpu::has_memory_pools(0)) GTEST_SKIP() << "this GPU has no memory pools";
  const auto eighth = static_cast<Index>(devices()[1].memory_bytes / 8);
  const Index budget = gpu::Context(0, 0).budget(), large = eighth + (64 << 20);
  {
    const gpu::Context context(0, 0);
    context.allocate(large).reset();
    context.wait();
    EXPECT_GE(pool_bytes(cudaMemPoolAttrReservedMemCurrent), large);
  }
  EXPECT_THAT(pool_bytes(cudaMemPoolAttrReservedMemCurrent), testing::AllOf(testing::Gt(0), testing::Lt(large)));
  EXPECT_GT(gpu::Context(0, 0).budget(), budget - eighth / 2) << "what is kept counts as free";
  release_device_memory();
  EXPECT_EQ(pool_bytes(cudaMemPoolAttrReservedMemCurrent), 0);
}

TEST_P(DeviceHost, ReleasingMemoryLeavesEvaluatorsTheirRows) {
  const auto sample = probabilities(4000, 800, 1);
  BinaryEvaluator evaluator(options());
  evaluator.update(sample.batch(0, 3000));
  release_device_memory();
  evaluator.update(sample.batch(3000, 4000));
  expect_reference(evaluator.compute(), rows_of(sample));
}

TEST_P(DeviceHost, ConnectedGpusReachEachOthersPools) {
  if (usable_gpus() < 2) GTEST_SKIP() << "needs two GPUs";
  gpu::connect_gpus(std::vector{0, 1});
  const gpu::Context source(1, 0), target(0, 0);
  const std::vector<int> values = integers(1000, 1000, 1);
  const auto sent = source.upload(values);
  const auto received = target.array<int>(sent.size());
  source.wait();
  target.copy_from(source, received.data(), sent.data(), sent.size() * Index{sizeof(int)});
  EXPECT_EQ(target.download(received.data(), received.size()), values);

  int peers = 0;
  ASSERT_EQ(cudaDeviceCanAccessPeer(&peers, 1, 0), cudaSuccess);
  if (!is_simulated() || !gpu::has_memory_pools(0)) return;  // real peers may have failed their trial copy
  cudaMemAccessFlags flags{};
  cudaMemLocation second{cudaMemLocationTypeDevice, 1};
  ASSERT_EQ(cudaMemPoolGetAccess(&flags, gpu::DevicePool::current().handle(), &second), cudaSuccess);
  EXPECT_EQ(flags, peers != 0 ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone);
}

TEST_P(DeviceHost, AnAbandonedReadbackDoesNotWriteIntoTheNextOnesMemory) {
  const gpu::Context first(0, 0), second(0, 0);
  const auto one = first.upload(std::vector<detail::Count>{1}), two = second.upload(std::vector<detail::Count>{2});
  gpu::Readback{first}.request(one.data());
  gpu::Readback later(second);
  later.request(two.data());
  second.wait();
  first.wait();
  EXPECT_EQ(later.take(), 2);
}

}  // namespace
}  // namespace scoresweep::test
