// Delimited text, split into records of cells as RFC 4180 has it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/file.hpp"

namespace scoresweep::detail {

/// The separator is whichever of comma, tab, semicolon and bar the first line has most of.
class CsvRecords {
 public:
  /// `start` is what has been read from the file already.
  CsvRecords(std::shared_ptr<File> file, std::string_view start);

  /// Moves to the next record, or returns false at the end. A blank line has no cells.
  bool next();
  /// Trimmed and unquoted. They are valid until the next call.
  std::span<const std::string_view> cells() const { return cells_; }
  /// Throws Fault for a count such as 1.300 in a file whose separator suggests that the point may mark thousands.
  void require_plain_count(std::string_view cell) const;
  /// The offset of the next record.
  Index position() const { return buffer_offset_ + static_cast<Index>(begin_); }
  /// Whether the record had a line break inside quotes.
  bool spans_lines() const { return spans_lines_; }

  /// Goes on from the first line that starts at or after `offset`, which is past the current record.
  void skip_to(Index offset);

  /// A fault in the record being read.
  struct Fault {
    std::string problem;
  };

 private:
  bool fill();
  void split_plain(std::string_view line);
  /// Returns false if more text is needed.
  bool split_quoted(std::string_view text);
  void choose_separator();

  std::shared_ptr<File> file_;
  std::string buffer_;
  std::size_t begin_ = 0;
  Index buffer_offset_ = 0;
  bool ended_ = false;
  char separator_ = ',';
  char line_end_ = '\n';
  bool spans_lines_ = false;
  std::vector<std::string_view> cells_;
  std::string unquoted_;
};

/// A cell as it must be written to read back the same.
std::string csv_quoted(std::string_view cell);

}  // namespace scoresweep::detail
