// Each route of the CUDA back end, forced at small sizes, against the CPU and the reference.
#include <cuda_runtime_api.h>

#include "../support/routes.hpp"
#include "counting/pages.hpp"

namespace scoresweep::test {
namespace {

namespace gpu = detail::gpu;
using detail::Count;
using detail::Index;
using testing::Contains;
using testing::Not;

class EachRoute : public testing::TestWithParam<Route> {
 protected:
  void SetUp() override {
    if (usable_gpus() == 0) GTEST_SKIP() << "no GPU: " << devices().back().reason;
  }
  void TearDown() override {
    for (void* const memory : owned_) cudaFree(memory);
  }

  static bool counts() { return GetParam() == Route::count; }

  /// The copy starts `offset` values past an aligned address.
  template <class T>
  ArrayView upload(const std::vector<T>& values, int offset = 0) {
    void*& memory = owned_.emplace_back();
    EXPECT_EQ(cudaMalloc(&memory, (values.size() + offset) * sizeof(T)), cudaSuccess);
    T* const start = static_cast<T*>(memory) + offset;
    EXPECT_EQ(cudaMemcpy(start, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice), cudaSuccess);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    return {start, std::ssize(values), data_type_of<T>(), Memory::device};
  }

  BinaryOptions options_ = every_rule(BackendChoice::cuda);

