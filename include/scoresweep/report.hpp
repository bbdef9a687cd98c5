// What the reports of all tasks share. Fields carry the names of the JSON keys.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "scoresweep/array.hpp"
#include "scoresweep/number.hpp"

namespace scoresweep {

/// A task's figures for the rows that have one value in one of the `by` arrays.
template <class Figures>
struct Slice : Figures {
  std::string by;
  std::string value;
  std::vector<std::string> values;  ///< One for each column that `by` crosses.
};

/// The largest minus the smallest rate among the slices of one `by`, at the first operating point.
struct Gap {
  std::string by;
  std::string model;  ///< Empty unless models are compared.
  double predicted_positive_rate = undefined;
  double recall = undefined;
  double fpr = undefined;
};

/// A task's figures for the whole test set.
template <class Figures>
struct Report : Figures {
  std::vector<Slice<Figures>> slices;   ///< Sorted by value within each `by`.
  std::vector<std::string> warnings;    ///< Why a figure is undefined, or may mislead.
  DataType score_type = DataType::f64;  ///< The type whose values the thresholds are.
  std::string backend;                  ///< "cpu" or "cuda".
  std::uint64_t bytes_spilled = 0;
  std::uint64_t rows_filtered = 0;  ///< Those that `where` left out.
  std::uint64_t slices_hidden = 0;  ///< Those below `min_slice_rows`.
  std::vector<Gap> gaps;            ///< For two classes.
};

/// One threshold on the ROC and precision-recall curves.
struct CurvePoint {
  std::int64_t class_index = 0;  ///< Into the report's `classes`; 0 for `binary`.
  Number threshold, tp, fp;
  double recall = 0;
  double fpr = 0;
  double precision = 1;
};

/// Receives curves in order, a block at a time. The span is valid during the call.
using CurveSink = std::function<void(std::span<const CurvePoint>)>;

}  // namespace scoresweep
