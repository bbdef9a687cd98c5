// The conditions of `where`, applied to rows as they are read.
#pragma once

#include "engine/filter/row_mask.hpp"
#include "io/dataset/paired_rows.hpp"

namespace scoresweep::detail {

/// Tests the conditions among the requests of one PairedRows.
class RowFilter {
 public:
  RowFilter(const PairedRows& rows, int threads);

  /// Tests the rows that were last given or peeked at.
  void test(std::span<const MatrixView> views);
  RowMask& mask() { return mask_; }
  /// The cells that could not be read, in the rows that no condition leaves out, in order.
  std::span<const BadRow> bad_rows() const { return bad_rows_; }

 private:
  struct Test {
    std::size_t request;
    Predicate predicate;
    std::string problem;  ///< With the last word that it could not put in order with a number.
  };

  void add_words(Test& test, const ArrayView& column, std::vector<BadRow>& undecided) const;

  const PairedRows& rows_;
  int threads_;
  std::vector<Test> tests_;
  RowMask mask_;
  std::vector<BadRow> bad_rows_;
};

/// Those of the rows that meet the conditions. The public functions are as in Dataset.
class FilteredRows {
 public:
  /// It gives the first `requests`, which the conditions' own follow.
  FilteredRows(PairedRows& rows, std::size_t requests, int threads);

  std::vector<MatrixView> peek();
  std::vector<MatrixView> next();
  Index rows_filtered() const { return rows_.rows_passed_over() + trail_.input_rows() - trail_.kept_rows(); }
  const RowTrail& trail() const { return trail_; }

 private:
  /// Leaves the rows that are kept, up to the first that is bad, and returns how many. That one's error is thrown if
  /// there are none, or else by the next call.
  Index pick(std::vector<MatrixView>& views);
  /// Throws InputError if whole images are wanted, and the rows that are kept cut one.
  void require_uncut(std::span<const std::int32_t> kept) const;

  PairedRows& rows_;
  int threads_;
  RowFilter filter_;
  RowTrail trail_;
  std::vector<Values> kept_;
  std::string error_;
};

}  // namespace scoresweep::detail
