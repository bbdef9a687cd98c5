// The options that only the command has: where the rows are, how they are read, and what is written.
#include "cli/option_values.hpp"
#include "io/writers/table_writers.hpp"
#include "platform/values.hpp"

namespace scoresweep::detail {
namespace {

OptionMember member_at(std::string_view name, Target target) {
  return {name, [target = std::move(target)](AnyOptions /*unused*/) { return target; }};
}

OptionMember into(std::string_view name, auto& value) { return member_at(name, target_of(value)); }
OptionMember parsed(std::string_view name, Parser parser) { return member_at(name, std::move(parser)); }
/// For an option that is read from `Arguments::given`.
OptionMember read_later(std::string_view name) { return member_at(name, {}); }

}  // namespace

std::vector<Option> command_options(Arguments& a) {
  using Heading = Option::Heading;
  using Values = Option::Values;
  using Text = const std::string&;
  TableOptions& reading = a.data.reading;
  // clang-format off
  return {
      {.member = into("FILE", a.data.files), .commands = command::reading,
       .help = "Tables, folders or patterns that form one test set; - is standard input. With none, each data option "
               "names its own FILE or FILE:COLUMN", .values = Values::repeated},
      {.member = into("FILE", a.data.files), .commands = command::merge,
       .help = "Summaries that --save wrote, or folders or patterns of them", .values = Values::repeated},
      {.member = into("FILE", a.data.files), .commands = command::confusion,
       .help = "A matrix as CSV, with class names along the top and down the side", .values = Values::repeated},
      {.member = into("FILE", a.data.files), .commands = command::history,
       .help = "A log that Keras, Lightning, Ultralytics or Hugging Face's Trainer wrote, or any table of losses",
       .values = Values::repeated},
      {.member = into("K", a.successes), .commands = command::binomial, .help = "The successes", .bounds = {0}},
      {.member = into("N", a.trials), .commands = command::binomial, .help = "The trials", .bounds = {1}},

      {.member = into("task", a.task), .commands = command::comparing, .heading = Heading::data,
       .shape = "binary|multiclass", .help = "Whether the models tell two classes apart (the default), or one of K"},
      {.member = into("score", a.data.score), .commands = command::binary, .heading = Heading::data, .shape = "COLUMN",
       .help = "The scores; higher means more likely positive"},
      {.member = into("score", a.data.score), .commands = command::multiclass, .heading = Heading::data,
       .shape = "COLUMN", .help = "A score for each class: an array, a,b,c or a pattern such as 'p_*'"},
      {.member = into("score", a.data.score), .commands = command::multilabel, .heading = Heading::data,
       .shape = "COLUMN", .help = "A score for each label: an array, a,b,c or a pattern such as 'p_*'"},
      {.member = read_later("score"), .commands = command::comparing, .heading = Heading::data,
       .shape = "[NAME=]COLUMN", .help = "One model's scores; for K classes, an array, a,b,c or a pattern such as "
       "'p_*'. Give it once for each model", .values = Values::repeated},
      {.member = read_later("score_each"), .commands = command::comparing, .heading = Heading::data,
       .shape = "PATTERN", .help = "A model for each file, as in 'runs/*.npy' or 'runs/*.csv:score', named by what "
       "differs in their paths. Repeatable", .values = Values::repeated},
      {.member = into("predicted", a.data.predicted), .commands = command::binary, .heading = Heading::data,
       .shape = "COLUMN", .help = "Hard predictions, in place of --score"},
      {.member = into("predicted", a.data.predicted), .commands = command::multiclass, .heading = Heading::data,
       .shape = "COLUMN", .help = "Hard predictions; by default, the class with the highest score"},
      {.member = read_later("predicted"), .commands = command::comparing, .heading = Heading::data,
       .shape = "[NAME=]COLUMN", .help = "One model's hard predictions, in place of --score",
       .values = Values::repeated},
      {.member = read_later("predicted_each"), .commands = command::comparing, .heading = Heading::data,
       .shape = "PATTERN", .help = "As --score-each, for hard predictions", .values = Values::repeated},
      {.member = into("label", a.data.label),
       .commands = command::two_classes | command::one_of_k | command::logistic, .heading = Heading::data,
       .shape = "COLUMN", .help = "The true labels"},
      {.member = into("label", a.data.label), .commands = command::multilabel, .heading = Heading::data,
       .shape = "COLUMN", .help = "A 0/1 column for each label, or one column of lists such as cat;dog"},
      {.member = into("weight", a.data.weight), .commands = command::evaluators, .heading = Heading::data,
       .shape = "COLUMN", .help = "How many copies of its row each row counts as"},
      {.member = into("positives", a.data.positives), .commands = command::two_classes, .heading = Heading::data,
       .shape = "COLUMN", .help = "With --negatives, the counts of rows that are already counted, in place of --label"},
      {.member = into("negatives", a.data.negatives), .commands = command::two_classes, .heading = Heading::data,
       .shape = "COLUMN", .help = "See --positives"},
      {.member = into("group", a.data.group), .commands = command::two_classes, .heading = Heading::data,
       .shape = "COLUMN", .help = "Also rank within each group of this column, or of @file"},
      {.member = into("group", a.data.group), .commands = command::multiclass, .heading = Heading::data,
       .shape = "COLUMN", .help = "The groups of --group-table: a column, or @file"},
      {.member = into("cluster", a.data.cluster), .commands = command::two_classes | command::one_of_k,
       .heading = Heading::data, .shape = "COLUMN",
       .help = "Rows that share a value of this column, or of @file, are not independent"},
      {.member = into("train", a.train), .commands = command::history, .heading = Heading::data, .shape = "COLUMN",
       .help = "The training loss, or a,b,c for a sum; found by its name by default", .values = Values::commas},
      {.member = into("validation", a.validation), .commands = command::history, .heading = Heading::data,
       .shape = "COLUMN", .help = "The validation loss, likewise", .values = Values::commas},
      {.member = parsed("tp", [&a](Text text) { a.tp = parse_option_number("tp", text); }),
       .commands = command::confusion, .heading = Heading::data, .shape = "N", .help = "True positives"},
      {.member = parsed("fp", [&a](Text text) { a.fp = parse_option_number("fp", text); }),
       .commands = command::confusion, .heading = Heading::data, .shape = "N", .help = "False positives"},
      {.member = parsed("fn", [&a](Text text) { a.fn = parse_option_number("fn", text); }),
       .commands = command::confusion, .heading = Heading::data, .shape = "N", .help = "False negatives"},
      {.member = parsed("tn", [&a](Text text) { a.tn = parse_option_number("tn", text); }),
       .commands = command::confusion, .heading = Heading::data, .shape = "N", .help = "True negatives"},
      {.member = into("orientation", a.orientation), .commands = command::confusion, .heading = Heading::data,
       .shape = "actual-rows|predicted-rows", .help = "What the rows of the matrix are; actual, unless its headings say otherwise"},

      {.member = into("id", reading.id), .commands = command::reading, .heading = Heading::data, .shape = "A,B,...",
       .help = "Pair the rows of the data options' files by these columns, not by position"},
      {.member = into("pair_by", reading.pair_by), .commands = command::reading, .heading = Heading::data,
       .shape = "order|name", .help = "Pair the files of folders or patterns in their order (the default), or by name"},
      {.member = into("absent_mask", reading.absent_mask), .commands = command::two_classes, .heading = Heading::data,
       .shape = "error|negative",
       .help = "Stop at a score map that has no mask (the default), or take it as all negative"},
      {.member = into("class_axis", reading.class_axis), .commands = command::many_classes, .heading = Heading::data,
       .shape = "A", .help = "The axis of an array that holds the classes, from 0, or back from -1, the default",
       .bounds = {-64, 63}},
      {.member = parsed("separator", [&reading](Text text) { reading.text.separator = parse_separator(text); }),
       .commands = command::reading, .heading = Heading::data, .shape = "CHAR",
       .help = "What parts the cells of text: comma, semicolon, tab, pipe, space or any one character; by default, "
               "whichever fits"},
      {.member = parsed("decimal", [&reading](Text text) { reading.text.decimal = parse_decimal(text); }),
       .commands = command::reading, .heading = Heading::data, .shape = "point|comma",
       .help = "The decimal mark of text, for numbers such as 1,234 that leave it open"},
      {.member = parsed("header", [&reading](Text text) { reading.text.header = parse_header(text); }),
       .commands = command::reading, .heading = Heading::data, .shape = "yes|no",
       .help = "Whether text starts with column names; by default, as it appears to"},
      {.member = parsed("encoding", [&reading](Text text) { reading.text.encoding = parse_encoding(text); }),
       .commands = command::reading | command::confusion | command::history, .heading = Heading::data, .shape = "NAME",
       .help = "The encoding of text files, such as cp1251 or cp932, where it is not UTF-8 and no byte-order mark "
               "names it"},
      {.member = into("skip_lines", reading.text.skip_lines), .commands = command::reading, .heading = Heading::data,
       .shape = "N", .help = "Leave out the first lines of each text file", .bounds = {0, 1e6}},

      {.member = into("at_from", a.at_from), .commands = command::two_classes | command::multilabel | command::merge,
       .heading = Heading::figures, .shape = "REPORT.json",
       .help = "Report the rates at that report's thresholds, each model or label at its own"},

      {.member = into("json", a.output.json), .commands = command::reporting | command::devices | command::selftest,
       .heading = Heading::output, .help = "Print JSON in place of the text report"},
      {.member = into("output", a.output.reports), .commands = command::reporting, .heading = Heading::output,
       .shape = "FILE", .help = "Also write the report to a .html, .md, .json, .txt or .csv file. Repeatable",
       .values = Values::repeated},
      {.member = into("plots", a.output.plots), .commands = command::reporting, .heading = Heading::output,
       .shape = "DIR", .help = "Write the report's plots to this folder, as SVG files"},
      {.member = into("require", a.output.requirements), .commands = command::reporting, .heading = Heading::output,
       .shape = "CONDITION", .help = "Exit with status 1 unless this holds, as in 'roc_auc>=0.8'. Repeatable",
       .values = Values::repeated},
      {.member = into("against", a.output.against), .commands = command::reporting, .heading = Heading::output,
       .shape = "REPORT.json", .help = "The earlier report that 'before' means in a --require, as in 'roc_auc>=before-0.002'"},
      {.member = into("title", a.output.title), .commands = command::reporting, .heading = Heading::output,
       .shape = "TEXT", .help = "The title of the report"},
      {.member = into("quiet", a.output.quiet), .commands = command::reporting, .heading = Heading::output,
       .help = "Print no progress, notes or warnings; and no text report if -o is given"},
      {.member = into("plot", a.output.plot), .commands = command::with_curves, .heading = Heading::output,
       .help = "Draw the ROC and precision-recall curves in the terminal"},
      {.member = into("curve", a.output.curve), .commands = command::with_curves, .heading = Heading::output,
       .shape = "FILE", .help = "Write the ROC and precision-recall curves to a file: " + listed(curve_extensions())},
      {.member = into("curve_points", a.output.curve_points), .commands = command::with_curves,
       .heading = Heading::output, .shape = "N", .help = "Thin each curve to at most N points", .bounds = {2}},
      {.member = into("save", a.output.save), .commands = command::ranking,
       .heading = Heading::output, .shape = "FILE.sweep", .help = "Save a summary, for `merge`"},
      {.member = into("reuse", a.output.reuse), .commands = command::ranking, .heading = Heading::output,
       .help = "With --save, read no rows if that file is already the whole summary of this shard, input and options"},
      {.member = into("group_table", a.output.group_table),
       .commands = command::two_classes | command::multiclass | command::merge, .heading = Heading::output,
       .shape = "FILE",
       .help = "Write each group's figures to a file: " + listed(group_table_extensions())},
      {.member = into("slice_table", a.output.slice_table), .commands = command::ranking, .heading = Heading::output,
       .shape = "FILE", .help = "Write each slice's figures to a file: " + listed(group_table_extensions())},
      {.member = into("matrix", a.output.matrix), .commands = command::multiclass | command::merge,
       .heading = Heading::output, .shape = "FILE", .help = "Write the confusion matrix to a .csv file"},

      {.member = parsed("shard", [&a](Text text) { a.shard = parse_shard(text); }),
       .commands = command::evaluators, .heading = Heading::resources, .shape = "I/N|slurm/N|slurm",
       .help = "Read only share I of N, counted from 0. slurm/N takes a job array's task id as I; slurm takes both I "
               "and N from the array or from srun"},
      {.member = into("mpi", a.mpi), .commands = command::ranking, .heading = Heading::resources,
       .help = "Share the work among the ranks of an MPI job"},
      {.member = into("allow_partial", a.allow_partial), .commands = command::merge,
       .help = "Go on even if a shard is missing or repeated"},

      {.member = into("rows", a.rows), .commands = command::generate, .shape = "N", .help = "How many rows",
       .bounds = {1, 0x1p60}},
      {.member = into("prevalence", a.synthetic.prevalence), .commands = command::generate, .shape = "P",
       .help = "The share of positives; 0.1 by default", .bounds = {0, 1, Bounds::Ends::open}},
      {.member = into("separation", a.synthetic.separation), .commands = command::generate, .shape = "D",
       .help = "Standard deviations between the classes; 1.5 by default, for an AUC of 0.856", .bounds = {0, 20}},
      {.member = into("output", a.scores_file), .commands = command::generate, .shape = "FILE",
       .help = "A .csv, .tsv or .npy table of score and label; CSV goes to standard output by default"},
      {.member = into("labels", a.labels_file), .commands = command::generate, .shape = "FILE",
       .help = "Write the labels here (.npy, .u8, .csv), and the scores alone to -o (.npy, .f32, .csv)"},
  };
  // clang-format on
}

}  // namespace scoresweep::detail
