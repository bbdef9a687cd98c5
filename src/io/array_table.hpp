// Binary arrays, read through a memory map.
#pragma once

#include "io/table.hpp"
#include "store/file.hpp"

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
  std::string description;  ///< For a message.
};

struct ArrayLayout {
  Index data_offset = 0;
  std::vector<Index> shape;
  bool fortran_order = false;
  Index element_size = 0;
  bool records = false;
  std::vector<ArrayField> fields;
};

ArrayLayout raw_layout(const File& file, DataType type);

/// Throws InputError if the file's size is not what the layout says.
std::unique_ptr<Table> open_array(const std::shared_ptr<File>& file, ArrayLayout layout, const TableOptions& options);

}  // namespace scoresweep::detail
