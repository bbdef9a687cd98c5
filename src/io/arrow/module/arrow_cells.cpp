// Arrow's arrays of single values as blocks of values.
#include <arrow/array.h>
#include <arrow/scalar.h>
#include <arrow/util/decimal.h>
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "io/arrow/module/arrow_values.hpp"
#include "io/text/cell_numbers.hpp"
#include "io/text/plain_numbers.hpp"
#include "platform/times.hpp"
#include "platform/values.hpp"

namespace scoresweep::detail {
namespace {

/// Sixteen bytes that are no text are a UUID, whose bytes must not be trimmed or decoded.
std::string_view with_uuid_spelled(std::string_view bytes, std::string& buffer) {
  if (bytes.size() != 16 || std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; })) return bytes;
  buffer.clear();
  for (std::size_t at = 0; at < bytes.size(); ++at)
    buffer +=
        fmt::format("{}{:02x}", at >= 4 && at <= 10 && at % 2 == 0 ? "-" : "", static_cast<std::uint8_t>(bytes[at]));
  return buffer;
}

/// A time without the zeros that depend on its unit, so that one instant has one spelling.
std::string without_idle_zeros(std::string time) {
  if (const std::size_t point = time.find('.'); point != std::string::npos) {
    const std::size_t end = std::min(time.find_first_not_of("0123456789", point + 1), time.size());
    const std::size_t last = time.find_last_not_of('0', end - 1), kept = last == point ? point : last + 1;
    time.erase(kept, end - kept);
  }
  if (constexpr std::string_view midnight = " 00:00:00"; time.ends_with(midnight))
    time.resize(time.size() - midnight.size());
  return time;
}

/// 0 unless the type is of dates or timestamps.
std::int64_t ticks_per_day_of(const arrow::DataType& type) {
  if (type.id() == arrow::Type::DATE32) return 1;
  if (type.id() == arrow::Type::DATE64) return seconds_per_day * 1'000;
  if (type.id() != arrow::Type::TIMESTAMP) return 0;
  const auto thousands = static_cast<std::size_t>(static_cast<const arrow::TimestampType&>(type).unit());
  return seconds_per_day * powers_of_ten<std::int64_t, 10>[3 * thousands];
}

class Converter {
 public:
  Converter(const std::shared_ptr<arrow::Array>& array, const Cells& cells, Values& out)
      : owner_(array), array_(*array), cells_(cells), out_(out), nulls_(array->null_count() > 0) {}

  void run() {
    using arrow::Type;
    if (cells_.floats_as_text && array_.type_id() == Type::FLOAT) return numbers_as_text<float>();
    if (cells_.floats_as_text && array_.type_id() == Type::DOUBLE) return numbers_as_text<double>();
    if (takes_values() && ticks_per_day_of(*array_.type()) > 0) return times();
    switch (array_.type_id()) {
      case Type::HALF_FLOAT: return as_stored<std::uint16_t>(DataType::f16, 0x7E00);
      case Type::FLOAT: return as_stored<std::uint32_t>(DataType::f32, 0x7FC00000);
      case Type::DOUBLE: return as_stored<std::uint64_t>(DataType::f64, reinterpret_bits<std::uint64_t>(undefined));
      case Type::INT8: return integers<std::int8_t>();
      case Type::INT16: return integers<std::int16_t>();
      case Type::INT32: return integers<std::int32_t>();
      case Type::INT64: return integers<std::int64_t>();
      case Type::UINT8: return integers<std::uint8_t>();
      case Type::UINT16: return integers<std::uint16_t>();
      case Type::UINT32: return integers<std::uint32_t>();
      case Type::UINT64: return integers<std::uint64_t>();
      case Type::BOOL: return booleans();
      case Type::STRING:
      case Type::BINARY: return strings<arrow::BinaryArray>();
      case Type::LARGE_STRING:
      case Type::LARGE_BINARY: return strings<arrow::LargeBinaryArray>();
      case Type::STRING_VIEW:
      case Type::BINARY_VIEW: return strings<arrow::BinaryViewArray>();
      case Type::FIXED_SIZE_BINARY: return strings<arrow::FixedSizeBinaryArray>();
      case Type::DECIMAL128: return decimals();
      case Type::DICTIONARY: return dictionary();
      default: return others();
    }
  }