 private:
  TuningScope tuning_{{.route = GetParam()}};
  std::vector<void*> owned_;
};

INSTANTIATE_TEST_SUITE_P(, EachRoute, testing::Values(Route::sort, Route::count),
                         [](const auto& info) { return info.param == Route::sort ? "sort_cuda" : "count_cuda"; });

using Counting = OnBackend;
INSTANTIATE_TEST_SUITE_P(, Counting, testing::Values(BackendChoice::cuda), [](const auto&) { return "cuda"; });

/// What the cards have that we support: Hopper, Ampere's and Ada's smaller ones, and Turing.
constexpr Index card_shared_bytes[] = {227 << 10, 99 << 10, 64 << 10};

TEST_P(EachRoute, IsTheOneThatRuns) {
  const auto sample = crowded(3000, 1);
  const auto kernels = kernels_of([&] { expect_reference(evaluate(options_, sample.batch()), rows_of(sample)); });
  EXPECT_THAT(kernels, Contains(counts() ? "partitioning" : "encoding scores"));
  EXPECT_THAT(kernels, Not(Contains(counts() ? "encoding scores" : "counting buckets")));
}

TEST_P(EachRoute, LogitsOfBothSignsInManyBinades) {
  options_.logits = true;
  const auto sample = scattered(4000, 2);
  expect_reference(evaluate(options_, sample.batch()), rows_of(sample), true);
  for (const bool reversed : {false, true}) {
    options_.lower_is_positive = reversed;
    Twins twins(options_);
    twins.update(scattered(40'000, 3).batch());
    twins.expect_same();
  }
}

TEST_P(EachRoute, TheFirstAndLastKeysOfEachType) {
  const auto run = [&]<class Score>(const std::vector<Score>& pool) {
    Twins twins(options_);
    twins.update({{}, integers<std::uint8_t>(3000, 2, 1), draws(3000, pool, 2)});
    twins.expect_same();
  };
  using Limits = std::numeric_limits<float>;
  run(std::vector{-Limits::infinity(), Limits::lowest(), -0.0F, 0.0F, Limits::max(), Limits::infinity()});
  run(std::vector<std::int32_t>{INT32_MIN, INT32_MIN + 1, -1, 0, 32'767, 32'768, INT32_MAX});
  run(std::vector<std::uint32_t>{0, 1, 0x7FFFFFFF, 0x80000000, UINT32_MAX});
}

TEST_P(EachRoute, SaturatedScoresAndMoreBinsThanTiles) {
  options_.bins = 300;
  Twins twins(options_);
  twins.update(drawn(20'000, 4, [](auto uniform, bool positive) {
                 return 1 / (1 + std::exp(std::round(400 * uniform() - (positive ? 240 : 160)) / 4));
               }).batch());
  twins.expect_same();
}

TEST_P(EachRoute, BatchesOfEverySizeBetweenReports) {
  const auto sample = scattered(60'000, 5);
  Twins twins(options_);
  std::size_t begin = 0;
  for (const std::size_t rows : {1, 1023, 1024, 32'769, 3, 1921, 1025, 1100, 1200, 1300, 1400, 1500, 1600, 7000}) {
    twins.update(sample.batch(begin, begin + rows));
    begin += rows;
    if (rows <= 3) expect_identical(twins.gpu.compute(), twins.cpu.compute());
  }
  twins.expect_same();
}

TEST_P(EachRoute, DeviceLabelsAreCodedAsTheyAreRead) {
  auto sample = crowded(9001, 6);
  const auto run = [&]<class Label>(Label negative, Label positive, Label ignored, int offset) {
    std::vector<Label> labels(sample.labels.size());
    for (std::size_t row = 0; row < labels.size(); ++row)
      labels[row] = row % 97 == 5 ? ignored : sample.labels[row] != 0 ? positive : negative;
    options_.positive = std::to_string(positive);
    options_.ignore_label = std::to_string(ignored);
    options_.missing = Missing::drop;
    Twins twins(options_);
    const auto kernels = kernels_of([&] { twins.gpu.update(upload(labels, offset), upload(sample.scores, offset)); });
    EXPECT_EQ(std::ranges::count(kernels, "coding labels"), sizeof(Label) > 1);
    twins.cpu.update(labels, sample.scores);
    twins.expect_same();
  };
  sample.scores[0] = sample.scores[4097] = sample.scores[9000] = NAN;
  run(std::uint8_t{0}, std::uint8_t{1}, std::uint8_t{255}, 0);
  run(std::uint8_t{78}, std::uint8_t{89}, std::uint8_t{63}, 1);
  run(std::int8_t{-1}, std::int8_t{1}, std::int8_t{-128}, 2);
  run(std::int64_t{0}, std::int64_t{1}, std::int64_t{-100}, 3);
  run(std::int16_t{1}, std::int16_t{2}, std::int16_t{0}, 0);
}

TEST_P(EachRoute, TheFirstBadDeviceRowIsNamed) {
  const auto first_bad_row = [&](const auto& labels, const std::vector<float>& scores) {
    return error_from([&] { evaluate(options_, BinaryBatch{{}, upload(labels), upload(scores)}); }).row();
  };
  for (const std::size_t row : {700, 8192, 9000}) {
    auto sample = crowded(9001, 7);
    for (const int stranger : {2, 200}) {
      std::vector<std::uint8_t> labels = sample.labels;
      labels[row] = labels.back() = stranger;
      EXPECT_EQ(first_bad_row(labels, sample.scores), row);
      EXPECT_EQ(first_bad_row(std::vector<std::int32_t>(labels.begin(), labels.end()), sample.scores), row);
    }
    sample.scores[row] = sample.scores.back() = -NAN;
    EXPECT_EQ(first_bad_row(sample.labels, sample.scores), row);
  }
}

TEST_P(EachRoute, SummariesAndSpillsHoldEveryRow) {
  const auto sample = crowded(60'000, 8);
  Twins twins(options_);
  twins.cpu.update(sample.batch());
  BinaryEvaluator other(options_);
  other.update(sample.batch(0, 35'000));
  twins.gpu.update(sample.batch(35'000, 60'000));
  twins.gpu.merge(other);
  twins.expect_same();
}

TEST_P(EachRoute, PooledClassesWithDroppedRows) {
  const auto labels = integers(3000, 5, 1);
  std::vector<float> scores = class_scores(labels, 5, 2);
  scores[5 * 2999 + 3] = NAN;
  const auto micro_auc = [&](BackendChoice backend) {
    MulticlassOptions options;
    options.backend = backend;
    options.missing = Missing::drop;
    return multiclass(labels, {scores, 5}, options).micro.roc_auc;
  };
  EXPECT_EQ(micro_auc(BackendChoice::cuda), micro_auc(BackendChoice::cpu));
}

TEST_P(EachRoute, TwoGpusExchangeRanges) {
  if (usable_gpus() < 2) GTEST_SKIP() << "this needs two GPUs";
  options_.devices = {1, 0};
  options_.logits = true;
  const auto sample = scattered(30'000, 9);
  Twins twins(options_);
  for (const std::size_t begin : {0, 15'000}) {  // the second round adds to stores that have exchanged
    for (std::size_t first = begin; first < begin + 15'000; first += 5000)
      twins.update(sample.batch(first, first + 5000));
    const auto kernels = kernels_of([&] { static_cast<void>(twins.gpu.compute()); });
    EXPECT_THAT(kernels, Contains(counts() ? "merging slabs" : "grouping entries by range"));
    EXPECT_THAT(kernels, Not(Contains("tracing curves"))) << "no tally goes to the host";
    twins.expect_same();
  }
}

TEST_P(EachRoute, TwoGpusWithOneValueOrNoRows) {
  if (usable_gpus() < 2) GTEST_SKIP() << "this needs two GPUs";
  options_.devices = {0, 1};
  options_.missing = Missing::drop;
  const auto labels = integers<std::uint8_t>(2000, 2, 1);
  Twins twins(options_);
  for (const float score : {0.25F, NAN, 0.25F, 0.25F, 0.75F}) {
    twins.update({{}, labels, std::vector<float>(labels.size(), score)});
    twins.expect_same();
  }
}

TEST_P(Counting, DenseBucketsOnEveryCard) {
  const auto sample = crowded(120'000, 10);
  for (const Index shared_bytes : card_shared_bytes) {
    const TuningScope tuning({.route = Route::count, .least_block_rows = 1 << 14, .most_shared_bytes = shared_bytes});
    Twins twins(every_rule(BackendChoice::cuda));
    twins.update(sample.batch());
    twins.update(scattered(5000, 11).batch());
    twins.expect_same();
  }
}

TEST_P(Counting, OverflowIsCountedAgain) {
  // Of one class, a counter is exactly full, wraps to nothing, and wraps twice.
  for (const auto& [rows, positive] : {std::pair{65'535, 1}, {65'536, 0}, {65'536, 1}, {140'000, 0}}) {
    auto sample = crowded(2000, 12);
    sample.labels.resize(2000 + rows, positive);
    sample.scores.resize(2000 + rows, 0.5200001F);
    ASSERT_EQ(std::ranges::count(sample.scores, 0.5200001F), rows);
    const TuningScope tuning({.route = Route::count});
    Twins twins(every_rule(BackendChoice::cuda));
    twins.update(sample.batch());
    EXPECT_EQ(std::ranges::count(kernels_of([&] { twins.expect_same(); }), "filling pages"), rows > 65'535);
  }
}

TEST_P(Counting, LargeBucketsAreSharedAmongBlocks) {
  const auto sample =
      drawn(100'000, 13, [](auto uniform, bool) { return uniform() < 0.8 ? 0.5 : 0.5 + uniform() / 200; });
  for (const Index shared_bytes : card_shared_bytes) {
    const TuningScope tuning({.route = Route::count,
                              .most_bucket_rows = 5000,
                              .least_block_rows = 1 << 13,
                              .most_shared_bytes = shared_bytes});
    Twins twins(every_rule(BackendChoice::cuda));
    twins.update(sample.batch(0, 70'001));
    twins.update(sample.batch(70'001, 100'000));
    EXPECT_THAT(kernels_of([&] { twins.expect_same(); }), Contains("filling pages"));
  }
}

TEST_P(Counting, MoreSlabsThanABlockListsAtOnce) {
  const auto sample = drawn(270 << 10, 14, [](auto uniform, bool) { return 0.5 + std::floor(uniform() * 500) / 1e5; });
  const TuningScope tuning({.route = Route::count, .most_shared_bytes = 64 << 10});
  Twins twins(every_rule(BackendChoice::cuda));
  for (std::size_t first = 0; first < sample.labels.size(); first += 1024)
    twins.update(sample.batch(first, first + 1024));
  twins.expect_same();
}

TEST_P(Counting, StartsByItselfOnceThereAreEnoughRows) {
  const auto sample = crowded(9000, 15);
  const TuningScope tuning({.least_counted_rows = 5000, .least_slab_rows = 2000});
  Twins twins(every_rule(BackendChoice::cuda));
  const auto kernels_through = [&](std::size_t begin, std::size_t end) {
    return kernels_of([&] {
      twins.update(sample.batch(begin, end));
      twins.expect_same();
    });
  };
  EXPECT_THAT(kernels_through(0, 4000), Not(Contains("counting buckets")));
  EXPECT_THAT(kernels_through(4000, 5000), testing::AllOf(Contains("counting buckets"), Not(Contains("partitioning"))));
  EXPECT_THAT(kernels_through(5000, 9000), Contains("partitioning"));
}

TEST_P(Counting, NarrowScoresCarryExactlyOnEveryCard) {
  // Neighbouring counters of one word wrap many times, and the last key's have no neighbour.
  const auto labels = integers<std::uint8_t>(150'000, 2, 1);
  const auto scores =
      draws<std::uint16_t>(labels.size(), {0, 0, 0, 0, 1, 1, 1, 2, 21'845, 21'848, 32'767, 32'768, 65'535, 65'535}, 2);
  for (const Index shared_bytes : card_shared_bytes) {
    const TuningScope tuning({.least_block_rows = 1 << 16, .most_shared_bytes = shared_bytes});
    Twins twins(every_rule(BackendChoice::cuda));
    twins.update({{}, labels, scores});
    twins.expect_same();
  }
  Twins bytes(every_rule(BackendChoice::cuda));
  bytes.update({{}, labels, std::vector<std::int8_t>(labels.size(), -128)});
  bytes.expect_same();
}

TEST_P(Counting, TwoGpusExchangeEveryKindOfRow) {
  if (usable_gpus() < 2) GTEST_SKIP() << "this needs two GPUs";
  BinaryOptions options = every_rule(BackendChoice::cuda);
  options.devices = {0, 1};
  const auto run = [&](const char* exchange, auto batch_of) {
    Twins twins(options);
    for (const unsigned seed : {1, 2, 3}) batch_of(seed, [&](const BinaryBatch& batch) { twins.update(batch); });
    const auto kernels = kernels_of([&] { static_cast<void>(twins.gpu.compute()); });
    EXPECT_THAT(kernels, testing::AllOf(Contains(exchange), Not(Contains("tracing curves"))));
    twins.expect_same();
  };
  const auto labels = integers<std::uint8_t>(4000, 2, 7);
  run("adding pages", [&](unsigned seed, auto add) { add({{}, labels, integers<std::int16_t>(4000, 60'000, seed)}); });
  const char* const by_range = "grouping entries by range";
  run(by_range, [&](unsigned seed, auto add) { add({{}, labels, integers<std::int64_t>(4000, ~0ULL, seed)}); });
  run(by_range,
      [&](unsigned seed, auto add) { add({{integers<double>(4000, 4, seed)}, labels, crowded(4000, seed).scores}); });
  run(by_range, [&](unsigned seed, auto add) {
    add({{}, labels, crowded(4000, seed).scores, {}, {}, {}, integers(4000, 30, seed)});
  });
  run(by_range, [&](unsigned seed, auto add) {
    add({{}, {}, crowded(4000, seed).scores, {}, integers(4000, 9, seed), integers(4000, 5, 8)});
  });
}

TEST_P(Counting, PagesAndTilesHoldMoreThanFourBillionRows) {
  const gpu::Context context(0, 0);
  const std::vector<Count> page{3, 5'000'000'001, 0, 0, 6'000'000'002, 7, 1, 0};  // negatives, then positives
  const detail::Counts<Count> total{5'000'000'008, 6'000'000'006};
  const gpu::CountTask task{0, total.both(), 0, gpu::most_key_counts(total.both(), 4)};
  const auto tally = context.allocate(task.capacity * Index{sizeof(gpu::KeyCount)});
  const auto counted = context.array<gpu::Counted>(1);
  gpu::read_pages(context, context.upload(page).data(), 1, 4, context.upload(std::vector{task}).data(),
                  static_cast<gpu::KeyCount*>(tally.get()), counted.data());
  const gpu::SortedRows rows{
      gpu::SortedRows::Items::key_counts, tally, {{0, context.read(counted.data()).size}}, total};

  std::vector<detail::SweepResult<Count>> results;
  gpu::sweep_tiles(context, rows, {{}, total}, {{}, {}, false, {{detail::Goal::youden}}},
                   [&](const auto& result) { results.push_back(result); });
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0].sum(0).steps, 3);
  EXPECT_TRUE(results[0].sum(0).area ==
              detail::Uint128{5'000'000'001} * (3 + 2 * 6'000'000'003) + detail::Uint128{7} * 6'000'000'004);
  EXPECT_EQ(results[0].best(0, 0).through.positives, 5'000'000'001);
}

}  // namespace
}  // namespace scoresweep::test
