// One sweep of a two-class tally, and the figures that follow from it.
#pragma once

#include <cmath>

#include "engine/tally/tally.hpp"
#include "scoresweep/binary.hpp"
#include "tasks/figures/rates.hpp"
#include "tasks/figures/rules.hpp"

namespace scoresweep::detail {

/// What to sweep for. The sweep of the whole set chooses the thresholds, and each slice is then reported at those.
struct BinaryQuery {
  const BinaryOptions& options;
  Link link = Link::none;
  std::vector<Rule> rules;
  std::vector<std::optional<ChosenThreshold>> choices;  ///< For each rule.
  bool spans_zero_to_one = false;                       ///< The least score is 0, and the greatest 1.
  Counts<double> rows;  ///< Of each class in the whole set, whatever they weigh; undefined if that is not known.
  std::optional<double> trained_rate;  ///< The share of negatives that the model was trained on, if that is given.

  Correction correction() const {
    return trained_rate ? Correction{*trained_rate, -std::log(*trained_rate)} : Correction{};
  }
};

template <class WeightT>
struct Table2x2 {
  Counts<WeightT> selected, rest;
};

/// A model after its sweep.
template <class WeightT>
struct SweptModel {
  BinaryFigures* figures = nullptr;
  Tally<WeightT>* tally = nullptr;  ///< Null for hard predictions.
  Codec codec;
  Link link = Link::none;
  std::vector<ChosenThreshold> choices;  ///< For each operating point, as are the next.
  std::vector<Table2x2<WeightT>> tables;
  std::vector<Rule> rules;  ///< None for hard predictions.
  Correction correction;
};

/// Whether all the keys in the range of `row_stats` are those of probabilities.
bool holds_probabilities(const Codec& codec, const RowStats& row_stats);

/// Returns each operating point's table.
template <class WeightT>
std::vector<Table2x2<WeightT>> sweep_binary(Tally<WeightT>& tally, BinaryQuery& query, BinaryFigures& figures);

/// The calibration figures alone, of a tally of probabilities or of logits.
template <class WeightT>
BinaryFigures calibration_of(Tally<WeightT>& tally, Link link, const Options& options) {
  BinaryOptions as_binary{options};
  as_binary.only.ranking = false;
  BinaryQuery query{as_binary, link};
  BinaryFigures figures;
  sweep_binary(tally, query, figures);
  return figures;
}

/// The bins of a tally of all the cells of a matrix, or none if it is null or holds no probabilities.
template <class WeightT>
std::vector<CalibrationBin> cell_calibration_of(Tally<WeightT>* pooled, bool logits, const Options& options) {
  if (pooled == nullptr || !options.only.calibration) return {};
  if (!logits && !holds_probabilities(pooled->layout().codec, pooled->row_stats())) return {};
  return calibration_of(*pooled, logits ? Link::sigmoid : Link::identity, options).calibration;
}

}  // namespace scoresweep::detail
