// Seeded test sets, and the fixture that runs one test on each back end.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "scoresweep/scoresweep.hpp"

namespace scoresweep::test {

template <class Score>
struct Sample {
  std::vector<std::uint8_t> labels;
  std::vector<Score> scores;
  std::vector<double> weights;

  [[nodiscard]] BinaryBatch batch(std::size_t begin, std::size_t end) const {
    BinaryBatch part{{}, std::span(labels).subspan(begin, end - begin), std::span(scores).subspan(begin, end - begin)};
    if (!weights.empty()) part.weights = std::span(weights).subspan(begin, end - begin);
    return part;
  }
  [[nodiscard]] BinaryBatch batch() const { return batch(0, labels.size()); }
};

/// Probabilities on `levels` values that lean the right way. The first two rows are one of each class.
template <class Score = float>
Sample<Score> probabilities(std::size_t rows, double levels, unsigned seed, double prevalence = 0.3) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform;
  Sample<Score> sample;
  for (std::size_t row = 0; row < rows; ++row) {
    const bool positive = row < 2 ? row == 0 : uniform(random) < prevalence;
    sample.labels.push_back(positive);
    sample.scores.push_back(
        static_cast<Score>(std::floor(std::pow(uniform(random), positive ? 0.6 : 1.8) * levels) / levels));
  }
  return sample;
}

template <class T>
std::vector<T> draws(std::size_t count, const std::vector<T>& pool, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = pool[random() % pool.size()];
  return values;
}

template <class T = std::int32_t>
std::vector<T> integers(std::size_t count, std::uint64_t limit, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random() % limit);
  return values;
}

/// Rows of probabilities with many ties, which favour the true class.
inline std::vector<float> class_scores(const std::vector<std::int32_t>& labels, int classes, unsigned seed) {
  std::vector<float> scores = integers<float>(labels.size() * classes, 6, seed);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const std::span own = std::span(scores).subspan(row * classes, classes);
    own[labels[row]] += 1;
    float total = 0;
    for (const float score : own) total += score;
    for (float& score : own) score /= total;
  }
  return scores;
}

inline std::size_t usable_gpus() {
  static const auto count =
      std::ranges::count_if(devices(), [](const Device& one) { return one.backend == "cuda" && one.usable; });
  return count;
}

class OnBackend : public testing::TestWithParam<BackendChoice> {
 protected:
  void SetUp() override {
    if (on_gpu() && usable_gpus() == 0) GTEST_SKIP() << "no GPU: " << devices().back().reason;
  }
  [[nodiscard]] static bool on_gpu() { return GetParam() == BackendChoice::cuda; }

  template <class TaskOptions = BinaryOptions>
  [[nodiscard]] static TaskOptions options() {
    TaskOptions made;
    made.backend = GetParam();
    made.threads = 3;
    return made;
  }
};

template <class TaskEvaluator = BinaryEvaluator, class TaskOptions, class Batch>
auto evaluate(const TaskOptions& options, const Batch& batch) {
  TaskEvaluator evaluator(options);
  evaluator.update(batch);
  return evaluator.compute();
}

template <class TaskEvaluator>
std::vector<CurvePoint> curve_of(TaskEvaluator& evaluator, std::int64_t max_points = 0) {
  std::vector<CurvePoint> all;
  evaluator.curve([&](std::span<const CurvePoint> points) { all.insert(all.end(), points.begin(), points.end()); },
                  max_points);
  return all;
}

/// The error that `work` throws. If it throws none, the test fails.
template <class Work>
InputError error_from(Work work) {
  try {
    work();
  } catch (const InputError& error) {
    return error;
  }
  ADD_FAILURE() << "no InputError was thrown";
  return InputError("");
}

/// Equal to 1e-12, where undefined equals undefined.
inline testing::AssertionResult agrees(double got, double want) {
  if (got == want || (std::isnan(got) && std::isnan(want)) ||
      std::abs(got - want) <= 1e-12 * std::max(std::abs(want), 0.01)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << testing::PrintToString(got) << " is not " << testing::PrintToString(want)
                                     << ", by " << got - want;
}

}  // namespace scoresweep::test

#define EXPECT_AGREES(got, want) EXPECT_TRUE(::scoresweep::test::agrees(got, want))

#define ON_EACH_BACKEND(Suite)                                                                \
  using Suite = ::scoresweep::test::OnBackend;                                                \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(BackendChoice::cpu, BackendChoice::cuda), \
                           [](const auto& info) { return info.param == BackendChoice::cpu ? "cpu" : "cuda"; })