 private:
  Index rows() const { return cells_.count / cells_.width; }
  bool takes_values() const { return cells_.kind == Kind::value; }
  bool takes_numbers() const { return cells_.kind == Kind::number || cells_.kind == Kind::count; }
  bool has_gaps() const {
    return nulls_ || (cells_.places != nullptr && std::count(cells_.places, cells_.places + cells_.count, -1) > 0);
  }
  /// Whether `holds` for the place of every value that is not missing.
  template <class Holds>
  bool all_places(Holds holds) const {
    for (Index cell = 0; cell < cells_.count; ++cell) {
      if (const Index place = place_of(cell); place >= 0 && !holds(place)) return false;
    }
    return true;
  }
  /// -1 for a missing value.
  Index place_of(Index cell) const {
    const Index place = cells_.places == nullptr ? cell : cells_.places[cell];
    return place < 0 || (nulls_ && array_.IsNull(place)) ? -1 : place;
  }

  template <class T, class ValueAt>
  void fill(T missing, ValueAt value_at) {
    T* const values = room_for<T>(out_, cells_.count);
    for (Index cell = 0; cell < cells_.count;) {
      try {
        for (; cell < cells_.count; ++cell) {
          const Index place = place_of(cell);
          values[cell] = place < 0 ? missing : value_at(place);
        }
      } catch (const ParseError& error) {
        if (!cells_.defers_errors) throw BatchError{cell / cells_.width, error};
        out_.bad.add(cell / cells_.width, error.problem);
        values[cell++] = missing;
      }
    }
  }

  template <class ValueAt>
  void fill_numbers(ValueAt value_at) {
    fill(undefined, value_at);
    view_numbers(out_, DataType::f64, rows(), cells_.width);
  }

  /// From the text of each value, as labels or as numbers. As a value, an empty text is not a missing one.
  template <class TextAt>
  void fill_from_text(TextAt text_at) {
    if (takes_numbers())
      return fill_numbers(
          [&](Index place) { return number_in_cell(trimmed(text_at(place)), cells_.kind, {}, cells_.column); });
    TextDictionary texts;
    const std::int32_t empty = texts.add("");
    fill(takes_values() ? -1 : empty, [&](Index place) { return texts.add(text_at(place)); });
    view_texts(out_, texts.list(), rows(), cells_.width);
  }

  /// A buffer of an IPC file need not be aligned.
  template <class T>
  const std::uint8_t* bytes() const {
    return array_.length() == 0 ? nullptr : array_.data()->buffers[1]->data() + array_.offset() * sizeof(T);
  }
  template <class T>
  static T load(const std::uint8_t* bytes, Index place) {
    T value;
    std::memcpy(&value, bytes + place * sizeof(T), sizeof value);
    return value;
  }

  template <class T>
  void as_stored(DataType type, T missing) {
    const std::uint8_t* const data = bytes<T>();
    if (cells_.places == nullptr && !nulls_ && reinterpret_cast<std::uintptr_t>(data) % sizeof(T) == 0) {
      out_.owner = owner_;
      out_.view = {{data, cells_.count, type}, cells_.width};
      return;
    }
    fill(missing, [=](Index place) { return load<T>(data, place); });
    view_numbers(out_, type, rows(), cells_.width);
  }

  template <class T>
  void numbers_as_text() {
    fill_from_text([data = bytes<T>(), text = std::string()](Index place) mutable -> std::string_view {
      const double value = load<T>(data, place);
      return text = std::isnan(value) ? "nan" : to_text(value);
    });
  }

