// Non-owning typed views of host or device memory.
#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>

namespace scoresweep {

/// The element types of an array. Booleans are `u8`.
enum class DataType : std::uint8_t { u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64 };

/// Where an array lives. `device` is memory of the CUDA device that the evaluator runs on.
enum class Memory : std::uint8_t { host, device };

/// The tag of a built-in arithmetic type.
template <class T>
  requires(std::is_arithmetic_v<T> && sizeof(T) <= 8)
constexpr DataType data_type_of() {
  constexpr bool is_signed = std::is_signed_v<T>;
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DataType::f32 : DataType::f64;
  if constexpr (sizeof(T) == 1) return is_signed ? DataType::i8 : DataType::u8;
  if constexpr (sizeof(T) == 2) return is_signed ? DataType::i16 : DataType::u16;
  if constexpr (sizeof(T) == 4) return is_signed ? DataType::i32 : DataType::u32;
  return is_signed ? DataType::i64 : DataType::u64;
}

/// A contiguous, naturally aligned array that someone else owns. A default view means "not given".
///
/// Text is given as integers that index `names`: {0, 1, 0} with names {"cat", "dog"} is cat, dog, cat.
/// A negative index is a missing value.
struct ArrayView {
  const void* data = nullptr;
  std::int64_t size = 0;
  DataType type = DataType::u8;
  Memory memory = Memory::host;
  std::span<const std::string> names;
  bool ordered = false;  ///< `names` are in the order in which to report them, as low, mid, high.
  /// If not 0, the integers are times since 1970 in this unit: 1 for dates, 86,400 for seconds, and so on. The least
  /// int64 is a missing time, as in NumPy.
  std::int64_t ticks_per_day = 0;

  ArrayView() = default;
  ArrayView(const void* first, std::int64_t count, DataType element, Memory where = Memory::host)
      : data(first), size(count), type(element), memory(where) {}

  /// Views a vector, array or span of numbers in host memory.
  template <std::ranges::contiguous_range Range>
    requires std::is_arithmetic_v<std::ranges::range_value_t<Range>>
  ArrayView(const Range& values, std::span<const std::string> value_names = {})
      : data(std::ranges::data(values)),
        size(std::ranges::ssize(values)),
        type(data_type_of<std::ranges::range_value_t<Range>>()),
        names(value_names) {}
};

/// Rows of `columns` values each, stored as a C array of shape (outer, columns, inner), with outer x inner rows.
/// An N x K array has inner 1 in C order and inner N in Fortran order; N x K x H x W maps have inner H x W.
struct MatrixView {
  ArrayView values;
  std::int64_t columns = 0;
  std::int64_t inner = 1;
};

}  // namespace scoresweep
