// What is behind a public Evaluator: a task, its workspace, and whether it has failed.
#pragma once

#include <exception>
#include <functional>
#include <map>

#include "engine/filter/batch_filter.hpp"
#include "engine/store/file.hpp"
#include "tasks/images/whole_images.hpp"
#include "tasks/settings.hpp"
#include "tasks/task.hpp"

namespace scoresweep::detail {

/// Which of the `count` shards of one test set an evaluator holds.
struct ShardSet {
  std::uint64_t fingerprint = 0;  ///< Of the test set's files and columns.
  Index count = 0;
  std::vector<Index> indices;
};

/// Rows that were never sharded are in none.
using Shards = std::vector<ShardSet>;

/// Where a summary's rows came from.
struct Provenance {
  Shards shards;
  std::uint64_t job = 0;  ///< A checksum of the input and options of the command that saved it, or 0 if there is none.
};

/// What a summary says of itself.
struct SummaryHead : Provenance {
  std::string path;
  Settings settings;
  bool has_rows = false;

  static SummaryHead read(const std::string& path);
  /// Gives `options` the settings. Throws InputError, with the path, if they are damaged or another task's.
  void restore(AnyOptions options) const;
};

class Engine {
 public:
  using MakeTask = std::function<std::unique_ptr<Task>(Workspace&)>;

  Engine(const Resources& resources, Settings settings, MakeTask make_task);

  /// `batch` has the arrays of `base`, but for those of `where`.
  void update(Chunk batch, const ListedTruths& truths, const BatchBase& base);
  void merge(Engine& other);
  void merge(const std::string& path);
  void save(File& file) { save(&file, {}); }
  /// After `join` this is collective, and `file` is null on all ranks but the first.
  void save(File* file, const Provenance& provenance);
  void reset();

  /// Waits for the processors, and throws the error of any bad row.
  void synchronize();
  /// Collective: makes this the evaluator of every rank's rows. Reports and curves are collective from then on.
  void join(Communicator& communicator);
  void enter(Round round);

  /// Throws the error that left the task half changed, if one did.
  Task& task();
  /// Runs a change to the task, which must not be used if that stops halfway.
  void change(const std::function<void()>& work);
  /// Returns `question(task())`. Its errors speak of the rows as the caller gave them, before `where` left some out.
  template <class Question>
  auto ask(Question question) {
    Task& own = task();
    try {
      return question(own);
    } catch (const InputError& error) {
      throw explained(error);
    }
  }

  std::uint64_t rows_filtered() const { return filter_.rows_filtered(); }

 private:
  /// Gives the task the rows of a checked batch that meet the conditions.
  void add_rows(const Chunk& batch, const ListedTruths& truths, const BatchBase& base);
  /// The same, a few whole images at a time.
  void add_images(const Chunk& batch, const ListedTruths& truths, const BatchBase& base);
  /// The task, if it has to find the regions of images.
  RegionFinding* region_finder();
  InputError explained(const InputError& error) const;
  void write(Archive& out, const Provenance& provenance);
  /// Throws the InputError that a merge would, before anything has changed.
  void check_mergeable(const Archive& archive);
  /// Returns how many rows `where` left out of the archive.
  std::uint64_t merge_from(Task& into, ArchiveReader in) const;

  Workspace workspace_;
  Settings settings_;
  BatchFilter filter_;
  MakeTask make_task_;
  std::unique_ptr<Task> task_;
  std::exception_ptr failure_;
  HostBuffers repeated_;  ///< The values of images, for each of their pixels.
};

/// Lets the program reach an evaluator's engine, for shards, ranks and outputs that are committed together.
struct Access {
  template <class TaskOptions, class Batch, class Figures>
  static Engine& engine(Evaluator<TaskOptions, Batch, Figures>& evaluator) {
    if (!evaluator.engine_) throw std::logic_error("this evaluator was moved from");
    return *evaluator.engine_;
  }
};

}  // namespace scoresweep::detail
