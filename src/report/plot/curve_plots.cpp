// Plots of one rate against another, along a curve.
#include <algorithm>
#include <cmath>

#include "report/plot/plots.hpp"

namespace scoresweep::detail::visual {
namespace {

constexpr double rare = 0.01;  // a prevalence at which linear axes hide what matters
constexpr Pen others_pen{Ink::muted, 1, "", 0.3};
constexpr Pen contour_pen{Ink::muted, 0.8, "1 3"};
constexpr const char* recall_title = "Recall (true positive rate)";

/// How a family is drawn on one plot.
struct Projection {
  std::function<Point(const Series&, const Stop&)> point;
  const char* area_key = nullptr;  ///< The figure that the legend gives for each curve.
  const char* area_name = nullptr;
  bool in_steps = false;  ///< As precision-recall is.
};

std::vector<Point> track_of(const Series& series, const Projection& projection) {
  std::vector<Point> points(series.stops.size());
  std::ranges::transform(series.stops, points.begin(),
                         [&](const Stop& stop) { return projection.point(series, stop); });
  return points;
}

/// One curve has a marker of its own for each rule. Several have one each, at the first rule.
void add_rules(Chart& chart, const Family& family) {
  constexpr std::size_t most_marked = 8;
  for (std::size_t index = 0; index < family.named.size(); ++index) {
    const std::vector<RuleStop>& rules = family.named[index].rules;
    for (std::size_t rule = 0; rule < std::min(rules.size(), family.kind.empty() ? most_marked : 1); ++rule) {
      const Point at = chart.tracks[index][rules[rule].stop];
      if (std::isnan(at.x + at.y)) continue;
      // Rules that choose the same point share a marker, since one would hide the other.
      const auto same = std::ranges::find_if(chart.layers, [&](const Layer& layer) {
        return layer.style.shape != Shape::line && layer.points.front().x == at.x && layer.points.front().y == at.y;
      });
      if (!family.kind.empty()) {
        chart.layers.push_back({{"", "", series_pen(index), Shape::circle}, {at}});
      } else if (same != chart.layers.end()) {
        same->style.name += ", " + rules[rule].rule;
      } else {
        chart.layers.push_back({{rules[rule].rule, "", {rule < 4 ? Ink::text : Ink::pink}, marker_shape(rule)}, {at}});
      }
    }
  }
  if (family.kind.empty() || family.kind == "group") return;
  // Models whose scores are of different kinds may have different default rules.
  const auto first_rule = [](const Series& one) { return one.rules.empty() ? "" : one.rules.front().rule; };
  const std::string rule = first_rule(family.named.front());
  const bool shared = std::ranges::all_of(family.named, [&](const Series& one) { return first_rule(one) == rule; });
  chart.layers.push_back({{shared ? rule : "first operating point", "", {Ink::muted}, Shape::circle}});
}

Chart chart_of(const Family& family, Axis x, Axis y, const Projection& projection) {
  Chart chart{std::move(x), std::move(y)};
  chart.bends = chart.x.scale != Scale::linear;
  const auto line_of = [&](const Series& series) {
    return projection.in_steps ? series.precision_recall() : track_of(series, projection);
  };
  for (const Series& series : family.others) {
    const std::string name = chart.backdrop.empty() ? "other " + plural_of(family.kind) : "";
    chart.backdrop.push_back({{name, "", others_pen}, line_of(series)});
  }
  for (const Series& series : family.named) {
    std::string name = series.name.empty() && !family.kind.empty() ? "(empty)" : series.name, area;
    if (projection.area_key != nullptr && series.figures[projection.area_key].defined())
      area = std::string(projection.area_name) + ' ' + figure_text(series.figures[projection.area_key].number());
    if (family.kind.empty()) std::swap(name, area);
    chart.layers.push_back({{name, area, series_pen(chart.tracks.size())}, line_of(series)});
    chart.tracks.push_back(track_of(series, projection));
  }
  add_rules(chart, family);
  return chart;
}

void add_reference(Chart& chart, const char* name, std::vector<Point> points, const std::string& detail = "") {
  chart.backdrop.push_back({{name, detail, reference_pen}, std::move(points)});
}

/// A power of ten below the least share above 0 that a named curve reaches.
double floor_of(const Family& family, const std::function<double(const Series&, const Stop&)>& share_of) {
  double least = 0.1;
  for (const Series& series : family.named) {
    for (const Stop& stop : series.stops) {
      if (const double share = share_of(series, stop); share > 0) least = std::min(least, share);
    }
  }
  return std::pow(10.0, std::max(std::ceil(std::log10(least / 1.5) - 1), -12.0));
}

Chart roc_chart(const Family& family, bool logarithmic) {
  const Axis x = logarithmic ? Axis{"False positive rate (log scale)", floor_of(family, &Series::fpr), 1, Scale::log}
                             : Axis{"False positive rate"};
  const auto point = [](const Series& series, const Stop& stop) {
    return Point{series.fpr(stop), series.recall(stop)};
  };
  Chart chart = chart_of(family, x, {recall_title}, {point, "roc_auc", "AUC"});
  add_reference(chart, "chance", {{0, 0}, {1, 1}});
  return chart;
}

/// The precision at which F1, or else the Fowlkes-Mallows index, is each of four levels.
void add_contours(Chart& chart, bool f1) {
  constexpr int steps = 60;
  for (const double level : {0.2, 0.4, 0.6, 0.8}) {
    const double start = f1 ? level / (2 - level) : level * level;
    const std::string name = !chart.notes.empty() ? "" : f1 ? "equal F1" : "equal Fowlkes\u2013Mallows";
    std::vector<Point> points;
    for (int step = 0; step <= steps; ++step) {
      const double recall = std::pow(start, 1 - static_cast<double>(step) / steps);
      points.push_back({recall, f1 ? level * recall / (2 * recall - level) : level * level / recall});
    }
    chart.notes.push_back({rough_text(level), points.back().y});
    chart.backdrop.push_back({{name, "", contour_pen}, std::move(points)});
  }
}

Chart precision_chart(const Family& family, bool f1, bool logarithmic) {
  const auto point = [](const Series& series, const Stop& stop) {
    return Point{series.recall(stop), Series::precision(stop)};
  };
  const double floor = floor_of(family, [](const Series&, const Stop& stop) { return Series::precision(stop); });
  const Axis y = logarithmic ? Axis{"Precision (log scale)", floor, 1, Scale::log} : Axis{"Precision"};
  Chart chart = chart_of(family, {"Recall"}, y, {point, "average_precision", "AP", true});
  if (family.kind.empty() || family.kind == "model") {
    const double prevalence = family.named.front().prevalence();
    add_reference(chart, "prevalence", {{0, prevalence}, {1, prevalence}}, percent_text(prevalence));
  } else {
    // Each class or slice has a prevalence of its own.
    for (std::size_t index = 0; index < family.named.size(); ++index) {
      const double prevalence = family.named[index].prevalence();
      chart.backdrop.push_back(
          {{"", "", {series_pen(index).ink, 1, reference_pen.dashes, 0.7}}, {{0, prevalence}, {1, prevalence}}});
    }
    add_reference(chart, "each one's prevalence", {});
  }
  add_contours(chart, f1);
  return chart;
}

bool is_rare(const Family& family) {
  return std::ranges::any_of(family.named, [](const Series& one) { return one.prevalence() < rare; });
}

}  // namespace

void add_ranking_plots(Plots& plots, const Family& family) {
  if (!family.has_roc()) return;
  const std::string each = family.kind.empty() ? "" : " of each " + family.kind;
  const std::string selection =
      (family.kind == "class" ? " Each class stands against the rest." : "") + family.selection();
  plots.push_back(
      draw_chart({"roc", "ROC curve" + each,
                  "Positives found against false alarms, at every threshold; the top left is best." + selection},
                 roc_chart(family, false)));

  const std::string title = "Precision and recall" + each;
  const std::string caption =
      "How many flagged rows are right, against how many positives are found; the top right is "
      "best." +
      selection;
  const auto first_view = static_cast<std::ptrdiff_t>(plots.size());
  plots.push_back(draw_chart({"precision-recall", title, caption, "F1"}, precision_chart(family, true, false)));
  plots.push_back(draw_chart({"precision-recall-fm", title, caption, "Fowlkes\u2013Mallows"},
                             precision_chart(family, false, false)));
  if (is_rare(family)) {
    // It comes first where the curves would lie along the floor of a linear axis.
    const bool flat = std::ranges::all_of(
        family.named, [](const Series& one) { return one.figures["average_precision"].number() < 0.03; });
    plots.insert(
        flat ? plots.begin() + first_view : plots.end(),
        draw_chart({"precision-recall-log", title, caption, "Log scale"}, precision_chart(family, true, true)));
  }
  plots.push_back(draw_chart({"roc-log", "ROC curve at low false positive rates",
                              "The same curve on a logarithmic axis, for rare events; the left edge stands for no "
                              "false alarms."},
                             roc_chart(family, true)));
}

void add_error_plots(Plots& plots, const Family& family) {
  if (!family.has_roc()) return;
  const auto specificity = [](const Series& series, const Stop& stop) {
    return Point{series.recall(stop), 1 - series.fpr(stop)};
  };
  Chart chart = chart_of(family, {"Recall (sensitivity)"}, {"Specificity"}, {specificity});
  add_reference(chart, "chance", {{0, 1}, {1, 0}});
  plots.push_back(draw_chart({"specificity-recall", "Specificity against recall",
                              "Negatives cleared against positives found; the top right is best."},
                             chart));

  const auto fnr = [](const Series& series, const Stop& stop) { return 1 - series.recall(stop); };
  const auto errors = [&](const Series& series, const Stop& stop) {
    return Point{series.fpr(stop), fnr(series, stop)};
  };
  const auto axis = [](const char* title, double floor) {
    return Axis{title, std::max(floor, 1e-9), 0.99, Scale::probit};
  };
  chart = chart_of(family, axis("False positive rate (normal scale)", floor_of(family, &Series::fpr)),
                   axis("False negative rate (normal scale)", floor_of(family, fnr)), {errors, "eer", "EER"});
  // A curve ends where it leaves the axes, and does not run along their edge.
  for (Layer& layer : chart.layers) {
    const std::vector<Point> all = layer.points;
    const auto sides = [&](std::size_t index) {
      const Point at = all[std::min(index, all.size() - 1)];
      return (at.x <= chart.x.low ? 1 : 0) | (at.x >= chart.x.high ? 2 : 0) | (at.y <= chart.y.low ? 4 : 0) |
             (at.y >= chart.y.high ? 8 : 0);
    };
    for (std::size_t index = 0; layer.style.shape == Shape::line && index < all.size(); ++index) {
      const bool outside_before = (sides(index > 0 ? index - 1 : 0) & sides(index)) != 0;
      if (outside_before && (sides(index) & sides(index + 1)) != 0) layer.points[index].x = undefined;
    }
  }
  add_reference(chart, "chance", {{0.01, 0.99}, {0.99, 0.01}});
  plots.push_back(draw_chart({"det", "Detection error trade-off (DET)",
                              "Misses against false alarms, on scales that make normal scores a straight line; the "
                              "bottom left is best."},
                             chart));
}

void add_gain_plots(Plots& plots, const Family& family) {
  if (!family.has_roc()) return;
  const double prevalence = family.named.front().prevalence();
  const auto gain = [](const Series& series, const Stop& stop) {
    return Point{series.selected(stop), series.recall(stop)};
  };
  Chart chart = chart_of(family, {"Share of rows selected"}, {"Share of positives found"}, {gain});
  add_reference(chart, "chance", {{0, 0}, {1, 1}});
  chart.backdrop.push_back({{"perfect", "", contour_pen}, {{0, 0}, {prevalence, 1}, {1, 1}}});
  plots.push_back(draw_chart(
      {"gain", "Cumulative gain", "The positives found by working down the rows from the most positive score."},
      chart));

  const auto lift = [&](const Series& series, const Stop& stop) {
    return Point{series.selected(stop), Series::precision(stop) / prevalence};
  };
  Axis x{"Share of rows selected"}, y{"Lift", 0, 1.1};
  if (is_rare(family)) x = {x.title + " (log scale)", floor_of(family, &Series::selected), 1, Scale::log};
  for (const Series& series : family.named) {
    for (const Stop& stop : series.stops) y.high = std::max(y.high, 1.05 * lift(series, stop).y);
  }
  if (y.high > 200) y = {"Lift (log scale)", 0.5, 1.5 * y.high, Scale::log};
  chart = chart_of(family, x, y, {lift});
  add_reference(chart, "chance", {{0, 1}, {1, 1}});
  plots.push_back(draw_chart(
      {"lift", "Lift", "How many times as common positives are in the selected rows as in all rows."}, chart));
}

void add_part_curves(Plots& plots, const Family& family, const About& about) {
  if (!family.has_roc()) return;
  const std::string caption = about.caption + family.selection();
  plots.push_back(draw_chart({about.name + "-roc", about.title, caption, "ROC"}, roc_chart(family, false)));
  plots.back().tracks.clear();
  plots.push_back(draw_chart({about.name + "-precision-recall", about.title, caption, "Precision and recall"},
                             precision_chart(family, true, false)));
  plots.back().tracks.clear();
}

void add_class_points(Plots& plots, Node classes, const std::string& kind) {
  constexpr std::size_t most_points = 2000;
  std::vector<Node> all = classes.items();
  std::erase_if(all, [](Node one) { return !one["precision"].defined() || !one["recall"].defined(); });
  if (all.empty()) return;
  std::string caption = "Each " + kind + " as it was predicted; the top right is best.";
  const bool many = all.size() > most_named_curves;
  if (many) {
    std::ranges::stable_sort(all, {}, [](Node one) { return double{one["f1"].number()}; });
    caption += " The " + count_text(extreme_curves) + " with the lowest F1 are named.";
  }
  const std::size_t named = many ? extreme_curves : all.size(), stride = all.size() / most_points + 1;
  if (stride > 1) caption += " Of the rest, 1 in " + count_text(stride) + " is drawn.";
  if (all.size() < classes.size()) caption += " Those that never occur, or are never predicted, are left out.";

  Chart chart{{"Recall"}, {"Precision"}};
  const auto point_of = [](Node one) { return Point{one["recall"].number(), one["precision"].number()}; };
  if (many)
    chart.backdrop.push_back({{"other " + plural_of(kind), "", {Ink::muted, 1, "", 0.35}, Shape::circle}, {}, 2.5});
  for (std::size_t index = named; index < all.size(); index += stride)
    chart.backdrop.back().points.push_back(point_of(all[index]));
  for (std::size_t index = 0; index < named; ++index) {
    const Node one = all[index];
    chart.layers.push_back(
        {{one["class"].text(), "F1 " + figure_text(one["f1"].number()), series_pen(index), marker_shape(index)},
         {point_of(one)}});
  }
  add_contours(chart, true);
  plots.push_back(draw_chart({"classes", "Precision and recall as predicted", caption}, chart));
}

}  // namespace scoresweep::detail::visual
