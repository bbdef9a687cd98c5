// The elements of an SVG drawing, in pixels. Every text that it is given is escaped here.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace scoresweep::detail::visual {

struct Point {
  double x = 0;
  double y = 0;
};

/// An element has its ink's colour on white paper, and a class through which the page gives it a theme's. The hues
/// are from Okabe and Ito's palette for colour-blind readers.
enum class Ink : std::uint8_t { text, muted, grid, paper, heat, blue, red, green, pink, amber, sky };

struct Pen {
  Ink ink = Ink::blue;
  double width = 2;
  const char* dashes = "";
  double opacity = 1;
};

/// Each of the first twelve differs from the others in hue or in dashes.
Pen series_pen(std::size_t index);
/// For what a curve is judged against, such as chance.
inline constexpr Pen reference_pen{Ink::muted, 1, "5 4"};

enum class Shape : std::uint8_t { line, patch, circle, square, diamond, triangle, down_triangle };
Shape marker_shape(std::size_t index);

enum class Anchor : std::uint8_t { start, middle, end };

struct Font {
  Anchor anchor = Anchor::start;
  Ink ink = Ink::text;
  double size = 12;
  bool upward = false;
};

/// A little more than the width of `text` in Helvetica, since readers' fonts differ.
double text_width(std::string_view text, double size = 12);
/// Cuts out the middle if `text` is wider than `width`. Long names mostly differ at one end or the other.
std::string elided(std::string_view text, double width, double size = 12);
/// The same, unless another of `names` would then look alike. In that case it starts at the word where they differ.
std::string elided_among(std::string_view text, const std::vector<std::string>& names, double width);

struct LegendEntry {
  std::string name;
  std::string detail;  ///< Follows the name, and is never cut.
  Pen pen;
  Shape shape = Shape::line;
};

/// What a plot is called. Plots in a row that have one title are views of one thing.
struct About {
  std::string name;  ///< Of its file.
  std::string title;
  std::string caption;
  std::string view;
  bool leads = false;  ///< The page has it at the top, beside the table that leads.
};

struct Plot {
  About about;
  double width = 0;
  double height = 0;
  std::string body;
  /// For each curve that the explorer offers, where each of its thresholds is drawn.
  std::vector<std::vector<Point>> tracks;
  bool by_threshold = false;   ///< The x axis is the threshold, so a track has no y.
  double top = 0, bottom = 0;  ///< Of the frame.
};

inline constexpr double plot_width = 420;

class Canvas {
 public:
  /// A point that is not finite breaks the line. Points that make no visible difference are left out.
  void line(const std::vector<Point>& points, const Pen& pen);
  void polygon(const std::vector<Point>& points, Ink ink, double opacity = 1);
  /// Boxes of one size, by their top left corners.
  void boxes(const std::vector<Point>& corners, Point size, Ink ink, double opacity);
  void marker(Point at, Shape shape, Ink ink, double radius = 4.5, double opacity = 1);
  /// Many diamonds or triangles, as one element.
  void markers(const std::vector<Point>& centres, Shape shape, Ink ink, double radius);
  /// `at` is on the baseline.
  void text(Point at, std::string_view text, const Font& font = {});
  /// Flows the entries in rows below `top`, and returns where they end.
  double legend(const std::vector<LegendEntry>& entries, double top, double width);

  Plot finish(About about, double width, double height);

 private:
  void fill(const std::string& path, Ink ink, double opacity);

  std::string body_;
};

/// A file of its own, on white.
std::string svg_file(const Plot& plot);
/// An element of the page, with its tracks.
std::string svg_element(const Plot& plot);

}  // namespace scoresweep::detail::visual
