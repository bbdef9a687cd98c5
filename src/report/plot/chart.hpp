// The three kinds of drawing, described in the units of their data.
#pragma once

#include <optional>

#include "report/model/model.hpp"
#include "report/plot/axis.hpp"
#include "scoresweep/number.hpp"

namespace scoresweep::detail::visual {

/// Something drawn through points. It is in the legend if it has a name. By its shape it is a line, a filled patch,
/// or a marker at each point.
struct Layer {
  LegendEntry style;
  std::vector<Point> points;
  double radius = 4.5;  ///< Of a marker.
};

/// Small text to the right of the frame, where no curve can cross it.
struct Note {
  std::string text;
  double y = 0;
};

/// Layers on two axes, with the legend below them, where it hides nothing.
struct Chart {
  Axis x, y;
  std::vector<Layer> backdrop;  ///< Drawn first, and listed last.
  std::vector<Layer> layers;
  std::vector<Note> notes;                 ///< From the bottom up.
  std::vector<std::vector<Point>> tracks;  ///< See Plot.
  bool by_threshold = false;
  /// Lines are straight in the data's units, as a tie is in ROC space, and so bend on a scale that is not linear.
  bool bends = false;
};

Plot draw_chart(About about, const Chart& chart);

/// An estimate and its interval, which may be undefined.
struct ForestRow {
  std::string name;
  std::string more;  ///< The rest of the name, on a second line if it needs one.
  double estimate = undefined;
  double low = undefined;
  double high = undefined;
  std::string detail;  ///< A small line under the name.
  Tone tone = Tone::none;
};

struct Forest {
  std::string axis_title;
  std::vector<ForestRow> rows;
  double reference = undefined;  ///< Where a line is drawn down the plot.
  std::string reference_name;
  std::string interval_name;
  Scale scale = Scale::linear;
  bool of_changes = false;  ///< Estimates then have their signs, and their tones' marks.
};

Plot draw_forest(About about, const Forest& forest);

/// A square table, with the actual classes down the side.
struct HeatMap {
  std::vector<std::string> names;  ///< An empty one is not drawn.
  std::vector<double> cells;       ///< Row by row.
  bool shares = false;
};

Plot draw_heat_map(About about, const HeatMap& map);

}  // namespace scoresweep::detail::visual
