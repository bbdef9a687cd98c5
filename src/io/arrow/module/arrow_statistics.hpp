// Whether a Parquet row group can be skipped, by what its statistics say of a column.
#pragma once

#include <arrow/type_fwd.h>
#include <parquet/metadata.h>

#include "engine/filter/predicate.hpp"

namespace scoresweep::detail {

/// False only if no row of the group meets the condition. `type` is the one that the column is read as.
bool group_may_meet(const parquet::RowGroupMetaData& group, int leaf, const arrow::DataType& type,
                    Predicate& predicate);

}  // namespace scoresweep::detail
