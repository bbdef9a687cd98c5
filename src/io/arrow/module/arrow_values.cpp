#include "io/arrow/module/arrow_values.hpp"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "platform/values.hpp"

namespace scoresweep::detail {
namespace {

/// Any of Arrow's layouts of lists.
struct Lists {
  std::shared_ptr<arrow::Array> array;
  std::shared_ptr<arrow::Array> items;
  std::function<std::pair<Index, Index>(Index)> span_at;  ///< The offset and length of a list that is not null.

  explicit Lists(const std::shared_ptr<arrow::Array>& lists) : array(stored_array(lists)) {
    switch (array->type_id()) {
      case arrow::Type::LIST: adopt<arrow::ListArray>(); break;
      case arrow::Type::LARGE_LIST: adopt<arrow::LargeListArray>(); break;
      case arrow::Type::LIST_VIEW: adopt<arrow::ListViewArray>(); break;
      case arrow::Type::LARGE_LIST_VIEW: adopt<arrow::LargeListViewArray>(); break;
      default: adopt<arrow::FixedSizeListArray>();
    }
  }

  template <class Layout>
  void adopt() {
    const auto* const own = static_cast<const Layout*>(array.get());
    items = stored_array(own->values());
    span_at = [own](Index row) { return std::pair<Index, Index>(own->value_offset(row), own->value_length(row)); };
  }
};

/// Spark ML's vectors. A sparse one has a size, and the indices of its values.
struct Vectors {
  const arrow::StructArray& array;
  const arrow::Int8Array& types;
  const arrow::Int32Array& sizes;
  Lists indices, values;

  explicit Vectors(const arrow::Array& vectors)
      : array(static_cast<const arrow::StructArray&>(vectors)),
        types(static_cast<const arrow::Int8Array&>(*array.field(0))),
        sizes(static_cast<const arrow::Int32Array&>(*array.field(1))),
        indices(array.field(2)),
        values(array.field(3)) {}

