// Arrow's arrays as blocks of values.
#pragma once

#include <arrow/type_fwd.h>

#include "io/blocks.hpp"

namespace scoresweep::detail {

/// A ParseError, with its row within the array that is being converted.
struct BatchError {
  Index row;
  ParseError error;
};

/// What an extension type is stored as.
const arrow::DataType& stored_type(const arrow::DataType& type);
std::shared_ptr<arrow::Array> stored_array(const std::shared_ptr<arrow::Array>& array);

/// Whether this is the struct that Spark ML stores its dense and sparse vectors in.
bool is_spark_vector(const arrow::DataType& type);
bool holds_lists(const arrow::DataType& type);

/// Nothing if every list is null.
std::optional<ListShape> shape_of_lists(const std::shared_ptr<arrow::Array>& array);

/// The length of the first list that has items, or 0.
Index first_length(const std::shared_ptr<arrow::Array>& array);

/// Which values of an array to take, and how.
struct Cells {
  Index count = 0;
  const Index* places = nullptr;  ///< In the array, or -1 for a missing value. Without them, the first `count`.
  Kind kind = Kind::number;
  bool integers_as_text = false;
  Index width = 1;  ///< Of a row.
  std::string_view column;
  bool floats_as_text = false;  ///< As in Selection.
  bool defers_errors = false;
};

/// Converts an array of single values. Throws BatchError.
void convert_cells(const std::shared_ptr<arrow::Array>& array, const Cells& cells, Values& out);

/// Reads one column as `selection` asks, in place where it can. Floats keep their type, with NaN for null; other
/// numbers become doubles, unless they are labels or `Kind::value`. Throws BatchError.
void convert(const std::shared_ptr<arrow::Array>& array, const Selection& selection, const std::string& column,
             Values& out);

}  // namespace scoresweep::detail
