// Rows summed by cluster. A cluster is not whole until the last row has come, so its sums are kept, and may spill.
#pragma once

#include "engine/kept_rows.hpp"
#include "tasks/leaderboard/paired_sums.hpp"
#include "tasks/task.hpp"

namespace scoresweep::detail {

class ClusterTotals {
 public:
  ClusterTotals(const Task& task, const UnitColumns& columns, bool slice);

  /// `clusters` has the code of each row that `write` describes. Rows without weight are passed over.
  void add(std::span<const std::int32_t> clusters, const UnitWriter& write);
  /// With the clusters as units. All codes are below `codes`. Collective.
  PairedSums paired_sums(Index codes);

  void write(Archive& out) { shares_.write(out); }
  /// The archive's cluster c is cluster `renumbered[c]`.
  void merge_from(ArchiveReader& in, std::span<const std::int32_t> renumbered);

 private:
  /// For each code, how many clusters before it have weight here, on any rank. The number of those comes last.
  std::vector<std::int32_t> places_of(Index codes);

  const Task& task_;
  const UnitColumns& columns_;
  /// Each is what some rows add to one cluster: its code, and then its columns side by side.
  KeptRows shares_;
};

}  // namespace scoresweep::detail
