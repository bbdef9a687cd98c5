// Conditions on batches that are in device memory.
#include <cuda_runtime_api.h>

#include "../support/sample.hpp"

namespace scoresweep::test {
namespace {

ON_EACH_BACKEND(WhereOnDevice);

TEST_P(WhereOnDevice, KeepsTheRowsThatItWouldOnTheHost) {
  if (usable_gpus() == 0) GTEST_SKIP() << "no GPU: " << devices().back().reason;
  std::vector<std::unique_ptr<void, cudaError_t (*)(void*)>> owned;
  const auto on_device = [&]<class T>(const std::vector<T>& values) {
    void* memory = nullptr;
    EXPECT_EQ(cudaMalloc(&memory, values.size() * sizeof(T)), cudaSuccess);
    owned.emplace_back(memory, cudaFree);
    EXPECT_EQ(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice), cudaSuccess);
    return ArrayView(memory, std::ssize(values), data_type_of<T>(), Memory::device);
  };
  const auto sample = probabilities(1001, 100, 1);
  const auto days = integers(1001, 10, 2), shops = integers(1001, 4, 3);
  BinaryOptions filtering = options();
  filtering.where = {"day>=5", "shop!=2"};
  const auto want = evaluate(filtering, BinaryBatch{{.where = {days, shops}}, sample.labels, sample.scores});
  const auto got = evaluate(
      filtering, BinaryBatch{{.where = {on_device(days), shops}}, on_device(sample.labels), on_device(sample.scores)});
  EXPECT_EQ(std::tuple(got.rows, got.rows_filtered, got.roc_auc),
            std::tuple(want.rows, want.rows_filtered, want.roc_auc));
}

}  // namespace
}  // namespace scoresweep::test