  bool is_null(Index row) const { return array.IsNull(row) || values.array->IsNull(row); }
  bool is_sparse(Index row) const { return types.Value(row) == 0; }
  Index length(Index row) const { return is_sparse(row) ? sizes.Value(row) : values.span_at(row).second; }
};

/// Returns false for a list of another length, if the error is deferred.
bool require_length(Index row, Index found, const Selection& selection, const std::string& column, BadCells& bad) {
  if (found == selection.items) return true;
  const auto refuse = [&] { throw_list_length(column, found, selection.items); };
  if (selection.defers_errors) return bad.attempt(row, 0, std::to_string(found), refuse);
  try {
    refuse();
  } catch (const ParseError& error) {
    throw BatchError{row, error};
  }
  return false;
}

void convert_vectors(const Vectors& vectors, const Selection& selection, const std::string& column, Values& out) {
  const Index rows = vectors.array.length(), width = selection.width();
  const auto& values = static_cast<const arrow::DoubleArray&>(*vectors.values.items);
  const auto& indices = static_cast<const arrow::Int32Array&>(*vectors.indices.items);
  double* cells = room_for<double>(out, rows * width);
  for (Index row = 0; row < rows; ++row, cells += width) {
    std::fill_n(cells, width, vectors.is_null(row) ? undefined : 0);
    if (vectors.is_null(row) || !require_length(row, vectors.length(row), selection, column, out.bad)) continue;
    const bool sparse = vectors.is_sparse(row);
    const auto [first, count] = vectors.values.span_at(row);
    const auto [first_index, index_count] = vectors.indices.span_at(row);
    for (Index at = 0; at < count; ++at) {
      const Index item = !sparse ? at : index_count == count ? indices.Value(first_index + at) : -1;
      if (item < 0 || item >= selection.items)
        throw BatchError{
            row, {fmt::format("column '{}' holds a damaged sparse vector\nSave the file again.", clipped(column))}};
      if (selection.item < 0 || selection.item == item)
        cells[selection.item < 0 ? item : 0] = values.IsNull(first + at) ? undefined : values.Value(first + at);
    }
  }
  view_numbers(out, DataType::f64, rows, width);
}

void convert_matrix(const Lists& lists, const Selection& selection, const std::string& column, Values& out) {
  const Index rows = lists.array->length(), width = selection.width();
  std::vector<Index> firsts(rows, -1);
  bool contiguous = true;
  BadCells ragged;
  for (Index row = 0; row < rows; ++row) {
    if (lists.array->IsValid(row)) {
      const auto [first, count] = lists.span_at(row);
      if (require_length(row, count, selection, column, ragged))
        firsts[row] = first + std::max<Index>(selection.item, 0);
    }
    contiguous = contiguous && firsts[row] >= 0 && firsts[row] == firsts[0] + row * width;
  }
  Cells cells{rows * width, nullptr, selection.kind, selection.integers_as_text, width, column};
  cells.defers_errors = selection.defers_errors;
  if (contiguous) return convert_cells(lists.items->Slice(firsts[0], cells.count), cells, out);
  std::vector<Index> places;
  places.reserve(cells.count);
  for (const Index first : firsts) {
    for (Index item = 0; item < width; ++item) places.push_back(first < 0 ? -1 : first + item);
  }
  cells.places = places.data();
  convert_cells(lists.items, cells, out);
  out.bad.add_all(ragged);
}

/// Each list as one text. A null list, like an empty cell of CSV, lists nothing.
void convert_label_lists(const Lists& lists, const std::string& column, Values& out) {
  const Index rows = lists.array->length();
  std::vector<Index> places, ends;
  for (Index row = 0; row < rows; ++row) {
    const auto [first, count] = lists.array->IsValid(row) ? lists.span_at(row) : std::pair<Index, Index>();
    for (Index item = 0; item < count; ++item) places.push_back(first + item);
    ends.push_back(std::ssize(places));
  }
  Values labels;
  if (!places.empty())
    convert_cells(lists.items, {std::ssize(places), places.data(), Kind::text, true, 1, column}, labels);
  TextDictionary texts;
  std::string text;
  auto* const cells = room_for<std::int32_t>(out, rows);
  for (Index row = 0, item = 0; row < rows; ++row) {
    for (text.clear(); item < ends[row]; ++item) (text += item_prefix) += text_at(labels.view.values, item);
    cells[row] = texts.add(text);
  }
  view_texts(out, texts.list(), rows, 1);
}

bool is_list_of(const arrow::DataType& type, arrow::Type::type item) {
  return (type.id() == arrow::Type::LIST || type.id() == arrow::Type::LARGE_LIST) &&
         type.field(0)->type()->id() == item;
}

}  // namespace

const arrow::DataType& stored_type(const arrow::DataType& type) {
  if (type.id() == arrow::Type::EXTENSION) return *static_cast<const arrow::ExtensionType&>(type).storage_type();
  return type;  // NOLINT(bugprone-return-const-ref-from-parameter): types belong to their schema
}

std::shared_ptr<arrow::Array> stored_array(const std::shared_ptr<arrow::Array>& array) {
  return array->type_id() == arrow::Type::EXTENSION ? static_cast<const arrow::ExtensionArray&>(*array).storage()
                                                    : array;
}

bool is_spark_vector(const arrow::DataType& type) {
  const auto has = [&](int field, std::string_view name) { return type.field(field)->name() == name; };
  return type.id() == arrow::Type::STRUCT && type.num_fields() == 4 && has(0, "type") && has(1, "size") &&
         has(2, "indices") && has(3, "values") && type.field(0)->type()->id() == arrow::Type::INT8 &&
         type.field(1)->type()->id() == arrow::Type::INT32 && is_list_of(*type.field(2)->type(), arrow::Type::INT32) &&
         is_list_of(*type.field(3)->type(), arrow::Type::DOUBLE);
}

bool holds_lists(const arrow::DataType& type) {
  return is_spark_vector(type) || arrow::is_list(type.id()) || arrow::is_list_view(type.id());
}

std::optional<ListShape> shape_of_lists(const std::shared_ptr<arrow::Array>& array) {
  if (is_spark_vector(*array->type())) {
    const Vectors vectors(*array);
    for (Index row = 0; row < array->length(); ++row) {
      if (!vectors.is_null(row)) return ListShape{std::max<Index>(vectors.length(row), 0), true};
    }
    return std::nullopt;
  }
  const Lists lists(array);
  const arrow::Type::type type = lists.items->type_id();
  std::optional<ListShape> shape;
  for (Index row = 0; row < array->length(); ++row) {
    if (array->IsNull(row)) continue;
    if (!shape) shape = {lists.span_at(row).second, arrow::is_numeric(type) || type == arrow::Type::BOOL};
    shape->matrix = shape->matrix && lists.span_at(row).second == shape->items;
  }
  return shape;
}

Index first_length(const std::shared_ptr<arrow::Array>& array) {
  for (Index row = 0; row < array->length(); ++row) {
    if (const Index items = shape_of_lists(array->Slice(row, 1)).value_or(ListShape{}).items; items > 0) return items;
  }
  return 0;
}

void convert(const std::shared_ptr<arrow::Array>& array, const Selection& selection, const std::string& column,
             Values& out) {
  const bool is_vector = is_spark_vector(*array->type()), is_list = !is_vector && holds_lists(*array->type());
  if (selection.lists && is_list) return convert_label_lists(Lists(array), column, out);
  if (selection.items == 0)
    return convert_cells(array,
                         {array->length(), nullptr, selection.kind, selection.integers_as_text, 1, column,
                          selection.floats_as_text, selection.defers_errors},
                         out);
  if (is_vector) return convert_vectors(Vectors(*array), selection, column, out);
  if (is_list) return convert_matrix(Lists(array), selection, column, out);
  throw BatchError{0,
                   {fmt::format("column '{}' holds no lists here\nStore every part the same way.", clipped(column))}};
}

}  // namespace scoresweep::detail
