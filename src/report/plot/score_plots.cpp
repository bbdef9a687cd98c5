// Plots along the scores themselves.
#include <algorithm>
#include <cmath>

#include "report/plot/plots.hpp"

namespace scoresweep::detail::visual {
namespace {

/// Logarithmic where a linear axis would press most rows against zero, as the probabilities of rare events are.
Axis score_axis(const Series& series, const std::string& title) {
  std::vector<double> scores;
  double median = undefined;
  for (const Stop& stop : series.stops) {
    if (stop.is_score && std::isfinite(stop.threshold)) scores.push_back(stop.threshold);
    if (std::isnan(median) && series.selected(stop) >= 0.5) median = stop.threshold;
  }
  Axis axis = axis_around(title, scores, Scale::linear, 0);
  if (axis.low >= 0 && median > 0 && median < axis.high / 500) {
    axis = axis_around(title + " (log scale)", scores, Scale::log, 0);
    axis.low = std::max(axis.low, median * 1e-6);
  } else if (axis.low >= 0 && axis.low < 0.1 && axis.high > 0.9 && axis.high <= 1) {
    axis = {title};
  }
  return axis;
}

Chart chart_along(const Series& series, Axis x, Axis y) {
  Chart chart{std::move(x), std::move(y)};
  chart.by_threshold = true;
  std::vector<Point>& track = chart.tracks.emplace_back();
  for (const Stop& stop : series.stops) track.push_back({stop.threshold, 0});
  if (!series.rules.empty()) {
    const double threshold = series.stops[series.rules.front().stop].threshold;
    chart.backdrop.push_back(
        {{series.rules.front().rule, "", reference_pen}, {{threshold, chart.y.low}, {threshold, chart.y.high}}});
  }
  return chart;
}

Plot rates_plot(const Series& series) {
  const std::vector<std::pair<const char*, std::function<double(const Stop&)>>> rates{
      {"recall", [&](const Stop& stop) { return series.recall(stop); }},
      {"precision", Series::precision},
      {"specificity", [&](const Stop& stop) { return 1 - series.fpr(stop); }},
      {"F1", [&](const Stop& stop) { return 2 * stop.tp / (stop.tp + stop.fp + series.positives()); }}};
  Chart chart = chart_along(series, score_axis(series, "Threshold"), {"Rate"});
  for (const auto& [name, rate] : rates) {
    std::vector<Point> points;
    // A rate holds from its threshold until the next score is reached.
    for (std::size_t index = 0; index < series.stops.size(); ++index) {
      const Stop& stop = series.stops[index];
      const Stop& next = series.stops[std::min(index + 1, series.stops.size() - 1)];
      points.insert(points.end(), {{stop.threshold, rate(stop)}, {next.threshold, rate(stop)}});
    }
    chart.layers.push_back({{name, "", series_pen(chart.layers.size())}, std::move(points)});
  }
  return draw_chart({"rates-by-threshold", "Rates against the threshold",
                     std::string("What each threshold gives, when scores at or ") +
                         (series.lower_is_positive() ? "below" : "above") + " it are called positive."},
                    chart);
}

/// The share of one class in each of `count` equal bins of the axis.
std::vector<double> histogram(const Series& series, Number PlotPoint::* side, const Axis& axis, std::size_t count) {
  constexpr double tie = 0.005;  // more of a class than thinning leaves out between two points
  const auto bins = static_cast<double>(count);
  std::vector<double> shares(count);
  for (std::size_t index = 1; index < series.stops.size(); ++index) {
    const Stop &before = series.stops[index - 1], &stop = series.stops[index];
    const double share = (stop.*side - before.*side) / series.stops.back().*side;
    const double at = bins * axis.share_of(stop.threshold), from = bins * axis.share_of(before.threshold);
    const double low = std::min(at, from), high = std::max(at, from);
    if (!series.thinned || index == 1 || share > tie || high == low) {
      shares[std::min(static_cast<std::size_t>(at + 1e-9), count - 1)] += share;
      continue;
    }
    for (auto bin = static_cast<std::size_t>(low); bin < count && static_cast<double>(bin) < high; ++bin) {
      const auto edge = static_cast<double>(bin);
      shares[bin] += share * (std::min(high, edge + 1) - std::max(low, edge)) / (high - low);
    }
  }
  return shares;
}

Plot distribution_plot(const Series& series) {
  const Axis x = score_axis(series, "Score");
  const std::size_t count = series.stops.size() < 400 ? 20 : 40;
  std::vector<Layer> layers;
  double tallest = 0;
  for (const auto side : {&PlotPoint::fp, &PlotPoint::tp}) {
    const bool positive = side == &PlotPoint::tp;
    const Number total = series.stops.back().*side;
    if (total == 0) continue;
    const std::vector<double> shares = histogram(series, side, x, count);
    std::vector<Point> outline{{x.low, 0}};
    for (std::size_t bin = 0; bin < count; ++bin) {
      for (const std::size_t edge : {bin, bin + 1})
        outline.push_back({x.value_at(static_cast<double>(edge) / static_cast<double>(count)), shares[bin]});
      tallest = std::max(tallest, shares[bin]);
    }
    outline.push_back({x.high, 0});
    const Ink ink = positive ? Ink::red : Ink::blue;
    layers.push_back({{"", "", {ink, 0, "", 0.22}, Shape::patch}, outline});
    layers.push_back({{positive ? "positives" : "negatives", count_text(total), {ink, 1.6}}, outline});
  }
  Chart chart = chart_along(series, x, {"Share of the class", 0, 1.05 * tallest});
  chart.layers = std::move(layers);
  std::string caption = "Where each class's scores fall; the less they overlap, the better.";
  if (series.thinned) caption += " Bars are interpolated between the kept thresholds.";
  if (std::any_of(series.stops.begin() + 1, series.stops.end(), [&](const Stop& stop) {
        return stop.is_score && (stop.threshold < x.low || stop.threshold > x.high);
      }))
    caption += " Scores beyond the axis are in the end bars.";
  return draw_chart({"score-distributions", "Scores by class", caption}, chart);
}

}  // namespace

void add_threshold_plots(Plots& plots, const Series& series) {
  if (!(series.positives() + series.negatives() > 0)) return;
  plots.push_back(rates_plot(series));
  plots.push_back(distribution_plot(series));
}

void add_reliability(Plots& plots, const std::vector<std::pair<std::string, Node>>& sources) {
  constexpr std::size_t most_dots = 50;
  Chart chart{{"Mean predicted probability"}, {"Share that is positive"}};
  std::vector<double> values;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const auto& [name, figures] = sources[index];
    std::vector<Point> points;
    std::vector<double> counts;
    for (const Node bin : figures["calibration"].items()) {
      if (!bin["mean_score"].defined() || !bin["positive_rate"].defined()) continue;
      points.push_back({bin["mean_score"].number(), bin["positive_rate"].number()});
      counts.push_back(bin["count"].number());
      values.insert(values.end(), {points.back().x, points.back().y});
    }
    if (points.empty()) continue;
    const std::string error = figures["ece"].defined() ? "ECE " + figure_text(figures["ece"].number()) : "";
    const Pen pen = series_pen(index);
    chart.layers.push_back(
        {{name.empty() ? error : name, name.empty() ? "" : error, {pen.ink, 1.5, pen.dashes}}, points});
    for (std::size_t bin = 0; points.size() <= most_dots && bin < points.size(); ++bin) {
      const double radius = 2.5 + 4.5 * std::sqrt(counts[bin] / std::ranges::max(counts));
      chart.layers.push_back({{"", "", pen, Shape::circle}, {points[bin]}, radius});
    }
  }
  if (values.empty()) return;
  std::string caption =
      "Whether probabilities mean what they say: below the line they are too high. A larger dot has more rows.";
  // The probabilities of rare events would all lie in one corner.
  const auto tiny = std::ranges::count_if(values, [](double value) { return value > 0 && value < 0.003; });
  if (const double largest = std::ranges::max(values); 3 * tiny >= std::ssize(values)) {
    for (Axis* axis : {&chart.x, &chart.y}) {
      *axis = axis_around(axis->title + " (log scale)", values, Scale::log, 0.08);
      axis->high = std::min(axis->high, 1.0);
    }
    caption += " The bottom edge stands for no positives.";
  } else if (largest > 0 && largest < 0.4) {
    chart.x.high = chart.y.high = 1.15 * largest;
  }
  chart.backdrop.push_back(
      {{"perfectly calibrated", "", reference_pen}, {{chart.x.low, chart.x.low}, {chart.x.high, chart.x.high}}});
  plots.push_back(draw_chart({"reliability", "Reliability", caption}, chart));
}

}  // namespace scoresweep::detail::visual
