// One-vs-rest tallies, and the per-class figures and averages that multiclass and multilabel share.
#pragma once

#include "core/expansion.hpp"
#include "engine/tally/tally.hpp"
#include "scoresweep/classes.hpp"
#include "tasks/figures/areas.hpp"
#include "tasks/figures/uncertainty.hpp"
#include "tasks/task.hpp"

namespace scoresweep::detail {

/// Expands a matrix into the processor's buffers, and returns the cells. They are valid until the next call.
ScoreBatch expand_cells(Processor& processor, ExpandMatrix expansion, const Rows& rows, bool one_vs_one = false);

/// Fills `per_class` and the micro rates from each class's table.
template <class WeightT>
void set_tables(PerClassFigures& figures, const std::vector<Counts<WeightT>>& selected,
                const std::vector<Counts<WeightT>>& totals, const RateOptions& options, bool with_intervals = true) {
  Counts<WeightT> all_selected, all;
  for (std::size_t index = 0; index < figures.classes.size(); ++index) {
    figures.per_class.push_back({rates_of(selected[index], totals[index] - selected[index], options),
                                 figures.classes[index], number_of(totals[index].positives)});
    all_selected += selected[index];
    all += totals[index];
    if (!with_intervals) continue;
    if constexpr (is_weight<WeightT>) {
      set_share_intervals<Weight>(figures.per_class.back(), {selected[index], totals[index] - selected[index]},
                                  options.confidence);
    } else {
      set_table_uncertainty(figures.per_class.back(), options, index);
    }
  }
  require_sound_totals(all);
  const Rates pooled = rates_of(all_selected, all - all_selected, {});
  figures.micro = {pooled.precision, pooled.recall, pooled.f1, pooled.jaccard};
}

template <class WeightT, class Figures>
void set_areas(Figures& figures, const Sums<WeightT>& sums) {
  figures.roc_auc = roc_auc_of(sums);
  figures.average_precision = average_precision_of(sums);
}

/// Sets a class's areas, with DeLong's interval.
template <class WeightT>
void set_class_areas(ClassFigures& figures, const Sums<WeightT>& sums, double confidence) {
  set_areas(figures, sums);
  set_auc_error(figures, delong_error(sums), confidence);
}

/// Sets each class's `average_precision_ci`, if the options ask for a bootstrap.
template <class WeightT>
void bootstrap_classes(PerClassFigures& figures, Tally<WeightT>& each, const Task& task, const Options& options) {
  if constexpr (!is_weight<WeightT>) {
    if (options.bootstrap == 0 || !options.only.ranking) return;
    bootstrap_tally(each, task, options, [&](std::uint64_t column, const Replicates& drawn) {
      figures.per_class[column].average_precision_ci = percentile_interval(drawn.average_precision, options.confidence);
    });
  }
}

/// Sets the micro areas from the tally of all cells.
template <class WeightT>
void set_micro_areas(PerClassFigures& figures, Tally<WeightT>& pooled) {
  pooled.sweep(SweepPlan::for_areas(pooled.layout().codec),
               [&](const SweepResult<WeightT>& result) { set_areas(figures.micro, result.sum(0)); });
}

/// Fills `macro` and `weighted` from `per_class`. An ignored class is in no average, and so leaves the micro rates too.
void set_averages(PerClassFigures& figures, ZeroDivision zero_division,
                  const IgnoredLabels& left_out = IgnoredLabels(std::nullopt));

/// What a warning about classes must know beyond their figures.
struct ClassContext {
  IgnoredLabels left_out{std::nullopt};
  std::vector<std::string> shown;  ///< What to call each class, if not by its label.
  bool clustered = false;
};

/// Says which classes have undefined figures, and how the averages treat them.
void warn_about_classes(const PerClassFigures& figures, bool has_areas, ZeroDivision zero_division, Warnings& warnings,
                        const ClassContext& context = {});

/// For a tally that only some options keep.
template <class WeightT>
void write_optional(Archive& out, const std::unique_ptr<Tally<WeightT>>& tally) {
  out.put(std::uint64_t{tally != nullptr});
  if (tally) tally->write(out);
}

[[noreturn]] void throw_not_saved(const std::string& option);

/// Skips the saved tally if it is not wanted. If it is wanted but was not saved, the error names `option`.
template <class WeightT>
void merge_optional(ArchiveReader& in, const std::unique_ptr<Tally<WeightT>>& tally, const std::string& option,
                    std::uint64_t since_version = 1) {
  if (in.flag_since(since_version)) return tally ? tally->merge_from(in) : Tally<WeightT>::skip(in);
  if (tally) throw_not_saved(option);
}

}  // namespace scoresweep::detail
