#include "tasks/multiclass/cluster_intervals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "platform/extended.hpp"
#include "stats/inference.hpp"
#include "tasks/multiclass/matrix_bootstrap.hpp"

namespace scoresweep::detail {
namespace {

/// Sums over the clusters that have any weight.
struct ClusterSizes {
  Extended count = 0, sum = 0, squares = 0;

  void add(Extended weight) {
    if (weight > 0) *this = {count + 1, sum + weight, squares + weight * weight};
  }
  ClusterSizes operator-(const ClusterSizes& part) const {
    if (part.count == count) return {};
    return {count - part.count, std::max(sum - part.sum, Extended()), std::max(squares - part.squares, Extended())};
  }
};

/// Student's t that leaves what `z` does of a normal, by Fisher's series.
double student_from_normal(double z, double degrees) {
  const double square = z * z;
  return z * (1 + (square + 1) / (4 * degrees) + ((5 * square + 16) * square + 3) / (96 * degrees * degrees) +
              (((3 * square + 19) * square + 17) * square - 15) / (384 * degrees * degrees * degrees));
}

/// The linearised error of a share of rows that are right, such as a recall.
class ClusteredShare {
 public:
  explicit ClusteredShare(double share) : share_(share) {}

  /// A cluster's weight among the rows that the share is of, and how much of that is wrong.
  void add(double weight, double wrong) {
    const Extended residual = wrong - (1 - share_) * weight;
    scatter_ += residual * residual;
    sizes_.add(weight);
  }
  /// Clusters that have nothing wrong.
  void add_flawless(const ClusterSizes& more) {
    scatter_ += (1 - share_) * (1 - share_) * more.squares;
    sizes_ = {sizes_.count + more.count, sizes_.sum + more.sum, sizes_.squares + more.squares};
  }

  Interval normal(double confidence) const {
    if (sizes_.count < 2) return {};
    if (is_one_sided()) return exact_on(effective_rows(), confidence);
    return normal_interval(share_, std::sqrt(variance()), confidence, 0, 1);
  }

  /// Korn and Graubard's interval, which holds where a class is in few clusters. It spans `if_independent`.
  Interval exact(const Interval& if_independent, double confidence) const {
    constexpr double most_rows = 1e15;
    if (sizes_.count < 2 || std::isnan(share_)) return {};
    const double z = normal_critical_value(confidence);
    const double shrink = z / student_from_normal(z, static_cast<double>(sizes_.count - 1));
    const Interval own = exact_on(std::min(effective_rows() * shrink * shrink, most_rows), confidence);
    return {std::fmin(own.low, if_independent.low), std::fmax(own.high, if_independent.high)};
  }

 private:
  bool is_one_sided() const { return share_ <= 0 || share_ >= 1; }
  double variance() const {
    return static_cast<double>(scatter_ / sizes_.sum / sizes_.sum * sizes_.count / (sizes_.count - 1));
  }
  /// A share of 0 or 1 shows no variance, so each cluster then counts as one row of its weight.
  double effective_rows() const {
    if (is_one_sided()) return static_cast<double>(sizes_.sum / sizes_.squares * sizes_.sum);
    return share_ * (1 - share_) / variance();
  }
  Interval exact_on(double rows, double confidence) const {
    return exact_interval(share_ * rows, (1 - share_) * rows, confidence);
  }

  double share_;
  Extended scatter_ = 0;
  ClusterSizes sizes_;
};

/// The rates of one class against the rest. It is shown only the clusters in which the class is true or predicted.
class ClusteredRates {
 public:
  explicit ClusteredRates(const Rates& rates)
      : accuracy_(rates.accuracy),
        recall_(rates.recall),
        specificity_(rates.specificity),
        precision_(rates.precision),
        npv_(rates.npv) {}

