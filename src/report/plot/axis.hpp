// Scales and their ticks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/plot/canvas.hpp"

namespace scoresweep::detail::visual {

/// `probit` spaces shares by their normal quantiles. `whole` is linear, with ticks at whole numbers only.
enum class Scale : std::uint8_t { linear, whole, log, probit };

struct Tick {
  double share = 0;  ///< Of the way along the axis.
  std::string label;
};

struct Axis {
  std::string title;
  double low = 0;
  double high = 1;
  Scale scale = Scale::linear;

  /// How far along the axis a value is, from 0 to 1. One beyond the axis is at its end, and NaN stays.
  double share_of(double value) const;
  /// The same as a pixel, on an axis that is drawn from one to another.
  double place(double value, double from, double to) const { return from + share_of(value) * (to - from); }
  /// The reverse of `share_of`, on a linear or logarithmic axis.
  double value_at(double share) const;
  /// About `count` round values.
  std::vector<Tick> ticks(int count) const;
};

/// An axis that holds the finite values (on a logarithmic scale, the positive ones), with `margin` of their range
/// to spare at each end. It has a length even if they are all equal, or there are none.
Axis axis_around(std::string title, const std::vector<double>& values, Scale scale = Scale::linear,
                 double margin = 0.04);

/// Draws the grid lines of an x axis across a frame, and its labels and title below. Returns where those end.
double draw_x_axis(Canvas& canvas, const Axis& axis, Point top_left, Point bottom_right, double canvas_width);

}  // namespace scoresweep::detail::visual
