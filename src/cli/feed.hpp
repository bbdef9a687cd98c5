// From the data options to an evaluator's batches.
#pragma once

#include "cli/arguments.hpp"
#include "cli/progress.hpp"
#include "cli/slice_columns.hpp"
#include "engine/labels/spellings.hpp"
#include "io/dataset/dataset.hpp"
#include "platform/names.hpp"

namespace scoresweep::detail {

TableOptions table_options(const Arguments& arguments);
/// The request for --label.
Request label_request(const Arguments& arguments);

class Feed {
 public:
  /// Opens the files and finds the columns.
  explicit Feed(const Arguments& arguments);

  Dataset& dataset() { return dataset_; }

  /// The classes of the score columns, by --classes or by their names. None means that labels number the columns.
  std::vector<std::string> classes();
  /// What has been found doubtful so far.
  std::vector<std::string> warnings() const;
  /// Whether both the labels and the scores are N x 2 arrays, and the labels are one-hot.
  bool has_one_hot_pairs() const { return one_hot_pairs_; }

  /// For compare, each model's name.
  std::vector<std::string> model_names() const;

  /// The names in --by that cross several columns.
  const std::vector<std::string>& crosses() const { return slices_.crosses; }
  /// Reads the columns whose buckets are quantiles, and gives `options` their edges.
  void find_edges(Options& options) const { find_quantile_edges(options, arguments_, requests_, slices_, dataset_); }

  /// Has the evaluator note where each row lies in the test set of this fingerprint, for a bootstrap of all its shares.
  void place_rows_in(std::uint64_t test_set) { test_set_ = test_set; }
  /// Reads every row into `evaluator`.
  void run(BinaryEvaluator& evaluator, Progress& progress);
  void run(CompareEvaluator& evaluator, Progress& progress);
  void run(MulticlassCompareEvaluator& evaluator, Progress& progress);
  void run(MulticlassEvaluator& evaluator, Progress& progress);
  void run(MultilabelEvaluator& evaluator, Progress& progress);

  /// An evaluator's error, with the file and row in place of its own count of rows.
  InputError located(const InputError& error) const;

 private:
  using Views = std::vector<MatrixView>;

  std::optional<std::size_t> find(const std::string& flag) const;
  const std::vector<std::string>& names_of(const std::string& flag) const;
  MatrixView view(const Views& views, const std::string& flag) const;
  template <class TaskOptions, class Batch, class Figures, class Update>
  void for_each_batch(Evaluator<TaskOptions, Batch, Figures>& evaluator, Progress& progress, Update update);
  void look_at_first_rows();
  /// Rewrites the classes and ids of a batch as the evaluator is to take them.
  void prepare(Views& views);
  /// Some names of a block may occur only in the rows that were left out.
  std::vector<bool> names_in_use(const ArrayView& text) const;
  bool has_lists() const;
  void check_order(const std::vector<std::string>& scores);
  void doubt_scores_of_models();
  std::vector<std::string> classes_of_scores(std::size_t request);
  std::size_t models() const { return arguments_.data.models.all.size(); }
  /// Of a request with a score for each of two classes; -1 if it has one score.
  int positive_column(std::size_t request);
  ArrayView scores_of(const Views& views, std::size_t request, int column, Bytes& storage) const;

  const Arguments& arguments_;
  std::vector<Request> requests_;
  Dataset dataset_;
  SliceColumns slices_;
  Names classes_;
  bool lists_are_truths_ = false;
  bool one_hot_pairs_ = false;
  std::vector<std::string> warnings_;

  /// For --label and --predicted.
  struct ClassColumn {
    std::size_t request;
    bool means_numbers = false;
    MergedSpellings spellings;
    std::vector<std::string> names;
  };
  std::vector<ClassColumn> class_columns_;
  std::string flag_with_na_;
  std::uint64_t test_set_ = 0;
};

}  // namespace scoresweep::detail
