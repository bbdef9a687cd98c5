// A value for each group, or each step of a curve. There may be too many for memory, so the values spill as tallies do.
#pragma once

#include <cstring>

#include "engine/store/run.hpp"

namespace scoresweep::detail {

/// All blocks but the last are full, so lists of the same groups can be read side by side, on any rank.
template <class T>
class GroupValues {
 public:
  explicit GroupValues(std::shared_ptr<Storage> storage) : full_(std::make_unique<Run>(std::move(storage))) {}

  void push_back(T value) {
    last_.push_back(value);
    if (std::ssize(last_) < block_values) return;
    full_->append({{}, block_values},
                  std::span(reinterpret_cast<const std::uint8_t*>(last_.data()), block_values * sizeof(T)));
    last_.clear();
  }

  Index size() const { return std::ssize(full_->blocks()) * block_values + std::ssize(last_); }
  Index blocks() const { return ceil_div(size(), block_values); }

  std::vector<T> block(Index number) const {
    if (number == std::ssize(full_->blocks())) return last_;
    Bytes buffer;
    std::vector<T> values(block_values);
    std::memcpy(values.data(), full_->read(full_->blocks()[number], buffer).data(), block_values * sizeof(T));
    return values;
  }

 private:
  static constexpr Index block_values = 1 << 14;

  std::unique_ptr<Run> full_;
  std::vector<T> last_;
};

}  // namespace scoresweep::detail
