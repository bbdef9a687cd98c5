// What the readers of tables know of images.
#pragma once

#include <span>
#include <string>

#include "core/portable.hpp"

namespace scoresweep::detail {

struct ImageShape {
  Index height = 0;
  Index width = 0;

  /// The last two axes of an array. Both are 0 if it has fewer.
  static ImageShape of(std::span<const Index> axes) {
    return axes.size() < 2 ? ImageShape{} : ImageShape{axes[axes.size() - 2], axes.back()};
  }

  Index pixels() const { return height * width; }
  /// As a viewer shows it, from 0 at the top left.
  std::string pixel_name(Index pixel) const {
    return "pixel x=" + std::to_string(pixel % width) + " y=" + std::to_string(pixel / width);
  }
  bool operator==(const ImageShape&) const = default;
};

/// What the numbers of a PNG or a TIFF stand for.
struct ImageTraits {
  int grey_bits = 0;  ///< For levels of grey, whose white depends on it. 0 for indexes, floats and signed numbers.
  bool zero_is_white = false;

  bool operator==(const ImageTraits&) const = default;
};

}  // namespace scoresweep::detail
