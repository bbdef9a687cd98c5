// Every figure by its key, straight from docs/metrics.md and docs/statistics.md. It shares no code with src.
// Rows have no weights, intervals are at 95%, beta is 2, and the power mean is of order 3.
#pragma once

#include <map>
#include <optional>

#include "reference.hpp"

namespace scoresweep::test {

/// A figure's value, an interval's two ends, or nothing for a key that the report must lack.
using Definitions = std::map<std::string, std::vector<double>>;

/// A matrix, with a row's truth beside each of its scores.
using Columns = std::vector<std::vector<Row>>;

std::vector<Row> pooled(const Columns& columns);
std::vector<Row> rows_in(const std::vector<Row>& rows, const std::vector<std::int32_t>& groups, int group);

Definitions define_binary(const std::vector<Row>& rows, double max_fpr = 1,
                          const std::vector<std::int32_t>& groups = {});
/// The rows are the pixels of images of one shape, and may have weights.
double define_aupro(const std::vector<Row>& pixels, int height, int width, double max_fpr);
/// The least normalised detection cost.
double define_dcf(const std::vector<Row>& rows, double prior, double miss, double false_alarm);
Definitions define_point(const std::vector<Row>& rows, double threshold);
Definitions define_decile(const std::vector<Row>& rows, int decile);
/// Of ten, from 0.
Definitions define_bin(const std::vector<Row>& rows, int bin);
/// Two models whose curves do not cross.
Definitions define_pair(const std::vector<Row>& a, const std::vector<Row>& b, double threshold,
                        const std::vector<std::int32_t>& groups);
/// From the pair of the model and then the baseline, when there is no other test to correct for.
Definitions define_change(const Definitions& pair);

/// The scores of `predicted` are 0 or 1.
Definitions define_class(const std::vector<Row>& rows, const std::vector<Row>& predicted,
                         std::optional<double> threshold);
Definitions define_mean(const std::vector<Definitions>& classes, bool by_support);
Definitions define_multiclass(const Columns& scores, const Columns& predicted);
/// Two models of many classes, from each one's scores and predictions, when there is no other pair to correct for.
Definitions define_multiclass_pair(const Columns& a, const Columns& a_predicted, const Columns& b,
                                   const Columns& b_predicted);
Definitions define_multilabel(const Columns& scores, double threshold);

/// The regression on one feature that is 0 or 1, whose fit is the two sides' shares of positives.
Definitions define_logistic(const std::vector<Row>& rows);
Definitions define_fair_coin(int heads, int tosses);

}  // namespace scoresweep::test
