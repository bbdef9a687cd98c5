#include "report/document.hpp"

#include <cmath>

#include "core/values.hpp"
#include "report/rate_names.hpp"

namespace scoresweep::detail {
namespace {

constexpr int schema = 1;
constexpr std::size_t most_keys = 64;
constexpr std::size_t most_matrix_classes = 1024;

using Figure = std::pair<const char*, Number>;

void put(Document& out, std::initializer_list<Figure> figures) {
  for (const auto& [key, value] : figures) out[key] = document_of(value);
}

void put_rates(Document& out, const Rates& rates) {
  put(out, {{"tp", rates.tp}, {"fp", rates.fp}, {"fn", rates.fn}, {"tn", rates.tn}});
  for (const RateName& rate : rate_names) out[rate.key] = document_of(rates.*rate.member);
  if (rates.f_beta) put(out, {{"f_beta", *rates.f_beta}});
  if (rates.power_mean) put(out, {{"power_mean", *rates.power_mean}});
}

/// An object with room for `keys`. One that grows copies all that it holds.
Document object_for(std::size_t keys) {
  Document object = Document::object();
  object.get_ref<Document::object_t&>().reserve(keys);
  return object;
}

/// A list with an object for each item, which `fill(object, item)` fills.
template <class Items, class Fill>
Document list_of(const Items& items, Fill fill) {
  std::size_t keys = most_keys;
  Document list = Document::array();
  for (const auto& item : items) {
    fill(list.emplace_back(object_for(keys)), item);
    keys = list.back().size();
  }
  return list;
}

void put_figures(Document& out, const BinaryFigures& f, const BinaryOptions& options, DataType score_type) {
  put(out, {{"rows", f.rows}, {"rows_dropped", f.rows_dropped}});
  out["positive_class"] = f.positive_class;
  put(out, {{"positives", f.positives}, {"negatives", f.negatives}, {"distinct_scores", f.distinct_scores}});
  if (options.only.ranking) {
    put(out, {{"roc_auc", f.roc_auc},
              {"average_precision", f.average_precision},
              {"pr_auc_trapezoid", f.pr_auc_trapezoid},
              {"gini", f.gini},
              {"ks", f.ks},
              {"eer", f.eer}});
    if (options.partial_auc)
      put(out, {{"partial_auc", f.partial_auc}, {"partial_auc_standardized", f.partial_auc_standardized}});
  }
  if (f.group_count > 0) {
    put(out, {{"group_roc_auc_weighted", f.group_roc_auc_weighted},
              {"group_roc_auc_macro", f.group_roc_auc_macro},
              {"group_count", f.group_count},
              {"groups_skipped", f.groups_skipped}});
  }
  if (options.only.calibration) {
    put(out, {{"log_loss", f.log_loss},
              {"brier", f.brier},
              {"ece", f.ece},
              {"normalized_entropy", f.normalized_entropy},
              {"mean_score", f.mean_score},
              {"calibration_ratio", f.calibration_ratio}});
    out["calibration"] =
        f.calibration.empty() ? Document() : list_of(f.calibration, [](Document& one, const CalibrationBin& bin) {
          put(one, {{"low", bin.low},
                    {"high", bin.high},
                    {"count", bin.count},
                    {"mean_score", bin.mean_score},
                    {"positive_rate", bin.positive_rate}});
        });
  }
  out["operating_points"] = list_of(f.operating_points, [&](Document& one, const OperatingPoint& point) {
    one["rule"] = point.rule;
    put(one, {{"threshold", shortened(point.threshold, score_type)}});
    put_rates(one, point);
  });
}

/// `threshold_type` is given where each class has a threshold.
void put_classes(Document& out, const PerClassFigures& f, bool areas, std::optional<DataType> threshold_type) {
  for (const auto& [key, mean] : {std::pair("macro", f.macro), {"weighted", f.weighted}, {"micro", f.micro}}) {
    put(out[key], {{"precision", mean.precision}, {"recall", mean.recall}, {"f1", mean.f1}, {"jaccard", mean.jaccard}});
    if (areas) put(out[key], {{"roc_auc", mean.roc_auc}, {"average_precision", mean.average_precision}});
  }
  out["classes"] = f.classes;
  out["per_class"] = list_of(f.per_class, [&](Document& one, const ClassFigures& figures) {
    one["class"] = figures.name;
    put(one, {{"support", figures.support}});
    if (threshold_type) put(one, {{"threshold", shortened(figures.threshold, *threshold_type)}});
    put_rates(one, figures);
    if (areas) put(one, {{"roc_auc", figures.roc_auc}, {"average_precision", figures.average_precision}});
  });
}

void put_confusion(Document& out, const MulticlassFigures& f, bool areas) {
  put(out, {{"accuracy", f.accuracy},
            {"balanced_accuracy", f.balanced_accuracy},
            {"kappa", f.kappa},
            {"kappa_linear", f.kappa_linear},
            {"kappa_quadratic", f.kappa_quadratic},
            {"mcc", f.mcc}});
  put_classes(out, f, areas, std::nullopt);
  out["top_confusions"] = list_of(f.top_confusions, [&](Document& one, const ConfusionCell& cell) {
    one = {{"actual", f.classes[cell.actual]},
           {"predicted", f.classes[cell.predicted]},
           {"count", document_of(cell.count)}};
  });
  Document& matrix = out["confusion_matrix"];
  if (f.classes.size() > most_matrix_classes) return;
  matrix = Document::array_t(f.classes.size(), Document::array_t(f.classes.size(), 0U));
  for (const ConfusionCell& cell : f.confusion_matrix) matrix[cell.actual][cell.predicted] = document_of(cell.count);
}

void put_figures(Document& out, const MulticlassFigures& f, const MulticlassOptions& options, DataType /*score_type*/) {
  put(out, {{"rows", f.rows}, {"rows_dropped", f.rows_dropped}});
  if (options.only.calibration) put(out, {{"log_loss", f.log_loss}, {"brier", f.brier}, {"ece", f.ece}});
  for (const auto& [k, accuracy] : f.top_k_accuracy) out["top_k_accuracy"][std::to_string(k)] = document_of(accuracy);
  if (f.ovo) put(out["ovo"], {{"macro", f.ovo->macro}, {"weighted", f.ovo->weighted}});
  put_confusion(out, f, options.only.ranking);
}

void put_figures(Document& out, const MultilabelFigures& f, const MultilabelOptions& options, DataType score_type) {
  put(out, {{"rows", f.rows}, {"rows_dropped", f.rows_dropped}, {"cells_dropped", f.cells_dropped}});
  out["rule"] = f.rule;
  put(out, {{"subset_accuracy", f.subset_accuracy}, {"hamming_loss", f.hamming_loss}});
  if (options.only.ranking)
    put(out, {{"lrap", f.lrap}, {"coverage_error", f.coverage_error}, {"ranking_loss", f.ranking_loss}});
  put(out["samples"], {{"precision", f.samples.precision},
                       {"recall", f.samples.recall},
                       {"f1", f.samples.f1},
                       {"jaccard", f.samples.jaccard}});
  put_classes(out, f, options.only.ranking, score_type);
}

Document start(const char* task) {
  Document out = object_for(most_keys);
  out["schema"] = schema;
  out["task"] = task;
  return out;
}

template <class Figures, class TaskOptions>
Document report_document(const char* task, const Report<Figures>& report, const TaskOptions& options) {
  Document out = start(task);
  put_figures(out, report, options, report.score_type);
  if (!options.by.empty()) {
    out["slices"] = list_of(report.slices, [&](Document& one, const Slice<Figures>& slice) {
      one["by"] = slice.by;
      one["value"] = slice.value;
      put_figures(one, slice, options, report.score_type);
    });
  }
  out["warnings"] = report.warnings;
  return out;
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
Document document_of(const MulticlassReport& report, const MulticlassOptions& options) {
  return report_document("multiclass", report, options);
}
Document document_of(const MultilabelReport& report, const MultilabelOptions& options) {
  return report_document("multilabel", report, options);
}

Document document_of_counts(const Rates& rates, const std::vector<std::string>& warnings) {
  Document out = start("confusion");
  put_rates(out, rates);
  out["warnings"] = warnings;
  return out;
}

Document document_of_counts(const MulticlassReport& report, const std::string& orientation) {
  Document out = start("confusion");
  out["orientation"] = orientation;
  put_confusion(out, report, false);
  out["warnings"] = report.warnings;
  return out;
}

Document document_of(const std::vector<Device>& devices) {
  Document out = start("devices");
  out["devices"] = list_of(devices, [](Document& one, const Device& device) {
    one = {{"backend", device.backend}, {"index", device.index < 0 ? Document() : Document(device.index)},
           {"name", device.name},       {"memory_bytes", device.memory_bytes},
           {"usable", device.usable},   {"reason", device.usable ? Document() : Document(device.reason)}};
  });
  out["warnings"] = Document::array();
  return out;
}

}  // namespace scoresweep::detail
