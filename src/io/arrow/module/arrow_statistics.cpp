#include "io/arrow/module/arrow_statistics.hpp"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/scalar.h>
#include <parquet/arrow/reader.h>
#include <parquet/statistics.h>

#include "io/arrow/module/arrow_values.hpp"

namespace scoresweep::detail {
namespace {

/// The type that a column's bounds must have, to be in the order in which conditions compare its values.
std::optional<arrow::Type::type> type_of_bounds(const arrow::DataType& type) {
  using arrow::Type;
  switch (type.id()) {
    case Type::DICTIONARY: {
      const auto& dictionary = static_cast<const arrow::DictionaryType&>(type);
      return dictionary.ordered() ? std::nullopt : type_of_bounds(*dictionary.value_type());
    }
    case Type::STRING:
    case Type::LARGE_STRING:
    case Type::STRING_VIEW: return Type::STRING;
    case Type::BOOL:
    case Type::FLOAT:
    case Type::DOUBLE:
    case Type::DATE32:
    case Type::TIMESTAMP:
    case Type::DECIMAL128: return type.id();
    default: return arrow::is_integer(type.id()) ? std::optional(type.id()) : std::nullopt;
  }
}

/// The least and the greatest value, or null. Long strings may be cut short, and still bound the values, unless a
/// character was cut.
std::shared_ptr<arrow::Array> bounds_in(const parquet::Statistics& statistics, const arrow::DataType& type) {
  std::shared_ptr<arrow::Scalar> least, most;
  if (!statistics.HasMinMax() || !parquet::arrow::StatisticsAsScalars(statistics, &least, &most).ok() || !least ||
      !most || least->type->id() != type_of_bounds(type))
    return nullptr;
  const std::unique_ptr<arrow::ArrayBuilder> builder = arrow::MakeBuilder(least->type).ValueOr(nullptr);
  std::shared_ptr<arrow::Array> bounds;
  const bool sound = builder && builder->AppendScalars({least, most}).ok() && builder->Finish(&bounds).ok() &&
                     bounds->null_count() == 0 && bounds->ValidateFull().ok();
  return sound ? bounds : nullptr;
}

}  // namespace

bool group_may_meet(const parquet::RowGroupMetaData& group, int leaf, const arrow::DataType& type,
                    Predicate& predicate) {
  // The library withholds the statistics of writers that are known to have ordered unsigned values wrongly.
  const std::shared_ptr<parquet::Statistics> statistics = group.ColumnChunk(leaf)->statistics();
  if (!statistics || !type_of_bounds(type)) return true;
  const bool counts_nulls = statistics->HasNullCount();
  if (predicate.condition().comparison == Comparison::null) {
    const auto stored = statistics->physical_type();
    const bool may_hold_nan = stored == parquet::Type::FLOAT || stored == parquet::Type::DOUBLE;  // which none count
    return may_hold_nan || !counts_nulls || statistics->null_count() > 0;
  }
  if (counts_nulls && statistics->null_count() == group.num_rows()) return false;
  const std::shared_ptr<arrow::Array> bounds = bounds_in(*statistics, type);
  if (!bounds) return true;
  Values values;
  convert_cells(bounds, {.count = 2, .kind = Kind::value}, values);
  return predicate.may_meet_within(values.view.values, values.text_type);
}

}  // namespace scoresweep::detail
