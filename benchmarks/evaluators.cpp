// Whole reports from host memory on each back end, beside a bare sort of the same scores.
#include <benchmark/benchmark.h>

#include <bit>
#include <vector>

#include "cpu/sort.hpp"
#include "io/synthetic.hpp"
#include "scoresweep/scoresweep.hpp"

namespace scoresweep {
namespace {

constexpr std::int64_t classes = 1000;

struct Sample {
  std::vector<float> scores;
  std::vector<std::uint8_t> labels;

  explicit Sample(std::int64_t rows) : scores(rows), labels(rows) {
    for (std::int64_t row = 0; row < rows; ++row) {
      const detail::Synthetic::Row made = detail::Synthetic{}.row(row);
      scores[row] = made.score;
      labels[row] = made.label;
    }
  }
};

/// Times `work(options)` on one thread, and counts the first argument as the items done.
template <class Work>
void measure(benchmark::State& state, BackendChoice backend, Work work) {
  Options options;
  options.backend = backend;
  options.threads = 1;
  try {
    for ([[maybe_unused]] auto turn : state) benchmark::DoNotOptimize(work(options));
  } catch (const MachineError& error) {
    return state.SkipWithError(error.what());
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}

/// As np.sort does, it sorts a copy. Positive floats order as their bits do.
void bare_sort(benchmark::State& state, BackendChoice backend) {
  const Sample sample(state.range(0));
  measure(state, backend, [&](const Options& /*options*/) {
    std::vector<std::uint32_t> keys(sample.scores.size());
    for (std::size_t row = 0; row < keys.size(); ++row) keys[row] = std::bit_cast<std::uint32_t>(sample.scores[row]);
    detail::cpu::sort(keys);
    return keys.front();
  });
}

void binary_report(benchmark::State& state, BackendChoice backend) {
  const Sample sample(state.range(0));
  measure(state, backend,
          [&](const Options& options) { return binary(sample.labels, sample.scores, {options}).roc_auc; });
}

std::vector<std::int32_t> class_labels(std::int64_t rows, std::uint64_t seed) {
  std::vector<std::int32_t> labels(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    labels[row] =
        static_cast<std::int32_t>(std::bit_cast<std::uint32_t>(detail::Synthetic{seed}.row(row).score) % classes);
  }
  return labels;
}

void confusion_matrix(benchmark::State& state, BackendChoice backend) {
  const std::vector<std::int32_t> labels = class_labels(state.range(0), 1);
  std::vector<std::int32_t> predicted = class_labels(state.range(0), 2);
  for (std::size_t row = 0; row < labels.size(); ++row) predicted[row] = row % 5 == 0 ? predicted[row] : labels[row];
  measure(state, backend, [&](const Options& options) { return multiclass(labels, predicted, {options}).kappa; });
}

void one_vs_rest(benchmark::State& state, BackendChoice backend) {
  const Sample cells(state.range(0));
  const std::vector<std::int32_t> labels = class_labels(state.range(0) / classes, 1);
  measure(state, backend,
          [&](const Options& options) { return multiclass(labels, {cells.scores, classes}, {options}).macro.roc_auc; });
}

#define SCORESWEEP_BENCHMARK(function, backend)                \
  BENCHMARK_CAPTURE(function, backend, BackendChoice::backend) \
      ->Arg(100'000)                                           \
      ->Arg(10'000'000)                                        \
      ->Arg(100'000'000)                                       \
      ->UseRealTime()                                          \
      ->Unit(benchmark::kMillisecond)

SCORESWEEP_BENCHMARK(bare_sort, cpu);
SCORESWEEP_BENCHMARK(binary_report, cpu);
SCORESWEEP_BENCHMARK(binary_report, cuda);
SCORESWEEP_BENCHMARK(confusion_matrix, cpu);
SCORESWEEP_BENCHMARK(confusion_matrix, cuda);
SCORESWEEP_BENCHMARK(one_vs_rest, cpu);
SCORESWEEP_BENCHMARK(one_vs_rest, cuda);

}  // namespace
}  // namespace scoresweep
