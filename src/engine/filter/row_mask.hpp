// Which rows a filter keeps, and where the kept ones came from.
#pragma once

#include <span>
#include <vector>

#include "core/portable.hpp"

namespace scoresweep::detail {

/// A byte for each row of a piece of the input: 1 to keep the row, or 0.
class RowMask {
 public:
  static constexpr Index most_rows = 1 << 20;  ///< The length to cut the input to.

  /// Keeps every one of `rows` rows.
  void reset(Index rows) { bytes_.assign(rows, 1); }
  Index rows() const { return std::ssize(bytes_); }
  std::uint8_t* data() { return bytes_.data(); }
  const std::uint8_t* data() const { return bytes_.data(); }

  /// The kept rows in order, valid until the next call.
  std::span<const std::int32_t> list();

 private:
  std::vector<std::uint8_t> bytes_;
  std::vector<std::int32_t> kept_;
};

/// Turns the number of a kept row back into its number in the input, for errors. That takes a bit a row, so it
/// remembers only some millions of rows.
class RowTrail {
 public:
  /// Adds the next rows of the input, of which the mask keeps `kept`.
  void add(const RowMask& mask, Index kept);
  void add_kept(Index rows);
  void add_left_out(Index rows) { input_ += rows; }

  Index input_rows() const { return input_; }
  Index kept_rows() const { return kept_; }

  /// Whether adding more will forget the rows so far, so that their errors should be waited for first.
  bool is_full() const;
  /// -1 for a row that is forgotten.
  Index input_row(Index kept_row) const;

 private:
  struct Stretch {
    Index first_kept = 0;
    Index first_input = 0;
    std::vector<std::uint8_t> bits;  ///< Eight rows to a byte; none if every row is kept.
  };

  void push(std::vector<std::uint8_t> bits);

  std::vector<Stretch> stretches_;
  Index bytes_ = 0;
  Index kept_ = 0;
  Index input_ = 0;
};

}  // namespace scoresweep::detail
