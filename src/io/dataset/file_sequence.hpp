// Some files read one after another, for the options whose columns they hold.
#pragma once

#include <map>

#include "io/dataset/columns.hpp"

namespace scoresweep::detail {

/// What is known of a file before it is read.
struct FileFacts {
  std::vector<Index> shape;  ///< Its `Table::row_shape`.
  std::optional<ImageTraits> image;
  Index bytes_to_load = 0;
  double size = 0;  ///< On disk.
};

class FileSequence {
 public:
  /// Opens the first file that has a header, and is not left out by its folders if there is another. An empty path is
  /// an absent mask.
  FileSequence(std::vector<std::string> files, const TableOptions& options);

  const std::vector<std::string>& files() const { return files_; }
  const std::string& member() const { return options_.member; }
  const TableOptions& options() const { return options_; }
  /// The first file, until reading starts.
  const Table& table() const { return *table_; }

  /// Adds columns of the first file to read, and returns their slot. Later files are matched by name where they can be.
  std::size_t select(const Request& request, const std::optional<std::string>& spec, const Selection& selection);

  /// Finds each file's extent. Call it once all is selected. An absent mask takes the shape of its partner in `scores`.
  void measure_files(const FileSequence& scores);
  /// Each file's rows, if all are known beforehand.
  const std::optional<std::vector<Index>>& rows_by_file() const { return rows_by_file_; }
  const std::vector<FileFacts>& facts() const { return facts_; }
  /// Whether any file is a PNG or a TIFF, or whole images are wanted.
  bool has_images() const;
  /// Whether `take_share` can be used: no file is a pipe.
  bool can_reopen() const { return can_reopen_; }
  /// Whether `count` shares would be about equal: every file is splittable, or there are enough files.
  bool shares_evenly(Index count) const { return splittable_ || std::ssize(files_) >= count; }
  /// Where part `index` of `count` about equal parts of the whole extent starts. No image is cut.
  Index share_start(Index index, Index count) const;
  /// Starts again, and reads only this part of the whole extent.
  void take_share(Index begin, Index end);
  /// The fraction of the reading that is done, if that can be known.
  std::optional<double> progress() const;

  /// Makes some rows available, and returns how many; 0 is the end.
  Index available();
  /// Whether those rows have no values, since none of them can meet the conditions.
  bool is_skipping() const { return block_used_ < block_rows_ && table_->skipped_block(); }
  MatrixView view(std::size_t slot, Index rows) const;
  /// The block that the available rows are in, and how many of its rows precede them.
  const Values& block(std::size_t slot) const { return values_[slot]; }
  Index block_used() const { return block_used_; }
  void consume(Index rows);

  /// The file of the next row, and the rows consumed from it and from all.
  std::size_t file() const { return file_; }
  Index rows_of_file() const { return rows_of_file_; }
  Index rows_in_all() const { return rows_in_all_; }
  /// How many rows of a file lie before the share. It may have to count them.
  Index rows_skipped(std::size_t file) const;

 private:
  struct Choice {
    Request request;
    std::optional<std::string> spec;  ///< Empty if the whole file is meant.
    Selection selection;
    std::vector<std::string> names;
  };

  std::vector<Selection> selections_for(const Table& table) const;
  /// The part of a file's extent that is in the share.
  std::pair<Index, Index> share_of(std::size_t file) const;
  bool is_in_share(std::size_t file) const { return !share_ || share_of(file).first < share_of(file).second; }
  void measure_absent_mask(std::size_t file, const FileSequence& scores);
  std::unique_ptr<Table> open_file(std::size_t file) const;
  /// Decodes the images from this file on, side by side: as many as keep the threads busy and fit the budget.
  void load_ahead(std::size_t first);
  /// Moves on to the first file from this one that has rows to read.
  void open(std::size_t file);

  std::vector<std::string> files_;
  TableOptions options_;
  std::vector<Choice> choices_;
  std::vector<std::string> first_header_;
  std::optional<std::vector<Index>> rows_by_file_;
  std::vector<FileFacts> facts_;
  std::vector<Index> starts_;  ///< Running sums of the files' extents, from 0.
  bool can_reopen_ = false;
  bool splittable_ = true;
  std::optional<std::pair<Index, Index>> share_;

  std::size_t file_ = 0;
  bool must_rewind_ = false;  ///< The open file only gave the header, and files before it have rows to count.
  std::unique_ptr<Table> table_;
  std::map<std::size_t, std::unique_ptr<Table>> loaded_;  ///< Later files, by number. Null for one that has an error.
  std::vector<Selection> selections_;
  std::vector<Values> values_;
  Index block_rows_ = 0;
  Index block_used_ = 0;
  Index rows_of_file_ = 0;
  Index rows_in_all_ = 0;
};

}  // namespace scoresweep::detail
