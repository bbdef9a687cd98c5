// Groups and clusters whose ids are already in device memory.
#include <cuda_runtime_api.h>

#include "../support/sample.hpp"

namespace scoresweep::test {
namespace {

using GroupsOnDevice = OnBackend;
INSTANTIATE_TEST_SUITE_P(, GroupsOnDevice, testing::Values(BackendChoice::cuda), [](const auto&) { return "cuda"; });

TEST_P(GroupsOnDevice, GiveTheFiguresOfTheHosts) {
  constexpr std::size_t rows = 2000;
  const auto sample = probabilities(rows, 20, 1), other = probabilities(rows, 50, 2);
  const auto weights = draws<float>(rows, {0, 1, 2, NAN}, 3);
  const auto requests = integers<std::int64_t>(rows, 200, 4);
  std::vector<std::int16_t> users(rows);
  for (std::size_t row = 0; row < rows; ++row) users[row] = weights[row] > 0 ? requests[row] % 30 : 99;

  std::vector<std::shared_ptr<void>> owned;
  const auto uploaded = [&](ArrayView view, std::size_t width) {
    void* memory = nullptr;
    EXPECT_EQ(cudaMalloc(&memory, rows * width), cudaSuccess);
    EXPECT_EQ(cudaMemcpy(memory, view.data, rows * width, cudaMemcpyHostToDevice), cudaSuccess);
    owned.emplace_back(memory, cudaFree);
    return ArrayView(memory, rows, view.type, Memory::device);
  };
  auto chosen = options<CompareOptions>();
  chosen.names = {"a", "b"};
  chosen.missing = Missing::drop;
  chosen.top_k = {3};
  CompareOptions on_cpu = chosen;
  on_cpu.backend = BackendChoice::cpu;
  const auto want = evaluate<CompareEvaluator>(
      on_cpu, CompareBatch{{weights}, sample.labels, {sample.scores, other.scores}, {}, {}, requests, users});

  CompareBatch batch{{uploaded(weights, 4)}, uploaded(sample.labels, 1)};
  batch.scores = {uploaded(sample.scores, 4), uploaded(other.scores, 4)};
  batch.clusters = uploaded(users, 2);
  for (const ArrayView groups : {uploaded(requests, 8), ArrayView(requests)}) {
    batch.groups = groups;
    const auto got = evaluate<CompareEvaluator>(chosen, batch);
    EXPECT_NEAR(got.pairs[0].group_roc_auc_difference_ci.low, want.pairs[0].group_roc_auc_difference_ci.low, 1e-12);
    EXPECT_NEAR(got.models[1].group_ndcg.at(3), want.models[1].group_ndcg.at(3), 1e-12);
  }
}

}  // namespace
}  // namespace scoresweep::test
