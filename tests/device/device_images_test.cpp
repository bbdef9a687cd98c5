// Whole images, and hard predictions, that are already in device memory.
#include <cuda_runtime_api.h>

#include "../support/definitions.hpp"

namespace scoresweep::test {
namespace {

class ImagesOnDevice : public OnBackend {
 protected:
  template <class T>
  ArrayView copied(const std::vector<T>& values) {
    void* memory = nullptr;
    EXPECT_EQ(cudaMalloc(&memory, values.size() * sizeof(T)), cudaSuccess);
    EXPECT_EQ(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice), cudaSuccess);
    return {owned_.emplace_back(memory, cudaFree).get(), std::ssize(values), data_type_of<T>(), Memory::device};
  }

 private:
  std::vector<std::shared_ptr<void>> owned_;
};
INSTANTIATE_TEST_SUITE_P(, ImagesOnDevice, testing::Values(BackendChoice::cuda), [](const auto&) { return "cuda"; });

TEST_P(ImagesOnDevice, GiveTheFiguresOfTheHosts) {
  auto sample = probabilities(600, 30, 1, 0.05);
  for (std::size_t row = 0; row < 600; ++row) sample.labels[row] *= 2 + row % 5;
  const auto ids = integers(60, 40, 2);
  std::vector<std::int32_t> groups;
  for (const std::int32_t id : ids) groups.insert(groups.end(), 10, id);
  const Definitions want = define_binary(rows_of(sample), 1, groups);

  BinaryOptions chosen = options();
  chosen.negative = "0";
  chosen.group_score = GroupScore::max;
  BinaryBatch batch{{.height = 2, .width = 5}, {}, copied(sample.scores), {}, {}, {}, copied(ids)};
  for (const ArrayView labels :
       {copied(sample.labels), copied(std::vector<float>(sample.labels.begin(), sample.labels.end()))}) {
    batch.labels = labels;
    const BinaryReport got = evaluate(chosen, batch);
    EXPECT_AGREES(got.roc_auc, want.at("roc_auc").at(0));
    EXPECT_AGREES(got.group_score_roc_auc, want.at("group_score_roc_auc").at(0));
  }
  chosen.aupro = 0.3;
  EXPECT_AGREES(evaluate(chosen, batch).aupro, define_aupro(rows_of(sample), 2, 5, 0.3));
}

TEST_P(ImagesOnDevice, PredictedMasksCanBeCompared) {
  const auto truth = integers(300, 2, 3), a = integers(300, 2, 4), b = integers(300, 2, 5);
  auto chosen = options<CompareOptions>();
  chosen.names = {"a", "b"};
  CompareBatch on_host{{}, truth}, on_device{{}, copied(truth)};
  on_host.predicted = {a, b};
  on_device.predicted = {copied(a), copied(b)};
  EXPECT_EQ(evaluate<CompareEvaluator>(chosen, on_device).pairs.at(0).mcnemar_p_value,
            evaluate<CompareEvaluator>(chosen, on_host).pairs.at(0).mcnemar_p_value);
}

}  // namespace
}  // namespace scoresweep::test
