// Every option of the library. The command's flags and help, Python's keywords, the checks of values, the settings that
// a summary keeps and what `merge` accepts all come from this table.
#include "platform/machine.hpp"
#include "schema/option.hpp"

/// The member of this name, in whichever struct of options has one.
#define MEMBER(name)                                                                    \
  OptionMember {                                                                        \
    #name, [](AnyOptions any) {                                                         \
      return std::visit(                                                                \
          [](auto* options) -> Target {                                                 \
            if constexpr (requires { options->name; }) return target_of(options->name); \
            return {};                                                                  \
          },                                                                            \
          any);                                                                         \
    }                                                                                   \
  }

namespace scoresweep::detail {

std::span<const Option> option_table() {
  using Heading = Option::Heading;
  using Values = Option::Values;
  using Meaning = Option::Meaning;
  constexpr Bounds share{0, 1, Bounds::Ends::open};
  const auto or_automatic = [](double least, double most = Bounds().most) {
    return Bounds{.least = least, .most = most, .zero = Bounds::Zero::automatic};
  };
  // clang-format off
  static const std::vector<Option> table{
      {.member = MEMBER(missing), .commands = command::reading, .heading = Heading::data, .shape = "error|drop",
       .help = "Stop at a missing value (the default), or drop and count its row"},
      {.member = MEMBER(ignore_label), .commands = command::reading, .heading = Heading::data, .shape = "A,B,...",
       .help = "Drop and count the rows with these labels. Repeatable", .values = Values::repeated,
       .meaning = Meaning::label, .saved = command::evaluators, .must_agree = true},
      {.member = MEMBER(where), .commands = command::evaluators, .heading = Heading::data, .shape = "CONDITION",
       .help = "Keep only the rows that meet this, as in 'age>=30', 'country in BR,US' or 'score is not null'. "
               "Repeatable", .values = Values::repeated, .saved = command::evaluators, .must_agree = true,
       .any_order = true},
      {.member = MEMBER(by), .commands = command::evaluators, .heading = Heading::data, .shape = "COLUMN",
       .help = "Also report each slice of this column, of @file, or of several crossed, as in country,device. "
               "Repeatable", .values = Values::repeated, .saved = command::evaluators, .must_agree = true,
       .is_keyword = false},
      {.member = MEMBER(crosses), .values = Values::repeated, .saved = command::evaluators, .must_agree = true,
       .any_order = true, .is_keyword = false},
      {.member = MEMBER(buckets), .commands = command::evaluators, .heading = Heading::data, .shape = "COLUMN=HOW",
       .help = "Slice this column by ranges (age=18,30,50), by ranges of equal rows (age=q10), or by hour, day or "
               "month (seen=day). Repeatable", .values = Values::repeated, .saved = command::evaluators,
       .must_agree = true, .any_order = true},
      {.member = MEMBER(logits), .commands = command::evaluators, .heading = Heading::data,
       .help = "The scores are logits: sigmoid or softmax gives the probabilities", .saved = command::evaluators,
       .must_agree = true},
      {.member = MEMBER(positive), .commands = command::two_classes | command::logistic, .heading = Heading::data,
       .shape = "V", .help = "The positive label; all others are negative", .meaning = Meaning::label,
       .saved = command::two_classes, .must_agree = true},
      {.member = MEMBER(negative), .commands = command::two_classes, .heading = Heading::data, .shape = "V",
       .help = "The negative label; all others are positive", .meaning = Meaning::label, .saved = command::two_classes,
       .must_agree = true},
      {.member = MEMBER(class_names), .commands = command::one_of_k | command::merge,
       .heading = Heading::data, .shape = "A,B,...|FILE",
       .help = "Names for the integer classes from 0, or a file with a name on each line", .values = Values::commas,
       .meaning = Meaning::label, .saved = command::multiclass},
      {.member = MEMBER(match_case), .commands = command::two_classes, .heading = Heading::data,
       .help = "Always keep labels apart that differ in letter case", .saved = command::two_classes,
       .must_agree = true},
      {.member = MEMBER(lower_is_positive), .commands = command::two_classes, .heading = Heading::data,
       .help = "Lower scores mean more likely positive", .saved = command::two_classes, .must_agree = true},
      {.member = MEMBER(negative_rate), .commands = command::two_classes, .heading = Heading::data, .shape = "R",
       .help = "Only this share of negatives was kept: weigh each 1/R", .bounds = {1e-30, 1},
       .saved = command::two_classes, .must_agree = true},
      {.member = MEMBER(trained_negative_rate), .commands = command::two_classes | command::merge,
       .heading = Heading::data, .shape = "[NAME=]R",
       .help = "The model was trained on only this share of negatives: correct its probabilities. Repeatable",
       .values = Values::repeated, .meaning = Meaning::label, .saved = command::two_classes},
      {.member = MEMBER(classes), .commands = command::many_classes, .heading = Heading::data, .shape = "A,B,...",
       .help = "The classes, in the order of the score columns", .values = Values::commas, .meaning = Meaning::label,
       .saved = command::many_classes, .must_agree = true},
      {.member = MEMBER(names), .values = Values::repeated, .saved = command::compare, .must_agree = true,
       .is_keyword = false},
      {.member = MEMBER(baseline), .commands = command::comparing | command::merge, .heading = Heading::data,
       .shape = "NAME", .help = "List only the pairs that include this model", .meaning = Meaning::label,
       .saved = command::compare},
      {.member = MEMBER(features), .commands = command::logistic, .heading = Heading::data, .shape = "A,B,...",
       .help = "The columns that explain the label. Those that hold words are categories", .values = Values::commas,
       .is_keyword = false},
      {.member = MEMBER(categorical), .commands = command::logistic, .heading = Heading::data, .shape = "A,B,...",
       .help = "Features whose numbers are categories too", .values = Values::commas, .meaning = Meaning::label},

      {.member = MEMBER(beta), .commands = command::ranking | command::confusion, .heading = Heading::figures,
       .shape = "B", .help = "Add F-beta, which weighs recall B times as much as precision",
       .bounds = {0, 1e9, Bounds::Ends::above_least}},
      {.member = MEMBER(power_mean), .commands = command::ranking | command::confusion, .heading = Heading::figures,
       .shape = "P", .help = "Add the mean of order P of precision and recall"},
      {.member = MEMBER(confidence), .commands = command::ranking | command::confusion | command::logistic,
       .heading = Heading::figures, .shape = "C", .help = "The level of every interval; 0.95 by default",
       .bounds = share},
      {.member = MEMBER(bootstrap), .commands = command::ranking | command::confusion, .heading = Heading::figures,
       .shape = "N", .help = "Add the intervals that have no formula, from N replicates",
       .bounds = {.least = 2, .most = 100'000, .zero = Bounds::Zero::off}},
      {.member = MEMBER(seed), .commands = command::ranking | command::confusion, .heading = Heading::figures,
       .shape = "S", .help = "The same seed gives the same replicates; 0 by default", .bounds = {0}},
      {.member = MEMBER(zero_division), .commands = command::ranking | command::confusion, .heading = Heading::figures,
       .shape = "0|1|skip", .help = "What an undefined rate counts as in an average; 0 by default",
       .meaning = Meaning::label},
      {.member = MEMBER(bins), .commands = command::ranking, .heading = Heading::figures, .shape = "N",
       .help = "Calibration bins; 10 by default", .bounds = {1, 1000}, .saved = command::multiclass},
      {.member = MEMBER(binning), .commands = command::with_curves, .heading = Heading::figures, .shape = "width|mass",
       .help = "Calibration bins of equal width (the default), or with equal shares of the rows",
       .saved = command::multiclass},
      {.member = MEMBER(only), .commands = command::ranking, .heading = Heading::figures, .shape = "FAMILY,...",
       .help = "Compute only these of ranking, confusion and calibration", .values = Values::commas,
       .saved = command::many_classes},
      {.member = MEMBER(at), .commands = command::two_classes | command::multilabel | command::merge,
       .heading = Heading::figures, .shape = "RULE",
       .help = "Report the rates at the threshold that RULE chooses: threshold=T, max-fpr=X, min-specificity=X, "
               "min-recall=X, min-precision=X, top=K, top=P%, cost=FP:FN, dcf=P:MISS:FALSE, best-f1, best-fbeta, "
               "best-youden or best-mcc. Repeatable for two classes",
       .values = Values::repeated, .saved = command::multilabel},
      {.member = MEMBER(partial_auc), .commands = command::two_classes | command::merge, .heading = Heading::figures,
       .shape = "MAX_FPR", .help = "Add the ROC area up to this false positive rate", .bounds = {1e-30, 1}},
      {.member = MEMBER(top_k), .commands = command::two_classes | command::one_of_k | command::merge,
       .heading = Heading::figures, .shape = "K",
       .help = "For many classes, add the share of rows whose class is among the first K. For two, add NDCG, recall, "
               "precision and hit rate in the first K rows of each group, and MRR. Repeatable",
       .values = Values::commas, .bounds = {1}, .saved = command::two_classes | command::multiclass},
      {.member = MEMBER(min_slice_rows), .commands = command::ranking, .heading = Heading::figures, .shape = "N",
       .help = "Leave out the slices with fewer rows, and count them", .bounds = {0}},
      {.member = MEMBER(aupro), .commands = command::two_classes | command::merge, .heading = Heading::figures,
       .shape = "MAX_FPR", .help = "Add the area under the per-region overlap curve of images, up to this rate",
       .bounds = {1e-30, 1}, .saved = command::two_classes},
      {.member = MEMBER(group_score), .commands = command::two_classes | command::merge, .heading = Heading::figures,
       .shape = "none|max", .help = "Add the ROC AUC and average precision of the groups, each by its highest score",
       .saved = command::two_classes},
      {.member = MEMBER(ovo), .commands = command::multiclass | command::merge, .heading = Heading::figures,
       .help = "Add the one-vs-one ROC AUC", .saved = command::multiclass},

      {.member = MEMBER(p), .commands = command::binomial, .shape = "P",
       .help = "The chance of a success that is tested; 0.5 by default", .bounds = {0, 1}},
      {.member = MEMBER(alpha), .commands = command::binomial, .shape = "A",
       .help = "Reject it if the p-value is at most A; 0.05 by default", .bounds = share},
      {.member = MEMBER(confidence), .commands = command::binomial, .shape = "C",
       .help = "The level of the interval; 1 - A by default", .bounds = share},

      {.member = MEMBER(route), .commands = command::selftest, .shape = "auto|sort|count",
       .help = "How a GPU tallies 32-bit scores; auto takes the route in SCORESWEEP_ROUTE, or else every route"},
      // Enough that both classes have some, and few enough for the plain sort.
      {.member = MEMBER(rows), .commands = command::selftest, .shape = "N",
       .help = "The rows of each case that is held against the plain sort; 262144 by default", .bounds = {1000, 1e8}},
      {.member = MEMBER(timed_rows), .commands = command::selftest, .shape = "N",
       .help = "The rows of each case that is timed; by default, as many as suit the machine's speed",
       .bounds = or_automatic(1000, 0x1p40)},
      {.member = MEMBER(seed), .commands = command::selftest | command::generate, .shape = "S",
       .help = "The same seed gives the same rows; 0 by default", .bounds = {0}},
      {.member = MEMBER(backend), .commands = command::selftest, .heading = Heading::resources,
       .shape = "auto|cpu|cuda", .help = "What to check; auto takes every usable back end"},

      {.member = MEMBER(backend), .commands = command::ranking | command::logistic, .heading = Heading::resources,
       .shape = "auto|cpu|cuda",
       .help = "Where to compute; auto takes a usable GPU, unless the CPU would be done before it had started"},
      {.member = MEMBER(devices), .commands = command::ranking | command::logistic | command::selftest,
       .heading = Heading::resources, .shape = "0,1,...", .help = "The GPUs to use", .values = Values::commas,
       .bounds = {0}},
      {.member = MEMBER(threads), .commands = command::ranking | command::logistic | command::selftest,
       .heading = Heading::resources, .shape = "N", .help = "The most threads to use; by default, all that the job may",
       .bounds = or_automatic(1, 1024)},
      {.member = MEMBER(memory), .commands = command::ranking | command::logistic | command::selftest,
       .heading = Heading::resources, .shape = "SIZE",
       .help = "The memory budget, such as 4G; by default, most of what the job may use", .meaning = Meaning::bytes,
       .bounds = or_automatic(least_memory)},
      {.member = MEMBER(device_memory), .commands = command::ranking | command::logistic | command::selftest,
       .heading = Heading::resources, .shape = "SIZE",
       .help = "The budget on each GPU; by default, most of what is free", .meaning = Meaning::bytes,
       .bounds = or_automatic(least_device_memory)},
      {.member = MEMBER(scratch), .commands = command::ranking | command::logistic | command::selftest,
       .heading = Heading::resources, .shape = "DIR", .help = "Where to spill; by default TMPDIR, or /tmp",
       .meaning = Meaning::path},
      {.member = MEMBER(expected_rows)},
  };
  // clang-format on
  return table;
}

}  // namespace scoresweep::detail
