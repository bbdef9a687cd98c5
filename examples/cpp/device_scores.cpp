// Evaluates scores that are already in device memory, a batch at a time and in the order of the model's stream.
#include <cuda_runtime_api.h>

#include <cstdint>
#include <iostream>
#include <scoresweep/scoresweep.hpp>
#include <stdexcept>
#include <vector>

namespace {

constexpr int batches = 4;
constexpr int batch_rows = 1000;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// Stands for a model, which leaves each batch in the same device memory. A positive outscores a negative by 0.25.
void run_model(int batch, void* labels, void* scores, cudaStream_t stream) {
  std::vector<std::uint8_t> truths(batch_rows);
  std::vector<float> values(batch_rows);
  for (int row = 0; row < batch_rows; ++row) {
    truths[row] = row % 2;
    values[row] = 0.25F * static_cast<float>(batch + truths[row]);
  }
  check(cudaMemcpyAsync(labels, truths.data(), batch_rows, cudaMemcpyHostToDevice, stream));
  check(cudaMemcpyAsync(scores, values.data(), batch_rows * sizeof(float), cudaMemcpyHostToDevice, stream));
}

}  // namespace

int main() try {
  cudaStream_t stream = nullptr;
  void *labels = nullptr, *scores = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&labels, batch_rows));
  check(cudaMalloc(&scores, batch_rows * sizeof(float)));

  scoresweep::BinaryOptions options;
  options.backend = scoresweep::BackendChoice::cuda;
  options.expected_rows = std::int64_t{batches} * batch_rows;
  scoresweep::BinaryEvaluator evaluator(options);
  scoresweep::BinaryBatch batch;
  batch.labels = {labels, batch_rows, scoresweep::DataType::u8, scoresweep::Memory::device};
  batch.scores = {scores, batch_rows, scoresweep::DataType::f32, scoresweep::Memory::device};
  batch.stream = stream;
  for (int number = 0; number < batches; ++number) {
    run_model(number, labels, scores, stream);
    evaluator.update(batch);  // does not wait, yet the next batch may overwrite this one
  }
  const auto report = evaluator.compute();
  std::cout << "ROC AUC " << report.roc_auc << " of " << report.rows << " rows on " << report.backend << '\n';

  check(cudaFree(scores));
  check(cudaFree(labels));
  check(cudaStreamDestroy(stream));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
