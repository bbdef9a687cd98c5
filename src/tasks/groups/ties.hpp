// Means over every order of some tied rows. None takes longer, or is less accurate, for a larger tie.
#pragma once

#include "core/weight.hpp"

namespace scoresweep::detail {

/// The rows of a group that share one score, of which at least one is positive.
struct Tie {
  Count above = 0;  ///< The group's rows that rank before them.
  Count rows = 0;
  Count positives = 0;

  /// How many of the group's first `k` places it takes.
  Count places_within(Count k) const { return k > above ? lesser(k - above, rows) : 0; }
};

/// The chance that a positive is among the tie's first `places` rows.
double hit_chance(const Tie& tie, Count places);

/// The mean of one over the rank of the tie's first positive.
double mean_reciprocal_rank(const Tie& tie);

/// The sum of 1 / log2(rank + 1) over the `count` ranks that follow the first `above`.
double sum_of_discounts(Count above, Count count);

}  // namespace scoresweep::detail
