// Which cluster each group is in, for the intervals of means over groups.
#pragma once

#include "engine/kept_rows.hpp"
#include "tasks/groups/group_values.hpp"
#include "tasks/task.hpp"

namespace scoresweep::detail {

/// Keeps the rows' pairs of group and cluster. Adjacent rows that repeat a pair take no room.
class GroupClusters {
 public:
  GroupClusters(const Task& task, Index block_bytes);

  /// The chunk is coded. Each of its columns is in host memory, or on the first processor's device.
  void add(const Chunk& chunk);

  /// The cluster of each of `groups`, which are ascending segments; or nothing, if one of them has rows in several.
  /// Collective.
  std::optional<GroupValues<std::int32_t>> clusters_of(const GroupValues<std::uint64_t>& groups);

  void write(Archive& out) { pairs_.write(out); }
  void merge_from(ArchiveReader& in, const Renumbering& renumbering);

 private:
  /// The same from this process's rows alone, with marks for the groups that have no cluster or several.
  GroupValues<std::int32_t> own_clusters_of(const GroupValues<std::uint64_t>& groups);

  const Task& task_;
  KeptRows pairs_;
};

}  // namespace scoresweep::detail