  void add(const ClassMargin& own, double weight) {
    shown_.add(weight);
    accuracy_.add(weight, own.fp + own.fn);
    recall_.add(own.tp + own.fn, own.fn);
    specificity_.add(weight - (own.tp + own.fn), own.fp);
    precision_.add(own.tp + own.fp, own.fp);
    npv_.add(weight - (own.tp + own.fp), own.fn);
  }

  void set_intervals(Rates& rates, const ClusterSizes& all, double confidence) {
    for (ClusteredShare* share : {&accuracy_, &specificity_, &npv_}) share->add_flawless(all - shown_);
    rates.accuracy_ci = accuracy_.exact(rates.accuracy_ci, confidence);
    rates.recall_ci = recall_.exact(rates.recall_ci, confidence);
    rates.specificity_ci = specificity_.exact(rates.specificity_ci, confidence);
    rates.precision_ci = precision_.exact(rates.precision_ci, confidence);
    rates.npv_ci = npv_.exact(rates.npv_ci, confidence);
    rates.accuracy_p_value = rates.mcnemar_p_value = undefined;
  }

 private:
  ClusterSizes shown_;
  ClusteredShare accuracy_, recall_, specificity_, precision_, npv_;
};

}  // namespace

void set_cluster_intervals(MulticlassFigures& figures, IdMatrices& clusters, const Names& names, Margins margins,
                           const Options& options, const Workspace& workspace) {
  ClusterSizes all;
  ClusteredShare accuracy(figures.accuracy);
  std::vector<ClusteredRates> classes(figures.per_class.begin(), figures.per_class.end());
  ClusterBootstrap bootstrap(std::ssize(classes), options, workspace);
  clusters.for_each([&](std::uint64_t id, std::span<const Pair<double>> cells) {
    const std::span<const ClassMargin> own = margins.of(cells);
    const double weight = weight_in(own);
    double wrong = 0;
    for (const ClassMargin& one : own) {
      classes[one.place].add(one, weight);
      wrong += one.fn;
    }
    all.add(weight);
    accuracy.add(weight, wrong);
    if (options.bootstrap > 0) bootstrap.add(names[static_cast<std::int32_t>(id)], own);
  });
  figures.cluster_count = static_cast<std::uint64_t>(all.count.value());
  figures.accuracy_ci = accuracy.normal(options.confidence);
  figures.accuracy_p_value = undefined;
  for (std::size_t place = 0; place < classes.size(); ++place)
    classes[place].set_intervals(figures.per_class[place], all, options.confidence);
  if (options.bootstrap > 0 && all.count >= 2) bootstrap.set_intervals(figures);
}

void set_clustered_top_k(MulticlassFigures& figures, IdMatrices& ranks, double confidence) {
  std::map<int, ClusteredShare> shares;
  for (const auto& [k, share] : figures.top_k_accuracy) shares.emplace(k, share);
  ranks.for_each([&](std::uint64_t /*id*/, std::span<const Pair<double>> cells) {
    for (auto& [k, share] : shares) {
      double weight = 0, wrong = 0;
      for (const Pair<double>& cell : cells) {
        weight += cell.weight;
        wrong += cell.actual < k ? 0 : cell.weight;
      }
      share.add(weight, wrong);
    }
  });
  for (const auto& [k, share] : shares) figures.top_k_accuracy_ci[k] = share.normal(confidence);
}

void warn_about_clusters(const MulticlassFigures& figures, bool has_areas, Warnings& warnings) {
  constexpr std::uint64_t enough_clusters = 20;
  if (figures.cluster_count == 0) return;
  if (figures.cluster_count == 1) {
    warnings.emplace_back("There is only one cluster, so the intervals and p-values are undefined.");
    return;
  }
  warnings.push_back(fmt::format("Rows are clustered, so the p-values{} are undefined.",
                                 has_areas ? " and the intervals of the classes' areas" : ""));
  if (figures.cluster_count < enough_clusters) {
    warnings.push_back(
        fmt::format("With only {} clusters, the intervals are likely to be too narrow.", figures.cluster_count));
  }
}

}  // namespace scoresweep::detail
