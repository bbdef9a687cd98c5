// Everything that one row of a multiclass score matrix adds to a report, from one read of it.
#pragma once

#include "core/rows.hpp"

namespace scoresweep::detail {

inline constexpr Index most_matrix_classes = 1024;  ///< A report spells out the confusion matrix up to here.

/// What turns a row's logits into probabilities.
struct Softmax {
  double highest = 0;
  double total = 1;

  /// Equal infinities share the probability, like any other equal logits.
  SCORESWEEP_HOST_DEVICE double shifted(double logit) const { return logit == highest ? 0.0 : logit - highest; }
  SCORESWEEP_HOST_DEVICE double term(double logit) const { return exp_of_negative(shifted(logit)); }
  SCORESWEEP_HOST_DEVICE double probability(double logit) const { return term(logit) / total; }
};

/// Which slot of an Accumulator holds each sum over the rows.
struct ClassSums {
  static constexpr int max_top_k = 32;
  enum Slot : std::uint8_t { total_weight, loss, squared_error, unnormalised_rows, first_top_k };

  int bins = 0;  ///< 0 leaves calibration out.
  int top_k_count = 0;
  int top_k[max_top_k] = {};

  /// The sum, over a bin, of the top probability minus being right.
  SCORESWEEP_HOST_DEVICE int gap(int bin) const { return first_top_k + top_k_count + bin; }
  SCORESWEEP_HOST_DEVICE int size() const { return gap(bins); }
};

/// What a row's probabilities add to the calibration figures.
struct RowForecast {
  Softmax softmax;
  double top_probability = 0;
  double loss = 0;
  double squared_error = 0;
  bool normalised = true;
};

struct ClassBatch : Rows {
  Matrix scores;
  Codec codec;
  bool logits = false;
  ClassSums sums;
  Column actual;
  Column given_predictions;  ///< Optional.

