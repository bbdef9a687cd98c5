#include "python/results.hpp"

#include <unordered_map>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/variant.h>

#include "engine/labels/named_matrix.hpp"
#include "platform/values.hpp"
#include "python/arguments.hpp"

namespace scoresweep::detail::python {
namespace {

using Amount = std::variant<std::int64_t, double>;

Number exact(Amount count) {
  return std::visit([](auto value) { return Number(value); }, count);
}

nb::object rates_of_counts(Amount tp, Amount fp, Amount fn, Amount tn, const nb::dict& given) {
  RateOptions options;
  take_options(given, &options);
  Rates rates;
  unlocked([&] { rates = confusion(exact(tp), exact(fp), exact(fn), exact(tn), options); });
  return object_of(document_of_counts(rates, options));
}

/// The names that are left of a table's rows and columns, and the warnings. `counts` are row by row.
nb::tuple without_margins(const NameList& rows, const NameList& columns, const std::vector<double>& counts) {
  CountTable table{rows, columns};
  for (Index cell = 0; cell < std::ssize(counts); ++cell) {
    if (counts[cell] > 0) table.cells.push_back({cell / std::ssize(columns), cell % std::ssize(columns), counts[cell]});
  }
  std::vector<std::string> warnings;
  remove_margins(table, warnings);
  return nb::make_tuple(table.rows, table.columns, warnings);
}

nb::object report_of_cells(const std::vector<Index>& actual, const std::vector<Index>& predicted,
                           const std::vector<Amount>& counts, const nb::dict& given) {
  MulticlassOptions options;
  take_options(given, &options);
  std::vector<ConfusionCell> cells(counts.size());
  for (std::size_t cell = 0; cell < cells.size(); ++cell)
    cells[cell] = {actual.at(cell), predicted.at(cell), exact(counts[cell])};
  MulticlassReport report;
  unlocked([&] { report = confusion(cells, options); });
  return object_of(document_of_counts(report, "actual-rows", options));
}

nb::object binomial_test(std::uint64_t successes, std::uint64_t trials, double p, double alpha,
                         std::optional<double> confidence) {
  return object_of(document_of(binomial(successes, trials, {p, alpha, confidence})));
}

nb::object logistic_fit(const nb::dict& views, const nb::dict& given) {
  LogisticOptions options;
  take_options(given, &options);
  BatchReader reader(views);
  ArrayView labels;
  std::vector<ArrayView> features;
  reader.take("labels", labels);
  reader.take("features", features);
  LogisticReport report;
  unlocked([&] { report = logistic(labels, features, options); });
  Document document = document_of(report, options);
  document["run"] = {{"version", version()}, {"backend", report.backend}};
  return object_of(document);
}

}  // namespace

namespace {

/// Reports have the same few hundred keys, so each is made and hashed once. They are never freed, since Python may have
/// ended by the time that statics do.
nb::object key_of(const std::string& key) {
  constexpr std::size_t most_keys = 1024;
  static std::unordered_map<std::string, nb::handle> made;
  if (const auto found = made.find(key); found != made.end()) return nb::borrow(found->second);
  nb::object text = text_of(key);
  if (made.size() < most_keys) made.emplace(key, text.inc_ref());
  return text;
}

}  // namespace

nb::object object_of(const Document& document) {
  if (document.is_object()) {
    nb::dict object;
    for (const auto& [key, value] : document.get_ref<const Document::object_t&>())
      object[key_of(key)] = object_of(value);
    return object;
  }
  if (document.is_array()) {
    nb::list list;
    for (const Document& value : document) list.append(object_of(value));
    return list;
  }
  if (document.is_string()) return text_of(document.get_ref<const std::string&>());
  if (document.is_boolean()) return nb::bool_(document.get<bool>());
  if (document.is_number_unsigned()) return nb::int_(document.get<std::uint64_t>());
  if (document.is_number_integer()) return nb::int_(document.get<std::int64_t>());
  return document.is_null() ? nb::none() : nb::object(nb::float_(document.get<double>()));
}

void CurveColumns::add(std::span<const CurvePoint> points) {
  for (const CurvePoint& point : points) {
    if (point.class_index == std::ssize(starts_)) starts_.push_back(std::ssize(tp_));
    const double threshold = point.threshold;
    if (!std::holds_alternative<double>(point.threshold.value()) && exactly(point.threshold) != threshold) {
      threshold_rest_.resize(threshold_.size());
      threshold_rest_.push_back(static_cast<std::int16_t>(exactly(point.threshold) - threshold));
    }
    threshold_.push_back(threshold);
    tp_.push_back(point.tp);
    fp_.push_back(point.fp);
    weighted_ = std::holds_alternative<double>(point.tp.value());
    if (!with_rates_) continue;
    recall_.push_back(point.recall);
    fpr_.push_back(point.fpr);
    precision_.push_back(point.precision);
  }
}

nb::dict CurveColumns::release() {
  nb::dict columns;
  columns["starts"] = starts_;
  columns["weighted"] = weighted_;
  columns["threshold_rest"] = array_of(std::move(threshold_rest_));
  for (const auto& [key, column] : {std::pair("threshold", &threshold_),
                                    {"tp", &tp_},
                                    {"fp", &fp_},
                                    {"recall", &recall_},
                                    {"fpr", &fpr_},
                                    {"precision", &precision_}}) {
    columns[key] = array_of(std::move(*column));
  }
  return columns;
}

nb::dict cells_of(const MulticlassReport& report) {
  std::vector<Index> actual, predicted;
  std::vector<double> counts;
  for (const ConfusionCell& cell : report.confusion_matrix) {
    actual.push_back(cell.actual);
    predicted.push_back(cell.predicted);
    counts.push_back(cell.count);
  }
  nb::dict cells;
  cells["classes"] = report.classes;
  cells["actual"] = array_of(std::move(actual));
  cells["predicted"] = array_of(std::move(predicted));
  cells["count"] = array_of(std::move(counts));
  for (const auto& [key, figure] : {std::pair("mcc", report.mcc),
                                    {"kappa", report.kappa},
                                    {"kappa_linear", report.kappa_linear},
                                    {"kappa_quadratic", report.kappa_quadratic}}) {
    cells[key] = figure;
  }
  return cells;
}

void bind_calls(nb::module_& module) {
  module.def("devices", [] {
    std::vector<Device> found;
    unlocked([&] { found = devices(); });
    return object_of(document_of(found));
  });
  module.def("selftest", [](const nb::dict& given) {
    SelftestOptions options;
    take_options(given, &options);
    SelftestReport report;
    unlocked([&] { report = selftest(options); });
    return object_of(document_of(report, options));
  });
  module.def("rates_of_counts", rates_of_counts);
  module.def("report_of_cells", report_of_cells);
  module.def("binomial", binomial_test, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("logistic", logistic_fit);
  module.def("canonical_label", [](const std::string& label) { return canonical_label(label); });
  module.def("positive_column", positive_column, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("classes_by_labels", classes_by_labels, nb::arg(), nb::arg(), nb::arg().none());
  module.def("classes_by_truths", classes_by_truths);
  module.def("are_in_two_orders", are_in_two_orders);
  module.def("warn_of_two_logits", warn_of_two_logits);
  module.def("names_predictions", [](const std::string& heading) { return names_predictions(heading); });
  module.def("without_margins", without_margins);
  module.def("class_namings", class_namings);
}

}  // namespace scoresweep::detail::python
