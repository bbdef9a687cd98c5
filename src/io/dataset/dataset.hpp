// A whole test set: each option's columns, from however many files, paired row by row.
#pragma once

#include "io/dataset/id_join.hpp"
#include "io/dataset/row_filter.hpp"

namespace scoresweep::detail {

/// The FILE of FILE or FILE:COLUMN, which may be a pattern. Empty if there is no such file.
std::string file_named_in(const std::string& spec);

class Dataset {
 public:
  /// With `files`, each request names columns of theirs. Without, each names its own FILE or FILE:COLUMN, and rows pair
  /// by position or by `options.id`. "@file" asks for the name of the file that a row is in. The scores, if any, must
  /// be the first request. Only the rows that meet `options.where` are given, whose columns are named in the same way.
  Dataset(const std::vector<std::string>& files, std::vector<Request> requests, const TableOptions& options);

  /// The names of a request's columns. They are empty strings for a plain array, and for the items of a list.
  const std::vector<std::string>& column_names(std::size_t request) const;
  const ColumnFacts& facts(std::size_t request) const {
    return sides_[places_[request].side].facts(places_[request].request);
  }
  /// Reasons to doubt that the files are the ones that were meant, or pair as was meant.
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// Messages about what was guessed, such as a column that was not named.
  const std::vector<std::string>& notes() const { return notes_; }
  std::vector<std::string> files() const;
  /// Which columns each request reads, for the fingerprint by which `merge` knows shards of one job.
  std::string describe_columns() const;
  /// Whether the rows can be read again: no file is a pipe.
  bool can_restart() const;
  /// How many rows will come before they are filtered, or 0 if that is not known.
  Index expected_rows() const { return join_ ? 0 : sides_.front().expected_rows(); }
  /// About how many cells will be read beside the labels, judged by the files' size if the rows are not known. Infinite
  /// for a pipe.
  double likely_cells() const;
  std::optional<double> progress() const { return join_ ? join_->progress() : sides_.front().progress(); }

  /// The first rows, without consuming them. There may be none.
  std::vector<MatrixView> peek();
  /// From now on gives only shard `index` of `count`. The shards do not overlap, and together are every row.
  void take_share(Index index, Index count);
  /// The next rows, one view for each request, valid until the next call. No views mean the end.
  std::vector<MatrixView> next();
  /// Numbers the stretch of rows that `next` last gave. All the shards' stretches, in order, are the rows as they come
  /// without shards.
  Index stretch() const { return sides_.front().turn().value_or(share_index_); }
  /// Under `options.whole_images`, the shape of the images in the rows that `next` last gave. Otherwise 0 x 0.
  ImageShape image_shape() const { return sides_.front().image_shape(); }
  /// How many rows the conditions have left out so far. It may still grow in the call of `next` that ends the rows.
  Index rows_filtered() const { return join_ ? join_->rows_filtered() : filtered_ ? filtered_->rows_filtered() : 0; }
  /// Under a filter, `locate` knows only the last millions of rows. Whether `next` is about to forget those so far.
  bool will_forget_rows() const { return filtered_ && filtered_->trail().is_full(); }

  /// "FILE, row N, column 'C'" or "FILE, pixel x=X y=Y" for a row that `next` gave, counted from 0; or the files, for
  /// a row of -1.
  std::string locate(std::size_t request, Index row) const;

 private:
  std::vector<PairedRows> sides_;  ///< The sides of the join by id; just one if rows pair by position.
  std::vector<JoinPlace> places_;  ///< For each request.
  std::unique_ptr<IdJoin> join_;
  std::unique_ptr<FilteredRows> filtered_;  ///< Null without conditions, and with a join, which applies them itself.
  Index share_index_ = 0;
  std::vector<std::string> notes_, warnings_;
};

}  // namespace scoresweep::detail
