#include "tasks/figures/per_class.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/row_jobs.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

bool occurs(const ClassFigures& one) { return one.tp + one.fp + one.fn > 0; }

}  // namespace

ScoreBatch expand_cells(Processor& processor, ExpandMatrix expansion, const Rows& rows, bool one_vs_one) {
  const Index cells = rows.rows * expansion.scores.columns * (one_vs_one ? 2 : 1);
  const DataType type = expansion.softmax != nullptr ? DataType::f64 : expansion.scores.type;
  expansion.rows = rows.rows;
  expansion.cell_scores = processor.buffer<std::byte>(BufferUse::cell_scores, cells * bytes_of(type));
  expansion.cell_codes = processor.buffer<std::int8_t>(BufferUse::cell_codes, cells);
  if (one_vs_one) expansion.cell_groups = processor.buffer<std::uint64_t>(BufferUse::cell_groups, cells);
  processor.backend().run({expansion});
  return {rows,
          expansion.columns(),
          {expansion.cell_scores, type},
          expansion.cell_codes,
          nullptr,
          nullptr,
          {expansion.cell_groups, DataType::u64},
          {DataType::u64, Order::lowest_first}};
}

void set_averages(PerClassFigures& figures, ZeroDivision zero_division, const IgnoredLabels& left_out) {
  std::vector<std::reference_wrapper<const ClassFigures>> averaged;
  Weight tp, fp, fn;
  for (const ClassFigures& one : figures.per_class) {
    if (left_out.holds(one.name)) continue;
    averaged.emplace_back(one);
    tp += Weight{one.tp};
    fp += Weight{one.fp};
    fn += Weight{one.fn};
  }
  if (averaged.size() < figures.per_class.size()) {
    const Rates pooled = rates_of(to_double(tp), to_double(fp), to_double(fn), 0, {});
    figures.micro = {pooled.precision, pooled.recall,         pooled.f1,
                     pooled.jaccard,   figures.micro.roc_auc, figures.micro.average_precision};
  }
  const auto average = [&](double Averages::* result, auto figure, bool is_area) {
    Weight plain, weighted, classes, support;
    for (const ClassFigures& one : averaged) {
      double value = one.*figure;
      if (std::isnan(value) && (is_area || !occurs(one) || zero_division == ZeroDivision::skip)) continue;
      if (std::isnan(value)) value = zero_division == ZeroDivision::one ? 1 : 0;
      plain += Weight{value};
      classes += Weight{1};
      weighted += Weight{value * one.support};
      support += Weight{one.support};
    }
    figures.macro.*result = ratio(to_double(plain), to_double(classes));
    figures.weighted.*result = ratio(to_double(weighted), to_double(support));
  };
  average(&Averages::precision, &Rates::precision, false);
  average(&Averages::recall, &Rates::recall, false);
  average(&Averages::f1, &Rates::f1, false);
  average(&Averages::jaccard, &Rates::jaccard, false);
  average(&Averages::roc_auc, &ClassFigures::roc_auc, true);
  average(&Averages::average_precision, &ClassFigures::average_precision, true);
}

void warn_about_classes(const PerClassFigures& figures, bool has_areas, ZeroDivision zero_division, Warnings& warnings,
                        const ClassContext& context) {
  const auto say = [&](auto holds, const std::string& problem, const std::string& outcome) {
    std::vector<std::string> names;
    for (std::size_t place = 0; place < figures.per_class.size(); ++place) {
      const ClassFigures& one = figures.per_class[place];
      if (holds(one) && !context.left_out.holds(one.name))
        names.push_back(context.shown.empty() ? one.name : context.shown[place]);
    }
    if (!names.empty()) warnings.push_back(fmt::format("{} ({}): {}.", problem, listed(names), outcome));
  };
  const std::string treated =
      zero_division == ZeroDivision::skip
          ? "is left out of the averages"
          : worded("counts as {} in the averages (<zero_division>)", int{zero_division == ZeroDivision::one});
  say([](const ClassFigures& one) { return !occurs(one); }, "Some classes are neither true nor predicted for any row",
      "their rates are undefined, and the averages leave them out");
  say([](const ClassFigures& one) { return occurs(one) && std::isnan(one.precision); },
      "Some classes are never predicted", "their precision is undefined, and " + treated);
  say([](const ClassFigures& one) { return occurs(one) && std::isnan(one.recall); },
      "Some classes are predicted but never true", "their recall is undefined, and " + treated);
  say([&](const ClassFigures& one) { return has_areas && std::isnan(one.roc_auc); },
      "Some classes are true for no row, or for all",
      "the areas that this leaves undefined are left out of the averages");
  if (context.clustered) {
    say(
        [](const ClassFigures& one) {
          return !std::isnan(one.recall + one.accuracy_ci.low) && std::isnan(one.recall_ci.low);
        },
        "Some classes are true in only one cluster", "their recall has no interval");
    return warn_of_case(figures.classes, warnings);
  }
  const auto lacks_intervals = [](const ClassFigures& one) {
    return !std::isnan(one.accuracy) && std::isnan(one.accuracy_ci.low);
  };
  if (std::ranges::any_of(figures.per_class, lacks_intervals)) {
    warnings.emplace_back(
        worded("Counts are weighted, so the intervals and p-values are undefined. For one class's intervals, use "
               "`binary` with <bootstrap>."));
  }
  if (std::ranges::any_of(figures.per_class, [](const ClassFigures& one) {
        return !std::isnan(one.accuracy_ci.low) && std::isnan(one.accuracy_p_value);
      }))
    warnings.emplace_back("Rows have weights, so the p-values and each class's bootstrap intervals are undefined.");
  say(
      [](const ClassFigures& one) {
        return !std::isnan(one.roc_auc + one.accuracy_ci.low) && std::isnan(one.roc_auc_se);
      },
      "Some classes are true for only one row, or for all but one", "their AUC has no interval");
  warn_of_case(figures.classes, warnings);
}

void throw_not_saved(const std::string& option) {
  throw input_error(ErrorCode::bad_summary, {},
                    "it does not hold what {} needs\nSave it again with that option, or report without it.", option);
}

}  // namespace scoresweep::detail
