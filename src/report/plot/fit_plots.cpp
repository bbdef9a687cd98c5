// Plots for the commands that evaluate no scores: the binomial test and a training log.
#include <algorithm>
#include <cmath>

#include "report/plot/plots.hpp"

namespace scoresweep::detail::visual {
namespace {

std::vector<Point> points_in(Node pairs) {
  std::vector<Point> points;
  for (const Node pair : pairs.items()) points.push_back({pair.at(0).number(), pair.at(1).number()});
  return points;
}

/// The lowest and highest loss in each of a few hundred spans, which is all of a long log that can be seen.
std::vector<Point> envelope_of(std::vector<Point> points) {
  constexpr std::size_t spans = 240;
  for (Point& point : points) point.y = std::isfinite(point.y) ? point.y : undefined;
  if (points.size() <= 2 * spans) return points;
  std::vector<Point> kept;
  for (std::size_t span = 0; span < spans; ++span) {
    std::size_t low = span * points.size() / spans, high = low;
    for (std::size_t index = low; index < (span + 1) * points.size() / spans; ++index) {
      if (points[index].y < points[low].y || std::isnan(points[low].y)) low = index;
      if (points[index].y > points[high].y || std::isnan(points[high].y)) high = index;
    }
    kept.insert(kept.end(), {points[std::min(low, high)], points[std::max(low, high)]});
  }
  return kept;
}

}  // namespace

void add_binomial_plot(Plots& plots, Node report) {
  const std::vector<Point> points = points_in(report["distribution"]);
  if (points.empty()) return;
  const double observed = report["successes"].number(), probability = report["probability"].number();
  std::vector<double> outcomes{observed};
  double tallest = 0;
  std::vector<double> gaps;
  for (std::size_t index = 0; index < points.size(); ++index) {
    if (index > 0) gaps.push_back(points[index].x - points[index - 1].x);
    outcomes.insert(outcomes.end(), {points[index].x - 0.5, points[index].x + 0.5});
    tallest = std::max(tallest, points[index].y);
  }
  std::ranges::sort(gaps);
  const double gap = gaps.empty() ? 1 : gaps[gaps.size() / 2];
  Chart chart{axis_around("Successes", outcomes, Scale::whole, 0.02), {"Probability", 0, 1.05 * tallest}};
  const double half = std::max((points.size() > 60 ? 0.5 : 0.42) * gap, (chart.x.high - chart.x.low) / 700);
  Layer likelier{{"likelier outcomes", "", {Ink::blue, 0, "", 0.55}, Shape::patch}};
  Layer tail{{"the tail", "p-value " + p_value_text(report["p_value"].number()), {Ink::red}, Shape::patch}};
  for (const auto [k, height] : points) {
    std::vector<Point>& bars = (height <= probability * (1 + 1e-7) ? tail : likelier).points;
    bars.insert(bars.end(), {{k - half, 0}, {k - half, height}, {k + half, height}, {k + half, 0}});
  }
  chart.layers = {
      likelier,
      tail,
      {{"observed", count_text(report["successes"].number()), {Ink::text}, Shape::diamond}, {{observed, probability}}}};
  plots.push_back(
      draw_chart({"binomial", "What chance alone would give",
                  "The probability of each count if the true rate is " + rough_text(report["p"].number(), 6) +
                      ". The p-value sums the tail: every outcome no likelier than the one observed." +
                      (gap > 1 ? " One count in " + count_text(gap) + " is drawn." : "")},
                 chart));
}

void add_history_plot(Plots& plots, Node report) {
  constexpr std::size_t most_dots = 30;
  std::vector<Layer> layers;
  std::vector<double> epochs, losses;
  for (const auto& [key, name, ink] :
       {std::tuple("train", "training", Ink::blue), {"validation", "validation", Ink::red}}) {
    const std::vector<Point> points = envelope_of(points_in(report[key]));
    if (points.empty()) continue;
    for (const Point point : points) {
      epochs.push_back(point.x);
      if (!std::isnan(point.y)) losses.push_back(point.y);
    }
    const std::string column = elided(report[std::string(key) + "_column"].text(), 200);
    layers.push_back({{name, column, {ink, points.size() > 150 ? 1.3 : 2}}, points});
    if (points.size() <= most_dots) layers.push_back({{"", "", {ink}, Shape::circle}, points, 3});
  }
  if (losses.empty()) return;
  const auto [least, most] = std::ranges::minmax(losses);
  const auto [first, last] = std::ranges::minmax(epochs);
  Chart chart{axis_around("Epoch", epochs, last - first >= 3 ? Scale::whole : Scale::linear),
              least > 0 && most > 30 * least ? axis_around("Loss (log scale)", losses, Scale::log)
                                             : axis_around("Loss", losses)};
  chart.layers = std::move(layers);
  if (const double best = report["best_epoch"].number(); !std::isnan(best)) {
    chart.backdrop.push_back({{"", "", reference_pen}, {{best, chart.y.low}, {best, chart.y.high}}});
    chart.layers.push_back({{"best epoch", rough_text(best, 6), {Ink::text}, Shape::diamond},
                            {{best, report["best_validation_loss"].number()}}});
  }
  plots.push_back(draw_chart({"loss", "Training and validation loss",
                              "A model overfits once validation loss rises while training loss goes on falling."},
                             chart));
}

}  // namespace scoresweep::detail::visual
