// The table of figures gives each object's plain keys. This file nests the objects, and fills the keys that it cannot.
#include "report/model/document.hpp"

#include <algorithm>
#include <cmath>

#include "core/class_rows.hpp"
#include "platform/values.hpp"
#include "schema/errors.hpp"
#include "schema/figure_table.hpp"
#include "stats/distributions.hpp"
#include "tasks/figures/rates.hpp"
#include "tasks/history/history.hpp"

namespace scoresweep::detail {
namespace {

constexpr int schema_version = 1;

/// What decides which keys an object has, and how its thresholds are written.
struct Scope {
  unsigned has = 0;  ///< Some of `needs`.
  DataType score_type = DataType::f64;

  Scope with(unsigned need, bool holds = true) const { return {holds ? has | need : has, score_type}; }
  bool meets(unsigned need) const { return (has & need) == need; }
};

Scope scope_of(const RateOptions& options) { return Scope().with(needs::bootstrap, options.bootstrap > 0); }

Document interval_document(Interval interval) {
  return std::isnan(interval.low) ? Document()
                                  : Document::array({document_of(interval.low), document_of(interval.high)});
}

/// As `object[key]`, which would first copy the key, and then compare it with each of the others through a call.
Document& member_of(Document& object, std::string_view key) {
  if (object.is_null()) object = Document::object();
  auto& members = object.get_ref<Document::object_t&>();
  for (auto& [name, value] : members) {
    if (name == key) return value;
  }
  return members.emplace_back(key, nullptr).second;
}

template <class Of, std::size_t size>
void put(Document& out, const std::array<Figure<Of>, size>& table, const std::type_identity_t<Of>& source,
         Scope scope = {}) {
  for (const Figure<Of>& figure : table) {
    const auto write = [&]<class Value>(const Value& value) {
      if constexpr (std::is_same_v<Value, std::optional<double>>) {
        if (value) member_of(out, figure.key) = document_of(*value);
      } else if constexpr (std::is_same_v<Value, Interval>) {
        member_of(out, figure.key) = interval_document(value);
      } else if constexpr (std::is_same_v<Value, std::string>) {
        member_of(out, figure.key) = value.empty() && !figure.type.empty() ? Document() : Document(value);
      } else if constexpr (std::is_same_v<Value, Number> || std::is_same_v<Value, double>) {
        member_of(out, figure.key) =
            document_of(figure.key == "threshold" ? shortened(value, scope.score_type) : Number(value));
      } else {
        member_of(out, figure.key) = value;
      }
    };
    if (!scope.meets(figure.needs)) continue;
    std::visit(
        [&](auto member) {
          if constexpr (std::is_member_pointer_v<decltype(member)>) write(source.*member);
        },
        figure.member);
  }
}

/// An object with room for `keys`. One that grows copies all that it holds.
Document object_for(std::size_t keys = 64) {
  Document object = Document::object();
  object.get_ref<Document::object_t&>().reserve(keys);
  return object;
}

Document start_document(const char* task) {
  Document out = object_for();
  out["schema"] = schema_version;
  out["task"] = task;
  return out;
}

/// A list with an object for each item, which `fill(object, item)` fills.
template <class Items, class Fill>
Document list_of(const Items& items, Fill fill) {
  Document list = Document::array();
  for (const auto& item : items) {
    Document one = list.empty() ? object_for() : object_for(list.back().size());
    fill(one, item);
    list.push_back(std::move(one));
  }
  return list;
}

template <class Of, std::size_t size>
Document list_of(const std::vector<Of>& items, const std::array<Figure<Of>, size>& table, Scope scope = {}) {
  return list_of(items, [&](Document& one, const Of& item) { put(one, table, item, scope); });
}

void put_by_k(Document& out, const char* key, const std::map<int, double>& figures) {
  for (const auto& [k, figure] : figures) out[key][std::to_string(k)] = document_of(figure);
}

void put_by_k(Document& out, const char* key, const std::map<int, Interval>& intervals) {
  for (const auto& [k, interval] : intervals) out[key][std::to_string(k)] = interval_document(interval);
}

void put_figures(Document& out, const BinaryFigures& f, Scope scope) {
  put(out, binary_figures, f,
      scope.with(needs::groups, f.group_count > 0)
          .with(needs::clusters, f.cluster_count > 0)
          .with(needs::top_k, !f.group_ndcg.empty()));
  put_by_k(out, "group_ndcg", f.group_ndcg);
  put_by_k(out, "group_recall", f.group_recall);
  put_by_k(out, "group_precision", f.group_precision);
  put_by_k(out, "group_hit_rate", f.group_hit_rate);
  if (scope.meets(needs::ranking))
    out["deciles"] = f.deciles.empty() ? Document() : list_of(f.deciles, decile_figures, scope);
  if (scope.meets(needs::calibration))
    out["calibration"] = f.calibration.empty() ? Document() : list_of(f.calibration, calibration_bin_figures);
  out["operating_points"] = list_of(f.operating_points, [&](Document& one, const OperatingPoint& point) {
    put(one, operating_point_figures, point, scope);
    put(one, rate_figures, point, scope);
  });
}

void put_figures(Document& out, const CompareFigures& f, Scope scope) {
  put(out, compare_figures, f, scope);
  out["leaderboard"] = list_of(f.leaderboard, standing_figures);
  out["models"] = list_of(f.models, [&](Document& one, const ModelFigures& model) {
    put(one, model_figures, model);
    put_figures(one, model, {scope.has, model.score_type});
  });
  scope = scope.with(needs::groups, !f.models.empty() && f.models.front().group_count > 0);
  out["pairs"] = list_of(f.pairs, pair_figures, scope);
  if (!f.changes.empty()) out["changes"] = list_of(f.changes, change_figures, scope);
}

void put_averages(Document& out, const PerClassFigures& f, Scope scope) {
  put(out["macro"], average_figures, f.macro, scope);
  put(out["weighted"], average_figures, f.weighted, scope);
  put(out["micro"], average_figures, f.micro, scope);
}

void put_classes(Document& out, const PerClassFigures& f, Scope scope) {
  out["per_class"] = list_of(f.per_class, [&](Document& one, const ClassFigures& figures) {
    put(one, class_figures, figures, scope);
    put(one, rate_figures, figures, scope);
  });
}

Document dense_matrix_of(const MulticlassFigures& f) {
  if (std::ssize(f.classes) > most_matrix_classes) return nullptr;
  std::vector<Document::array_t> rows(f.classes.size());
  for (const ConfusionCell& cell : f.confusion_matrix) {  // which are in order
    Document::array_t& row = rows[cell.actual];
    row.reserve(rows.size());
    while (std::ssize(row) < cell.predicted) row.emplace_back(0U);
    row.push_back(document_of(cell.count));
  }
  Document matrix = Document::array();
  for (Document::array_t& row : rows) {
    while (row.size() < rows.size()) row.emplace_back(0U);
    matrix.push_back(std::move(row));
  }
  return matrix;
}

/// All but what there is of each class.
void put_overall(Document& out, const MulticlassFigures& f, Scope scope) {
  put(out, multiclass_figures, f,
      scope.with(needs::groups, f.group_count > 0).with(needs::clusters, f.cluster_count > 0));
  put_by_k(out, "top_k_accuracy", f.top_k_accuracy);
  put_by_k(out, "top_k_accuracy_ci", f.top_k_accuracy_ci);
  if (f.ovo) put(out["ovo"], one_vs_one_figures, *f.ovo);
  put_averages(out, f, scope);
  if (!scope.meets(needs::bootstrap)) return;
  out["macro"]["f1_ci"] = interval_document(f.macro_f1_ci);
  out["macro"]["jaccard_ci"] = interval_document(f.macro_jaccard_ci);
}

void put_figures(Document& out, const MulticlassFigures& f, Scope scope, bool with_each_class = true) {
  put(out, per_class_figures, f, scope);
  put_overall(out, f, scope);
  if (with_each_class) put_classes(out, f, scope);
  out["top_confusions"] = list_of(f.top_confusions, [&](Document& one, const ConfusionCell& cell) {
    one["actual"] = f.classes[cell.actual];
    one["predicted"] = f.classes[cell.predicted];
    put(one, confusion_figures, cell);
  });
  out["confusion_matrix"] = !with_each_class ? Document() : dense_matrix_of(f);
}

void put_figures(Document& out, const MulticlassCompareFigures& f, Scope scope) {
  put(out, multiclass_compare_figures, f, scope);
  out["leaderboard"] = list_of(f.leaderboard, standing_figures);
  out["models"] = list_of(f.models, [&](Document& one, const MulticlassModelFigures& model) {
    put(one, multiclass_model_figures, model);
    put_figures(one, model, {scope.has & ~needs::ranking}, false);
  });
  out["pairs"] = list_of(f.pairs, [&](Document& one, const MulticlassPairFigures& pair) {
    put(one, multiclass_pair_figures, pair, scope);
    put_by_k(one, "top_k_accuracy_difference", pair.top_k_accuracy_difference);
    put_by_k(one, "top_k_accuracy_difference_ci", pair.top_k_accuracy_difference_ci);
  });
}

void put_figures(Document& out, const MultilabelFigures& f, Scope scope) {
  put(out, per_class_figures, f, scope);
  put(out, multilabel_figures, f, scope);
  put(out["samples"], sample_average_figures, f.samples);
  put_averages(out, f, scope);
  put_classes(out, f, scope.with(needs::class_thresholds));
}

template <class Figures, class TaskOptions>
Document report_document(const char* task, const Report<Figures>& report, const TaskOptions& options) {
  Scope scope = Scope{scope_of(options).has | needs::rows, report.score_type}
                    .with(needs::ranking, options.only.ranking)
                    .with(needs::calibration, options.only.calibration);
  if constexpr (std::is_base_of_v<BinaryOptions, TaskOptions>) {
    scope = scope.with(needs::partial_auc, options.partial_auc.has_value())
                .with(needs::aupro, options.aupro.has_value())
                .with(needs::group_score, options.group_score != GroupScore::none);
  }
  Document out = start_document(task);
  if constexpr (std::is_same_v<Figures, MulticlassCompareFigures>) out["compared_task"] = "multiclass";
  out["confidence"] = options.confidence;
  put_figures(out, report, scope);
  if (!options.where.empty()) {
    out["where"] = options.where;
    out["rows_filtered"] = report.rows_filtered;
  }
  if (!options.by.empty()) {
    out["slices"] = list_of(report.slices, [&](Document& one, const Slice<Figures>& slice) {
      one["by"] = slice.by;
      one["value"] = slice.value;
      one["values"] = slice.values;
      put_figures(one, slice, scope);
    });
    out["slices_hidden"] = report.slices_hidden;
    constexpr bool compares = std::is_same_v<Figures, CompareFigures>;
    if constexpr (compares || std::is_same_v<Figures, BinaryFigures>)
      out["gaps"] = list_of(report.gaps, gap_figures, scope.with(needs::models, compares));
  }
  out["warnings"] = report.warnings;
  return out;
}

/// At most 200 outcomes, which cover the likely ones and the one that was seen.
Document distribution_of(const BinomialReport& report) {
  constexpr double most_steps = 196, reach = 5;
  const auto trials = static_cast<double>(report.trials), seen = static_cast<double>(report.successes);
  const double mean = trials * report.p, spread = reach * std::sqrt(mean * (1 - report.p)) + reach;
  const double first = std::max(std::floor(mean - spread), 0.0), last = std::min(std::ceil(mean + spread), trials);
  const double step = std::ceil((last - first) / most_steps);
  std::vector outcomes{seen};
  for (int turn = 0; first + turn * step <= last; ++turn) outcomes.push_back(first + turn * step);
  std::ranges::sort(outcomes);
  outcomes.erase(std::unique(outcomes.begin(), outcomes.end()), outcomes.end());
  Document points = Document::array();
  for (const double outcome : outcomes)
    points.push_back({static_cast<std::uint64_t>(outcome), binomial_mass(outcome, trials, report.p)});
  return points;
}

Number epoch_number(double epoch) {
  return epoch == std::floor(epoch) && std::abs(epoch) < 0x1p53 ? Number(static_cast<std::int64_t>(epoch))
                                                                : Number(epoch);
}

Document series_of(const std::vector<LossAt>& series) {
  Document points = Document::array();
  for (const LossAt& entry : series)
    points.push_back({document_of(epoch_number(entry.epoch)), document_of(entry.loss)});
  return points;
}

void put_job(Document& out, const SelftestJob& job) {
  put(out, selftest_job_figures, job);
  out["devices"] = job.devices;
  out["input"] = job.input == Memory::host ? "host" : "device";
}

Document device_list_of(const std::vector<Device>& devices) {
  return list_of(devices, [](Document& one, const Device& device) {
    put(one, device_figures, device);
    one["index"] = device.index < 0 ? Document() : Document(device.index);
  });
}

}  // namespace

Document document_of(Number number) {
  if (std::isnan(number)) return nullptr;
  if (std::isinf(number)) return number > 0 ? "inf" : "-inf";
  return std::visit([](auto value) { return Document(value); }, number.value());
}

double number_in(const Document& value) {
  if (value.is_number()) return value.get<double>();
  return value == "inf" || value == "-inf" ? parse_double(value.get<std::string>()).value_or(undefined) : undefined;
}

Document document_of(const BinaryReport& report, const BinaryOptions& options) {
  return report_document("binary", report, options);
}
Document document_of(const CompareReport& report, const CompareOptions& options) {
  Document out = report_document("compare", report, options);
  if (options.baseline) {
    out["baseline"] = *options.baseline;
    out["regressions"] = list_of(report.regressions, regression_figures);
  }
  return out;
}
Document document_of(const MulticlassCompareReport& report, const MulticlassCompareOptions& options) {
  Document out = report_document("compare", report, options);
  if (options.baseline) out["baseline"] = *options.baseline;
  return out;
}
Document document_of(const MulticlassReport& report, const MulticlassOptions& options) {
  return report_document("multiclass", report, options);
}
Document document_of(const MultilabelReport& report, const MultilabelOptions& options) {
  return report_document("multilabel", report, options);
}

Document document_of_counts(const Rates& rates, const RateOptions& options) {
  if (rates.tp + rates.fp + rates.fn + rates.tn == 0)
    throw input_error(ErrorCode::no_rows, {}, "every count is 0\nGive a table with at least one row in it.");
  Warnings warnings;
  warn_if_accuracy_flatters(rates, warnings);
  explain_undefined(rates, "", warnings);
  Document out = start_document("confusion");
  out["confidence"] = options.confidence;
  put(out, rate_figures, rates, scope_of(options));
  out["warnings"] = warnings;
  return out;
}

Document document_of_counts(const MulticlassReport& report, const std::string& orientation,
                            const RateOptions& options) {
  Document out = start_document("confusion");
  out["orientation"] = orientation;
  out["confidence"] = options.confidence;
  put_figures(out, report, scope_of(options));
  out["warnings"] = report.warnings;
  return out;
}

Document document_of(const BinomialReport& report) {
  Document out = start_document("binomial");
  put(out, binomial_figures, report);
  out["distribution"] = distribution_of(report);
  out["warnings"] = Document::array();
  return out;
}

Document document_of(const LogisticReport& report, const LogisticOptions& options) {
  Document out = start_document("logistic");
  out["confidence"] = options.confidence;
  put(out, logistic_figures, report);
  out["negatives"] = report.rows - report.positives;
  out["coefficients"] = list_of(report.coefficients, coefficient_figures);
  out["warnings"] = report.warnings;
  return out;
}

Document document_of(const HistoryReport& report, const TrainingLog& log) {
  Document out = start_document("history");
  put(out, history_figures, report);
  out["best_epoch"] = document_of(epoch_number(report.best_epoch));
  out["epoch_column"] = log.epoch_column;
  out["train_column"] = log.train_column;
  out["validation_column"] = log.validation_column;
  out["train"] = series_of(by_epoch(log.train));
  out["validation"] = series_of(log.validation);
  out["warnings"] = report.warnings;
  return out;
}

Document document_of(const SelftestReport& report, const SelftestOptions& options) {
  Document out = start_document("selftest");
  out["passed"] = report.passed;
  out["seed"] = options.seed;
  out["devices"] = device_list_of(report.devices);
  out["checks"] = list_of(report.checks, [](Document& one, const SelftestCheck& check) {
    put_job(one, check);
    put(one, selftest_check_figures, check);
    one["mismatches"] = list_of(check.mismatches, selftest_mismatch_figures);
  });
  out["timings"] = list_of(report.timings, [](Document& one, const SelftestTiming& timing) {
    put_job(one, timing);
    put(one, selftest_timing_figures, timing);
  });
  out["warnings"] = report.warnings;
  return out;
}

Document document_of(const std::vector<Device>& devices) {
  Document out = start_document("devices");
  out["devices"] = device_list_of(devices);
  out["warnings"] = Document::array();
  return out;
}

}  // namespace scoresweep::detail