  // Results, one for each row:
  std::int32_t* kept = nullptr;  ///< The actual class, or `ignored` for a row that is not used.
  std::int32_t* predicted = nullptr;
  Softmax* softmax = nullptr;           ///< Optional.
  double* top_probabilities = nullptr;  ///< Optional, with the next.
  std::int8_t* top_codes = nullptr;     ///< Whether the top class is right, or `ignored`.
  std::int32_t* ranks = nullptr;        ///< Optional: how many classes are ahead of the actual one, or `ignored`.
  int last_rank = 0;                    ///< Stands for all later ranks too.
  RowForecast* forecasts = nullptr;     ///< Optional.
};

// In the functions below a Team shares one row: some lanes of a warp, or one CPU thread. Its members take columns
// `lane`, `lane + width`, ... and pool their results. A Row gives `bits(column)` and `value(column)`.

template <class Team, class Row>
SCORESWEEP_HOST_DEVICE RowForecast forecast_from_logits(const Team& team, const Row& row, int columns, int actual,
                                                        int top) {
  // Each term is split into two multiples of fixed powers of two. Such sums are exact, so they do not depend on
  // how many lanes share the row, and both back ends rank by the same probabilities.
  constexpr double coarse_rounder = 0x1.8p22;
  constexpr double fine_rounder = 0x1.8p-9;
  Softmax softmax{row.value(top), 1};
  double coarse = 0, fine = 0, squares = 0;
  SCORESWEEP_FOR_SUMS(8, (int column = team.lane; column < columns; column += team.width), coarse, fine, squares) {
    const double term = softmax.term(row.value(column));
    const double upper = (term + coarse_rounder) - coarse_rounder;
    coarse += upper;
    fine += ((term - upper) + fine_rounder) - fine_rounder;
    squares += column == actual ? 0.0 : term * term;
  }
  softmax.total = team.sum(coarse) + team.sum(fine);
  const double miss = 1 - softmax.probability(row.value(actual));
  return {softmax, 1 / softmax.total, natural_log(softmax.total) - softmax.shifted(row.value(actual)),
          team.sum(squares) / (softmax.total * softmax.total) + miss * miss, true};
}

template <class Team, class Row>
SCORESWEEP_HOST_DEVICE RowForecast forecast_from_probabilities(const Team& team, const Row& row, int columns,
                                                               int actual, int top) {
  constexpr double sum_slack = 0.01;  // bfloat16, or three printed decimals, can be off by nearly this
  double total = 0, squares = 0;
  SCORESWEEP_FOR_SUMS(8, (int column = team.lane; column < columns; column += team.width), total, squares) {
    const double p = clip_to_unit(row.value(column));
    total += p;
    squares += column == actual ? 0.0 : p * p;
  }
  total = team.sum(total);
  const double p = clip_to_unit(row.value(actual));
  return {{},
          clip_to_unit(row.value(top)),
          floored_loss(p),
          team.sum(squares) + (1 - p) * (1 - p),
          total >= 1 - sum_slack && total <= 1 + sum_slack};
}

/// Folds row `index`. Every member of the team calls it; lane 0 alone writes results and calls `add(slot, amount)`.
template <class Team, class Row, class Add>
SCORESWEEP_HOST_DEVICE void fold_class_row(const ClassBatch& batch, Index index, const Team& team, const Row& row,
                                           RowStats& row_stats, Add add) {
  using Word = decltype(row.bits(0));
  const Codec codec = batch.codec;
  const auto columns = static_cast<int>(batch.scores.columns);
  const int code = team.share(team.lane == 0 ? PairBatch::code_at(batch.actual, index) : 0);
  const int actual = greater(code, 0);
  const Word own = codec.key(row.bits(actual));
  auto first = static_cast<Word>(~Word{0});
  Word last = 0;
  int ahead = 0, missing = 0;
  SCORESWEEP_SIMD(reduction(min : first) reduction(max : last) reduction(+ : ahead, missing))
  for (int column = team.lane; column < columns; column += team.width) {
    const Word bits = row.bits(column);
    const Word key = codec.key(bits);
    first = lesser(first, key);
    last = greater(last, key);
    missing += static_cast<int>(codec.is_nan(bits));
    ahead += static_cast<int>(key < own) | (static_cast<int>(key == own) & static_cast<int>(column < actual));
  }
  first = team.least(first);
  last = static_cast<Word>(~team.least(static_cast<Word>(~last)));
  ahead = team.sum(ahead);
  missing = team.sum(missing);
  int top = columns;
  SCORESWEEP_SIMD(reduction(min : top))
  for (int column = team.lane; column < columns; column += team.width) {
    top = lesser(top, codec.key(row.bits(column)) == first ? column : columns);
  }
  top = team.least(top);

  RowForecast made;
  if (batch.logits && (batch.sums.bins > 0 || batch.softmax != nullptr)) {
    made = forecast_from_logits(team, row, columns, actual, top);
  } else if (batch.sums.bins > 0) {
    made = forecast_from_probabilities(team, row, columns, actual, top);
  }
  if (team.lane != 0) return;

  const int predicted = batch.given_predictions ? PairBatch::code_at(batch.given_predictions, index) : top;
  const int row_error = code != ignored && missing > 0 ? missing_score : PairBatch::row_error_of(code, predicted);
  double weight = 1;
  const bool used = batch.admit(row_stats, index, row_error, weight);
  batch.kept[index] = used ? actual : ignored;
  batch.predicted[index] = predicted;
  if (batch.ranks != nullptr) batch.ranks[index] = used ? lesser(ahead, batch.last_rank) : int{ignored};
  if (batch.forecasts != nullptr) batch.forecasts[index] = made;
  if (batch.softmax != nullptr) batch.softmax[index] = made.softmax;
  if (batch.top_probabilities != nullptr) {
    batch.top_probabilities[index] = made.top_probability;
    batch.top_codes[index] = static_cast<std::int8_t>(used ? int{top == actual} : int{ignored});
  }
  if (!used || weight == 0) return;
  row_stats.cover(first, last);
  add(ClassSums::total_weight, weight);
  for (int k = 0; k < batch.sums.top_k_count; ++k) {
    if (ahead < batch.sums.top_k[k]) add(ClassSums::first_top_k + k, weight);
  }
  if (batch.sums.bins == 0) return;
  add(ClassSums::loss, weight * made.loss);
  add(ClassSums::squared_error, weight * made.squared_error);
  if (!made.normalised) add(ClassSums::unnormalised_rows, 1.0);
  add(batch.sums.gap(bin_of(made.top_probability, batch.sums.bins)),
      weight * (made.top_probability - (top == actual ? 1 : 0)));
}

}  // namespace scoresweep::detail
