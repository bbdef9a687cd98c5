// The GPU's stores when its memory is short.
#include <bit>
#include <map>

#include "../support/routes.hpp"
#include "parts.hpp"

namespace scoresweep::test {
namespace {

namespace gpu = detail::gpu;
using detail::Count;
using detail::Index;

using ShortOfMemory = OnBackend;
INSTANTIATE_TEST_SUITE_P(, ShortOfMemory, testing::Values(BackendChoice::cuda), [](const auto&) { return "cuda"; });

using Tally = std::map<detail::Key, std::pair<Count, Count>>;

/// A store of a sample's rows, on a device with only so much `room` left.
struct Squeezed {
  const detail::Codec codec{DataType::f32, detail::Order::highest_first};
  const gpu::Context context{0, 64 << 20};
  const std::unique_ptr<detail::RowStore<Count>> store = gpu::make_store<Count>(context, {codec});
  detail::Buffer ballast;
  Tally want;

  Squeezed(const Sample<float>& sample, Index room) {
    store->add({{std::ssize(sample.labels)},
                1,
                {context.upload(sample.scores).data(), DataType::f32},
                context.upload(std::vector<std::int8_t>(sample.labels.begin(), sample.labels.end())).data()});
    for (std::size_t row = 0; row < sample.labels.size(); ++row) {
      auto& [positives, negatives] = want[codec.key(std::bit_cast<std::uint32_t>(sample.scores[row]))];
      ++(sample.labels[row] != 0 ? positives : negatives);
    }
    ballast = context.allocate(context.room() - room);
  }
};

TEST_P(ShortOfMemory, BucketsAreCountedAFewAtATime) {
  const TuningScope tuning({.route = Route::count});
  const auto sample = crowded(200'000, 1);
  const Squeezed tight(sample, 700 << 10), roomy(sample, 60 << 20);
  const detail::SweepPlan plan{
      {tight.codec, detail::Link::identity}, {tight.codec.key(0x3F000000U)}, false, {{detail::Goal::youden}}};
  std::vector<detail::SweepResult<Count>> results;
  for (const Squeezed* const one : {&tight, &roomy}) {
    const gpu::KernelTimes times;
    one->store->sweep(plan, [&](const auto& result) { results.push_back(result); });
    for (const auto& total : times.totals()) {
      if (total.doing == "counting buckets") {
        EXPECT_EQ(total.launches > 1, one == &tight);
      }
    }
  }
  ASSERT_EQ(results.size(), 2);
  EXPECT_TRUE(results[0].sum(0).area == results[1].sum(0).area);
  EXPECT_EQ(results[0].sum(0).steps, tight.want.size());
  EXPECT_EQ(results[0].sum(0, 0, 1).counts.positives, results[1].sum(0, 0, 1).counts.positives);
  EXPECT_EQ(results[0].best(0, 0).key, results[1].best(0, 0).key);
  EXPECT_AGREES(results[0].sum(0).loss, results[1].sum(0).loss);
}

TEST_P(ShortOfMemory, StoresSpillWithNoRoomToSort) {
  const auto sample = scattered(600'000, 2);
  for (const Route route : {Route::sort, Route::count}) {
    const TuningScope tuning({.route = route, .most_shared_bytes = 64 << 10});
    const Squeezed tight(sample, 1 << 20);
    Tally got;
    int runs = 0;
    std::optional<detail::Key> last;
    const auto add_steps = [&](std::span<const detail::Step<Count>> steps) {
      for (const auto& step : steps) {
        ASSERT_LT(std::exchange(last, step.key), step.key);
        got[step.key].first += step.tied.positives;
        got[step.key].second += step.tied.negatives;
      }
    };
    const auto end_run = [&] {
      ++runs;
      last.reset();
    };
    const detail::Spilled spilled = tight.store->spill({.add_steps = add_steps, .end_run = end_run});
    EXPECT_EQ(spilled, detail::Spilled::as_runs);
    EXPECT_GT(runs, 1);
    EXPECT_TRUE(got == tight.want);
  }
}

TEST_P(ShortOfMemory, SlabsSpillWhenTheyOutgrowTheBudget) {
  const TuningScope tuning({.route = Route::count, .least_counting_budget = 0});
  BinaryOptions options = every_rule(BackendChoice::cuda);
  options.device_memory = 4 << 20;
  Twins twins(options);
  EXPECT_THAT(kernels_of([&] { twins.update(crowded(250'000, 3).batch()); }),
              testing::IsSupersetOf({"partitioning", "tracing curves"}));
  expect_identical(twins.gpu.compute(), twins.cpu.compute());
}

}  // namespace
}  // namespace scoresweep::test
