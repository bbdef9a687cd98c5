#include "tasks/compare/paired_errors.hpp"

#include <array>
#include <cmath>

#include "engine/mpi/collective.hpp"
#include "platform/workers.hpp"
#include "tasks/compare/cluster_sums.hpp"
#include "tasks/figures/calibration.hpp"

namespace scoresweep::detail {
namespace {

template <class WeightT>
using Models = std::vector<SweptModel<WeightT>>;

/// A pair's errors, where `squares_of(figure)` sums the squared differences in its influences over so many independent
/// `units`: rows or clusters.
template <class SquaresOf>
PairErrors errors_of_pair(double of_auc, SquaresOf squares_of, double units, const BinaryFigures& either) {
  const Counts<double> total{either.positives, either.negatives};
  const auto of_mean = [&](WriteInfluences::Figure figure) {
    return units < 2 ? undefined : std::sqrt(squares_of(figure) * units / (units - 1)) / total.both();
  };
  return {.roc_auc = of_auc,
          .log_loss = of_mean(WriteInfluences::loss),
          .disagreement = squares_of(WriteInfluences::error),
          .normalized_entropy = of_mean(WriteInfluences::entropy) / prevalence_entropy(total)};
}

/// Each class's rows whose weight is not 0.
Counts<double> used_rows(BinaryRows& /*rows*/, const SweptModel<Count>& model) {
  return {model.figures->positives, model.figures->negatives};
}
Counts<double> used_rows(BinaryRows& rows, const SweptModel<Weight>& model) {
  if (model.tally == nullptr || rows.task().shape().counted) return rows.count_rows();
  const Counts<Weight> total = model.tally->curve_sizes().front().total;
  return std::isnan(total.both().rows) ? rows.count_rows() : Counts<double>{total.positives.rows, total.negatives.rows};
}

/// As `sum_squares`, over all ranks or partitions. `counts` are the rows that are used.
template <class WeightT>
std::vector<Weight> all_squares(BinaryRows& rows, const Models<WeightT>& models, const std::vector<ModelPair>& pairs,
                                Counts<double> counts) {
  std::vector<Weight> squares;
  if (const auto& sums = rows.replacement()) {
    for (const double sum : sums->values) squares.push_back({sum});
    return squares;
  }
  const auto correction = [](double count) { return std::sqrt(count / (count - 1)); };
  squares = sum_squares(rows, models, {correction(counts.positives), correction(counts.negatives)}, pairs);
  combine_over_ranks(rows.task().communicator(), squares);
  return squares;
}

template <class WeightT>
PairedErrors errors_of_rows(BinaryRows& rows, const Models<WeightT>& models, const std::vector<ModelPair>& pairs) {
  const Counts<double> counts = used_rows(rows, models.front());
  const bool enough = counts.positives >= 2 && counts.negatives >= 2;
  const std::vector<Weight> squares = all_squares(rows, models, pairs, counts);
  const std::size_t of_pairs = pairs.size() * WriteInfluences::count;
  PairedErrors errors;
  const auto ranking_error = [&](Weight sum) { return enough ? std::sqrt(to_double(sum)) : undefined; };
  for (const Weight* own = squares.data(); own != squares.data() + of_pairs; own += WriteInfluences::count) {
    PairErrors pair = errors_of_pair(
        ranking_error(own[WriteInfluences::ranking]), [&](int figure) { return to_double(own[figure]); }, counts.both(),
        *models.front().figures);
    if (!is_weight<WeightT>) pair.disagreement = std::round(pair.disagreement);
    errors.pairs.push_back(pair);
  }
  for (const Weight sum : std::span(squares).subspan(of_pairs)) errors.roc_auc.push_back(ranking_error(sum));
  return errors;
}

/// Sums over clusters of the products of an influence's sums over each cluster's two classes.
struct ClusterSquares {
  Weight positives, negatives, across, both;

