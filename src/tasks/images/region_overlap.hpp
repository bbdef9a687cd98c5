// AUPRO: the area under the curve of per-region overlap against the false positive rate.
#pragma once

#include "tasks/task.hpp"

namespace scoresweep::detail {

/// One model's positive pixels, each weighing one over the size of its region. The negatives are not kept again: the
/// model's own tally has them.
class RegionOverlap {
 public:
  RegionOverlap(const Task& task, Codec codec, bool slice);

  /// The chunk is coded, in host memory, and has the sizes of its regions.
  void add(const Chunk& chunk, const Field& scores);
  Tally<Weight>& tally() { return positives_; }

  /// The mean overlap over false positive rates up to `max_fpr`. `pixels` holds the same rows. Collective.
  template <class WeightT>
  double aupro(Tally<WeightT>& pixels, double max_fpr);

 private:
  Workspace& workspace_;
  Tally<Weight> positives_;
};

}  // namespace scoresweep::detail
