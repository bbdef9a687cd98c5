#include "io/text/cell_numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/blocks.hpp"
#include "io/text/plain_numbers.hpp"
#include "platform/values.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t longest_styled = 128;

/// A cell with its typography undone: the minus is a hyphen, and the marks that only group digits are spaces.
struct StyledCell {
  std::string text;
  bool percent = false;

  explicit StyledCell(std::string_view cell) : percent(cell.ends_with('%')) {
    text = to_utf8(std::string(cell.substr(0, cell.size() - std::size_t{percent})));
    for (const auto& [fancy, plain] : {std::pair<std::string_view, char>("\u2212", '-'),
                                       {"\u00A0", ' '},
                                       {"\u202F", ' '},
                                       {"\u2019", ' '},
                                       {"'", ' '}}) {
      for (std::size_t at = text.find(fancy); at != std::string_view::npos; at = text.find(fancy))
        text.replace(at, fancy.size(), 1, plain);
    }
    text = std::string(trimmed(text));
  }

  /// The value if `decimal` is the decimal mark, and any other mark groups the digits before it in threes.
  std::optional<double> value(char decimal) const {
    const std::size_t first = text.find_first_not_of("+-");
    const std::size_t end = std::min({text.find(decimal), text.find_first_of("eE"), text.size()});
    std::string plain = text;
    if (end < text.size() && text[end] == decimal) plain[end] = '.';
    if (const std::size_t mark = text.find_first_of(",. "); mark < end) {
      if (mark <= first || mark > first + 3 || text[first] == '0' || (end - mark) % 4 != 0) return std::nullopt;
      for (std::size_t at = end; at > mark; at -= 4) {
        if (text[at - 4] != text[mark] || text.find_first_not_of(digits, at - 3) < at) return std::nullopt;
        plain.erase(at - 4, 1);
      }
    }
    if (!percent) return parse_double(plain);
    // Lowering the exponent, unlike dividing by 100, rounds once.
    const std::size_t power = plain.find_first_of("eE");
    const double exponent = power == std::string_view::npos ? 0 : parse_double(plain.substr(power + 1)).value_or(0);
    if (!parse_double(plain) || !(std::abs(exponent) < 1e6)) return std::nullopt;
    return parse_double(fmt::format("{}e{}", plain.substr(0, power), static_cast<int>(exponent) - 2));
  }
};

bool may_be_styled(std::string_view cell) {
  return cell.size() <= longest_styled && cell.find_first_of(digits) != std::string_view::npos;
}

std::optional<double> styled_number(std::string_view cell, Kind kind, const NumberStyle& style,
                                    std::string_view column) {
  const StyledCell styled(cell);
  const std::optional<double> by_point = styled.value('.'), by_comma = styled.value(',');
  if (!by_point || !by_comma || *by_point == *by_comma) return by_point ? by_point : by_comma;
  const char mark = cell.find(',') != std::string_view::npos ? ',' : '.';
  const bool doubted = kind == Kind::count && style.point_may_group;
  const bool evident = mark == ',' ? style.decimal != 0 : style.decimal != ',';
  if (style.stated || (evident && !doubted)) return style.decimal == ',' ? by_comma : by_point;
  throw ParseError{
      worded("column '{}' holds {}, whose {} may mark thousands or decimals\nGive the decimal mark: <decimal=point>, "
             "or <decimal=comma>.",
             clipped(column), clipped(cell), mark == ',' ? "comma" : "point")};
}

/// Whole numbers that are written out in full may be ranks or hashes, which rounding would tie.
void require_exact(std::string_view cell, double number, std::string_view column) {
  const std::string_view whole = cell.substr(std::min(cell.find_first_not_of("+-0"), cell.size()));
  if (whole.find_first_not_of(digits) != std::string_view::npos || whole == fmt::format("{:.0f}", std::abs(number)))
    return;
  throw ParseError{fmt::format(
      "column '{}' holds {}, which a double cannot tell from its neighbours\nGive such integers as an int64 array.",
      clipped(column), clipped(cell))};
}

}  // namespace

const char* read_long_number(const char* at, char mark, double& value) {
  std::array<char, longest_styled> copy;
  std::size_t size = 0;
  for (; size < copy.size(); ++size) {
    const char c = at[size];
    const bool is_sign = (c == '-' || c == '+') && (size == 0 || (at[size - 1] | 0x20) == 'e');
    if ((c < '0' || c > '9') && c != mark && (c | 0x20) != 'e' && !is_sign) break;
    copy[size] = c == mark ? '.' : c;
  }
  const auto [end, status] = std::from_chars(copy.data(), copy.data() + size, value);
  return status == std::errc{} && size < copy.size() && std::abs(value) < 0x1p53 ? at + (end - copy.data()) : nullptr;
}

char evident_decimal(std::string_view cell) {
  if (cell.find_first_of(",.") == std::string_view::npos || !may_be_styled(cell)) return 0;
  const StyledCell styled(cell);
  const bool by_point = styled.value('.').has_value(), by_comma = styled.value(',').has_value();
  return by_point == by_comma ? '\0' : by_point ? '.' : ',';
}

bool looks_like_number(std::string_view cell) {
  if (cell.find_first_of(digits) == std::string_view::npos) return false;
  if (parse_double(cell)) return true;
  if (!may_be_styled(cell)) return false;
  const StyledCell styled(cell);
  return styled.value('.') || styled.value(',');
}

std::string plainly_spelled(std::string cell, const NumberStyle& style) {
  const bool is_plain = (style.decimal != ',' || cell.find('.') == std::string::npos) && parse_double(cell);
  if (is_plain || !may_be_styled(cell)) return cell;
  try {
    const std::optional<double> number = styled_number(cell, Kind::value, style, "");
    return number ? to_text(*number) : cell;
  } catch (const ParseError&) {
    return cell;
  }
}

double number_in_cell(std::string_view cell, Kind kind, const NumberStyle& style, std::string_view column) {
  const bool point_is_decimal = style.decimal != ',' && (kind != Kind::count || !style.point_may_group);
  std::optional<double> number = point_is_decimal || !may_be_styled(cell) ? parse_double(cell) : std::nullopt;
  if (!number && may_be_styled(cell)) number = styled_number(cell, kind, style, column);
  if (number && kind == Kind::number && std::abs(*number) >= 0x1p53) require_exact(cell, *number, column);
  if (number && (kind != Kind::count || !(*number >= 0x1p53))) return *number;
  if (is_missing(cell)) return undefined;
  const char* remedy = lower_case(cell) == lower_case(column)
                           ? "The header is repeated. Remove it, or give the parts as separate files."
                           : "Correct it, or name another column.";
  throw ParseError{fmt::format("column '{}' holds \"{}\", which is {}\n{}", clipped(column), clipped(cell),
                               number ? "too large a count for text" : "not a number",
                               number ? "Give counts as an int64 array." : remedy)};
}

}  // namespace scoresweep::detail
