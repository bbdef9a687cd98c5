#include "tasks/groups/group_clusters.hpp"

#include <algorithm>

#include "engine/mpi/collective.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::size_t segment_column = 0, cluster_column = 1;
constexpr std::int32_t no_cluster = -1, several_clusters = -2;

/// A group's cluster, from those of two parts of its rows.
std::int32_t common_cluster(std::int32_t a, std::int32_t b) {
  if (a == no_cluster) return b;
  return b == no_cluster || b == a ? a : several_clusters;
}

}  // namespace

GroupClusters::GroupClusters(const Task& task, Index block_bytes)
    : task_(task), pairs_(task.workspace().storage(), {sizeof(std::uint64_t), sizeof(std::int32_t)}, block_bytes) {}

void GroupClusters::add(const Chunk& chunk) {
  HostBuffers buffers;
  const auto on_host = [&](std::size_t role) {
    Field field = chunk[role];
    if (!field || field.memory == Memory::host) return field;
    auto* const copy = buffers.get<std::byte>(role, chunk.rows * field.row_bytes());
    task_.workspace().processors().front().backend().copy(copy, Memory::host, field.data,
                                                          chunk.rows * field.row_bytes());
    return Field(ArrayView(copy, chunk.rows, field.type));
  };
  const Field groups = on_host(Role::groups), weights = on_host(Role::weights);
  const auto* const codes = on_host(Role::labels).as<std::int8_t>();
  const auto* const clusters = on_host(Role::clusters).as<std::int32_t>();
  const auto *const positives = chunk[Role::positives].as<Count>(), *const negatives =
                                                                        chunk[Role::negatives].as<Count>();
  const auto has_weight = [&](Index row) {
    return codes[row] >= 0 && (!weights || weights.value(row) > 0) &&
           (positives == nullptr || positives[row] + negatives[row] > 0);
  };

  const Codec codec(groups.type, Order::lowest_first);
  std::vector<std::uint64_t> kept_segments(chunk.rows);
  std::vector<std::int32_t> kept_clusters(chunk.rows);
  Index kept = 0;
  for (Index row = 0; row < chunk.rows; ++row) {
    const std::uint64_t segment = codec.key(groups.bits(row));
    const bool repeats = kept > 0 && segment == kept_segments[kept - 1] && clusters[row] == kept_clusters[kept - 1];
    if (repeats || !has_weight(row)) continue;
    kept_segments[kept] = segment;
    kept_clusters[kept++] = clusters[row];
  }
  pairs_.add({kept_segments.data(), kept_clusters.data()}, kept);
}

GroupValues<std::int32_t> GroupClusters::own_clusters_of(const GroupValues<std::uint64_t>& groups) {
  // A tally by group, with the clusters as its scores, sorts the pairs within the budget and drops their repeats.
  Workspace& workspace = task_.workspace();
  Processor& processor = workspace.processors().front();
  Tally<Count> sorted(
      workspace, {.codec = {DataType::u32, Order::lowest_first}, .segments = Segments::by_group, .one_of_many = true});
  const std::vector<std::int8_t> codes(std::min(pairs_.rows(), workspace.batch_cells()));
  pairs_.replay(&processor, std::ssize(codes), [&](const KeptRows::RowBlock& block) {
    ScoreBatch batch{{block.rows}};
    batch.scores = {block.columns[cluster_column], DataType::u32};
    batch.codes = processor.stage(codes.data(), block.rows);
    batch.groups = {block.columns[segment_column], DataType::u64};
    batch.group_codec = {DataType::u64, Order::lowest_first};
    sorted.add(processor, batch);
  });

  GroupValues<std::int32_t> found(workspace.storage());
  std::vector<std::uint64_t> block;
  std::size_t place = 0;
  const auto sought = [&] {  // the first group that is not in `found`
    if (place == block.size()) {
      block = groups.block(found.blocks());
      place = 0;
    }
    return block[place];
  };
  std::int32_t cluster = no_cluster;
  const auto end_group = [&] {
    found.push_back(std::exchange(cluster, no_cluster));
    ++place;
  };
  sorted.trace({}, [&](std::span<const Step<Count>> steps) {
    for (const Step<Count>& step : steps) {
      while (found.size() < groups.size() && sought() < step.segment) end_group();
      if (found.size() < groups.size() && sought() == step.segment)
        cluster = common_cluster(cluster, static_cast<std::int32_t>(step.key));
    }
  });
  while (found.size() < groups.size()) end_group();
  return found;
}

std::optional<GroupValues<std::int32_t>> GroupClusters::clusters_of(const GroupValues<std::uint64_t>& groups) {
  const GroupValues<std::int32_t> own = own_clusters_of(groups);
  GroupValues<std::int32_t> all(task_.workspace().storage());
  for (Index number = 0; number < own.blocks(); ++number) {
    std::vector<std::int32_t> block = own.block(number);
    combine_over_ranks(task_.communicator(), block, common_cluster);
    if (std::ranges::min(block) < 0) return {};
    for (const std::int32_t cluster : block) all.push_back(cluster);
  }
  return all;
}

void GroupClusters::merge_from(ArchiveReader& in, const Renumbering& renumbering) {
  const auto renumber = [](auto* codes, Index count, const std::vector<std::int32_t>& renumbered) {
    for (auto& code : std::span(codes, count)) {
      if (static_cast<std::uint64_t>(code) >= renumbered.size()) throw Malformed{};
      code = renumbered[code];
    }
  };
  pairs_.merge_from(in, [&](const std::vector<void*>& columns, Index count) {
    renumber(static_cast<std::int32_t*>(columns[cluster_column]), count, renumbering.clusters);
    if (task_.shape().named_groups)
      renumber(static_cast<std::uint64_t*>(columns[segment_column]), count, renumbering.groups);
  });
}

}  // namespace scoresweep::detail
