// Batches that are already in device memory. Both back ends take them.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include "support/reference.hpp"

namespace scoresweep::test {
namespace {

/// Uploads on a stream of its own without waiting, as a framework would.
class DeviceInput : public testing::TestWithParam<BackendChoice> {
 protected:
  void SetUp() override {
    if (usable_gpus() == 0) GTEST_SKIP() << "no GPU: " << devices().back().reason;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess);
  }
  void TearDown() override {
    if (stream_ == nullptr) return;
    EXPECT_EQ(cudaStreamSynchronize(stream_), cudaSuccess);
    for (const auto& [memory, bytes] : owned_) cudaFree(memory);
    cudaStreamDestroy(stream_);
  }

  template <class T>
  ArrayView upload(const std::vector<T>& values) {
    auto& [memory, bytes] = owned_.emplace_back(nullptr, values.size() * sizeof(T));
    EXPECT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
    EXPECT_EQ(cudaMemcpyAsync(memory, values.data(), bytes, cudaMemcpyHostToDevice, stream_), cudaSuccess);
    return {memory, std::ssize(values), data_type_of<T>(), Memory::device};
  }

  /// Overwrites the batch in stream order as soon as `update` returns.
  template <class TaskEvaluator, class TaskOptions, class Batch>
  auto run(TaskOptions options, Batch batch) {
    options.backend = GetParam();
    batch.stream = stream_;
    TaskEvaluator evaluator(options);
    evaluator.update(batch);
    for (const auto& [memory, bytes] : owned_) cudaMemsetAsync(memory, 0xFF, bytes, stream_);
    return evaluator.compute();
  }

 private:
  cudaStream_t stream_ = nullptr;
  std::vector<std::pair<void*, std::size_t>> owned_;
};

INSTANTIATE_TEST_SUITE_P(, DeviceInput, testing::Values(BackendChoice::cpu, BackendChoice::cuda), [](const auto& info) {
  return info.param == BackendChoice::cpu ? "host_reads_cuda" : "cuda";
});

TEST_P(DeviceInput, BinaryFollowsTheCallersStream) {
  auto sample = probabilities(5000, 800, 1);
  sample.weights = integers<double>(5000, 3, 2);
  std::vector<std::int64_t> labels(sample.labels.begin(), sample.labels.end());
  for (std::int64_t& label : labels) label = 2 * label - 1;
  const auto report = run<BinaryEvaluator>(
      BinaryOptions{}, BinaryBatch{{upload(sample.weights)}, upload(labels), upload(sample.scores)});
  expect_reference(report, rows_of(sample));
}

TEST_P(DeviceInput, HostLabelsMixWithDeviceScoresAndGroups) {
  const auto sample = probabilities(2000, 100, 1);
  const auto groups = integers(2000, 40, 2);
  BinaryOptions plain;
  plain.backend = BackendChoice::cpu;
  expect_identical(
      run<BinaryEvaluator>(plain, BinaryBatch{{}, sample.labels, upload(sample.scores), {}, {}, {}, upload(groups)}),
      evaluate(plain, BinaryBatch{{}, sample.labels, sample.scores, {}, {}, {}, groups}));
}

TEST_P(DeviceInput, BadRowsSurfaceWithTheirNumbers) {
  const auto sample = probabilities(3000, 100, 1);
  std::vector<float> labels(sample.labels.begin(), sample.labels.end());
  const auto row_at_fault = [&](const std::vector<double>& weights) {
    const BinaryBatch batch{{weights.empty() ? ArrayView() : upload(weights)}, upload(labels), upload(sample.scores)};
    return error_from([&] { run<BinaryEvaluator>(BinaryOptions{}, batch); }).row();
  };
  std::vector<double> weights(3000, 1);
  weights[1500] = -2;
  EXPECT_EQ(row_at_fault(weights), 1500);
  labels[2500] = labels[2900] = 2;
  EXPECT_EQ(row_at_fault({}), 2500);
  labels[2500] = labels[2900] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_EQ(row_at_fault({}), 2500);
}

TEST_P(DeviceInput, MatricesAreReadInTheirOwnLayout) {
  constexpr int rows = 120, classes = 5, inner = 40;
  const auto labels = integers(rows, classes, 1);
  const auto scores = probabilities(std::size_t{rows} * classes, 50, 2);
  Options plain;
  plain.backend = BackendChoice::cpu;
  const auto got = run<MulticlassEvaluator>(
      MulticlassOptions{}, MulticlassBatch{{}, upload(labels), {upload(scores.scores), classes, inner}});
  const auto want = multiclass(labels, {scores.scores, classes, inner}, {plain});
  EXPECT_EQ(got.macro.roc_auc, want.macro.roc_auc);
  EXPECT_EQ(got.kappa, want.kappa);

  const MultilabelBatch batch{{}, {upload(scores.labels), classes, rows}, {upload(scores.scores), classes, inner}};
  EXPECT_AGREES(run<MultilabelEvaluator>(MultilabelOptions{}, batch).lrap,
                multilabel({scores.labels, classes, rows}, {scores.scores, classes, inner}, {plain}).lrap);
  EXPECT_EQ(
      run<MulticlassEvaluator>(MulticlassOptions{}, MulticlassBatch{{}, upload(labels), {}, upload(labels)}).accuracy,
      1);
}

TEST_P(DeviceInput, MoreClassesThanAByteCodesWithByteScores) {
  constexpr int rows = 300, classes = 130;
  const auto labels = integers(rows, classes, 1);
  const auto scores = integers<std::uint8_t>(std::size_t{rows} * classes, 256, 2);
  Options plain;
  plain.backend = BackendChoice::cpu;
  const MulticlassBatch batch{{}, upload(labels), {upload(scores), classes}};
  const auto got = run<MulticlassEvaluator>(MulticlassOptions{}, batch);
  const auto want = multiclass(labels, {scores, classes}, {plain});
  EXPECT_EQ(got.macro.roc_auc, want.macro.roc_auc);
  EXPECT_EQ(got.micro.roc_auc, want.micro.roc_auc);
  EXPECT_EQ(got.kappa, want.kappa);
}

}  // namespace
}  // namespace scoresweep::test
