// Comparisons of K-class models whose arrays are already in device memory.
#include <cuda_runtime_api.h>

#include "../support/contest.hpp"

namespace scoresweep::test {
namespace {

using LeaderboardOnDevice = OnBackend;
INSTANTIATE_TEST_SUITE_P(, LeaderboardOnDevice, testing::Values(BackendChoice::cuda),
                         [](const auto&) { return "cuda"; });

TEST_P(LeaderboardOnDevice, GivesTheFiguresOfTheHost) {
  Contest contest(300, 7, 3);
  contest.weights = draws<double>(300, {0, 1, 2, NAN}, 3);
  contest.clusters = integers(300, 25, 4);
  contest.scores[1][30] = NAN;
  auto chosen = contest.options(BackendChoice::cpu);
  chosen.missing = Missing::drop;
  MulticlassCompareBatch batch = contest.batch();
  batch.scores[1].inner = 100;
  const auto want = evaluate<MulticlassCompareEvaluator>(chosen, batch);

  std::vector<std::shared_ptr<void>> owned;
  const auto move_to_device = [&](ArrayView& view) {
    const std::size_t bytes = view.size * (view.type == DataType::f64 ? 8 : 4);
    void* memory = nullptr;
    ASSERT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
    owned.emplace_back(memory, cudaFree);
    ASSERT_EQ(cudaMemcpy(memory, view.data, bytes, cudaMemcpyHostToDevice), cudaSuccess);
    view = {memory, view.size, view.type, Memory::device};
  };
  chosen.backend = GetParam();
  for (ArrayView* view : {&batch.scores[1].values, &batch.labels, &batch.weights, &batch.clusters}) {
    move_to_device(*view);
    expect_same_contest(evaluate<MulticlassCompareEvaluator>(chosen, batch), want);
  }
}

}  // namespace
}  // namespace scoresweep::test
