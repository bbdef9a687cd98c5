// The columns of several options, from however many files, paired by position.
#pragma once

#include "io/dataset/choice.hpp"
#include "io/dataset/file_sequence.hpp"

namespace scoresweep::detail {

/// What is known of a request's columns from its first file.
struct ColumnFacts {
  TableTraits traits;
  std::vector<Index> row_shape;
  std::vector<std::string> score_like;  ///< The file's columns that are named like scores, if its own was guessed.
};

/// A cell that could not be read, among the rows that were last given or peeked at.
struct BadRow {
  Index row = 0;
  std::size_t request = 0;
  std::string_view problem;
};

/// The public functions are as in Dataset, but the rows are not yet filtered. Only those that a file shows to fail a
/// condition are passed over.
class PairedRows {
 public:
  PairedRows(std::vector<ResolvedRequest> requests, const TableOptions& options);

  const std::vector<std::string>& column_names(std::size_t request) const { return bindings_[request].names; }
  std::size_t requests() const { return bindings_.size(); }
  const Request& request(std::size_t index) const { return bindings_[index].request; }
  const ColumnFacts& facts(std::size_t request) const { return bindings_[request].facts; }
  const std::vector<std::string>& notes() const { return notes_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  std::vector<std::string> files() const;
  std::string describe_columns() const;
  bool can_restart() const;
  Index expected_rows() const { return expected_rows_; }
  std::optional<double> progress() const { return sequences_.front().progress(); }

  std::vector<MatrixView> peek();
  void take_share(Index index, Index count);
  std::vector<MatrixView> next();
  /// Where shards take turns, which of all the turns `next` last gave rows of.
  std::optional<Index> turn() const;
  ImageShape image_shape() const;
  std::string locate(std::size_t request, Index row) const;

  /// Leaves out some of the rows that `peek` gave.
  void pass_over(Index rows);
  /// How many rows of this share were never given.
  Index rows_passed_over() const { return passed_over_; }

  /// These describe the `rows` rows that were last given or peeked at.
  TextType text_type(std::size_t request) const;
  std::vector<BadRow> bad_rows(std::size_t request, Index rows) const;
  std::string describe(const BadRow& bad) const;

 private:
  /// Where a request is read from.
  struct Binding {
    Request request;
    std::size_t sequence = 0;
    std::optional<std::size_t> slot;  ///< In the sequence. Empty for "@file".
    std::vector<std::string> names;
    std::vector<Index> columns;
    std::string part;  ///< The array of a container, or the item of a list.
    ColumnFacts facts;
  };
  /// For `locate`: row `given` of the output is row `row` of file `file` of a sequence, and later rows follow on.
  struct RowOrigin {
    Index given;
    std::size_t file;
    Index row;
  };

  /// Finds or opens the request's sequence, and may rewrite the request as `choose_member` does.
  std::size_t sequence_for(ResolvedRequest& resolved, TableOptions options);
  void check_lengths();
  void check_images();
  void note_doubts();
  [[noreturn]] void throw_unequal(std::size_t other, std::optional<std::size_t> file, Index first_rows,
                                  Index other_rows) const;
  [[noreturn]] void throw_out_of_step(std::size_t other, Index rows_before);
  /// Whether a sequence has as many files as the first, and so must match it file by file.
  bool pairs_files(std::size_t sequence) const;
  /// How many rows every sequence has ready. Throws InputError if one ends before the others.
  Index align();
  /// The same, once the rows that any sequence skips are passed over.
  Index ready_rows();
  /// How many of the first `rows` are in this shard's turns.
  Index rows_in_turn(Index rows) const;
  std::vector<MatrixView> views(Index rows);

  std::vector<FileSequence> sequences_;
  std::vector<Binding> bindings_;
  std::vector<std::string> notes_, warnings_;
  Index expected_rows_ = 0;
  Index stripe_index_ = 0;  ///< Where files cannot be split, shards take turns of rows.
  Index stripe_count_ = 1;
  Index pending_ = 0;  ///< The rows that `next` last gave, which are consumed at its next call.
  Index given_ = 0;
  Index passed_over_ = 0;
  bool filtered_;
  std::vector<std::vector<RowOrigin>> origins_;  ///< For each sequence.
  std::vector<std::uint8_t> zeros_;
};

}  // namespace scoresweep::detail
