// Estimates and their intervals, a row each.
#include <algorithm>
#include <cmath>

#include "report/model/numbers.hpp"
#include "report/plot/chart.hpp"

namespace scoresweep::detail::visual {
namespace {

constexpr double most_name_width = 150;
constexpr double top = 8;
constexpr double line_height = 14, detail_size = 10.5;

std::string whole_name(const ForestRow& row) { return row.more.empty() ? row.name : row.name + ' ' + row.more; }

/// The lines of a row's name.
std::vector<std::string> name_lines(const ForestRow& row) {
  if (row.more.empty() || text_width(whole_name(row)) <= most_name_width) return {whole_name(row)};
  return {row.name, row.more};
}

/// How a row is drawn. Better and worse differ in shape and in words, as well as in colour.
LegendEntry look_of(const Forest& forest, Tone tone) {
  if (tone == Tone::none) return {"may be chance", "", {forest.of_changes ? Ink::muted : Ink::blue}, Shape::circle};
  return {change_mark(tone),
          "",
          {tone == Tone::bad ? Ink::red : Ink::green},
          tone == Tone::bad ? Shape::down_triangle : Shape::triangle};
}

std::vector<LegendEntry> forest_legend(const Forest& forest) {
  std::vector<LegendEntry> legend;
  for (const Tone tone : {Tone::bad, Tone::good, Tone::none}) {
    if (forest.of_changes && std::ranges::count(forest.rows, tone, &ForestRow::tone) > 0)
      legend.push_back(look_of(forest, tone));
  }
  if (std::ranges::any_of(forest.rows, [](const ForestRow& row) { return !std::isnan(row.low); }))
    legend.push_back({forest.interval_name, "", look_of(forest, Tone::none).pen});
  if (!std::isnan(forest.reference)) legend.push_back({forest.reference_name, "", reference_pen});
  return legend;
}

}  // namespace

Plot draw_forest(About about, const Forest& forest) {
  std::vector<double> values{forest.reference};
  std::vector<std::string> names;
  double name_width = 0, value_width = 0;
  const auto value_text = forest.of_changes ? change_text : figure_text;
  std::size_t most_lines = forest.of_changes ? 2 : 1;
  for (const ForestRow& row : forest.rows) {
    values.insert(values.end(), {row.estimate, row.low, row.high});
    names.insert(names.end(), {row.name, row.more, whole_name(row)});
    most_lines = std::max(most_lines, name_lines(row).size() + (row.detail.empty() ? 0 : 1));
    name_width = std::max(
        {name_width, std::min(text_width(whole_name(row)), most_name_width), text_width(row.detail, detail_size)});
    value_width = std::max(value_width, text_width(value_text(row.estimate)));
  }
  const Axis axis = axis_around(forest.axis_title, values, forest.scale, 0.07);
  const double count = static_cast<double>(forest.rows.size());
  const double pitch = std::max(std::min(280 / count, 44.0), (most_lines > 2 ? 8 : 4) + line_height * most_lines);
  const double left = std::ceil(name_width + 16), right = plot_width - value_width - 16, bottom = top + count * pitch;
  const auto x_of = [&](double value) { return axis.place(value, left, right); };

  Canvas canvas;
  const double below = draw_x_axis(canvas, axis, {left, top}, {right, bottom}, plot_width);
  canvas.line({{left, bottom}, {right, bottom}}, {Ink::muted, 1});
  canvas.line({{x_of(forest.reference), top}, {x_of(forest.reference), bottom}}, reference_pen);
  double y = top + pitch / 2;
  for (const ForestRow& row : forest.rows) {
    const std::vector<std::string> lines = name_lines(row);
    double baseline = y + 4 - line_height / 2 * (std::ssize(lines) - (row.detail.empty() ? 1 : 0));
    for (const std::string& line : lines) {
      canvas.text({left - 8, baseline}, elided_among(line, names, most_name_width), {Anchor::end});
      baseline += line_height;
    }
    canvas.text({left - 8, baseline - 1}, row.detail, {Anchor::end, Ink::muted, detail_size});
    const LegendEntry look = look_of(forest, row.tone);
    canvas.line({{x_of(row.low), y}, {x_of(row.high), y}}, look.pen);
    const bool is_marked = row.tone != Tone::none;
    for (const double end : {row.low, row.high}) {
      // The ends of a short interval would blur a mark's shape.
      if (!is_marked || std::abs(x_of(end) - x_of(row.estimate)) > 8)
        canvas.line({{x_of(end), y - 4}, {x_of(end), y + 4}}, {look.pen.ink, 1.5});
    }
    canvas.marker({x_of(row.estimate), y}, look.shape, look.pen.ink, is_marked ? 5 : 4);
    canvas.text({plot_width - 6, is_marked ? y - 3 : y + 4}, value_text(row.estimate), {Anchor::end});
    canvas.text({plot_width - 6, y + 10}, change_mark(row.tone), {Anchor::end, look.pen.ink, detail_size});
    y += pitch;
  }
  const double height = canvas.legend(forest_legend(forest), below, plot_width);
  return canvas.finish(std::move(about), plot_width, height);
}

}  // namespace scoresweep::detail::visual
