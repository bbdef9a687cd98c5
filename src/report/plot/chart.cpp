#include "report/plot/chart.hpp"

#include <algorithm>
#include <cmath>

namespace scoresweep::detail::visual {
namespace {

constexpr double frame_top = 12;
constexpr double frame_bottom = 292;
constexpr double frame_right = plot_width - 24;
constexpr double tick_size = 11;

class Frame {
 public:
  Frame(const Chart& chart, double left) : chart_(chart), left_(left) {}

  Point place(Point point) const {
    return {chart_.x.place(point.x, left_, frame_right), chart_.y.place(point.y, frame_bottom, frame_top)};
  }

  void draw(Canvas& canvas, const Layer& layer) const {
    const auto& [name, detail, pen, shape] = layer.style;
    std::vector<Point> placed;
    for (std::size_t index = 0; index < layer.points.size(); ++index) {
      if (chart_.bends && shape == Shape::line && index > 0)
        bend(layer.points[index - 1], layer.points[index], 40, placed);
      placed.push_back(place(layer.points[index]));
    }
    if (shape == Shape::line) return canvas.line(placed, pen);
    if (shape == Shape::patch) return canvas.polygon(placed, pen.ink, pen.opacity);
    for (const Point point : placed) {
      if (layer.radius > 4) canvas.marker(point, shape, Ink::paper, layer.radius + 1.2);
      canvas.marker(point, shape, pen.ink, layer.radius, pen.opacity);
    }
  }

 private:
  /// Adds the points between two that make a straight line of the data look as the scales would have it.
  void bend(Point from, Point to, int depth, std::vector<Point>& placed) const {
    if (from.x == to.x || from.y == to.y || depth == 0) return;
    const Point middle{from.x / 2 + to.x / 2, from.y / 2 + to.y / 2};
    const Point start = place(from), end = place(to), at = place(middle);
    const double length = std::hypot(end.x - start.x, end.y - start.y);
    if (!(length > 6)) return;
    bend(from, middle, depth - 1, placed);
    placed.push_back(at);
    bend(middle, to, depth - 1, placed);
  }

  const Chart& chart_;
  double left_;
};

/// Returns where the frame starts.
double draw_y_axis(Canvas& canvas, const Axis& axis) {
  const std::vector<Tick> ticks = axis.ticks(5);
  double widest = 20;
  for (const Tick& tick : ticks) widest = std::max(widest, text_width(tick.label, tick_size));
  const double left = std::ceil(30 + widest);
  double taken = frame_bottom + 1;
  for (const Tick& tick : ticks) {
    const double y = std::lerp(frame_bottom, frame_top, tick.share);
    canvas.line({{left, y}, {frame_right, y}}, {Ink::grid, 1});
    if (y > taken) continue;
    canvas.line({{left - 4, y}, {left, y}}, {Ink::muted, 1});
    canvas.text({left - 7, y + 3.5}, tick.label, {Anchor::end, Ink::muted, tick_size});
    taken = y - tick_size - 3;
  }
  canvas.text({15, (frame_top + frame_bottom) / 2}, elided(axis.title, frame_bottom - frame_top),
              {Anchor::middle, Ink::text, 12, true});
  return left;
}

}  // namespace

Plot draw_chart(About about, const Chart& chart) {
  Canvas canvas;
  const double left = draw_y_axis(canvas, chart.y);
  const double below = draw_x_axis(canvas, chart.x, {left, frame_top}, {frame_right, frame_bottom}, plot_width);
  canvas.line({{left, frame_top}, {left, frame_bottom}, {frame_right, frame_bottom}}, {Ink::muted, 1});

  const Frame frame(chart, left);
  for (const Layer& layer : chart.backdrop) frame.draw(canvas, layer);
  double taken = frame_bottom;
  for (const Note& note : chart.notes) {
    const double y = chart.y.place(note.y, frame_bottom, frame_top);
    if (y > taken) continue;
    canvas.text({frame_right + 6, y + 3.5}, note.text, {Anchor::start, Ink::muted, 10});
    taken = y - 12;
  }
  for (const Layer& layer : chart.layers) frame.draw(canvas, layer);

  std::vector<LegendEntry> legend;
  for (const std::vector<Layer>* layers : {&chart.layers, &chart.backdrop}) {
    for (const Layer& layer : *layers) {
      if (!layer.style.name.empty()) legend.push_back(layer.style);
    }
  }
  const double height = canvas.legend(legend, below, plot_width);
  Plot plot = canvas.finish(std::move(about), plot_width, height);
  plot.tracks = chart.tracks;
  for (std::vector<Point>& track : plot.tracks) {
    for (Point& point : track) point = frame.place(point);
  }
  plot.by_threshold = chart.by_threshold;
  plot.top = frame_top;
  plot.bottom = frame_bottom;
  return plot;
}

}  // namespace scoresweep::detail::visual
