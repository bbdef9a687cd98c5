// What CSV and JSON Lines share: text cut at line ends into chunks, which threads parse side by side.
#pragma once

#include "io/blocks.hpp"
#include "io/source/source.hpp"

namespace scoresweep::detail {

inline constexpr Index longest_record = 16 << 20;
inline constexpr const char* record_too_long =
    "it is longer than 16 MiB\nLook there for a quote that is not closed, or a missing line end.";

/// The first lines of a text, from which its format and dialect are inferred. They end with a line end.
struct TextSample {
  std::string text;
  char line_end = '\n';
  Index start = 0;     ///< Past a byte-order mark and the lines that the user skips.
  bool whole = false;  ///< This is the whole text.
};

/// Only peeks at the source. Throws InputError if it is not text.
TextSample sample_of(Source& source, Index skip_lines);

/// Where one column's values go.
struct CellTarget {
  Index column;
  std::size_t selection;
  Index place;  ///< Within the selection's row.
  Index width;
  Kind kind;  ///< `value` is a double here, which need not be exact.
  bool defers_errors;
};

/// The records that start in [at, stop). The text goes on to `limit`, where it ends with a line end, and 64 more bytes
/// may be read.
struct TextChunk {
  const char* at = nullptr;
  const char* stop = nullptr;
  const char* limit = nullptr;
  bool ends_text = false;  ///< Nothing follows `limit`.
  Index most_rows = 0;

  Index rows = 0;
  std::vector<Values> values;  ///< For each selection, doubles or indices into `texts`.
  std::vector<TextDictionary> texts;
  std::optional<ParseError> error;

  /// Where a value of the row that is being parsed goes: a double, or an int32 index into `texts`.
  template <class T>
  T& cell(const CellTarget& target, Index item = 0) {
    return reinterpret_cast<T*>(values[target.selection].storage.data())[rows * target.width + target.place + item];
  }
  /// Calls `read`, which stores the target's cell. Returns false if that failed, and the error is deferred.
  template <class Read>
  bool attempt(const CellTarget& target, std::string_view text, Read read) {
    if (target.defers_errors) return values[target.selection].bad.attempt(rows, target.column, text, read);
    read();
    return true;
  }
  void set_text(const CellTarget& target, std::string_view text, Index item = 0) {
    cell<std::int32_t>(target, item) = texts[target.selection].add(text);
  }
};

class TextTable : public Table {
 public:
  std::optional<Index> rows(const Selection& /*selection*/) const override { return std::nullopt; }
  Index extent(const Selection& /*selection*/) const override { return source_->stored_size(); }
  bool is_splittable() const override { return source_->file() != nullptr; }
  void restrict(Index begin, Index end) override;
  Index position() const override { return source_->file() ? offset_ : source_->stored_position(); }
  Index rows_skipped() const override;
  Index read(std::span<const Selection> selections, std::span<Values> values) override;

 protected:
  /// The rows start at `start`. Lines of nothing but `blanks` at the end of the text are left out.
  TextTable(std::unique_ptr<Source> source, const TableOptions& options, Index start, char line_end,
            std::string blanks);

  const TableOptions& options() const { return options_; }
  /// Whether another shard starts later in this file. It assumes that each line starts a record.
  bool has_next_shard() const { return end_ < source_->stored_size(); }

  /// Called before the first `parse`, with a target for each column of each selection.
  virtual void prepare(std::span<const Selection> selections, std::vector<CellTarget> targets) = 0;
  /// Advances `at` and `rows` until `stop`, `most_rows` or a record that goes past `limit`. Throws ParseError.
  virtual void parse(TextChunk& chunk) const = 0;
  /// Rewrites the distinct strings of a chunk, which is cheaper than rewriting each cell.
  virtual void normalise(const Selection& /*selection*/, std::vector<std::string>& /*names*/) const {}

 private:
  std::string_view held() const { return {buffer_.get() + used_, static_cast<std::size_t>(size_ - used_)}; }
  void prepare_targets(std::span<const Selection> selections);
  void fill(Index bytes);
  void take(Index bytes);
  Index whole_lines() const;
  void parse_chunk(TextChunk& chunk, const char* from, std::span<const Selection> selections) const;
  /// Parses in parallel, and returns the chunks up to the first that fails or stops early.
  std::span<TextChunk> parse_lines(Index bytes, std::span<const Selection> selections);

  std::unique_ptr<Source> source_;
  TableOptions options_;
  char line_end_;
  std::string blanks_;
  std::unique_ptr<char[]> buffer_;
  Index capacity_ = 0;
  Index size_ = 0;
  Index used_ = 0;
  bool ended_ = false;
  Index offset_;  ///< In the text, of the first byte held.
  Index first_ = 0;
  Index end_ = std::numeric_limits<Index>::max();
  Index rows_read_ = 0;
  std::vector<Kind> kinds_;  ///< What each selection is parsed as.
  std::vector<TextChunk> chunks_;
  std::optional<ParseError> error_;  ///< Thrown by the next `read`, once the rows before it have been given.
};

}  // namespace scoresweep::detail
