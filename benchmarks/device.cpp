// A binary report on a GPU, beside what it cannot beat: a bare sort of the keys, and a bare copy of the rows.
#include <cuda_runtime_api.h>

#include <cstring>

#include "context.hpp"
#include "device_sort.hpp"
#include "sample.hpp"

namespace scoresweep {
namespace {

using detail::gpu::check;
using DeviceMemory = detail::gpu::Owner<void*, cudaFree>;

DeviceMemory device_bytes(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating");
  return DeviceMemory(memory);
}

template <class T>
DeviceMemory on_device(const std::vector<T>& values) {
  DeviceMemory memory = device_bytes(values.size() * sizeof(T));
  check(cudaMemcpy(memory.get(), values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice), "uploading");
  check(cudaDeviceSynchronize(), "uploading");
  return memory;
}

/// Making a billion rows takes longer than timing them, so the cases share theirs.
const Sample& sample_of(std::int64_t rows) {
  static std::optional<Sample> sample;
  if (!sample || std::ssize(sample->scores) != rows) sample.emplace(rows);
  return *sample;
}

/// `prepare()` returns the work, which runs once before it is timed.
template <class Prepare>
void measure_on_gpu(benchmark::State& state, Prepare prepare) {
  try {
    auto work = prepare();
    work();
    measure(state, BackendChoice::cuda, [&](const Options& /*options*/) { return work(); });
  } catch (const MachineError& error) {
    state.SkipWithError(error.what());
  }
}

void device_sort_keys(benchmark::State& state) {
  const std::int64_t rows = state.range(0);
  measure_on_gpu(state, [&] {
    std::size_t bytes = 0;
    check(sort_keys(nullptr, bytes, nullptr, nullptr, rows), "sorting");
    return [rows, bytes, keys = on_device(sample_of(rows).scores), sorted = device_bytes(4 * rows),
            scratch = device_bytes(bytes)]() mutable {
      check(sort_keys(scratch.get(), bytes, static_cast<const float*>(keys.get()), static_cast<float*>(sorted.get()),
                      rows),
            "sorting");
      check(cudaDeviceSynchronize(), "sorting");
      return true;
    };
  });
}

/// Of a score and a label for each row.
void device_pinned_copy(benchmark::State& state) {
  const std::size_t bytes = 5 * state.range(0);
  measure_on_gpu(state, [&] {
    void* host = nullptr;
    check(cudaMallocHost(&host, bytes), "allocating pinned memory");
    std::memset(host, 1, bytes);
    return [bytes, pinned = detail::gpu::Owner<void*, cudaFreeHost>(host), target = device_bytes(bytes)] {
      check(cudaMemcpy(target.get(), pinned.get(), bytes, cudaMemcpyHostToDevice), "uploading");
      check(cudaDeviceSynchronize(), "uploading");
      return true;
    };
  });
}

/// One evaluator serves every turn, as it would each epoch of a training run.
auto report_on(ArrayView labels, ArrayView scores) {
  BinaryOptions options;
  options.backend = BackendChoice::cuda;
  options.expected_rows = labels.size;
  return [labels, scores, evaluator = BinaryEvaluator(options)]() mutable {
    evaluator.reset();
    evaluator.update(labels, scores);
    return evaluator.compute().roc_auc;
  };
}

void device_report_from_device(benchmark::State& state) {
  const std::int64_t rows = state.range(0);
  DeviceMemory labels, scores;
  measure_on_gpu(state, [&] {
    labels = on_device(sample_of(rows).labels);
    scores = on_device(sample_of(rows).scores);
    return report_on({labels.get(), rows, DataType::u8, Memory::device},
                     {scores.get(), rows, DataType::f32, Memory::device});
  });
}

void device_report_from_host(benchmark::State& state) {
  measure_on_gpu(state, [&] { return report_on(sample_of(state.range(0)).labels, sample_of(state.range(0)).scores); });
}

BENCHMARK(device_sort_keys)->Apply(usual_sizes);
BENCHMARK(device_pinned_copy)->Apply(usual_sizes);
BENCHMARK(device_report_from_device)->Apply(usual_sizes);
BENCHMARK(device_report_from_host)->Apply(usual_sizes);

}  // namespace
}  // namespace scoresweep
