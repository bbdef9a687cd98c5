// Conversions among numbers, their text, labels, and the sort keys of core/keys.hpp. Host code only.
#pragma once

#include <functional>
#include <locale>
#include <optional>
#include <string>
#include <string_view>

#include "core/keys.hpp"
#include "core/weight.hpp"
#include "platform/text.hpp"
#include "scoresweep/number.hpp"

namespace scoresweep::detail {

/// Whether trimmed text stands for no value: empty, NA, N/A, #N/A, <NA>, NaN or null.
bool is_missing(std::string_view text);

/// The correctly rounded value of the whole of `text`, which may start with a plus.
std::optional<double> parse_double(std::string_view text);
/// The same, but exact for 64-bit integers.
std::optional<Number> parse_number(std::string_view text);

/// The value in a type that holds both 64-bit integers and doubles exactly.
long double exactly(Number number);

/// Text that reads back as the same value.
std::string to_text(Number number);
/// For fmt's {:L}, so that a report reads the same whatever the user's locale.
const std::locale& with_commas();
std::string type_name(DataType type);

/// The form in which labels are compared: trimmed, with numbers written one way, so "+1.0" is "1".
std::string canonical_label(std::string_view text);
/// The canonical label of an array's value.
std::string label_of(const Codec& codec, Key key);
/// Numbers first, by value; then text.
bool label_less(const std::string& a, const std::string& b);

Number number_of(const Codec& codec, Key key);
inline Number number_of(Count count) { return count; }
inline Number number_of(Weight weight) { return to_double(weight); }

/// The nearest value of a floating-point type.
double round_to(DataType type, double value);
/// The shortest decimal that rounds to the same value of `type`: 0.7 for 0.699999988f.
Number shortened(Number value, DataType type);

/// Binary search for the last key where `holds`, which must hold up to some key and not after. It skips NaNs.
std::optional<Key> last_key_where(const Codec& codec, const std::function<bool(Key)>& holds);
/// The last key that is at or beyond `threshold` in the codec's order, once that is rounded to the codec's type.
std::optional<Key> last_key_reaching(const Codec& codec, Number threshold);

}  // namespace scoresweep::detail
