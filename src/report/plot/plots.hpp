// Which plots each task has. A plot whose data is absent or undefined is left out.
#pragma once

#include "report/plot/chart.hpp"
#include "report/plot/family.hpp"

namespace scoresweep::detail::visual {

using Plots = std::vector<Plot>;

/// `family` is the report's `main_family`, which the plots' tracks are of.
Plots plots_of(Node report, const Family& family, const CurveData& data);

// curve_plots.cpp

/// ROC and precision-recall, in each of their views.
void add_ranking_plots(Plots& plots, const Family& family);
/// Specificity against recall, and DET.
void add_error_plots(Plots& plots, const Family& family);
void add_gain_plots(Plots& plots, const Family& family);
/// ROC and precision-recall for parts of the test set. The name in `about` starts the names of the files.
void add_part_curves(Plots& plots, const Family& family, const About& about);
/// Each class of hard predictions as a point of precision and recall.
void add_class_points(Plots& plots, Node classes, const std::string& kind);

// score_plots.cpp

/// The rates against the threshold, and each class's scores.
void add_threshold_plots(Plots& plots, const Series& series);
/// A line for each of the named figures that has a `calibration`.
void add_reliability(Plots& plots, const std::vector<std::pair<std::string, Node>>& sources);

// confusion_plots.cpp

void add_table_plots(Plots& plots, Node table);
void add_matrix_plots(Plots& plots, Node report);

// wins_plot.cpp

void add_wins_plot(Plots& plots, Node report);

// fit_plots.cpp

void add_binomial_plot(Plots& plots, Node report);
void add_history_plot(Plots& plots, Node report);

}  // namespace scoresweep::detail::visual
