// Binary arrays: their layout, and their elements as rows.
#pragma once

#include "io/source/source.hpp"

namespace scoresweep::detail {

/// A value within an array's element: the whole of it, or a field of a record.
struct ArrayField {
  enum class Form : std::uint8_t { number, bytes, utf32, other };

  std::string name;
  Form form = Form::number;
  DataType type = DataType::u8;
  bool big_endian = false;
  Index offset = 0;
  Index size = 0;
  std::string description;          ///< The type, as a message names it.
  Index items = 0;                  ///< For a field that is an array, how many values of `size` it has.
  bool ends_at_zero = false;        ///< What follows a string's first zero byte is not part of it.
  std::vector<std::string> levels;  ///< If the numbers stand for names, the name of each from 0.
  bool ordered = false;             ///< The levels' order means something.
  bool enumerates = false;          ///< As in TableTraits.
  std::int64_t ticks_per_day = 0;   ///< For times, which are int64 and serve only as `Kind::value`.
};

struct ArrayLayout {
  Index data_offset = 0;
  std::vector<Index> shape;
  bool fortran_order = false;
  Index element_size = 0;
  bool records = false;  ///< A structured array, whose fields are its columns.
  std::vector<ArrayField> fields;
  std::optional<Index> data_bytes;  ///< How many a container says it has; otherwise they run to the end.
  std::optional<ImageTraits> image;
};

class ArrayBytes;

ArrayField number_field(DataType type);
ArrayLayout raw_layout(const std::string& name, Index bytes, DataType type);

/// The source is at its start. Throws InputError, now or as it is read, if the data is not as long as the layout says.
std::unique_ptr<Table> open_array(const std::string& name, std::unique_ptr<Source> source, ArrayLayout layout,
                                  const TableOptions& options);
/// The same, for elements that must be decoded.
std::unique_ptr<Table> open_array(const std::string& name, std::unique_ptr<ArrayBytes> bytes, ArrayLayout layout,
                                  const TableOptions& options);

}  // namespace scoresweep::detail
