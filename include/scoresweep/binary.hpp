// Two classes.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scoresweep/evaluator.hpp"
#include "scoresweep/options.hpp"
#include "scoresweep/rates.hpp"

namespace scoresweep {

/// What makes one row of a group.
enum class GroupScore : std::uint8_t { none, max };

struct BinaryOptions : Options {
  std::optional<std::string> positive;  ///< Needed unless the labels are an evident pair, such as 0 and 1.
  bool match_case = false;              ///< Labels that differ in letter case always stay apart.
  bool lower_is_positive = false;
  std::vector<std::string> at;            ///< Rules such as "max-fpr=0.01"; none gives the default ones.
  std::optional<double> partial_auc;      ///< The largest false positive rate of the partial area.
  std::optional<double> negative_rate;    ///< The share of negatives that was kept.
  std::vector<CarriedThreshold> at_from;  ///< Operating points that come before those of `at`.
  /// The share of negatives that the model was trained on, as "0.1"; or as "NAME=0.1" for one model of several.
  std::vector<std::string> trained_negative_rate;
  std::vector<int> top_k;               ///< Adds the figures of the first K rows of each group.
  std::optional<std::string> negative;  ///< In place of `positive`: all other labels are positive.
  std::optional<double> aupro;          ///< The largest false positive rate of AUPRO. Batches must be whole images.
  GroupScore group_score = GroupScore::none;
};

/// Give `scores` or `predicted`, with `labels`; or `scores` with `positives` and `negatives`.
struct BinaryBatch : BatchBase {
  ArrayView labels;
  ArrayView scores;
  ArrayView predicted;
  ArrayView positives, negatives;  ///< For rows that are already counted.
  ArrayView groups;                ///< Ids to rank within.
  ArrayView clusters;              ///< Ids of rows that are not independent, such as one patient's.
};

/// The table at the threshold that a rule chose. All but `rule` is undefined if no threshold meets it.
struct OperatingPoint : Rates {
  std::string rule;
  Number threshold;
  double net_benefit = undefined;
  Interval recall_at_cap_ci;       ///< For max-fpr. Unlike `recall_ci`, it allows for the choice of the threshold.
  Interval specificity_at_cap_ci;  ///< The same for min-recall.
  std::optional<double> dcf;       ///< The normalised detection cost, for the rule of that name.
};

struct CalibrationBin {
  double low = 0;
  double high = 0;
  Number count;
  double mean_score = undefined;
  double positive_rate = undefined;
};

/// The highest-ranked rows, down to the first threshold that selects so many tenths of all.
struct Decile {
  int decile = 0;
  Number threshold, rows, positives;
  double gain = undefined;  ///< Their share of all positives.
  double lift = undefined;
};

/// docs/metrics.md defines each figure.
struct BinaryFigures {
  std::uint64_t rows = 0;
  std::uint64_t rows_dropped = 0;
  std::string positive_class;
  Number positives, negatives;
  Number distinct_scores;
  double roc_auc = undefined;
  double average_precision = undefined;
  double pr_auc_trapezoid = undefined;
  double gini = undefined;
  double ks = undefined;
  double eer = undefined;
  double partial_auc = undefined;
  double partial_auc_standardized = undefined;
  double log_loss = undefined;
  double brier = undefined;
  double ece = undefined;
  double normalized_entropy = undefined;
  double mean_score = undefined;
  double calibration_ratio = undefined;
  std::vector<CalibrationBin> calibration;
  std::vector<OperatingPoint> operating_points;
  double group_roc_auc_weighted = undefined;
  double group_roc_auc_macro = undefined;
  std::uint64_t group_count = 0;  ///< 0 without groups.
  std::uint64_t groups_skipped = 0;
  double roc_auc_se = undefined;
  Interval roc_auc_ci;
  std::string ci_method;  ///< "delong", "weighted", "clustered" or "bootstrap"; empty if there is no interval.
  double roc_auc_p_value = undefined;
  Interval average_precision_ci;    ///< With `bootstrap`.
  std::uint64_t cluster_count = 0;  ///< 0 without clusters.
  std::vector<Decile> deciles;
  std::map<int, double> group_ndcg, group_recall, group_precision, group_hit_rate;  ///< For each of `top_k`.
  double group_mrr = undefined;
  Interval eer_ci;
  double aupro = undefined;
  double group_score_roc_auc = undefined;
  double group_score_average_precision = undefined;
};

using BinaryReport = Report<BinaryFigures>;

/// One group's figures. The counts and F1 are at the report's first operating point.
struct GroupFigures {
  std::string group;
  Number rows, positives;
  double roc_auc = undefined;
  double average_precision = undefined;
  Number tp, fp, fn, tn;
  double f1 = undefined;
};

using GroupSink = std::function<void(std::span<const GroupFigures>)>;

class BinaryEvaluator : public Evaluator<BinaryOptions, BinaryBatch, BinaryFigures> {
 public:
  using Evaluator::Evaluator;
  using Evaluator::update;

  [[nodiscard]] static BinaryEvaluator load(const std::string& path);

  void update(ArrayView labels, ArrayView scores);

  /// Streams every group's figures: integer ids in ascending order, others in order of first appearance.
  void group_table(const GroupSink& sink);
};

/// Exact metrics for two classes. Equal scores share one threshold, so labels {1, 0, 1, 0} with scores
/// {0.9, 0.9, 0.4, 0.1} give a roc_auc of 0.625. The views are not read after the call returns.
[[nodiscard]] BinaryReport binary(ArrayView labels, ArrayView scores, const BinaryOptions& options = {});

}  // namespace scoresweep
