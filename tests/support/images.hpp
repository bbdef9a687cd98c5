// The regions of masks by flood fill, and groups as single rows. It shares no code with src.
#pragma once

#include <map>
#include <ranges>

#include "reference.hpp"

namespace scoresweep::test {

/// The pixels of images of one shape. Each weight is multiplied by one over the size of the pixel's region, if it is
/// positive. Pixels whose score is NaN join their neighbours, and are then left out.
inline std::vector<Row> weighed_by_region(std::vector<Row> pixels, int height, int width) {
  std::vector<bool> seen(pixels.size());
  for (int start = 0; start < std::ssize(pixels); ++start) {
    std::vector<int> region;
    const auto visit = [&](int pixel) {
      if (pixels[pixel].positive && !seen[pixel]) region.push_back(pixel);
      seen[pixel] = true;
    };
    visit(start);
    const int first = start - start % (height * width);
    for (std::size_t next = 0; next < region.size();) {
      const int place = region[next++] - first, y = place / width, x = place % width;
      for (int row = std::max(y - 1, 0); row <= std::min(y + 1, height - 1); ++row) {
        for (int column = std::max(x - 1, 0); column <= std::min(x + 1, width - 1); ++column)
          visit(first + row * width + column);
      }
    }
    const auto size = std::ranges::count_if(region, [&](int pixel) { return !std::isnan(pixels[pixel].score); });
    for (const int pixel : region) pixels[pixel].weight /= static_cast<long double>(size);
  }
  std::erase_if(pixels, [](const Row& pixel) { return std::isnan(pixel.score); });
  return pixels;
}

/// Each group's highest score, as a positive if any of its rows is.
inline std::vector<Row> group_maxima(const std::vector<Row>& rows, const std::vector<std::int32_t>& groups) {
  std::map<std::int32_t, Row> tops;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows[row].weight == 0) continue;
    Row& top = tops.try_emplace(groups[row], rows[row]).first->second;
    top = {std::max(top.score, rows[row].score), top.positive || rows[row].positive};
  }
  std::vector<Row> maxima(tops.size());
  std::ranges::copy(std::views::values(tops), maxima.begin());
  return maxima;
}

}  // namespace scoresweep::test
