// Row jobs for the paired and clustered tests. A row's influence is how far it moves a figure, and a standard error
// follows from the squares of the influences.
#pragma once

#include <cmath>

#include "core/probability.hpp"
#include "core/rows.hpp"
#include "core/step_table.hpp"
#include "core/weight.hpp"

namespace scoresweep::detail {

/// Some kept rows of two classes. The arrays after `codes` are null where the rows have none.
struct KeptBatch {
  Index rows = 0;
  Index first_row = 0;
  const std::int8_t* codes = nullptr;  ///< 1 for a positive, 0 for a negative, and negative for a row that is not used.
  const double* weights = nullptr;
  const Count* copies = nullptr;  ///< How many rows each stands for.
  const std::int32_t* clusters = nullptr;
  double negative_weight = 1;      ///< As in Rows.
  const Index* numbers = nullptr;  ///< Each row's, if they do not count on from `first_row`.

  /// What each copy of a row counts for.
  SCORESWEEP_HOST_DEVICE double weight(Index row) const {
    const double own = (weights != nullptr ? weights[row] : 1) * (codes[row] > 0 ? 1 : negative_weight);
    return codes[row] < 0 ? 0 : own;
  }
  KeptBatch part(Index begin, Index count) const {
    const auto from = [begin](const auto* column) { return column != nullptr ? column + begin : column; };
    return {count,        first_row + begin, from(codes),     from(weights),
            from(copies), from(clusters),    negative_weight, from(numbers)};
  }
};

/// Marks the rows whose value is NaN, unless they are unusable already.
struct MarkMissing {
  Index rows = 0;
  Column scores;  ///< Or the codes of ids.
  Codec codec;
  RowError lacking = missing_score;
  std::int8_t* codes = nullptr;
  Index first_row = 0;
  Count* first_marked = nullptr;  ///< If given, it is lowered to the number of each row that is marked.

  Index items() const { return rows; }
  SCORESWEEP_HOST_DEVICE void operator()(Index row) const {
    // Codes of ids have no NaN, and are negative where they are missing.
    if (!(is_float(scores.type) ? codec.is_nan(scores.bits(row)) : scores.value(row) < 0) || codes[row] < 0) return;
    codes[row] = lacking;
    if (first_marked != nullptr) lower_to(first_marked, first_row + row);
  }
};

/// Writes weights of any type as KeptBatch has them.
struct WidenWeights {
  Index rows = 0;
  Column weights;
  double* widened = nullptr;
  std::int8_t* codes = nullptr;

  Index items() const { return rows; }
  SCORESWEEP_HOST_DEVICE void operator()(Index row) const {
    const double weight = widened[row] = weights.value(row);
    if (weight != weight) codes[row] = missing_weight;
  }
};

/// Writes each row's placement, as `StepTable::twice_above`.
struct WritePlacements : StepLookup {
  Count* placements = nullptr;

  SCORESWEEP_HOST_DEVICE void operator()(Index row, std::uint32_t bucket) const {
    placements[row] = bucket != StepTable::nowhere ? table.twice_above(bucket) : 0;
  }
};

/// Writes each row's influence on four of a model's figures, a column for each.
struct WriteInfluences {
  enum Figure : std::uint8_t { ranking, error, loss, entropy, count };

  KeptBatch batch;
  const Count* placements = nullptr;
  Counts<double> centre, scale;  ///< The influence on the AUC is (placement - centre) x scale, by the row's class.
  bool ranking_only = false;
  Column scores;
  Codec codec;
  KeyThreshold threshold;
  Link link = Link::none;
  Correction correction;
  double mean_loss = 0;
  /// Normalized entropy is the loss over that of predicting the prevalence, and a row moves both. This is its part in
  /// the second, by its class, in the units of the first.
  Counts<double> prevalence_terms;
  double* influences = nullptr;

  // An influence is the row's size times one of the terms after it.