  /// `sum_of(cluster, code)` is the influence's sum over one class.
  template <class SumOf>
  void add(std::span<const ClusterSums> clusters, SumOf sum_of) {
    constexpr std::size_t stretch = 256;  // so few that plain sums lose nothing that matters
    for (; !clusters.empty(); clusters = clusters.subspan(std::min(stretch, clusters.size()))) {
      std::array<double, 4> sums{};
      for (const ClusterSums& cluster : clusters.first(std::min(stretch, clusters.size()))) {
        const double positive = sum_of(cluster, 1), negative = sum_of(cluster, 0);
        sums = {sums[0] + positive * positive, sums[1] + negative * negative, sums[2] + positive * negative,
                sums[3] + (positive + negative) * (positive + negative)};
      }
      *this = {positives + Weight{sums[0]}, negatives + Weight{sums[1]}, across + Weight{sums[2]},
               both + Weight{sums[3]}};
    }
  }
  /// Obuchowski's, for so many clusters in all and with each class.
  double ranking_error(double clusters, Counts<double> with) const {
    if (with.positives < 2 || with.negatives < 2) return undefined;
    const double variance = to_double(positives) * with.positives / (with.positives - 1) +
                            to_double(negatives) * with.negatives / (with.negatives - 1) +
                            2 * to_double(across) * clusters / (clusters - 1);
    return std::sqrt(std::max(variance, 0.0));
  }
};

/// Beyond their AUCs, two models need only their differences. The second's last columns are taken from the first's,
/// and then count as 0, so a cluster has fewer sums.
Index cluster_columns(std::size_t models) {
  const Index each = influenced_figures(models);
  return models == 2 ? each + 1 : static_cast<Index>(models) * each;
}

template <class WeightT>
void for_each_cluster(BinaryRows& rows, const Models<WeightT>& models, bool slice, const ClusterVisitor& visit) {
  const Index columns = cluster_columns(models.size());
  if (const auto& sums = rows.replacement()) return visit_clusters(*sums, columns, visit);
  const Index folded = std::ssize(models) * influenced_figures(models.size()) - columns;
  Backend& backend = rows.task().workspace().processors().front().backend();
  const auto produce = [&](const InfluenceVisitor& take) {
    for_each_influence(rows, models, {1, 1}, [&](const KeptBatch& batch, double* influences) {
      if (folded > 0)
        backend.run(
            {SubtractInfluences{influences + batch.rows, influences + columns * batch.rows, folded * batch.rows}});
      take(batch, influences);
    });
  };
  sum_by_cluster(rows, columns, slice, produce, visit);
}

template <class WeightT>
PairedErrors errors_of_clusters(BinaryRows& rows, const Models<WeightT>& models, const std::vector<ModelPair>& pairs,
                                bool slice) {
  const Index each = influenced_figures(models.size()), columns = cluster_columns(models.size());
  std::vector<ClusterSquares> of_models(models.size()), of_pairs(pairs.size() * WriteInfluences::count);
  PairedErrors errors;
  Counts<double> with;
  for_each_cluster(rows, models, slice, [&](std::span<const ClusterSums> some) {
    errors.clusters += some.size();
    for (const ClusterSums& cluster : some)
      with += {static_cast<double>(cluster.has_positives), static_cast<double>(cluster.has_negatives)};
    for (Index model = 0; model < std::ssize(models); ++model)
      of_models[model].add(some, [&](const ClusterSums& cluster, int code) { return cluster.of(model * each, code); });
    for (Index slot = 0; slot < std::ssize(of_pairs); ++slot) {
      const Index a = pairs[slot / each].first * each + slot % each, b = pairs[slot / each].second * each + slot % each;
      of_pairs[slot].add(some, [&](const ClusterSums& cluster, int code) {
        return cluster.of(a, code) - (b < columns ? cluster.of(b, code) : 0);
      });
    }
  });
  const double clusters = to_double(errors.clusters);
  for (const ClusterSquares& squares : of_models) errors.roc_auc.push_back(squares.ranking_error(clusters, with));
  for (const ClusterSquares* own = of_pairs.data(); own != of_pairs.data() + of_pairs.size();
       own += WriteInfluences::count) {
    errors.pairs.push_back(errors_of_pair(
        own[WriteInfluences::ranking].ranking_error(clusters, with),
        [&](int figure) { return to_double(own[figure].both); }, clusters, *models.front().figures));
  }
  return errors;
}

}  // namespace

template <class WeightT>
PairedErrors paired_errors(BinaryRows& rows, const Models<WeightT>& models, const std::vector<ModelPair>& pairs,
                           bool slice) {
  const WorkerScope workers;
  return rows.task().shape().clustered ? errors_of_clusters(rows, models, pairs, slice)
                                       : errors_of_rows(rows, models, pairs);
}

template <class WeightT>
PartitionSums sum_partition(BinaryRows& rows, const Models<WeightT>& models, const std::vector<ModelPair>& pairs) {
  const WorkerScope workers;
  PartitionSums sums{rows.digest()};
  if (rows.task().shape().clustered) {
    for_each_cluster(rows, models, true, [&](std::span<const ClusterSums> some) { add_clusters(sums, some); });
    return sums;
  }
  sums.keys = {0};
  for (const Weight sum : all_squares(rows, models, pairs, used_rows(rows, models.front())))
    sums.values.push_back(to_double(sum));
  return sums;
}

SCORESWEEP_FOR_BOTH_WEIGHTS(paired_errors);
SCORESWEEP_FOR_BOTH_WEIGHTS(sum_partition);

}  // namespace scoresweep::detail
