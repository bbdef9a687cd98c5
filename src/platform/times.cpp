#include "platform/times.hpp"

#include <fmt/format.h>

#include <chrono>

#include "core/portable.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t nanoseconds_per_second = nanoseconds_per_day / seconds_per_day;
constexpr std::int64_t nanoseconds_per_minute = 60 * nanoseconds_per_second;

std::int64_t floor_div(std::int64_t a, std::int64_t b) { return a / b - std::int64_t{a % b < 0}; }
std::int64_t floor_mod(std::int64_t a, std::int64_t b) { return a % b + (a % b < 0 ? b : 0); }

/// The calendar repeats every 400 years, which lets std::chrono, whose years are 16-bit, serve for any day.
constexpr std::int64_t era_days = 146'097, era_years = 400;

std::chrono::year_month_day date_in_era(std::int64_t day) {
  return std::chrono::sys_days(std::chrono::days(floor_mod(day, era_days)));
}

/// Takes the parts of a time from the front of a text.
struct TimeScanner {
  std::string_view rest;
  bool failed = false;

  bool skip(char character) {
    const bool found = rest.starts_with(character);
    if (found) rest.remove_prefix(1);
    return found;
  }
  bool at_digit() const { return !rest.empty() && rest.front() >= '0' && rest.front() <= '9'; }
  void expect(char character) { failed = !skip(character) || failed; }
  int number(int digits, int most) {
    int value = 0;
    for (; digits > 0 && at_digit(); --digits, rest.remove_prefix(1)) value = 10 * value + (rest.front() - '0');
    failed = failed || digits > 0 || value > most;
    return value;
  }

  std::int64_t date() {
    const std::chrono::year year(number(4, 9999));
    expect('-');
    const int month = number(2, 12);
    expect('-');
    const std::chrono::year_month_day date = year / month / number(2, 31);
    failed = failed || !date.ok();
    return failed ? 0 : std::chrono::sys_days(date).time_since_epoch().count();
  }

  std::int64_t clock() {
    std::int64_t nanoseconds = 60 * nanoseconds_per_minute * number(2, 23);
    expect(':');
    nanoseconds += nanoseconds_per_minute * number(2, 59);
    if (!skip(':')) return nanoseconds;
    nanoseconds += nanoseconds_per_second * number(2, 59);
    if (!skip('.')) return nanoseconds;
    std::int64_t unit = nanoseconds_per_second;
    do {
      nanoseconds += (unit /= 10) * number(1, 9);
    } while (at_digit() && unit > 1);
    return nanoseconds;
  }

  std::int64_t offset() {
    if (skip('Z')) return 0;
    const int sign = skip('+') ? 1 : skip('-') ? -1 : 0;
    if (sign == 0) return 0;
    int minutes = 60 * number(2, 23);
    if (skip(':') || at_digit()) minutes += number(2, 59);
    return nanoseconds_per_minute * sign * minutes;
  }
};

}  // namespace

std::optional<Time> parse_time(std::string_view text) {
  TimeScanner scanner{text};
  const std::int64_t day = scanner.date();
  std::int64_t nanoseconds = 0;
  if (scanner.skip(' ') || scanner.skip('T')) {
    nanoseconds = scanner.clock();
    nanoseconds -= scanner.offset();
  }
  if (scanner.failed || !scanner.rest.empty()) return std::nullopt;
  return Time{day + floor_div(nanoseconds, nanoseconds_per_day), floor_mod(nanoseconds, nanoseconds_per_day)};
}

std::string time_text(Time time) {
  const std::chrono::year_month_day date = date_in_era(time.day);
  std::string text = fmt::format("{:04}-{:02}-{:02}", int{date.year()} + floor_div(time.day, era_days) * era_years,
                                 unsigned{date.month()}, unsigned{date.day()});
  if (time.nanosecond == 0) return text;
  const std::int64_t second = time.nanosecond / nanoseconds_per_second;
  text += fmt::format(" {:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60);
  if (const std::int64_t fraction = time.nanosecond % nanoseconds_per_second; fraction > 0) {
    text += fmt::format(".{:09}", fraction);
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text;
}

Time time_of(std::int64_t ticks, std::int64_t ticks_per_day) {
  const Uint128 scaled = Uint128(floor_mod(ticks, ticks_per_day)) * nanoseconds_per_day;
  return {floor_div(ticks, ticks_per_day), static_cast<std::int64_t>(scaled / ticks_per_day)};
}

long double ticks_of(Time time, std::int64_t ticks_per_day) {
  const Uint128 scaled = Uint128(time.nanosecond) * ticks_per_day;
  const auto within_day = static_cast<std::int64_t>(scaled / nanoseconds_per_day);
  return static_cast<long double>(time.day) * ticks_per_day + within_day +
         (scaled % nanoseconds_per_day == 0 ? 0 : 0.5L);
}

std::int64_t first_of_month(std::int64_t day) { return day - (unsigned{date_in_era(day).day()} - 1); }

}  // namespace scoresweep::detail
