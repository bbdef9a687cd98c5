// A whole test set: each option's columns, from however many files, paired row by row.
#pragma once

#include "io/stream.hpp"

namespace scoresweep::detail {

class Dataset {
 public:
  /// With `files`, each request names columns of theirs. Without, each names its own FILE or FILE:COLUMN.
  /// "@file" asks for the name of the file that a row is in. The first request leads: it is the scores, if any.
  Dataset(const std::vector<std::string>& files, std::vector<Request> requests, const TableOptions& options);

  /// The names of a request's columns. They are empty strings for a plain array.
  const std::vector<std::string>& column_names(std::size_t request) const { return sources_[request].names; }
  /// What was taken without being named.
  const std::vector<std::string>& notes() const { return notes_; }
  std::vector<std::string> files() const;
  /// Which columns each request reads.
  std::string describe_columns() const;
  bool can_restart() const;
  /// How many rows will come, or 0 if that is not known.
  Index expected_rows() const { return expected_rows_; }
  std::optional<double> progress() const { return streams_.front().progress(); }

  /// The first rows, without taking them. There may be none.
  std::vector<MatrixView> peek();
  /// From now on gives only share `index` of `count`. The shares do not overlap, and together are every row.
  void take_share(Index index, Index count);
  /// The next rows, one view for each request, until the next call. None is the end.
  std::vector<MatrixView> next();

  /// "FILE, row N, column 'C'" for a row that `next` gave, counted from 0; or the files, for a row of -1.
  std::string locate(std::size_t request, Index row) const;

 private:
  struct Source {
    Request request;
    std::size_t stream = 0;
    std::optional<std::size_t> slot;  ///< None for "@file".
    std::vector<std::string> names;
    std::vector<Index> columns;
  };
  /// From row `given` on, rows come from `file` of a stream, starting at `row`.
  struct Mark {
    Index given;
    std::size_t file;
    Index row;
  };

  std::size_t stream_for(const std::vector<std::string>& files, const TableOptions& options, bool shared);
  Selection choose(const Table& table, const Request& request, const std::optional<std::string>& spec, bool bare);
  void check_lengths();
  [[noreturn]] void throw_unequal(std::size_t other, std::optional<std::size_t> file, Index leader_rows,
                                  Index other_rows) const;
  [[noreturn]] void throw_out_of_step(std::size_t other, Index rows_before);
  bool pairs_files(std::size_t stream) const;
  Index align();
  std::vector<MatrixView> views(Index rows);

  std::vector<Stream> streams_;
  std::vector<Source> sources_;
  std::vector<std::string> notes_;
  Index expected_rows_ = 0;
  Index stripe_index_ = 0;
  Index stripe_count_ = 1;
  Index pending_ = 0;
  Index given_ = 0;
  std::vector<std::vector<Mark>> marks_;  ///< For each stream.
  std::vector<std::uint8_t> zeros_;
};

}  // namespace scoresweep::detail
