// A copy of rows, for figures that must go through them again. It is held in runs, so it spills as tallies do.
#pragma once

#include <functional>

#include "engine/store/archive.hpp"
#include "engine/workspace.hpp"

namespace scoresweep::detail {

/// Rows that follow one another in a test set that was shared out.
struct Stretch {
  std::uint64_t test_set = 0;  ///< Its fingerprint; or 0, for rows that have no place but the one they come in.
  Index number = 0;            ///< A run of the whole set reads its stretches in this order.

  bool operator==(const Stretch&) const = default;
};

/// Each block holds some rows' values, one column after another. A column may have many values in a row.
class KeptRows {
 public:
  /// The two forms of docs/summary-format.md.
  enum class Format : std::uint8_t {
    /// Columns are padded to 8 bytes, and blocks are filled. Every row has one number across merges and ranks, and
    /// those of a test set count up as its stretches do, in whatever order they came.
    numbered,
    /// Columns are not padded, so the widest values must come first. Each `add` ends a block.
    packed,
  };
  /// Some rows. A column of width 0 is null.
  struct RowBlock {
    Index rows = 0;
    Index first_row = 0;  ///< If they are numbered.
    std::vector<const void*> columns;
  };
  using Visitor = std::function<void(const RowBlock&)>;
  /// May change a block's values, and throws Malformed if they make no sense.
  using Adapter = std::function<void(const std::vector<void*>& columns, Index rows)>;

  /// `widths` are each column's bytes in a row.
  KeptRows(std::shared_ptr<Storage> storage, std::vector<Index> widths, Index block_bytes,
           Format format = Format::numbered);

  const std::vector<Index>& widths() const { return widths_; }
  /// If they are numbered, the number of the next.
  Index rows() const { return rows_ + pending_rows_; }

  /// `columns` are in host memory.
  void add(const std::vector<const void*>& columns, Index rows, const Stretch& stretch = {});
  /// Gives `visit` this process's rows, at most `most_rows` at a time, staged to `processor` unless that is null.
  void replay(const Processor* processor, Index most_rows, const Visitor& visit);

  void write(Archive& out);
  /// Adds what `write` wrote. Numbered rows need `adapt`; without it, blocks are shared where they can be.
  void merge_from(ArchiveReader& in, const Adapter& adapt = {});
  /// Passes over what `write` wrote of numbered rows.
  static void skip(ArchiveReader& in);

 private:
  /// So many of the rows, in the order that they are held in, by whichever rank.
  struct Span {
    Stretch stretch;
    Index rows = 0;
  };
  /// Up to `end` in that order, a row's number is its place plus `shift`.
  struct Shift {
    Index end = 0;
    Index shift = 0;
  };

  static std::vector<Span> read_spans(ArchiveReader& in);
  void extend(const Span& span);
  std::vector<Shift> numbering() const;
  /// Where each column starts in a block of `rows`, and where the last ends.
  std::vector<Index> offsets(Index rows) const;
  void append(Index rows, Bytes block);
  void flush();

  std::shared_ptr<Storage> storage_;
  std::vector<Index> widths_;
  Index row_bytes_, block_rows_;
  bool numbered_;
  std::vector<Bytes> pending_;  ///< Each column of the block that is being filled.
  Index pending_rows_ = 0;
  Runs runs_;
  std::vector<Span> spans_;
  std::vector<Index> first_rows_;  ///< For each run.
  std::shared_ptr<Run> open_;      ///< The run that may grow: nothing shares it, and no rows elsewhere follow it.
  Index rows_ = 0;                 ///< With those that other ranks hold.
};

}  // namespace scoresweep::detail
