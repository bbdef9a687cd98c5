// Every key of every report. The JSON, the text, the pages, the group tables and Python's classes all come from here.
#pragma once

#include <array>

#include "schema/figure.hpp"
#include "schema/history_report.hpp"
#include "scoresweep/scoresweep.hpp"

namespace scoresweep::detail {

/// Stands for the struct of an object that only a report's document has.
struct KeysOnly {};

// clang-format off
inline constexpr auto rate_figures = std::to_array<Figure<Rates>>({
    {.key = "tp", .member = &Rates::tp, .section = Section::counts, .label = "True positives", .brief = "TP",
     .meaning = "Positives that were flagged.", .format = Format::count},
    {.key = "fp", .member = &Rates::fp, .section = Section::counts, .label = "False positives", .brief = "FP",
     .meaning = "Negatives that were flagged: false alarms, or type I errors.", .format = Format::count},
    {.key = "fn", .member = &Rates::fn, .section = Section::counts, .label = "False negatives", .brief = "FN",
     .meaning = "Positives that were missed: type II errors.", .format = Format::count},
    {.key = "tn", .member = &Rates::tn, .section = Section::counts, .label = "True negatives", .brief = "TN",
     .meaning = "Negatives that were left alone.", .format = Format::count},
    {.key = "recall", .member = &Rates::recall, .section = Section::rates, .label = "Recall (sensitivity, TPR)",
     .brief = "Recall", .meaning = "The share of positives that are found."},
    {.key = "specificity", .member = &Rates::specificity, .section = Section::rates, .label = "Specificity (TNR)",
     .brief = "Specificity", .meaning = "The share of negatives that are left alone."},
    {.key = "precision", .member = &Rates::precision, .section = Section::rates, .label = "Precision (PPV)",
     .brief = "Precision", .meaning = "The share of flagged rows that are positive."},
    {.key = "npv", .member = &Rates::npv, .section = Section::rates, .label = "Negative predictive value",
     .brief = "NPV", .meaning = "The share of unflagged rows that are negative."},
    {.key = "fpr", .member = &Rates::fpr, .section = Section::rates, .label = "False positive rate (type I)",
     .brief = "FPR", .meaning = "The share of negatives that are flagged."},
    {.key = "fnr", .member = &Rates::fnr, .section = Section::rates, .label = "False negative rate (type II)",
     .brief = "FNR", .meaning = "The share of positives that are missed."},
    {.key = "fdr", .member = &Rates::fdr, .section = Section::rates, .label = "False discovery rate", .brief = "FDR",
     .meaning = "The share of flagged rows that are negative."},
    {.key = "false_omission_rate", .member = &Rates::false_omission_rate, .section = Section::rates,
     .label = "False omission rate", .meaning = "The share of unflagged rows that are positive."},
    {.key = "accuracy", .member = &Rates::accuracy, .section = Section::rates, .label = "Accuracy",
     .meaning = "The share of rows that are predicted correctly."},
    {.key = "balanced_accuracy", .member = &Rates::balanced_accuracy, .section = Section::rates,
     .label = "Balanced accuracy", .meaning = "The mean of the classes' recalls, which a common class cannot inflate."},
    {.key = "f1", .member = &Rates::f1, .section = Section::rates, .label = "F1 (Dice)", .brief = "F1",
     .meaning = "The harmonic mean of precision and recall."},
    {.key = "jaccard", .member = &Rates::jaccard, .section = Section::rates, .label = "Jaccard (IoU)",
     .brief = "Jaccard", .meaning = "Rows both positive and flagged, over rows that are either."},
    {.key = "fowlkes_mallows", .member = &Rates::fowlkes_mallows, .section = Section::rates, .label = "Fowlkes-Mallows",
     .meaning = "The geometric mean of precision and recall."},
    {.key = "g_mean", .member = &Rates::g_mean, .section = Section::rates, .label = "G-mean",
     .meaning = "The geometric mean of recall and specificity."},
    {.key = "mcc", .member = &Rates::mcc, .section = Section::rates, .label = "Matthews correlation (MCC)",
     .brief = "MCC", .meaning = "The correlation of truth and prediction; 0 is chance, and 1 is perfect."},
    {.key = "kappa", .member = &Rates::kappa, .section = Section::rates, .label = "Cohen's kappa",
     .meaning = "Agreement beyond what chance would give; 0 is chance, and 1 is perfect."},
    {.key = "informedness", .member = &Rates::informedness, .section = Section::rates,
     .label = "Informedness (Youden's J)", .meaning = "Recall plus specificity, minus 1; 0 is chance."},
    {.key = "markedness", .member = &Rates::markedness, .section = Section::rates, .label = "Markedness",
     .meaning = "Precision plus negative predictive value, minus 1; 0 is chance."},
    {.key = "lr_positive", .member = &Rates::lr_positive, .section = Section::rates,
     .label = "Positive likelihood ratio", .meaning = "What being flagged multiplies the odds of a positive by."},
    {.key = "lr_negative", .member = &Rates::lr_negative, .section = Section::rates,
     .label = "Negative likelihood ratio", .meaning = "What not being flagged multiplies the odds of a positive by."},
    {.key = "diagnostic_odds_ratio", .member = &Rates::diagnostic_odds_ratio, .section = Section::rates,
     .label = "Diagnostic odds ratio",
     .meaning = "The odds of being flagged for a positive, over those for a negative."},
    {.key = "lift", .member = &Rates::lift, .section = Section::rates, .label = "Lift",
     .meaning = "How many times as common positives are among the selected rows as among all."},
    {.key = "prevalence", .member = &Rates::prevalence, .section = Section::rates, .label = "Prevalence",
     .meaning = "The share of rows that are positive."},
    {.key = "predicted_positive_rate", .member = &Rates::predicted_positive_rate, .section = Section::rates,
     .label = "Predicted positive rate", .meaning = "The share of rows that are flagged."},
    {.key = "prevalence_threshold", .member = &Rates::prevalence_threshold, .section = Section::rates,
     .label = "Prevalence threshold", .meaning = "The prevalence below which precision falls steeply."},
    {.key = "f_beta", .member = &Rates::f_beta, .section = Section::rates, .label = "F-beta",
     .meaning = "As F1, with recall weighed beta times as much as precision."},
    {.key = "power_mean", .member = &Rates::power_mean, .section = Section::rates, .label = "Power mean",
     .meaning = "The mean, of the order asked for, of precision and recall."},
    {.key = "accuracy_ci", .member = &Rates::accuracy_ci},
    {.key = "recall_ci", .member = &Rates::recall_ci},
    {.key = "specificity_ci", .member = &Rates::specificity_ci},
    {.key = "precision_ci", .member = &Rates::precision_ci},
    {.key = "npv_ci", .member = &Rates::npv_ci},
    {.key = "no_information_rate", .member = &Rates::no_information_rate, .section = Section::rates,
     .label = "No-information rate", .meaning = "The accuracy of always guessing the commonest class."},
    {.key = "accuracy_p_value", .member = &Rates::accuracy_p_value, .section = Section::rates,
     .label = "Accuracy's p-value",
     .meaning = "The chance of so high an accuracy if the true one were the no-information rate.",
     .format = Format::p_value},
    {.key = "mcnemar_p_value", .member = &Rates::mcnemar_p_value, .section = Section::rates,
     .label = "McNemar's p-value", .brief = "McNemar p",
     .meaning = "The chance of so uneven a split of the two kinds of disagreement if they were equally likely.",
     .format = Format::p_value},
    {.key = "f1_ci", .member = &Rates::f1_ci, .needs = needs::bootstrap},
    {.key = "mcc_ci", .member = &Rates::mcc_ci, .needs = needs::bootstrap},
});

inline constexpr auto operating_point_figures = std::to_array<Figure<OperatingPoint>>({
    {.key = "rule", .member = &OperatingPoint::rule, .label = "Rule",
     .meaning = "How the threshold was chosen. All but threshold= and from: are tuned on this test set.",
     .format = Format::text},
    {.key = "threshold", .member = &OperatingPoint::threshold, .label = "Threshold",
     .meaning = "Rows whose score reaches it are called positive.", .format = Format::exact},
    {.key = "net_benefit", .member = &OperatingPoint::net_benefit, .section = Section::rates, .label = "Net benefit",
     .meaning = "True positives for each row, less false positives weighed by the odds of the threshold."},
    {.key = "recall_at_cap_ci", .member = &OperatingPoint::recall_at_cap_ci},
    {.key = "specificity_at_cap_ci", .member = &OperatingPoint::specificity_at_cap_ci},
    {.key = "dcf", .member = &OperatingPoint::dcf, .section = Section::rates, .label = "Detection cost (minDCF)",
     .brief = "minDCF", .meaning = "The expected cost of the errors, over that of the best fixed answer; lower is better."},
});

inline constexpr auto binary_figures = std::to_array<Figure<BinaryFigures>>({
    {.key = "rows", .member = &BinaryFigures::rows, .label = "Rows", .meaning = "The rows that were counted.",
     .format = Format::count},
    {.key = "rows_dropped", .member = &BinaryFigures::rows_dropped},
    {.key = "positive_class", .member = &BinaryFigures::positive_class},
    {.key = "positives", .member = &BinaryFigures::positives, .label = "Positives",
     .meaning = "Rows of the positive class.", .format = Format::count},
    {.key = "negatives", .member = &BinaryFigures::negatives, .label = "Negatives",
     .meaning = "Rows that are not of the positive class.", .format = Format::count},
    {.key = "roc_auc", .member = &BinaryFigures::roc_auc, .needs = needs::ranking, .section = Section::ranking,
     .label = "ROC AUC", .meaning = "How often a positive outranks a negative; 0.5 is chance, and 1 is perfect."},
    {.key = "roc_auc_se", .member = &BinaryFigures::roc_auc_se, .needs = needs::ranking, .section = Section::ranking,
     .label = "Standard error of the AUC", .meaning = "How much the AUC would vary between test sets of this size."},
    {.key = "roc_auc_ci", .member = &BinaryFigures::roc_auc_ci, .needs = needs::ranking},
    {.key = "ci_method", .member = &BinaryFigures::ci_method, .type = "str | None", .needs = needs::ranking,
     .section = Section::ranking, .label = "Method of the interval", .meaning = "How the AUC's interval was made.",
     .format = Format::text},
    {.key = "cluster_count", .member = &BinaryFigures::cluster_count, .needs = needs::clusters,
     .section = Section::ranking, .label = "Clusters",
     .meaning = "The independent units that the AUC's interval rests on.", .format = Format::count},
    {.key = "roc_auc_p_value", .member = &BinaryFigures::roc_auc_p_value, .needs = needs::ranking,
     .section = Section::ranking, .label = "p-value against chance",
     .meaning = "The chance of an AUC so far from 0.5 if the scores told nothing.", .format = Format::p_value},
    {.key = "average_precision", .member = &BinaryFigures::average_precision, .needs = needs::ranking,
     .section = Section::ranking, .label = "Average precision", .brief = "AP",
     .meaning = "Precision averaged over all levels of recall; chance is the prevalence."},
    {.key = "average_precision_ci", .member = &BinaryFigures::average_precision_ci,
     .needs = needs::ranking | needs::bootstrap},
    {.key = "pr_auc_trapezoid", .member = &BinaryFigures::pr_auc_trapezoid, .needs = needs::ranking,
     .section = Section::ranking, .label = "P-R area (trapezoid)",
     .meaning = "The area under straight lines between the precision-recall points, which can flatter."},
    {.key = "gini", .member = &BinaryFigures::gini, .needs = needs::ranking, .section = Section::ranking,
     .label = "Gini", .meaning = "Twice the AUC, minus 1; 0 is chance."},
    {.key = "ks", .member = &BinaryFigures::ks, .needs = needs::ranking, .section = Section::ranking,
     .label = "Kolmogorov-Smirnov", .brief = "KS",
     .meaning = "The widest gap between recall and the false positive rate."},
    {.key = "eer", .member = &BinaryFigures::eer, .needs = needs::ranking, .section = Section::ranking,
     .label = "Equal error rate", .brief = "EER",
     .meaning = "The error rate where misses and false alarms are equally likely; lower is better."},
    {.key = "eer_ci", .member = &BinaryFigures::eer_ci, .needs = needs::ranking},
    {.key = "aupro", .member = &BinaryFigures::aupro, .needs = needs::ranking | needs::aupro, .section = Section::ranking,
     .label = "AUPRO", .meaning = "The mean share of each defect that is found, over the false positive rates asked for."},
    {.key = "group_score_roc_auc", .member = &BinaryFigures::group_score_roc_auc,
     .needs = needs::ranking | needs::group_score, .section = Section::ranking, .label = "ROC AUC of the groups",
     .meaning = "The AUC when each group, such as an image, is one row with its highest score."},
    {.key = "group_score_average_precision", .member = &BinaryFigures::group_score_average_precision,
     .needs = needs::ranking | needs::group_score, .section = Section::ranking, .label = "Average precision of the groups",
     .meaning = "The average precision when each group is one row with its highest score."},
    {.key = "partial_auc", .member = &BinaryFigures::partial_auc, .needs = needs::ranking | needs::partial_auc,
     .section = Section::ranking, .label = "Partial AUC",
     .meaning = "The ROC area up to the false positive rate asked for."},
    {.key = "partial_auc_standardized", .member = &BinaryFigures::partial_auc_standardized,
     .needs = needs::ranking | needs::partial_auc, .section = Section::ranking, .label = "Partial AUC, standardized",
     .meaning = "The partial area, rescaled so that 0.5 is chance and 1 is perfect."},
    {.key = "distinct_scores", .member = &BinaryFigures::distinct_scores, .type = "int", .section = Section::ranking,
     .label = "Distinct scores", .meaning = "How many thresholds there are to choose from.", .format = Format::count},
    {.key = "group_roc_auc_weighted", .member = &BinaryFigures::group_roc_auc_weighted, .needs = needs::groups,
     .section = Section::ranking, .label = "Group AUC, weighted (GAUC)", .brief = "GAUC",
     .meaning = "The mean of the AUCs within each group, weighted by its rows."},
    {.key = "group_roc_auc_macro", .member = &BinaryFigures::group_roc_auc_macro, .needs = needs::groups,
     .section = Section::ranking, .label = "Group AUC, plain mean",
     .meaning = "The mean of the AUCs within each group."},
    {.key = "group_count", .member = &BinaryFigures::group_count, .needs = needs::groups, .section = Section::ranking,
     .label = "Groups", .meaning = "How many groups there are, the skipped ones included.", .format = Format::count},
    {.key = "groups_skipped", .member = &BinaryFigures::groups_skipped, .needs = needs::groups,
     .section = Section::ranking, .label = "Groups skipped",
     .meaning = "Groups with one class only, which have no AUC.", .format = Format::count},
    {.key = "group_ndcg", .type = "dict[int, float]", .label = "NDCG",
     .meaning = "How near the top of each group its positives are; 1 is the best possible order."},
    {.key = "group_recall", .type = "dict[int, float]", .label = "Recall",
     .meaning = "The share of a group's positives that are among its first rows."},
    {.key = "group_precision", .type = "dict[int, float]", .label = "Precision",
     .meaning = "The share of a group's first places that positives take."},
    {.key = "group_hit_rate", .type = "dict[int, float]", .label = "Hit rate",
     .meaning = "The share of groups with a positive among their first rows."},
    {.key = "group_mrr", .member = &BinaryFigures::group_mrr, .needs = needs::top_k, .section = Section::ranking,
     .label = "Mean reciprocal rank", .brief = "MRR",
     .meaning = "One over the rank of a group's first positive, on average."},
    {.key = "log_loss", .member = &BinaryFigures::log_loss, .needs = needs::calibration,
     .section = Section::calibration, .label = "Log loss",
     .meaning = "The mean surprise at the truth, which punishes confident mistakes; lower is better."},
    {.key = "brier", .member = &BinaryFigures::brier, .needs = needs::calibration, .section = Section::calibration,
     .label = "Brier score", .brief = "Brier",
     .meaning = "The mean squared error of the probabilities; lower is better."},
    {.key = "ece", .member = &BinaryFigures::ece, .needs = needs::calibration, .section = Section::calibration,
     .label = "Expected calibration error", .brief = "ECE",
     .meaning = "The mean gap between a probability and how often it comes true; lower is better."},
    {.key = "normalized_entropy", .member = &BinaryFigures::normalized_entropy, .needs = needs::calibration,
     .section = Section::calibration, .label = "Normalized entropy",
     .meaning = "Log loss over that of always predicting the prevalence; below 1 is better than that."},
    {.key = "mean_score", .member = &BinaryFigures::mean_score, .needs = needs::calibration,
     .section = Section::calibration, .label = "Mean probability",
     .meaning = "The mean of the predicted probabilities."},
    {.key = "calibration_ratio", .member = &BinaryFigures::calibration_ratio, .needs = needs::calibration,
     .section = Section::calibration, .label = "Calibration ratio",
     .meaning = "The mean probability over the prevalence; 1 is right on average."},
    {.key = "deciles", .type = "list[Decile] | None"},
    {.key = "calibration", .type = "list[CalibrationBin] | None"},
    {.key = "operating_points", .type = "list[OperatingPoint]"},
});

inline constexpr auto calibration_bin_figures = std::to_array<Figure<CalibrationBin>>({
    {.key = "low", .member = &CalibrationBin::low, .label = "From"},
    {.key = "high", .member = &CalibrationBin::high, .label = "To"},
    {.key = "count", .member = &CalibrationBin::count, .label = "Rows", .meaning = "The rows that were counted.",
     .format = Format::count},
    {.key = "mean_score", .member = &CalibrationBin::mean_score},
    {.key = "positive_rate", .member = &CalibrationBin::positive_rate, .label = "Share positive",
     .meaning = "The share of the bin's rows that are positive, which should match their mean probability."},
});

inline constexpr auto decile_figures = std::to_array<Figure<Decile>>({
    {.key = "decile", .member = &Decile::decile, .label = "Decile",
     .meaning = "Tenths of the rows, counted from the most positive score.", .format = Format::count},
    {.key = "threshold", .member = &Decile::threshold},
    {.key = "rows", .member = &Decile::rows},
    {.key = "positives", .member = &Decile::positives},
    {.key = "gain", .member = &Decile::gain, .label = "Gain",
     .meaning = "The share of all positives that are among the selected rows."},
    {.key = "lift", .member = &Decile::lift},
});

/// The columns of a group table: its name, and then numbers.
inline constexpr auto group_figures = std::to_array<Figure<GroupFigures>>({
    {.key = "group", .member = &GroupFigures::group},
    {.key = "rows", .member = &GroupFigures::rows},
    {.key = "positives", .member = &GroupFigures::positives},
    {.key = "roc_auc", .member = &GroupFigures::roc_auc},
    {.key = "average_precision", .member = &GroupFigures::average_precision},
    {.key = "tp", .member = &GroupFigures::tp},
    {.key = "fp", .member = &GroupFigures::fp},
    {.key = "fn", .member = &GroupFigures::fn},
    {.key = "tn", .member = &GroupFigures::tn},
    {.key = "f1", .member = &GroupFigures::f1},
});

inline constexpr auto model_figures = std::to_array<Figure<ModelFigures>>({
    {.key = "name", .member = &ModelFigures::name, .label = "Name", .format = Format::text},
});

inline constexpr auto pair_figures = std::to_array<Figure<PairFigures>>({
    {.key = "a", .member = &PairFigures::a, .label = "First", .format = Format::text},
    {.key = "b", .member = &PairFigures::b, .label = "Second", .format = Format::text},
    {.key = "roc_auc_difference", .member = &PairFigures::roc_auc_difference, .label = "Difference in ROC AUC",
     .brief = "AUC difference", .meaning = "The first model's AUC minus the second's."},
    {.key = "roc_auc_difference_ci", .member = &PairFigures::roc_auc_difference_ci},
    {.key = "delong_z", .member = &PairFigures::delong_z, .label = "DeLong's z", .brief = "z",
     .meaning = "The AUC difference in standard errors."},
    {.key = "delong_p_value", .member = &PairFigures::delong_p_value, .label = "DeLong's p-value", .brief = "p",
     .meaning = "The chance of so large an AUC difference if the models were equally good.", .format = Format::p_value},
    {.key = "delong_p_value_holm", .member = &PairFigures::delong_p_value_holm, .label = "Holm's p-value",
     .brief = "Holm p", .meaning = "That p-value, corrected for the number of pairs.", .format = Format::p_value},
    {.key = "mcnemar_p_value", .member = &PairFigures::mcnemar_p_value},
    {.key = "log_loss_difference", .member = &PairFigures::log_loss_difference, .label = "Difference in log loss",
     .brief = "Log loss difference",
     .meaning = "The first model's log loss minus the second's; below 0 favours the first."},
    {.key = "log_loss_difference_ci", .member = &PairFigures::log_loss_difference_ci},
    {.key = "normalized_entropy_difference", .member = &PairFigures::normalized_entropy_difference,
     .label = "Difference in normalized entropy", .brief = "NE difference",
     .meaning = "The first model's normalized entropy minus the second's; below 0 favours the first."},
    {.key = "normalized_entropy_difference_ci", .member = &PairFigures::normalized_entropy_difference_ci},
    {.key = "group_roc_auc_difference", .member = &PairFigures::group_roc_auc_difference, .needs = needs::groups,
     .label = "Difference in group AUC", .brief = "Group AUC difference",
     .meaning = "The mean, over the groups, of the first model's AUC minus the second's."},
    {.key = "group_roc_auc_difference_ci", .member = &PairFigures::group_roc_auc_difference_ci, .needs = needs::groups},
    {.key = "average_precision_difference", .member = &PairFigures::average_precision_difference,
     .label = "Difference in AP", .brief = "AP difference",
     .meaning = "The first model's average precision minus the second's."},
    {.key = "f1_difference", .member = &PairFigures::f1_difference, .label = "Difference in F1",
     .brief = "F1 difference", .meaning = "The first model's F1 minus the second's, at the first operating point."},
    {.key = "mcc_difference", .member = &PairFigures::mcc_difference, .label = "Difference in MCC",
     .brief = "MCC difference", .meaning = "The first model's MCC minus the second's, at the first operating point."},
    {.key = "average_precision_difference_ci", .member = &PairFigures::average_precision_difference_ci,
     .needs = needs::bootstrap},
    {.key = "f1_difference_ci", .member = &PairFigures::f1_difference_ci, .needs = needs::bootstrap},
    {.key = "mcc_difference_ci", .member = &PairFigures::mcc_difference_ci, .needs = needs::bootstrap},
    {.key = "curves_cross", .member = &PairFigures::curves_cross, .label = "Curves cross",
     .meaning = "Whether each model is ahead on some part of the ROC curve.", .format = Format::yes_no},
    {.key = "verdict", .member = &PairFigures::verdict},
});

inline constexpr auto change_figures = std::to_array<Figure<Change>>({
    {.key = "model", .member = &Change::model, .label = "Model", .format = Format::text},
    {.key = "roc_auc_change", .member = &Change::roc_auc_change,
     .label = "Change in ROC AUC", .brief = "AUC change",
     .meaning = "The model's AUC minus the baseline's; above 0 is better.",
     .format = Format::change},
    {.key = "roc_auc_change_ci", .member = &Change::roc_auc_change_ci},
    {.key = "p_value_holm", .member = &Change::p_value_holm, .label = "Corrected p-value", .brief = "Holm p",
     .meaning = "The chance of so large a change in AUC if there were none, corrected for the number of tests.",
     .format = Format::p_value},
    {.key = "log_loss_change", .member = &Change::log_loss_change,
     .label = "Change in log loss", .brief = "Log loss change",
     .meaning = "The model's log loss minus the baseline's; below 0 is better.",
     .format = Format::change, .lower_is_better = true},
    {.key = "log_loss_change_ci", .member = &Change::log_loss_change_ci},
    {.key = "normalized_entropy_change", .member = &Change::normalized_entropy_change,
     .label = "Change in normalized entropy", .brief = "NE change",
     .meaning = "The model's normalized entropy minus the baseline's; below 0 is better.",
     .format = Format::change, .lower_is_better = true},
    {.key = "normalized_entropy_change_ci", .member = &Change::normalized_entropy_change_ci},
    {.key = "group_roc_auc_change", .member = &Change::group_roc_auc_change, .needs = needs::groups,
     .label = "Change in group AUC", .brief = "Group AUC change",
     .meaning = "The mean, over the groups, of the model's AUC minus the baseline's; above 0 is better.",
     .format = Format::change},
    {.key = "group_roc_auc_change_ci", .member = &Change::group_roc_auc_change_ci, .needs = needs::groups},
    {.key = "average_precision_change", .member = &Change::average_precision_change,
     .label = "Change in average precision", .brief = "AP change",
     .meaning = "The model's average precision minus the baseline's; above 0 is better.",
     .format = Format::change},
    {.key = "average_precision_change_ci", .member = &Change::average_precision_change_ci, .needs = needs::bootstrap},
    {.key = "f1_change", .member = &Change::f1_change,
     .label = "Change in F1", .brief = "F1 change",
     .meaning = "The model's F1 minus the baseline's, at the first operating point; above 0 is better.",
     .format = Format::change},
    {.key = "f1_change_ci", .member = &Change::f1_change_ci, .needs = needs::bootstrap},
    {.key = "mcc_change", .member = &Change::mcc_change,
     .label = "Change in MCC", .brief = "MCC change",
     .meaning = "The model's MCC minus the baseline's, at the first operating point; above 0 is better.",
     .format = Format::change},
    {.key = "mcc_change_ci", .member = &Change::mcc_change_ci, .needs = needs::bootstrap},
});

inline constexpr auto regression_figures = std::to_array<Figure<SliceRegression>>({
    {.key = "model", .member = &SliceRegression::model},
    {.key = "by", .member = &SliceRegression::by},
    {.key = "value", .member = &SliceRegression::value},
    {.key = "rows", .member = &SliceRegression::rows},
    {.key = "roc_auc_change", .member = &SliceRegression::roc_auc_change},
    {.key = "roc_auc_change_ci", .member = &SliceRegression::roc_auc_change_ci},
    {.key = "p_value_holm", .member = &SliceRegression::p_value_holm},
});

inline constexpr auto standing_figures = std::to_array<Figure<Standing>>({
    {.key = "name", .member = &Standing::name},
    {.key = "best_rank", .member = &Standing::best_rank, .label = "Best rank",
     .meaning = "One more than the number of models that are significantly better.", .format = Format::count},
    {.key = "worst_rank", .member = &Standing::worst_rank, .label = "Worst rank",
     .meaning = "The number of models, less those that are significantly worse.", .format = Format::count},
});

inline constexpr auto compare_figures = std::to_array<Figure<CompareFigures>>({
    {.key = "rows", .member = &CompareFigures::rows},
    {.key = "rows_dropped", .member = &CompareFigures::rows_dropped},
    {.key = "verdict", .member = &CompareFigures::verdict},
    {.key = "leaderboard", .type = "list[Standing]"},
    {.key = "models", .type = "list[Model]"},
    {.key = "pairs", .type = "list[Pair]"},
    {.key = "changes", .type = "list[Change]"},
});

inline constexpr auto class_figures = std::to_array<Figure<ClassFigures>>({
    {.key = "class", .member = &ClassFigures::name, .label = "Class", .format = Format::text},
    {.key = "support", .member = &ClassFigures::support, .label = "Support",
     .meaning = "Rows that truly have this class.", .format = Format::count},
    {.key = "threshold", .member = &ClassFigures::threshold, .needs = needs::class_thresholds},
    {.key = "roc_auc", .member = &ClassFigures::roc_auc, .needs = needs::ranking},
    {.key = "roc_auc_se", .member = &ClassFigures::roc_auc_se, .needs = needs::ranking},
    {.key = "roc_auc_ci", .member = &ClassFigures::roc_auc_ci, .needs = needs::ranking},
    {.key = "average_precision", .member = &ClassFigures::average_precision, .needs = needs::ranking},
    {.key = "average_precision_ci", .member = &ClassFigures::average_precision_ci,
     .needs = needs::ranking | needs::bootstrap},
});

inline constexpr auto average_figures = std::to_array<Figure<Averages>>({
    {.key = "precision", .member = &Averages::precision},
    {.key = "recall", .member = &Averages::recall},
    {.key = "f1", .member = &Averages::f1},
    {.key = "jaccard", .member = &Averages::jaccard},
    {.key = "roc_auc", .member = &Averages::roc_auc, .needs = needs::ranking},
    {.key = "average_precision", .member = &Averages::average_precision, .needs = needs::ranking},
    {.key = "f1_ci", .type = "Interval"},
    {.key = "jaccard_ci", .type = "Interval"},
});

inline constexpr auto sample_average_figures = std::to_array<Figure<SampleAverages>>({
    {.key = "precision", .member = &SampleAverages::precision},
    {.key = "recall", .member = &SampleAverages::recall},
    {.key = "f1", .member = &SampleAverages::f1},
    {.key = "jaccard", .member = &SampleAverages::jaccard},
});

inline constexpr auto per_class_figures = std::to_array<Figure<PerClassFigures>>({
    {.key = "rows", .member = &PerClassFigures::rows, .needs = needs::rows},
    {.key = "rows_dropped", .member = &PerClassFigures::rows_dropped, .needs = needs::rows},
    {.key = "classes", .member = &PerClassFigures::classes},
    {.key = "macro", .type = "Averages"},
    {.key = "weighted", .type = "Averages"},
    {.key = "micro", .type = "Averages"},
    {.key = "per_class", .type = "list[ClassFigures]"},
});

inline constexpr auto confusion_figures = std::to_array<Figure<ConfusionCell>>({
    {.key = "actual", .type = "str", .label = "Actual", .format = Format::text},
    {.key = "predicted", .type = "str", .label = "Predicted", .format = Format::text},
    {.key = "count", .member = &ConfusionCell::count},
});

/// The columns of its group table.
inline constexpr auto multiclass_group_figures = std::to_array<Figure<MulticlassGroupFigures>>({
    {.key = "group", .member = &MulticlassGroupFigures::group},
    {.key = "rows", .member = &MulticlassGroupFigures::rows},
    {.key = "accuracy", .member = &MulticlassGroupFigures::accuracy},
    {.key = "macro_jaccard", .member = &MulticlassGroupFigures::macro_jaccard},
});

inline constexpr auto multiclass_figures = std::to_array<Figure<MulticlassFigures>>({
    {.key = "accuracy", .member = &MulticlassFigures::accuracy, .section = Section::overall},
    {.key = "accuracy_ci", .member = &MulticlassFigures::accuracy_ci},
    {.key = "no_information_rate", .member = &MulticlassFigures::no_information_rate, .section = Section::overall},
    {.key = "accuracy_p_value", .member = &MulticlassFigures::accuracy_p_value, .section = Section::overall},
    {.key = "balanced_accuracy", .member = &MulticlassFigures::balanced_accuracy, .section = Section::overall,
     .label = "Balanced accuracy (mean accuracy)",
     .meaning = "The mean of the classes' recalls, which segmentation calls mean accuracy."},
    {.key = "mcc", .member = &MulticlassFigures::mcc, .section = Section::overall},
    {.key = "mcc_ci", .member = &MulticlassFigures::mcc_ci, .needs = needs::bootstrap},
    {.key = "kappa", .member = &MulticlassFigures::kappa, .section = Section::overall},
    {.key = "kappa_linear", .member = &MulticlassFigures::kappa_linear, .section = Section::overall,
     .label = "Kappa, linear weights", .meaning = "Kappa for ordered classes, where an error costs its distance."},
    {.key = "kappa_quadratic", .member = &MulticlassFigures::kappa_quadratic, .section = Section::overall,
     .label = "Kappa, quadratic weights",
     .meaning = "Kappa for ordered classes, where an error costs its distance squared."},
    {.key = "log_loss", .member = &MulticlassFigures::log_loss, .needs = needs::calibration,
     .section = Section::overall},
    {.key = "brier", .member = &MulticlassFigures::brier, .needs = needs::calibration, .section = Section::overall},
    {.key = "ece", .member = &MulticlassFigures::ece, .needs = needs::calibration, .section = Section::overall},
    {.key = "group_count", .member = &MulticlassFigures::group_count, .needs = needs::groups},
    {.key = "cluster_count", .member = &MulticlassFigures::cluster_count, .needs = needs::clusters},
    {.key = "top_k_accuracy", .type = "dict[int, float]"},
    {.key = "top_k_accuracy_ci", .type = "dict[int, Interval]"},
    {.key = "ovo", .type = "OneVsOne"},
    {.key = "top_confusions", .type = "list[Confusion]"},
    {.key = "confusion_matrix", .type = "NDArray[Any] | None"},
});

inline constexpr auto multiclass_model_figures = std::to_array<Figure<MulticlassModelFigures>>({
    {.key = "name", .member = &MulticlassModelFigures::name},
});

inline constexpr auto multiclass_pair_figures = std::to_array<Figure<MulticlassPairFigures>>({
    {.key = "a", .member = &MulticlassPairFigures::a},
    {.key = "b", .member = &MulticlassPairFigures::b},
    {.key = "accuracy_difference", .member = &MulticlassPairFigures::accuracy_difference,
     .label = "Difference in accuracy", .brief = "Accuracy difference",
     .meaning = "The first model's accuracy minus the second's."},
    {.key = "accuracy_difference_ci", .member = &MulticlassPairFigures::accuracy_difference_ci},
    {.key = "mcnemar_p_value", .member = &MulticlassPairFigures::mcnemar_p_value},
    {.key = "mcnemar_p_value_holm", .member = &MulticlassPairFigures::mcnemar_p_value_holm,
     .label = "McNemar's p-value, corrected", .brief = "Holm p",
     .meaning = "McNemar's p-value, corrected for the number of pairs.", .format = Format::p_value},
    {.key = "log_loss_difference", .member = &MulticlassPairFigures::log_loss_difference},
    {.key = "log_loss_difference_ci", .member = &MulticlassPairFigures::log_loss_difference_ci},
    {.key = "macro_f1_difference", .member = &MulticlassPairFigures::macro_f1_difference,
     .label = "Difference in macro F1", .brief = "Macro F1 difference",
     .meaning = "The first model's macro F1 minus the second's."},
    {.key = "top_k_accuracy_difference", .type = "dict[int, float]"},
    {.key = "top_k_accuracy_difference_ci", .type = "dict[int, Interval]"},
});

inline constexpr auto multiclass_compare_figures = std::to_array<Figure<MulticlassCompareFigures>>({
    {.key = "rows", .member = &MulticlassCompareFigures::rows},
    {.key = "rows_dropped", .member = &MulticlassCompareFigures::rows_dropped},
    {.key = "verdict", .member = &MulticlassCompareFigures::verdict},
    {.key = "leaderboard", .type = "list[Standing]"},
    {.key = "models", .type = "list[MulticlassModel]"},
    {.key = "pairs", .type = "list[MulticlassPair]"},
});

inline constexpr auto one_vs_one_figures = std::to_array<Figure<OneVsOne>>({
    {.key = "macro", .member = &OneVsOne::macro, .label = "One-vs-one ROC AUC",
     .meaning = "The mean AUC over all pairs of classes."},
    {.key = "weighted", .member = &OneVsOne::weighted, .label = "One-vs-one ROC AUC, weighted",
     .meaning = "The mean AUC over pairs of classes, weighted by their rows."},
});

inline constexpr auto multilabel_figures = std::to_array<Figure<MultilabelFigures>>({
    {.key = "cells_dropped", .member = &MultilabelFigures::cells_dropped},
    {.key = "rule", .member = &MultilabelFigures::rule},
    {.key = "subset_accuracy", .member = &MultilabelFigures::subset_accuracy, .section = Section::overall,
     .label = "Subset accuracy", .meaning = "The share of rows with every label right."},
    {.key = "hamming_loss", .member = &MultilabelFigures::hamming_loss, .section = Section::overall,
     .label = "Hamming loss", .meaning = "The share of single label decisions that are wrong; lower is better."},
    {.key = "lrap", .member = &MultilabelFigures::lrap, .needs = needs::ranking, .section = Section::overall,
     .label = "Label ranking average precision", .brief = "LRAP",
     .meaning = "The share of labels ranked at or above a true one that are true, on average."},
    {.key = "coverage_error", .member = &MultilabelFigures::coverage_error, .needs = needs::ranking,
     .section = Section::overall, .label = "Coverage error",
     .meaning = "How far down a row's ranking its last true label is, on average."},
    {.key = "ranking_loss", .member = &MultilabelFigures::ranking_loss, .needs = needs::ranking,
     .section = Section::overall, .label = "Ranking loss",
     .meaning = "The share of pairs of a true and a false label that are in the wrong order."},
    {.key = "samples", .type = "Averages"},
});

/// Of any task.
inline constexpr auto slice_figures = std::to_array<Figure<Slice<BinaryFigures>>>({
    {.key = "by", .type = "str", .label = "By", .format = Format::text},
    {.key = "value", .type = "str", .label = "Value", .format = Format::text},
    {.key = "values", .type = "list[str]"},
});

inline constexpr auto gap_figures = std::to_array<Figure<Gap>>({
    {.key = "by", .member = &Gap::by},
    {.key = "model", .member = &Gap::model, .needs = needs::models},
    {.key = "predicted_positive_rate", .member = &Gap::predicted_positive_rate},
    {.key = "recall", .member = &Gap::recall},
    {.key = "fpr", .member = &Gap::fpr},
});

inline constexpr auto gate_failure_figures = std::to_array<Figure<KeysOnly>>({
    {.key = "path", .type = "str"},
    {.key = "value", .type = "float"},
    {.key = "bound", .type = "float", .meaning = "What the value was compared with."},
});

inline constexpr auto gate_figures = std::to_array<Figure<KeysOnly>>({
    {.key = "condition", .type = "str"},
    {.key = "passed", .type = "bool"},
    {.key = "checked", .type = "int", .meaning = "How many figures the condition was tried on."},
    {.key = "failures", .type = "list[GateFailure]"},
});

/// Beside a task's figures, at the top of its report.
inline constexpr auto report_figures = std::to_array<Figure<KeysOnly>>({
    {.key = "schema", .type = "int"},
    {.key = "task", .type = "str"},
    {.key = "title", .type = "str"},
    {.key = "confidence", .type = "float"},
    {.key = "where", .type = "list[str]"},
    {.key = "rows_filtered", .type = "int"},
    {.key = "warnings", .type = "list[str]"},
    {.key = "run", .type = "Any"},
});

inline constexpr auto sliced_report_figures = std::to_array<Figure<KeysOnly>>({
    {.key = "slices", .type = "list[Slice]"},
    {.key = "slices_hidden", .type = "int"},
});

inline constexpr auto two_class_report_figures = std::to_array<Figure<KeysOnly>>({
    {.key = "gaps", .type = "list[Gap]"},
});

inline constexpr auto baseline_figures = std::to_array<Figure<KeysOnly>>({
    {.key = "baseline", .type = "str"},
    {.key = "regressions", .type = "list[SliceRegression]"},
});

inline constexpr auto multiclass_compare_report_figures = std::to_array<Figure<KeysOnly>>({
    {.key = "compared_task", .type = "str"},
    {.key = "baseline", .type = "str"},
});

inline constexpr auto coefficient_figures = std::to_array<Figure<Coefficient>>({
    {.key = "name", .member = &Coefficient::name},
    {.key = "estimate", .member = &Coefficient::estimate, .label = "Coefficient",
     .meaning = "The change in log odds for one more unit of the feature."},
    {.key = "std_error", .member = &Coefficient::std_error, .label = "Standard error", .brief = "Std. error",
     .meaning = "How much the coefficient would vary between samples."},
    {.key = "z", .member = &Coefficient::z, .label = "z", .meaning = "The coefficient in standard errors."},
    {.key = "p_value", .member = &Coefficient::p_value, .label = "p-value", .brief = "p",
     .meaning = "The chance of so large a z if the feature had no effect.", .format = Format::p_value},
    {.key = "ci", .member = &Coefficient::ci},
    {.key = "odds_ratio", .member = &Coefficient::odds_ratio, .label = "Odds ratio",
     .meaning = "What one more unit of the feature multiplies the odds by."},
    {.key = "odds_ratio_ci", .member = &Coefficient::odds_ratio_ci},
});

inline constexpr auto logistic_figures = std::to_array<Figure<LogisticReport>>({
    {.key = "rows", .member = &LogisticReport::rows},
    {.key = "rows_dropped", .member = &LogisticReport::rows_dropped},
    {.key = "positive_class", .member = &LogisticReport::positive_class},
    {.key = "positives", .member = &LogisticReport::positives},
    {.key = "negatives", .type = "int"},
    {.key = "reference_levels", .member = &LogisticReport::reference_levels},
    {.key = "log_likelihood", .member = &LogisticReport::log_likelihood, .section = Section::fit,
     .label = "Log-likelihood", .meaning = "How probable the labels are under the model; nearer 0 is better."},
    {.key = "null_log_likelihood", .member = &LogisticReport::null_log_likelihood, .section = Section::fit,
     .label = "Null log-likelihood", .meaning = "The same for a model with an intercept alone."},
    {.key = "lr_statistic", .member = &LogisticReport::lr_statistic, .section = Section::fit,
     .label = "Likelihood-ratio statistic", .meaning = "Twice the gain in log-likelihood over the intercept alone."},
    {.key = "lr_p_value", .member = &LogisticReport::lr_p_value, .section = Section::fit,
     .label = "Likelihood-ratio p-value", .meaning = "The chance of so good a fit if no feature had an effect.",
     .format = Format::p_value},
    {.key = "pseudo_r2", .member = &LogisticReport::pseudo_r2, .section = Section::fit,
     .label = "McFadden's pseudo R-squared",
     .meaning = "The share of the null log-likelihood that the features remove."},
    {.key = "aic", .member = &LogisticReport::aic, .section = Section::fit, .label = "AIC",
     .meaning = "The lack of fit, with a charge for each coefficient; lower is better."},
    {.key = "roc_auc", .member = &LogisticReport::roc_auc, .section = Section::fit},
    {.key = "converged", .member = &LogisticReport::converged, .section = Section::fit, .label = "Converged",
     .meaning = "Whether the fit settled on its maximum.", .format = Format::yes_no},
    {.key = "iterations", .member = &LogisticReport::iterations, .section = Section::fit, .label = "Iterations",
     .meaning = "The steps that the fit took.", .format = Format::count},
    {.key = "coefficients", .type = "list[Coefficient]"},
});

inline constexpr auto binomial_figures = std::to_array<Figure<BinomialReport>>({
    {.key = "successes", .member = &BinomialReport::successes},
    {.key = "trials", .member = &BinomialReport::trials},
    {.key = "p", .member = &BinomialReport::p},
    {.key = "estimate", .member = &BinomialReport::estimate, .section = Section::test, .label = "Observed rate",
     .meaning = "Successes over trials."},
    {.key = "p_value", .member = &BinomialReport::p_value, .section = Section::test, .label = "p-value",
     .meaning = "The chance of an outcome no likelier than this one, if the tested rate is the true one.",
     .format = Format::p_value},
    {.key = "p_value_greater", .member = &BinomialReport::p_value_greater, .section = Section::test,
     .label = "p-value, one-sided: higher", .meaning = "The chance of at least this many successes at the tested rate.",
     .format = Format::p_value},
    {.key = "p_value_less", .member = &BinomialReport::p_value_less, .section = Section::test,
     .label = "p-value, one-sided: lower", .meaning = "The chance of at most this many successes at the tested rate.",
     .format = Format::p_value},
    {.key = "probability", .member = &BinomialReport::probability, .section = Section::test,
     .label = "Probability of this count (not a p-value)",
     .meaning = "The chance of exactly this many successes. It is not a p-value.", .format = Format::p_value},
    {.key = "ci", .member = &BinomialReport::ci},
    {.key = "confidence", .member = &BinomialReport::confidence},
    {.key = "alpha", .member = &BinomialReport::alpha, .section = Section::test, .label = "Significance level (alpha)",
     .meaning = "The accepted risk of a type I error: rejecting a rate that is true.", .format = Format::exact},
    {.key = "reject", .member = &BinomialReport::reject, .section = Section::test, .label = "Rejected",
     .meaning = "Whether the p-value is small enough. Keeping a false rate would be a type II error.",
     .format = Format::yes_no},
});

inline constexpr auto history_figures = std::to_array<Figure<HistoryReport>>({
    {.key = "verdict", .member = &HistoryReport::verdict},
    {.key = "explanation", .member = &HistoryReport::explanation},
    {.key = "best_epoch", .type = "float", .section = Section::losses, .label = "Best epoch",
     .meaning = "Where validation loss was lowest, as the log numbers it.", .format = Format::exact},
    {.key = "best_validation_loss", .member = &HistoryReport::best_validation_loss, .section = Section::losses,
     .label = "Best validation loss", .meaning = "The loss on held-out data at the best epoch."},
    {.key = "final_validation_loss", .member = &HistoryReport::final_validation_loss, .section = Section::losses,
     .label = "Final validation loss", .meaning = "The last loss on held-out data."},
    {.key = "final_train_loss", .member = &HistoryReport::final_train_loss, .section = Section::losses,
     .label = "Final training loss", .meaning = "The last loss on the data that the model learns from."},
});

inline constexpr auto device_figures = std::to_array<Figure<Device>>({
    {.key = "backend", .member = &Device::backend},
    {.key = "index", .type = "int | None"},
    {.key = "name", .member = &Device::name},
    {.key = "memory_bytes", .member = &Device::memory_bytes},
    {.key = "usable", .member = &Device::usable},
    {.key = "reason", .member = &Device::reason, .type = "str | None"},
});

inline constexpr auto selftest_job_figures = std::to_array<Figure<SelftestJob>>({
    {.key = "case_name", .member = &SelftestJob::case_name},
    {.key = "rows", .member = &SelftestJob::rows},
    {.key = "backend", .member = &SelftestJob::backend},
    {.key = "devices", .type = "list[int]"},
    {.key = "route", .member = &SelftestJob::route, .type = "str | None"},
    {.key = "input", .type = "str"},
});

inline constexpr auto selftest_mismatch_figures = std::to_array<Figure<SelftestMismatch>>({
    {.key = "figure", .member = &SelftestMismatch::figure},
    {.key = "expected", .member = &SelftestMismatch::expected},
    {.key = "found", .member = &SelftestMismatch::found},
});

inline constexpr auto selftest_check_figures = std::to_array<Figure<SelftestCheck>>({
    {.key = "passed", .member = &SelftestCheck::passed},
    {.key = "error", .member = &SelftestCheck::error, .type = "str | None"},
    {.key = "mismatches", .type = "list[SelftestMismatch]"},
});

inline constexpr auto selftest_timing_figures = std::to_array<Figure<SelftestTiming>>({
    {.key = "work", .member = &SelftestTiming::work},
    {.key = "seconds", .member = &SelftestTiming::seconds},
});
// clang-format on

}  // namespace scoresweep::detail
