// Who beats whom, as a grid. A win and a loss differ in shape as well as in colour.
#include <algorithm>
#include <cmath>

#include "report/model/leaderboard.hpp"
#include "report/plot/plots.hpp"

namespace scoresweep::detail::visual {
namespace {

constexpr double least_cell = 15, most_cell = 40, most_winner_width = 150;

/// The centres of the cells, off the diagonal, that have this tone.
std::vector<Point> centres_of(const Wins& wins, Tone tone, Point corner, double cell) {
  std::vector<Point> centres;
  for (std::size_t row = 0; row < wins.names.size(); ++row) {
    for (std::size_t column = 0; column < wins.names.size(); ++column) {
      if (row != column && tone == wins.at(row, column))
        centres.push_back({corner.x + cell * (column + 0.5), corner.y + cell * (row + 0.5)});
    }
  }
  return centres;
}

}  // namespace

void add_wins_plot(Plots& plots, Node report) {
  const Wins wins = wins_of(report);
  const std::size_t size = wins.names.size();
  if (size == 0) return;
  const std::vector<std::string> ranges = rank_ranges(report);
  double name_width = 0, range_width = text_width("Ranks");
  for (std::size_t place = 0; place < size; ++place) {
    name_width = std::max(name_width, std::min(text_width(wins.names[place]), most_winner_width));
    range_width = std::max(range_width, text_width(ranges[place]));
  }
  const double margins = std::ceil(name_width + 36) + range_width + 16, top = 24;
  const double cell = std::floor(std::clamp((plot_width - margins) / size, least_cell, most_cell)), side = cell * size;
  const double width = std::max(margins + side, plot_width);
  const double left = std::ceil(name_width + 36 + (width - margins - side) / 2), right = left + side;

  Canvas canvas;
  canvas.text({right + 8, top - 8}, "Ranks", {Anchor::start, Ink::muted});
  for (std::size_t place = 0; place < size; ++place) {
    const double centre = cell * (place + 0.5), baseline = top + centre + 4;
    // A band on every other five rows leads the eye across a large grid.
    if (place % 10 == 5 && size > 10)
      canvas.boxes({{2, top + cell * place}}, {width - 4, cell * std::min<std::size_t>(5, size - place)}, Ink::grid,
                   0.5);
    canvas.text({left - 28, baseline}, elided_among(wins.names[place], wins.names, most_winner_width), {Anchor::end});
    canvas.text({left - 6, baseline}, count_text(place + 1), {Anchor::end, Ink::muted});
    canvas.text({left + centre, top - 8}, count_text(place + 1), {Anchor::middle, Ink::muted, cell < 20 ? 10.0 : 12.0});
    canvas.text({right + 8, baseline}, ranges[place]);
  }
  canvas.line({{left, top}, {right, top}, {right, top + side}, {left, top + side}, {left, top}}, {Ink::grid, 1});
  canvas.line({{left, top}, {right, top + side}}, {Ink::muted, 1});

  const std::vector<LegendEntry> legend{{"the row wins", "", {Ink::green}, Shape::triangle},
                                        {"it loses", "", {Ink::red}, Shape::down_triangle},
                                        {"may be chance", "", {Ink::muted}, Shape::diamond}};
  const auto mark = [&](Tone tone, const LegendEntry& look, double radius) {
    canvas.markers(centres_of(wins, tone, {left, top}, cell), look.shape, look.pen.ink, radius);
  };
  mark(Tone::good, legend[0], std::min(0.32 * cell, 8.0));
  mark(Tone::bad, legend[1], std::min(0.32 * cell, 8.0));
  mark(Tone::none, legend[2], std::min(0.12 * cell, 3.0));
  const double height = canvas.legend(legend, top + side + 8, width);
  plots.push_back(canvas.finish({.name = "wins",
                                 .title = "Who beats whom",
                                 .caption = "Each model against each other, best first. " + wins.note,
                                 .leads = leaderboard_leads(report)},
                                width, height));
}

}  // namespace scoresweep::detail::visual
