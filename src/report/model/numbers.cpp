#include "report/model/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "platform/values.hpp"

namespace scoresweep::detail::visual {

std::string figure_text(Number figure) {
  if (!std::holds_alternative<double>(figure.value()))
    return std::visit([](auto whole) { return fmt::format(with_commas(), "{:L}", whole); }, figure.value());
  const double number = figure, size = std::abs(number);
  if (std::isnan(number)) return dash;
  if (size >= 1e15 || (size > 0 && size < 0.001)) return fmt::format("{:.2e}", number);
  const double margin = std::min(size, 1 - size);
  int decimals = size < 100 ? 4 : 1;
  while (margin > 0 && decimals < 12 && margin * std::pow(10.0, decimals) < 99.5) ++decimals;
  return fmt::format(with_commas(), "{:.{}Lf}", number, decimals);
}

std::string change_text(Number change) {
  const double size = std::abs(change);
  if (size >= 1e-5 && size < 0.001) return fmt::format("{:+.{}f}", double{change}, size < 1e-4 ? 6 : 5);
  return (change > 0 ? "+" : "") + figure_text(change);
}

std::string count_text(Number count) {
  return figure_text(count == std::floor(count) && std::abs(count) < 1e15 ? Number(std::llround(count)) : count);
}

std::string exact_text(Number number) { return std::isnan(number) ? dash : to_text(number); }

std::string rough_text(double number, int digits) {
  if (std::isnan(number)) return dash;
  if (std::abs(number) >= std::pow(10.0, digits) - 0.5 && std::abs(number) < 1e7) return count_text(std::round(number));
  const std::string text = fmt::format("{:.{}g}", number + 0.0, digits);
  const std::size_t e = text.find('e');
  return e == std::string::npos ? text : text.substr(0, e + 1) + std::to_string(std::stoi(text.substr(e + 1)));
}

std::string percent_text(double share) {
  if (std::isnan(share)) return dash;
  int digits = 3;
  while (share < 1 && digits < 14 && 1 - share < 0.6 * std::pow(0.1, digits)) ++digits;
  return rough_text(100 * share, digits) + '%';
}

std::string p_value_text(double p) { return p < 1e-300 ? "< 1e-300" : figure_text(p); }

std::string p_is(double p) { return p < 1e-300 ? "p < 1e-300" : "p = " + rough_text(p, 2); }

std::string so_many(Number count, const std::string& one, const std::string& several) {
  if (std::isnan(count)) return "";
  return count_text(count) + ' ' + (count == 1 ? one : several.empty() ? one + 's' : several);
}

std::string interval_text(Node interval, std::string (*end_text)(Number)) {
  if (!interval.at(0).defined() || !interval.at(1).defined()) return "";
  return end_text(interval.at(0).number()) + " to " + end_text(interval.at(1).number());
}

std::string interval_name(Node report) {
  const Node confidence = report["confidence"];
  return confidence.defined() ? rough_text(100 * confidence.number(), 10) + "% interval" : "Interval";
}

std::string bytes_text(double bytes) {
  return bytes >= 0x1p30 ? fmt::format("{:.1f} GiB", bytes / 0x1p30)
                         : fmt::format("{:.0f} MiB", std::ceil(bytes / 0x1p20));
}

}  // namespace scoresweep::detail::visual
