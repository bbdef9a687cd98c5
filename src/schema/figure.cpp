#include "schema/figure.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "schema/figure_table.hpp"

namespace scoresweep::detail {
namespace {

/// The Python type of each alternative of a Figure's `member`. A count is a float where rows have weights.
constexpr std::array member_types{"",    "float", "float", "float", "Interval", "int",
                                  "int", "int",   "bool",  "str",   "list[str]"};

template <class Of, std::size_t size>
Terms terms_from(const std::array<Figure<Of>, size>& figures) {
  Terms terms;
  for (const Figure<Of>& one : figures) {
    terms.push_back({std::string(one.key), std::string(one.type.empty() ? member_types[one.member.index()] : one.type),
                     one.section, std::string(one.label), std::string(one.brief.empty() ? one.label : one.brief),
                     std::string(one.meaning), one.format, one.lower_is_better});
  }
  return terms;
}

/// The first term with a label for each key; and averages and gaps, which have names of their own.
const std::map<std::string, Term>& labelled_terms() {
  // clang-format off
  static const Terms nested{
      {.path = "macro/f1", .label = "Macro F1", .brief = "Macro F1",
       .meaning = "The mean of each class's F1, so that a rare class counts as much as a common one."},
      {.path = "macro/jaccard", .label = "Macro Jaccard (mIoU)", .brief = "mIoU",
       .meaning = "The mean of each class's intersection over union."},
      {.path = "micro/f1", .label = "Micro F1", .brief = "Micro F1",
       .meaning = "F1 over all decisions pooled, so that common classes count for more."},
      {.path = "macro/roc_auc", .label = "Macro ROC AUC", .brief = "Macro AUC",
       .meaning = "The mean of each class's AUC against the rest; 0.5 is chance."},
      {.path = "macro/average_precision", .label = "Mean average precision", .brief = "mAP",
       .meaning = "The mean of each class's average precision."},
      {.path = "gaps/predicted_positive_rate", .label = "Gap in the flagged share", .brief = "Flagged gap",
       .meaning = "The largest share of a slice's rows that is flagged, minus the smallest."},
      {.path = "gaps/recall", .label = "Gap in recall", .brief = "Recall gap",
       .meaning = "The largest recall of a slice, minus the smallest."},
      {.path = "gaps/fpr", .label = "Gap in false positive rate", .brief = "FPR gap",
       .meaning = "The largest false positive rate of a slice, minus the smallest."},
  };
  // clang-format on
  static const auto all = [] {
    std::map<std::string, Term> terms;
    for (const Term& term : nested) terms.emplace(term.path, term);
    for (const Record& record : records()) {
      for (const Term& term : record.terms) {
        if (!term.label.empty()) terms.emplace(term.path, term);
      }
    }
    return terms;
  }();
  return all;
}

/// The kinds of object at the top of a task's report, and in its slices.
struct TaskRecords {
  std::string_view task, figures, slice;
};

constexpr TaskRecords task_records[] = {{"binary", "BinaryFigures", "BinarySlice"},
                                        {"compare", "CompareFigures", "CompareSlice"},
                                        {multiclass_compare_task, "MulticlassCompareFigures", "MulticlassCompareSlice"},
                                        {"multiclass", "MulticlassFigures", "MulticlassSlice"},
                                        {"multilabel", "MultilabelFigures", "MultilabelSlice"},
                                        {"logistic", "LogisticFigures"}};

TaskRecords records_of(std::string_view task) {
  const auto* const found = std::ranges::find(task_records, task, &TaskRecords::task);
  return found == std::end(task_records) ? TaskRecords() : *found;
}

void append(Terms& terms, const Terms& more) { terms.insert(terms.end(), more.begin(), more.end()); }

}  // namespace

const std::vector<Record>& records() {
  static const std::vector<Record> all{
      {"Rates", "Figures", terms_from(rate_figures)},
      {"OperatingPoint", "Rates", terms_from(operating_point_figures)},
      {"BinaryFigures", "Figures", terms_from(binary_figures)},
      {"CalibrationBin", "Figures", terms_from(calibration_bin_figures)},
      {"Decile", "Figures", terms_from(decile_figures)},
      {"Model", "BinaryFigures", terms_from(model_figures)},
      {"Pair", "Figures", terms_from(pair_figures)},
      {"Change", "Figures", terms_from(change_figures)},
      {"SliceRegression", "Figures", terms_from(regression_figures)},
      {"Standing", "Figures", terms_from(standing_figures)},
      {"CompareFigures", "Figures", terms_from(compare_figures)},
      {"ClassFigures", "Rates", terms_from(class_figures)},
      {"Averages", "Figures", terms_from(average_figures)},
      {"PerClassFigures", "Figures", terms_from(per_class_figures)},
      {"Confusion", "Figures", terms_from(confusion_figures)},
      {"OneVsOne", "Figures", terms_from(one_vs_one_figures)},
      {"MulticlassFigures", "PerClassFigures", terms_from(multiclass_figures)},
      {"MulticlassModel", "MulticlassFigures", terms_from(multiclass_model_figures)},
      {"MulticlassPair", "Figures", terms_from(multiclass_pair_figures)},
      {"MulticlassCompareFigures", "Figures", terms_from(multiclass_compare_figures)},
      {"MultilabelFigures", "PerClassFigures", terms_from(multilabel_figures)},
      {"Slice", "Figures", terms_from(slice_figures)},
      {"Gap", "Figures", terms_from(gap_figures)},
      {"GateFailure", "Figures", terms_from(gate_failure_figures)},
      {"Gate", "Figures", terms_from(gate_figures)},
      {"BinarySlice", "Slice, BinaryFigures"},
      {"CompareSlice", "Slice, CompareFigures"},
      {"MulticlassSlice", "Slice, MulticlassFigures"},
      {"MulticlassCompareSlice", "Slice, MulticlassCompareFigures"},
      {"MultilabelSlice", "Slice, MultilabelFigures"},
      {"Coefficient", "Figures", terms_from(coefficient_figures)},
      {"LogisticFigures", "Figures", terms_from(logistic_figures)},
      {"BinomialFigures", "Figures", terms_from(binomial_figures)},
      {"HistoryFigures", "Figures", terms_from(history_figures)},
      {"Device", "Figures", terms_from(device_figures)},
      {"SelftestJob", "Figures", terms_from(selftest_job_figures)},
      {"SelftestMismatch", "Figures", terms_from(selftest_mismatch_figures)},
      {"SelftestCheck", "SelftestJob", terms_from(selftest_check_figures)},
      {"SelftestTiming", "SelftestJob", terms_from(selftest_timing_figures)},
      {"Run",
       "Figures",
       {{"version", "str"}, {"backend", "str"}, {"threads", "int"}, {"gpus", "int"}, {"bytes_spilled", "int"}}}};
  return all;
}

Terms terms_of_record(std::string_view name) {
  const auto record = std::ranges::find(records(), name, &Record::name);
  if (record == records().end()) return {};
  Terms terms;
  for (const auto base : std::views::split(record->bases, std::string_view(", ")))
    append(terms, terms_of_record({base.begin(), base.end()}));
  append(terms, record->terms);
  return terms;
}

Terms terms_of_report(std::string_view task) {
  const TaskRecords own = records_of(task);
  if (own.task.empty()) return {};
  Terms terms = terms_of_record(own.figures);
  if (task == "compare") append(terms, terms_from(baseline_figures));
  if (task == multiclass_compare_task) append(terms, terms_from(multiclass_compare_report_figures));
  if (task == "binary" || task == "compare") append(terms, terms_from(two_class_report_figures));
  if (!own.slice.empty()) append(terms, terms_from(sliced_report_figures));
  append(terms, terms_from(report_figures));
  return terms;
}

Terms terms_of_items(std::string_view task, std::string_view key) {
  constexpr std::string_view list = "list[";
  const Terms own = terms_of_report(task);
  const auto found = std::ranges::find(own, key, &Term::path);
  const std::string_view type = found == own.end() ? type_of_key(key) : found->type;
  if (!type.starts_with(list)) return {};
  const std::string_view item = type.substr(list.size(), type.find(']') - list.size());
  return terms_of_record(item == "Slice" ? records_of(task).slice : item);
}

std::string_view type_of_key(std::string_view key) {
  static const auto all = [] {
    std::map<std::string, std::string, std::less<>> types;
    const auto add = [&](const Terms& terms) {
      for (const Term& term : terms) types.emplace(term.path, term.type);
    };
    for (const Record& record : records()) add(record.terms);
    add(terms_of_report("compare"));
    add(terms_of_report(multiclass_compare_task));
    return types;
  }();
  const auto found = all.find(key);
  return found == all.end() ? std::string_view() : found->second;
}

bool holds_text(std::string_view key) { return type_of_key(key).starts_with("str") || type_of_key(key) == "list[str]"; }

bool holds_several(std::string_view key) { return type_of_key(key).find('[') != std::string_view::npos; }

Terms terms_in(Section section) {
  Terms terms;
  for (const Record& record : records()) {
    for (const Term& term : record.terms) {
      if (term.section == section) terms.push_back(term.label.empty() ? term_of(term.path) : term);
    }
  }
  return terms;
}

Term term_of(const std::string& path) {
  const std::string key = path.substr(path.rfind('/') + 1);
  if (path.starts_with("top_k_accuracy/")) {
    const std::string label = "Top-" + key + " accuracy";
    return {.path = path,
            .label = label,
            .brief = label,
            .meaning = "The share of rows whose class is among the " + key + " highest scores."};
  }
  if (path.starts_with("top_k_accuracy_difference/")) {
    return {.path = path,
            .label = "Difference in top-" + key + " accuracy",
            .brief = "Top-" + key + " difference",
            .meaning = "The first model's top-" + key + " accuracy minus the second's."};
  }
  auto found = labelled_terms().find(path);
  if (found == labelled_terms().end()) found = labelled_terms().find(key);
  Term term = found == labelled_terms().end() ? Term{.label = key, .brief = key} : found->second;
  term.path = path;
  return term;
}

Terms terms_of(const std::vector<std::string>& paths, const std::string& prefix) {
  Terms terms(paths.size());
  std::ranges::transform(paths, terms.begin(), [&](const std::string& path) { return term_of(prefix + path); });
  return terms;
}

std::string interval_path(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  const bool is_by_k = slash != std::string::npos && type_of_key(path.substr(0, slash)).starts_with("dict[");
  return std::string(path).insert(is_by_k ? slash : path.size(), "_ci");
}

}  // namespace scoresweep::detail
