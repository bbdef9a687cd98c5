// The pairs of codes that occur together, numbered as they appear.
#pragma once

#include <utility>
#include <vector>

#include "platform/id_table.hpp"

namespace scoresweep::detail {

class CrossCoder {
 public:
  /// A code for each row, all below `count`.
  struct Codes {
    const std::int32_t* rows;
    std::int32_t count;
  };

  std::int32_t size() const { return static_cast<std::int32_t>(pairs_.size()); }
  std::pair<std::int32_t, std::int32_t> operator[](std::int32_t code) const { return pairs_[code]; }

  std::int32_t code(std::int32_t left, std::int32_t right);
  /// The result is valid until the next call.
  Codes code_rows(Codes left, Codes right, Index rows, int threads);

 private:
  std::vector<std::pair<std::int32_t, std::int32_t>> pairs_;
  IdTable by_pair_;
  std::vector<std::int32_t> grid_;  ///< A cache of `by_pair_`, with a row for each left code, while that is small.
  std::int32_t grid_width_ = 0;
  std::vector<std::int32_t> codes_;
};

}  // namespace scoresweep::detail
