// Conditions, on columns of every type. Bounds must never rule out a value that the mask keeps.
#include <array>
#include <cstdlib>
#include <cstring>

#include "engine/filter/predicate.hpp"
#include "platform/times.hpp"
#include "support.hpp"

namespace scoresweep::detail {

void fuzz(std::string_view bytes) {
  constexpr std::size_t cell_bytes = 8;
  if (bytes.size() <= cell_bytes) return;
  const auto choices = static_cast<std::uint8_t>(bytes.front());
  const std::string cell(bytes.substr(1, cell_bytes)), text(bytes.substr(1 + cell_bytes));
  if (const std::optional<Time> time = parse_time(text); time && time->day > 0 && time->day < 1'000'000) {
    if (parse_time(time_text(*time)) != time) std::abort();
  }

  // A column of two rows, which are the same.
  const std::vector<std::string> names{cell.substr(0, cell.find(' '))};
  std::array<std::uint64_t, 2> storage{};
  ArrayView column(storage.data(), 2, DataType::i32);
  if (choices % 16 <= static_cast<int>(DataType::f64)) {
    column.type = static_cast<DataType>(choices % 16);
    if (column.type == DataType::i64 && choices >= 128) column.ticks_per_day = nanoseconds_per_day;
    for (const int row : {0, bytes_of(column.type)})
      std::memcpy(reinterpret_cast<char*>(storage.data()) + row, cell.data(), bytes_of(column.type));
  } else {
    column.names = names;
  }
  const auto type = static_cast<TextType>(choices / 16 % 3);

  Predicate predicate(Condition::parse(text));
  std::array<std::uint8_t, 2> mask{1, 1};
  predicate.narrow(column, type, mask.data(), 1);
  if (mask[0] != mask[1] || (mask[0] != 0 && !predicate.may_meet_within(column, type))) std::abort();
}

}  // namespace scoresweep::detail