  /// Copies of a row add up before they are squared if they share a cluster, and afterwards if they do not.
  SCORESWEEP_HOST_DEVICE double size(Index row) const {
    if (batch.copies == nullptr) return batch.weight(row);
    const double copies = to_double(batch.copies[row]);
    return batch.weight(row) * (batch.clusters != nullptr ? copies : sqrt(copies));
  }
  SCORESWEEP_HOST_DEVICE double ranking_term(Count placement, bool positive) const {
    const double of_positive = (to_double(placement) - centre.positives) * scale.positives;
    const double of_negative = (to_double(placement) - centre.negatives) * scale.negatives;
    return positive ? of_positive : of_negative;
  }
  SCORESWEEP_HOST_DEVICE double error_term(Key key, bool positive) const {
    return threshold.selects(key) != positive ? 1.0 : 0.0;
  }
  SCORESWEEP_HOST_DEVICE double loss_term(Link by, double score, bool positive) const {
    const bool reversed = codec.order() == Order::lowest_first;
    return by == Link::none ? 0 : forecast(by, score, reversed, positive, correction).loss - mean_loss;
  }
  SCORESWEEP_HOST_DEVICE double entropy_term(double of_loss, bool positive) const {
    const double of_positive = of_loss - prevalence_terms.positives, of_negative = of_loss - prevalence_terms.negatives;
    return positive ? of_positive : of_negative;
  }
  /// A row of no size has no influence, even if its term is not a number.
  SCORESWEEP_HOST_DEVICE static double influence(double own_size, double term) {
    return own_size == 0 ? 0 : own_size * term;
  }
  SCORESWEEP_HOST_DEVICE void write(Figure figure, Index row, double own_size, double term) const {
    influences[figure * batch.rows + row] = influence(own_size, term);
  }
  /// Calls `take(figure, influence)` for each of a row's.
  template <class Take>
  SCORESWEEP_HOST_DEVICE void of_row(Index row, Count placement, Take take) const {
    const bool positive = batch.codes[row] > 0;
    const double own_size = size(row);
    take(ranking, influence(own_size, ranking_term(placement, positive)));
    if (ranking_only) return;
    take(error, influence(own_size, error_term(codec.key(scores.bits(row)), positive)));
    const double of_loss = loss_term(link, scores.value(row), positive);
    take(loss, influence(own_size, of_loss));
    take(entropy, influence(own_size, entropy_term(of_loss, positive)));
  }

  Index items() const { return batch.rows; }
  SCORESWEEP_HOST_DEVICE void operator()(Index row) const {
    of_row(row, placements[row], [&](Figure figure, double value) { influences[figure * batch.rows + row] = value; });
  }
};

/// Places the rows of two models and sums the squares of their influences, with no arrays between those steps.
struct SumPairSquares {
  /// The squared differences in each figure come first, and then each model's own squares for the AUC.
  static constexpr int own_squares = WriteInfluences::count, count = own_squares + 2;
  struct Model {
    StepTable table;
    WriteInfluences influences;  ///< Without its arrays.
  };

  Model a, b;
  Weight* sums = nullptr;
};

/// Takes one model's influences from another's.
struct SubtractInfluences {
  double* from = nullptr;
  const double* taken = nullptr;
  Index count = 0;

  Index items() const { return count; }
  SCORESWEEP_HOST_DEVICE void operator()(Index item) const { from[item] -= taken[item]; }
};

/// Writes the place of each row's cluster among some of the clusters.
struct RenumberClusters {
  KeptBatch batch;
  const std::int32_t* places = nullptr;  ///< By cluster.
  std::int32_t* renumbered = nullptr;

  Index items() const { return batch.rows; }
  SCORESWEEP_HOST_DEVICE void operator()(Index row) const {
    renumbered[row] = batch.codes[row] < 0 ? -1 : places[batch.clusters[row]];
  }
};

/// Sums columns of influences by cluster and class. The rows' clusters are all from `first_cluster` on.
struct SumByCluster {
  static constexpr Index tile_rows = 32;  // neighbours often share a cluster, and are then added as one

  KeptBatch batch;
  const double* influences = nullptr;
  Index columns = 0;
  Index first_cluster = 0;
  Total* sums = nullptr;             ///< By slot, then column.
  std::uint8_t* has_rows = nullptr;  ///< By slot.

  /// A slot is one class of one cluster. It is negative for a row without weight.
  SCORESWEEP_HOST_DEVICE Index slot_of(Index row) const {
    const bool has_weight = batch.weight(row) > 0 && (batch.copies == nullptr || batch.copies[row] > 0);
    return has_weight ? 2 * (batch.clusters[row] - first_cluster) + batch.codes[row] : -1;
  }

  Index items() const { return ceil_div(batch.rows, tile_rows); }
  Index channels() const { return columns; }
  SCORESWEEP_HOST_DEVICE void operator()(Index tile, Index column) const {
    const Index end = lesser(batch.rows, (tile + 1) * tile_rows);
    double sum = 0;
    for (Index row = tile * tile_rows, slot = slot_of(row), next = 0; row < end; ++row, slot = next) {
      next = row + 1 < end ? slot_of(row + 1) : -1;
      if (slot < 0) continue;
      sum += influences[column * batch.rows + row];
      if (next == slot) continue;
      add_to(sums + slot * columns + column, sum);
      if (column == 0) raise_flag(has_rows, slot);
      sum = 0;
    }
  }
};

}  // namespace scoresweep::detail
