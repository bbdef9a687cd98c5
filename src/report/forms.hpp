// Reports for people: text, a web page, Markdown and plots, each made from a report's document and its curves.
#pragma once

#include <cmath>
#include <nlohmann/json_fwd.hpp>

#include "report/model/curve_data.hpp"
#include "report/plot/terminal.hpp"
#include "tasks/engine.hpp"

namespace scoresweep::detail {

using Document = nlohmann::ordered_json;
using visual::Terminal;

/// The curves for the report that `evaluator` has just computed. It costs a pass over the tally, so call it only when
/// a plot is wanted. Collective under MPI. It is empty if the report ranks no scores.
template <class TaskEvaluator, class TaskReport>
CurveData curve_data_of(TaskEvaluator& evaluator, const TaskReport& report) {
  std::vector<CurveKey> keys;
  CurveData data;
  Task& task = Access::engine(evaluator).task();
  if constexpr (std::is_same_v<TaskReport, MulticlassCompareReport>) {
    return data;
  } else if constexpr (requires { report.models; }) {
    if (std::isnan(report.models.front().distinct_scores)) return data;
    for (const auto& model : report.models) keys.push_back({model.roc_auc, model.score_type});
  } else if constexpr (requires { report.per_class; }) {
    if (std::isnan(report.micro.average_precision)) return data;
    for (const auto& one : report.per_class) keys.push_back({one.roc_auc, report.score_type});
    collect_calibration(task, data);
  } else {
    if (std::isnan(report.distinct_scores)) return data;
    for (const auto& slice : report.slices) keys.push_back({slice.roc_auc, report.score_type, slice.by});
    if (!std::isnan(report.group_roc_auc_macro)) collect_groups(task, report.score_type, data);
    data.slices = collect_curves([&](const CurveSink& sink, Index points) { task.slice_curves(sink, points); }, keys);
    keys = {{report.roc_auc, report.score_type}};
  }
  data.curves = collect_curves([&](const CurveSink& sink, Index points) { evaluator.curve(sink, points); }, keys);
  return data;
}

/// `with_warnings` is for a file; on a terminal they go to standard error.
std::string report_text(const Document& report, bool with_warnings);
std::string warnings_text(const Document& report);
/// A message for each of the report's `gates` that failed, with a line for each of its worst failures.
std::vector<std::string> gate_complaints(const Document& report);

/// One file that needs no network, under 2 MB whatever the report. Any key of the document may be absent or null.
std::string html_text(const Document& report, const CurveData& curves = {});

/// A summary short enough for a pull request.
std::string markdown_text(const Document& report);

struct NamedSvg {
  std::string name;  ///< Such as "roc". It never holds a user's text, so it can name a file.
  std::string text;  ///< A whole SVG file.
};

/// The plots of the page, in its order.
std::vector<NamedSvg> svg_plots(const Document& report, const CurveData& curves = {});

/// The ROC and precision-recall curves as lines of text. Empty if there are none.
std::string terminal_plots(const Document& report, const CurveData& curves, const Terminal& terminal = {});

}  // namespace scoresweep::detail
