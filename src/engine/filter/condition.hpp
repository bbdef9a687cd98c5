// One condition of `where`, as it is written.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace scoresweep::detail {

enum class Comparison : std::uint8_t { among, not_among, below, at_most, above, at_least, null, not_null };

struct Condition {
  std::string text;  ///< As it was typed.
  std::string column;
  Comparison comparison = Comparison::among;
  std::vector<std::string> values;  ///< One, but for `in` and `not in`, which have any number, and `null`.

  bool is_inequality() const { return comparison >= Comparison::below && comparison <= Comparison::at_least; }

  /// Reads "COLUMN OP VALUE". A column or a value may be in single or double quotes. Throws InputError.
  static Condition parse(const std::string& text);
};

}  // namespace scoresweep::detail
