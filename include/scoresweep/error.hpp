// The two exceptions of the library.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace scoresweep {

/// The data or the options are at fault. The command line exits with status 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& problem) : std::runtime_error(problem), problem_(problem) {}
  InputError(const std::string& problem, std::string field, std::int64_t row = -1)
      : std::runtime_error(row < 0 ? problem : "row " + std::to_string(row + 1) + ": " + problem),
        problem_(problem),
        field_(std::move(field)),
        row_(row) {}

  /// What is wrong and how to settle it, without the place.
  [[nodiscard]] const std::string& problem() const noexcept { return problem_; }
  /// The batch field or option at fault, such as "scores"; empty if there is no single one.
  [[nodiscard]] const std::string& field() const noexcept { return field_; }
  /// The row at fault, counted from 0 over all batches; -1 if there is no single one.
  [[nodiscard]] std::int64_t row() const noexcept { return row_; }

 private:
  std::string problem_;
  std::string field_;
  std::int64_t row_ = -1;
};

/// The machine failed: a device, memory or a disk. The command line exits with status 3.
class MachineError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace scoresweep
