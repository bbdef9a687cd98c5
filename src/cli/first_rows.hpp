// What a test set's first rows show of how its columns were meant.
#pragma once

#include "cli/arguments.hpp"
#include "io/dataset/dataset.hpp"

namespace scoresweep::detail {

/// Whether the labels are an N x K array, read cell by cell, with one 1 in each of its first rows.
bool are_one_hot_cells(const ColumnFacts& facts, const ArrayView& labels);

/// Throws InputError if a column that was guessed to be the scores holds only 0 and 1, and another may be the scores.
void refuse_guessed_predictions(const ColumnFacts& facts, const std::string& column, const MatrixView& scores);

/// For a comparison of one class against the rest, whose `scores` may be the classes that a model predicted. Those rank
/// the rows only if the classes are ordered and the positive one comes first, which gives a warning. Any other throws
/// InputError.
std::optional<std::string> doubt_class_predictions(const std::string& model, const ArrayView& scores,
                                                   const ArrayView& labels, const BinaryOptions& options);

/// An enumeration's values have both names and numbers. Whether it is the numbers that the rest of the job speaks of:
/// the options, the other column of classes (`other`, which may be empty), or the `score_columns`.
bool means_numbers(const ArrayView& labels, const ArrayView& other, const std::vector<std::string>& score_columns,
                   const Arguments& arguments);

}  // namespace scoresweep::detail