  /// Scores become doubles even in a block without nulls, since every block must have one type.
  template <class T>
  void integers() {
    const std::uint8_t* const data = bytes<T>();
    const auto is_exact = [=](Index place) { return std::abs(static_cast<double>(load<T>(data, place))) < 0x1p53; };
    const bool gaps = !takes_numbers() && has_gaps();
    if (takes_numbers() || (takes_values() && gaps && (sizeof(T) < 8 || all_places(is_exact)))) {
      return fill_numbers([&](Index place) {
        if (sizeof(T) < 8 || is_exact(place)) return static_cast<double>(load<T>(data, place));
        throw ParseError{
            fmt::format("column '{}' holds {}, which a double cannot tell from its neighbours\nGive such integers as "
                        "an int64 array.",
                        clipped(cells_.column), load<T>(data, place))};
      });
    }
    if (!gaps && !cells_.integers_as_text) return as_stored(data_type_of<T>(), T{});
    out_.text_type = TextType::numbers;
    fill_from_text([&, text = fmt::format_int(0)](Index place) mutable {
      std::construct_at(&text, load<T>(data, place));
      return std::string_view(text.data(), text.size());
    });
  }

  void times() {
    if (array_.type_id() == arrow::Type::DATE32) {
      fill(missing_ticks,
           [days = bytes<std::int32_t>()](Index place) { return Index{load<std::int32_t>(days, place)}; });
      view_numbers(out_, DataType::i64, rows(), cells_.width);
    } else {
      as_stored(DataType::i64, missing_ticks);
    }
    out_.view.values.ticks_per_day = ticks_per_day_of(*array_.type());
  }

  /// For booleans that are all there, in their order.
  template <class T>
  void unpack_bits() {
    const auto& values = static_cast<const arrow::BooleanArray&>(array_);
    const std::uint8_t* const bits = values.values()->data();
    T* const codes = room_for<T>(out_, cells_.count);
    for (std::uint64_t cell = 0, count = cells_.count, bit = values.offset(); cell < count; ++cell, ++bit)
      codes[cell] = bits[bit / 8] >> bit % 8 & 1;
  }

  void booleans() {
    const auto& values = static_cast<const arrow::BooleanArray&>(array_);
    const bool is_plain = cells_.places == nullptr && !nulls_ && cells_.count > 0;
    if (takes_values() && is_plain) {
      unpack_bits<std::uint8_t>();
      return view_numbers(out_, DataType::u8, rows(), cells_.width);
    }
    if (cells_.kind != Kind::text)
      return fill_numbers([&](Index place) { return static_cast<double>(values.Value(place)); });
    if (is_plain) {
      unpack_bits<std::int32_t>();
    } else {
      fill(std::int32_t{2}, [&](Index place) { return std::int32_t{values.Value(place)}; });
    }
    view_texts(out_, {"false", "true", ""}, rows(), cells_.width);
  }

  template <class Strings>
  void strings() {
    const auto& values = static_cast<const Strings&>(array_);
    const arrow::Type::type type = array_.type_id();
    if (arrow::is_string(type) || type == arrow::Type::STRING_VIEW)
      return fill_from_text([&](Index place) { return values.GetView(place); });
    std::string buffer;
    fill_from_text([&](Index place) { return with_uuid_spelled(values.GetView(place), buffer); });
  }

  void decimals() {
    const auto& values = static_cast<const arrow::Decimal128Array&>(array_);
    const int scale = static_cast<const arrow::DecimalType&>(*array_.type()).scale();
    // Doubles tell apart all decimals of up to 15 digits.
    const auto is_short = [&](Index place) { return arrow::Decimal128(values.GetValue(place)).FitsInPrecision(15); };
    const bool as_doubles = cells_.kind == Kind::number || (takes_values() && all_places(is_short));
    if (!as_doubles || scale < 0 || scale > 22) return others();
    fill_numbers([&](Index place) {
      const arrow::Decimal128 whole(values.GetValue(place));
      const auto low = static_cast<std::int64_t>(whole.low_bits());
      const bool exact = whole.high_bits() == low >> 63 && std::abs(static_cast<double>(low)) < 0x1p53;
      return exact ? static_cast<double>(low) / powers_of_ten<double, 23>[scale]
                   : number_in_cell(values.FormatValue(place), cells_.kind, {}, cells_.column);
    });
  }

