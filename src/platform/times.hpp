// Dates and times: as ISO 8601 text, and as the ticks since 1970 that arrays hold. There are no time zones but UTC.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace scoresweep::detail {

inline constexpr std::int64_t missing_ticks = std::numeric_limits<std::int64_t>::min();  ///< NumPy's NaT.
inline constexpr std::int64_t seconds_per_day = 86'400;
inline constexpr std::int64_t nanoseconds_per_day = seconds_per_day * 1'000'000'000;

struct Time {
  std::int64_t day = 0;         ///< Since 1970-01-01.
  std::int64_t nanosecond = 0;  ///< Within that day.

  auto operator<=>(const Time&) const = default;
};

/// Reads "2026-03-01", which may go on after a space or a T with "12:30", "12:30:15" or "12:30:15.25", and then with
/// "Z", "+02", "+0200" or "+02:00". A time with an offset is moved to UTC.
std::optional<Time> parse_time(std::string_view text);
/// "2026-03-01" at midnight, and otherwise "2026-03-01 12:30:00", with a fraction if there is one.
std::string time_text(Time time);

/// `ticks_per_day` is as in ArrayView, and above 0.
Time time_of(std::int64_t ticks, std::int64_t ticks_per_day);
/// Exact for a time that is on a tick. One that lies between two ticks gives the first and a half.
long double ticks_of(Time time, std::int64_t ticks_per_day);

/// The first day of the month that `day` is in.
std::int64_t first_of_month(std::int64_t day);

}  // namespace scoresweep::detail
