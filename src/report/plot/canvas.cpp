#include "report/plot/canvas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "report/render/escape.hpp"

namespace scoresweep::detail::visual {
namespace {

struct InkName {
  const char* name;
  const char* colour;
};

constexpr std::array<InkName, 11> inks{{{"text", "#1c2128"},
                                        {"muted", "#636c76"},
                                        {"grid", "#e3e7eb"},
                                        {"paper", "#ffffff"},
                                        {"heat", "#08457e"},
                                        {"blue", "#0072b2"},
                                        {"red", "#d55e00"},
                                        {"green", "#009e73"},
                                        {"pink", "#cc79a7"},
                                        {"amber", "#e69f00"},
                                        {"sky", "#56b4e9"}}};

constexpr const char* type_face = R"(font-family="Helvetica, Arial, 'Liberation Sans', sans-serif" font-size="12")";

std::string pixels(double value) { return fmt::format("{}", std::round(10 * value) / 10 + 0.0); }

/// `paint` is "stroke" or "fill".
std::string painted(const char* paint, Ink ink, double opacity) {
  const InkName& one = inks[static_cast<std::size_t>(ink)];
  return fmt::format(R"(class="{0} {1}" {0}="{2}")", paint, one.name, one.colour) +
         (opacity < 1 ? fmt::format(R"( {}-opacity="{:.2f}")", paint, opacity) : "");
}

double distance_to_segment(Point point, Point from, Point to) {
  const double dx = to.x - from.x, dy = to.y - from.y, length = dx * dx + dy * dy;
  const double along =
      length > 0 ? std::clamp(((point.x - from.x) * dx + (point.y - from.y) * dy) / length, 0.0, 1.0) : 0;
  return std::hypot(point.x - from.x - along * dx, point.y - from.y - along * dy);
}

/// Douglas and Peucker's simplification.
std::string path_through(std::span<const Point> points, double tolerance) {
  const auto pair = [](char lead, Point point) { return lead + pixels(point.x) + ' ' + pixels(point.y); };
  std::string path = pair('M', points.front());
  std::vector<std::size_t> ends{points.size() - 1};
  for (std::size_t from = 0; !ends.empty();) {
    std::size_t farthest = from;
    double most = tolerance;
    for (std::size_t index = from + 1; index < ends.back(); ++index) {
      if (const double distance = distance_to_segment(points[index], points[from], points[ends.back()]);
          distance > most) {
        most = distance;
        farthest = index;
      }
    }
    if (farthest > from) {
      ends.push_back(farthest);
    } else {
      from = ends.back();
      ends.pop_back();
      path += pair('L', points[from]);
    }
  }
  return path;
}

/// Of a diamond or a triangle.
std::vector<Point> corners_of(Shape shape, Point centre, double radius) {
  const auto [x, y] = centre;
  const double side = 0.9 * radius, reach = 1.25 * radius, up = shape == Shape::triangle ? 1 : -1;
  if (shape == Shape::diamond) return {{x - reach, y}, {x, y - reach}, {x + reach, y}, {x, y + reach}};
  return {{x - reach, y + up * side}, {x, y - up * reach}, {x + reach, y + up * side}};
}

/// In ems.
double character_width(char32_t character) {
  const auto among = [&](std::u32string_view set) { return set.find(character) != std::u32string_view::npos; };
  if (among(U"ijl'|.,:;!fIt/ ()[]-r")) return 0.34;
  if (among(U"mwMW@%\u2026")) return 1;
  if (character >= 0x80) return character < 0x180 ? 0.75 : display_width(character) == 2 ? 1.25 : 0.8;
  return (character >= 'A' && character <= 'Z') || character == '&' ? 0.76 : 0.59;
}

}  // namespace

Pen series_pen(std::size_t index) {
  constexpr std::array hues{Ink::blue, Ink::red, Ink::green, Ink::pink, Ink::amber, Ink::sky};
  constexpr std::array dashes{"", "7 3", "2 2", "9 3 2 3"};
  return {hues[index % hues.size()], 2, dashes[index / 3 % dashes.size()]};
}

Shape marker_shape(std::size_t index) {
  constexpr std::array shapes{Shape::circle, Shape::square, Shape::diamond, Shape::triangle};
  return shapes[index % shapes.size()];
}

double text_width(std::string_view text, double size) {
  double width = 0;
  while (!text.empty()) width += character_width(take_character(text));
  return width * size;
}

std::string elided(std::string_view text, double width, double size) {
  std::string whole = printable(text);
  if (text_width(whole, size) <= width) return whole;
  const std::string_view view = whole;
  std::size_t head = 0, tail = view.size();
  for (bool at_head = true;; at_head = !at_head) {
    std::size_t next_head = head + (at_head ? 1 : 0), next_tail = tail - (at_head ? 0 : 1);
    while (splits_character(view, next_head)) ++next_head;
    while (splits_character(view, next_tail)) --next_tail;
    const double taken = text_width(view.substr(0, next_head), size) + text_width(view.substr(next_tail), size);
    if (taken + size > width || next_head >= next_tail) return whole.substr(0, head) + "\u2026" + whole.substr(tail);
    head = next_head;
    tail = next_tail;
  }
}

std::string elided_among(std::string_view text, const std::vector<std::string>& names, double width) {
  constexpr std::size_t most_word_bytes = 8;
  std::string plain = elided(text, width);
  if (text_width(printable(text)) <= width) return plain;
  std::size_t common = text.size();
  for (const std::string& other : names) {
    if (other == text || elided(other, width) != plain) continue;
    common = std::min<std::size_t>(common, std::ranges::mismatch(text, other).in1 - text.begin());
  }
  if (common == text.size()) return plain;
  std::size_t start = common;
  while (start > 0 && common - start < most_word_bytes && text[start - 1] != ' ') --start;
  while (splits_character(text, start)) --start;
  return elided("\u2026" + std::string(text.substr(start)), width);
}

void Canvas::line(const std::vector<Point>& points, const Pen& pen) {
  const auto is_finite = [](Point point) { return std::isfinite(point.x) && std::isfinite(point.y); };
  // A jagged line gives up a pixel or two of detail to keep within its share of the page.
  const bool faint = pen.opacity < 1;
  const std::size_t most_bytes = faint ? 1000 : 6000;
  std::string path;
  for (int doublings = faint ? 2 : 0; doublings <= 6; ++doublings) {
    path.clear();
    for (auto end = points.begin(); end != points.end();) {
      const auto begin = std::find_if(end, points.end(), is_finite);
      end = std::find_if_not(begin, points.end(), is_finite);
      if (begin != end) path += path_through({begin, end}, std::ldexp(0.2, doublings));
    }
    if (path.size() <= most_bytes) break;
  }
  if (path.empty()) return;
  body_ += fmt::format(R"(<path {} fill="none" stroke-width="{}"{} d="{}"/>)", painted("stroke", pen.ink, pen.opacity),
                       pen.width, *pen.dashes == 0 ? "" : fmt::format(R"( stroke-dasharray="{}")", pen.dashes), path);
}

void Canvas::fill(const std::string& path, Ink ink, double opacity) {
  if (!path.empty()) body_ += fmt::format(R"(<path {} d="{}"/>)", painted("fill", ink, opacity), path);
}

void Canvas::polygon(const std::vector<Point>& points, Ink ink, double opacity) {
  if (points.empty() || std::ranges::any_of(points, [](Point point) { return !std::isfinite(point.x + point.y); }))
    return;
  fill(path_through(points, 0.05) + 'z', ink, opacity);
}

void Canvas::boxes(const std::vector<Point>& corners, Point size, Ink ink, double opacity) {
  const std::string sides = fmt::format("h{0}v{1}h-{0}z", pixels(size.x), pixels(size.y));
  std::string path;
  for (const Point corner : corners) path += 'M' + pixels(corner.x) + ' ' + pixels(corner.y) + sides;
  fill(path, ink, opacity);
}

void Canvas::marker(Point at, Shape shape, Ink ink, double radius, double opacity) {
  if (!std::isfinite(at.x + at.y + radius)) return;
  const auto [x, y] = at;
  const double side = 0.9 * radius;
  if (shape == Shape::square) return boxes({{x - side, y - side}}, {2 * side, 2 * side}, ink, opacity);
  if (shape == Shape::diamond || shape == Shape::triangle || shape == Shape::down_triangle)
    return polygon(corners_of(shape, at, radius), ink, opacity);
  body_ += fmt::format(R"(<circle {} cx="{}" cy="{}" r="{}"/>)", painted("fill", ink, opacity), pixels(x), pixels(y),
                       pixels(radius));
}

void Canvas::markers(const std::vector<Point>& centres, Shape shape, Ink ink, double radius) {
  std::string path;
  for (const Point centre : centres) path += path_through(corners_of(shape, centre, radius), 0.05) + 'z';
  fill(path, ink, 1);
}

void Canvas::text(Point at, std::string_view text, const Font& font) {
  if (text.empty() || !std::isfinite(at.x + at.y)) return;
  constexpr std::array anchors{"", R"( text-anchor="middle")", R"( text-anchor="end")"};
  const std::string x = pixels(at.x), y = pixels(at.y);
  body_ += fmt::format(R"(<text {} x="{}" y="{}"{}{}{}>{}</text>)", painted("fill", font.ink, 1), x, y,
                       anchors[static_cast<std::size_t>(font.anchor)],
                       font.size == 12 ? "" : fmt::format(R"( font-size="{}")", font.size),
                       font.upward ? fmt::format(" transform=\"rotate(-90 {} {})\"", x, y) : "", xml_escaped(text));
}

double Canvas::legend(const std::vector<LegendEntry>& entries, double top, double width) {
  constexpr double margin = 10, sample = 22, gap = 12, row = 18;
  Point at{margin, top + row / 2};
  std::vector<std::string> names(entries.size());
  std::ranges::transform(entries, names.begin(), &LegendEntry::name);
  for (const LegendEntry& entry : entries) {
    const std::string detail = entry.detail.empty() ? "" : " (" + entry.detail + ')';
    const std::string label =
        elided_among(entry.name, names, width - 2 * margin - sample - 6 - text_width(detail)) + detail;
    const double needed = sample + 6 + text_width(label);
    if (at.x > margin && at.x + needed > width - margin) at = {margin, at.y + row};
    if (entry.shape == Shape::line) {
      line({at, {at.x + sample, at.y}}, entry.pen);
    } else if (entry.shape == Shape::patch) {
      boxes({{at.x + 4, at.y - 6}}, {sample - 4, 12}, entry.pen.ink, entry.pen.opacity);
    } else {
      marker({at.x + sample - 6, at.y}, entry.shape, entry.pen.ink);
    }
    text({at.x + sample + 6, at.y + 4}, label);
    at.x += needed + gap;
  }
  return entries.empty() ? top : at.y + row / 2 + 4;
}

Plot Canvas::finish(About about, double width, double height) {
  return {std::move(about), std::ceil(width), std::ceil(height), std::move(body_)};
}

std::string svg_file(const Plot& plot) {
  const About& about = plot.about;
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" {2} stroke-linejoin="round">
<title>{3}</title>
<desc>{4}</desc>
<rect width="{0}" height="{1}" fill="#ffffff"/>
{5}
</svg>
)",
                     plot.width, plot.height, type_face,
                     xml_escaped(about.title + (about.view.empty() ? "" : ": " + about.view)),
                     xml_escaped(about.caption), plot.body);
}

std::string svg_element(const Plot& plot) {
  std::string tracks;
  for (const std::vector<Point>& track : plot.tracks) {
    tracks += tracks.empty() ? R"( data-tracks="[[)" : "],[";
    for (const Point& point : track) {
      if (&point != track.data()) tracks += ',';
      if (!std::isfinite(point.x + point.y)) {
        tracks += plot.by_threshold ? "null" : "null,null";
      } else {
        tracks += std::to_string(std::lround(point.x));
        if (!plot.by_threshold) tracks += ',' + std::to_string(std::lround(point.y));
      }
    }
  }
  if (!tracks.empty()) tracks += "]]\"";
  if (plot.by_threshold) tracks += fmt::format(R"( data-top="{}" data-bottom="{}")", plot.top, plot.bottom);
  return fmt::format(
      R"(<svg class="plot" data-name="{}" viewBox="0 0 {} {}" role="img" aria-label="{}" {} stroke-linejoin="round"{}>{}</svg>)",
      plot.about.name, plot.width, plot.height, xml_escaped(plot.about.title), type_face, tracks, plot.body);
}

}  // namespace scoresweep::detail::visual