  void dictionary() {
    const auto& values = static_cast<const arrow::DictionaryArray&>(array_);
    const Index entries = values.dictionary()->length();
    std::vector<Index> places(cells_.count);
    for (Index cell = 0; cell < cells_.count; ++cell) {
      const Index place = place_of(cell);
      places[cell] = place < 0 ? -1 : values.GetValueIndex(place);
      if (place >= 0 && (places[cell] < 0 || places[cell] >= entries))
        throw BatchError{cell / cells_.width, {"a value is not in its dictionary\nSave the file again."}};
    }
    if (cells_.kind == Kind::text && values.dict_type()->ordered()) return categories(values.dictionary(), places);
    const arrow::Type::type type = values.dictionary()->type_id();
    if (takes_values() && (arrow::is_string(type) || type == arrow::Type::STRING_VIEW) &&
        (values.dict_type()->ordered() || entries <= cells_.count)) {
      categories(values.dictionary(), places);
      out_.view.values.ordered = values.dict_type()->ordered();
      return;
    }
    Cells own = cells_;
    own.places = places.data();
    convert_cells(values.dictionary(), own, out_);
  }

  /// The names are all the dictionary's, in its order, and then that of a missing value.
  void categories(const std::shared_ptr<arrow::Array>& entries, const std::vector<Index>& places) {
    Values texts;
    convert_cells(entries, {entries->length(), nullptr, Kind::text, true, 1, cells_.column}, texts);
    std::vector<std::string> names(entries->length() + 1);
    for (Index entry = 0; entry < entries->length(); ++entry) names[entry] = text_at(texts.view.values, entry);
    const bool nulls = entries->null_count() > 0;
    std::ranges::transform(places, room_for<std::int32_t>(out_, cells_.count), [&](Index place) {
      if (takes_values()) return static_cast<std::int32_t>(place < 0 || (nulls && entries->IsNull(place)) ? -1 : place);
      return static_cast<std::int32_t>(place < 0 ? entries->length() : place);
    });
    view_texts(out_, std::move(names), rows(), cells_.width);
    out_.view.values.ordered = true;
  }

  /// Dates and times serve as labels and slices, and any decimal as a number, by way of their text.
  void others() {
    const arrow::Type::type type = array_.type_id();
    if (arrow::is_decimal(type)) out_.text_type = TextType::numbers;
    if (type == arrow::Type::NA) {
      return fill_from_text([](Index /*place*/) { return std::string_view(); });
    }
    if (!arrow::is_decimal(type) && (takes_numbers() || !arrow::is_temporal(type))) {
      throw BatchError{0,
                       {fmt::format("column '{}' holds {} values, which cannot be used here\nName another column, or "
                                    "store every part the same way.",
                                    clipped(cells_.column), clipped(array_.type()->ToString()))}};
    }
    const auto& values = static_cast<const arrow::PrimitiveArray&>(array_);
    const Index size = array_.type()->byte_width();
    std::unordered_map<std::string_view, std::string> known;
    fill_from_text([&](Index place) {
      const char* const stored = values.values()->data_as<char>() + (values.offset() + place) * size;
      const auto [entry, is_new] = known.try_emplace(std::string_view(stored, size));
      if (is_new) entry->second = array_.GetScalar(place).ValueOrDie()->ToString();
      if (is_new && !arrow::is_decimal(type)) entry->second = without_idle_zeros(entry->second);
      return std::string_view(entry->second);
    });
  }

  const std::shared_ptr<arrow::Array>& owner_;
  const arrow::Array& array_;
  const Cells& cells_;
  Values& out_;
  bool nulls_;
};

}  // namespace

void convert_cells(const std::shared_ptr<arrow::Array>& array, const Cells& cells, Values& out) {
  Converter(stored_array(array), cells, out).run();
}

}  // namespace scoresweep::detail
