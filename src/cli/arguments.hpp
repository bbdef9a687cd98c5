// The command line, parsed.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/table.hpp"
#include "io/writers/synthetic.hpp"
#include "report/carried.hpp"
#include "schema/option.hpp"

namespace scoresweep::detail {

/// One model of a comparison.
struct ModelSource {
  std::string name;
  std::string spec;  ///< Its columns or its file, as --score takes them.
};

struct Models {
  std::vector<ModelSource> all;
  bool are_predictions = false;
  std::vector<std::string> notes;  ///< On files that a pattern matched, and that are no model's.
};

/// The options that name the data, as typed. Those not given are empty.
struct DataArguments {
  std::vector<std::string> files;
  std::string score, label, predicted, weight, positives, negatives, group, cluster;
  Models models;  ///< For compare.
  TableOptions reading;
};

/// The options that say what is written.
struct OutputArguments {
  bool json = false;
  bool quiet = false;
  std::vector<std::string> reports;
  std::vector<std::string> requirements;
  std::string curve, group_table, matrix, save;
  Index curve_points = 0;
  std::string plots;
  bool plot = false;
  std::string against, title, slice_table;
  bool reuse = false;

  /// Whether anything needs a report beyond the text on the terminal.
  bool wants_report() const {
    return json || plot || !reports.empty() || !requirements.empty() || !curve.empty() || !group_table.empty() ||
           !slice_table.empty() || !matrix.empty() || !plots.empty();
  }
};

struct Share {
  Index index = 0;
  Index count = 1;
};

struct GivenOption {
  std::string name;
  Commands commands = 0;  ///< Those that take it.
  Words words;
  Option::Heading heading = Option::Heading::general;
};

struct Arguments {
  std::string command;
  Commands bit = 0;  ///< That of the command; or for `compare`, of its task.
  enum class Task : std::uint8_t { binary, multiclass } task = Task::binary;
  std::vector<std::string> words;  ///< All that followed the program's name.
  std::vector<GivenOption> given;
  BinaryOptions options;  ///< Those of `given` that it has, which include all that the tasks share.
  DataArguments data;
  OutputArguments output;

  std::string class_names_file;
  std::string at_from;
  std::shared_ptr<const Document> at_from_report;  ///< Read once, since it may be a pipe.
  std::optional<Share> shard;
  bool mpi = false;
  bool allow_partial = false;

  std::vector<std::string> train, validation;  // history
  std::uint64_t successes = 0, trials = 0;     // binomial

  // confusion
  enum class Orientation : std::uint8_t { actual_rows, predicted_rows };
  std::optional<Number> tp, fp, fn, tn;
  Orientation orientation = Orientation::actual_rows;

  // generate
  Synthetic synthetic;
  Index rows = 0;
  std::string scores_file, labels_file;

  bool is(Commands some) const { return (bit & some) != 0; }

  /// Null if it was not given.
  const GivenOption* find(std::string_view name) const;
  Words words_for(std::string_view name) const { return find(name) != nullptr ? find(name)->words : Words(); }

  /// `base`, changed by those of the given options that it has.
  template <class TaskOptions>
  TaskOptions options_for(TaskOptions base = {}) const {
    apply(&base);
    if constexpr (std::is_base_of_v<Resources, TaskOptions>) static_cast<Resources&>(base) = options;
    if constexpr (requires { base.at_from; }) carry_thresholds(base);
    return base;
  }
  void apply(AnyOptions target) const;
  /// Fills `at_from`, if there is a report for it. Throws InputError if that has no thresholds for this task.
  void carry_thresholds(BinaryOptions& target) const;
  void carry_thresholds(CompareOptions& target) const;
  void carry_thresholds(MultilabelOptions& target) const;
};

/// Returns nothing if it printed the help or the version. Throws InputError for bad usage.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

/// The options that the command has beside the library's, with their values in `arguments`. One with a name in capitals
/// is an operand.
std::vector<Option> command_options(Arguments& arguments);

/// Has the library's messages name options by their flags.
void spell_options_as_flags();

}  // namespace scoresweep::detail
