// Batches that are already in device memory. Both back ends take them.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include "../support/reference.hpp"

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

TEST_P(DeviceInput, ComparedRowsGiveTheReportOfTheHosts) {
  constexpr std::size_t rows = 12'000;
  const auto sample = probabilities(rows, 1e5, 1);
  std::vector<double> other = probabilities<double>(rows, 300, 2).scores;
  const auto weights = draws<float>(rows, {0, 0.5F, 3, 1, NAN}, 3);
  auto clusters = integers<double>(rows, 500, 4);
  other[77] = clusters[5000] = NAN;
  CompareOptions plain;
  plain.names = {"a", "b"};
  plain.missing = Missing::drop;
  plain.bootstrap = 8;
  plain.backend = BackendChoice::cpu;
  for (const bool full : {false, true}) {
    const auto batch_of = [&](std::size_t begin, std::size_t end, bool on_device) {
      const auto view = [&]<class T>(const std::vector<T>& values) {
        return on_device ? upload(std::vector(values.begin() + begin, values.begin() + end))
                         : ArrayView(std::span(values).subspan(begin, end - begin));
      };
      CompareBatch batch{{}, view(sample.labels), {view(sample.scores), view(other)}};
      if (full) batch.weights = view(weights);
      if (full) batch.clusters = view(clusters);
      EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
      return batch;
    };
    const CompareReport want = evaluate<CompareEvaluator>(plain, batch_of(0, rows, false));
    CompareOptions chosen = plain;
    chosen.backend = GetParam();
    CompareEvaluator evaluator(chosen);
    const std::size_t cuts[] = {0, 100, 3000, 3001, 3100, 3300, rows};
    for (int part = 0; part < 6; ++part) evaluator.update(batch_of(cuts[part], cuts[part + 1], part != 1));
    CompareEvaluator merged(chosen);
    for (CompareEvaluator* const own : {&evaluator, &merged}) {
      if (own == &merged) merged.merge(evaluator);
      const CompareReport got = own->compute();
      EXPECT_EQ(got.rows_dropped, want.rows_dropped);
      EXPECT_EQ(got.models[0].roc_auc, want.models[0].roc_auc);
      EXPECT_AGREES(got.pairs[0].delong_z, want.pairs[0].delong_z);
      EXPECT_AGREES(got.pairs[0].average_precision_difference_ci.low,
                    want.pairs[0].average_precision_difference_ci.low);
    }
  }
  plain.missing = Missing::error;
  const CompareBatch batch{{}, upload(sample.labels), {upload(sample.scores), upload(other)}};
  const InputError error = error_from([&] { run<CompareEvaluator>(plain, batch); });
  EXPECT_EQ(error.row(), 77);
  EXPECT_EQ(error.field(), "scores[1]");
}

TEST_P(DeviceInput, KeptRowsLeaveAFullDevice) {
  const auto sample = probabilities(150'000, 300, 1);
  const auto clusters = integers(150'000, 900, 2);
  BinaryOptions chosen;
  chosen.backend = BackendChoice::cpu;
  BinaryBatch batch = sample.batch();
  batch.clusters = clusters;
  const double want = evaluate(chosen, batch).roc_auc_se;
  batch.labels = upload(sample.labels);
  batch.scores = upload(sample.scores);
  chosen.device_memory = 4 << 20;
  EXPECT_AGREES(run<BinaryEvaluator>(chosen, batch).roc_auc_se, want);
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
