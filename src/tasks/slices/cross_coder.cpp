#include "tasks/slices/cross_coder.hpp"

#include <utility>

#include "platform/parallel.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index most_grid_cells = 1 << 18;
constexpr Index cross_task_rows = 1 << 16;

std::uint64_t id_of_pair(std::int32_t left, std::int32_t right) {
  return static_cast<std::uint64_t>(left) << 32 | static_cast<std::uint64_t>(right);
}

}  // namespace

std::int32_t CrossCoder::code(std::int32_t left, std::int32_t right) {
  if (const std::int32_t known = by_pair_.find(id_of_pair(left, right)); known != IdTable::absent) return known;
  by_pair_.add(id_of_pair(left, right), size());
  pairs_.emplace_back(left, right);
  return size() - 1;
}

CrossCoder::Codes CrossCoder::code_rows(Codes left, Codes right, Index rows, int threads) {
  const Index cells = Index{left.count} * right.count;
  const bool gridded = cells <= most_grid_cells;
  if (std::exchange(grid_width_, right.count) != right.count) grid_.clear();
  grid_.resize(gridded ? cells : 0, IdTable::absent);
  codes_.resize(rows);
  std::int32_t *const grid = grid_.data(), *const codes = codes_.data();
  const auto cell_of = [=](Index row) { return left.rows[row] * right.count + right.rows[row]; };

  // Threads only read what is known. The spans that hold something new are then done in order.
  std::vector<char> has_new(ceil_div(rows, cross_task_rows));
  parallel_spans(rows, cross_task_rows, threads, [&](Index begin, Index end, int /*worker*/) {
    const auto look_up = [=](auto code_at) {
      std::int32_t signs = 0;
      for (Index row = begin; row < end; ++row) signs |= codes[row] = code_at(row);
      return signs < 0;
    };
    has_new[begin / cross_task_rows] = static_cast<char>(
        gridded ? look_up([=](Index row) { return grid[cell_of(row)]; })
                : look_up([&](Index row) { return by_pair_.find(id_of_pair(left.rows[row], right.rows[row])); }));
  });
  for (Index span = 0; span < std::ssize(has_new); ++span) {
    const Index end = has_new[span] != 0 ? std::min(rows, (span + 1) * cross_task_rows) : 0;
    for (Index row = span * cross_task_rows; row < end; ++row) {
      if (codes[row] != IdTable::absent) continue;
      codes[row] = code(left.rows[row], right.rows[row]);
      if (gridded) grid[cell_of(row)] = codes[row];
    }
  }
  return {codes, size()};
}

}  // namespace scoresweep::detail
