// Groups and clusters of K classes whose arrays are in device memory.
#include <cuda_runtime_api.h>

#include "../support/class_images.hpp"

namespace scoresweep::test {
namespace {

using ClassesOnDevice = OnBackend;
INSTANTIATE_TEST_SUITE_P(, ClassesOnDevice, testing::Values(BackendChoice::cuda), [](const auto&) { return "cuda"; });

TEST_P(ClassesOnDevice, GiveTheIntervalsOfTheHosts) {
  const ClassImages rows(20, 15, 1, true);
  std::vector<std::shared_ptr<void>> owned;
  const auto upload = [&](ArrayView& view, std::size_t width) {
    if (view.size == 0) return;
    void* memory = nullptr;
    ASSERT_EQ(cudaMalloc(&memory, view.size * width), cudaSuccess);
    owned.emplace_back(memory, cudaFree);
    ASSERT_EQ(cudaMemcpy(memory, view.data, view.size * width, cudaMemcpyHostToDevice), cudaSuccess);
    view = ArrayView(memory, view.size, view.type, Memory::device);
  };
  for (const auto& [scored, clustered] : {std::pair(false, true), {true, true}, {true, false}}) {
    auto chosen = options<MulticlassOptions>();
    chosen.bootstrap = 10;
    if (scored) chosen.top_k = {2};
    MulticlassOptions on_cpu = chosen;
    on_cpu.backend = BackendChoice::cpu;
    MulticlassBatch batch = rows.batch(scored);
    if (!clustered) batch.groups = batch.clusters = {};
    const auto want = evaluate<MulticlassEvaluator>(on_cpu, batch);
    for (ArrayView* view : {&batch.labels, &batch.predicted, &batch.scores.values}) upload(*view, 4);
    for (ArrayView* view : {&batch.weights, &batch.groups, &batch.clusters}) upload(*view, 8);
    expect_same_intervals(evaluate<MulticlassEvaluator>(chosen, batch), want);
  }
}

}  // namespace
}  // namespace scoresweep::test
