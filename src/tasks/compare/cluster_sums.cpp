#include "tasks/compare/cluster_sums.hpp"

#include <algorithm>
#include <numeric>

#include "engine/mpi/collective.hpp"
#include "engine/row_partition.hpp"

namespace scoresweep::detail {
namespace {

/// The sums of one range of clusters at a time.
class ClusterRange {
 public:
  ClusterRange(Processor& processor, Index columns, Index capacity)
      : processor_(processor),
        columns_(columns),
        sums_(processor, 2 * capacity * columns),
        flags_(processor, ceil_div(2 * capacity, 8) * 8) {}

  void start(Index first, Index count) {
    first_ = first;
    count_ = count;
    sums_.clear(2 * count * columns_);
    flags_.clear(flags_.size());
  }
  void add(const KeptBatch& batch, const double* influences) const {
    processor_.backend().run({SumByCluster{batch, influences, columns_, first_, sums_.data(), flags_.data()}});
  }

  void finish(Communicator* communicator, const ClusterVisitor& visit) const {
    const Index step = ceil_div(1 << 14, columns_);
    std::vector<ClusterSums> clusters;
    for (Index first = 0; first < count_; first += step) {
      const Index count = std::min(step, count_ - first);
      std::vector<Total> sums = processor_.read<Total>(sums_.data() + 2 * first * columns_, 2 * count * columns_);
      std::vector<std::uint8_t> flags = processor_.read<std::uint8_t>(flags_.data() + 2 * first, 2 * count);
      combine_over_ranks(communicator, sums, [](Total a, Total b) {
        add_to(&a, b.high);
        return Total{a.high, a.low + b.low};
      });
      combine_over_ranks(communicator, flags, greater<std::uint8_t>);
      clusters.clear();
      for (Index slot = 0; slot < 2 * count; slot += 2) {
        if ((flags[slot] | flags[slot + 1]) == 0) continue;
        clusters.push_back(
            {&sums[slot * columns_], columns_, flags[slot] != 0, flags[slot + 1] != 0, first_ + first + slot / 2});
      }
      visit(clusters);
    }
  }

 private:
  Processor& processor_;
  Index columns_, first_ = 0, count_ = 0;
  ProcessorArray<Total> sums_;
  ProcessorArray<std::uint8_t> flags_;
};

/// Each row as its kept columns before the scores, and then its influences.
RowPartition divide_influences(BinaryRows& rows, Index columns, Index all, Index range_clusters,
                               const InfluenceSource& produce) {
  Workspace& workspace = rows.task().workspace();
  const Processor& processor = workspace.processors().front();
  std::vector<Index> widths = BinaryRows::widths_of(rows.task().shape());
  widths.resize(BinaryRows::first_scores);
  widths.resize(widths.size() + columns, sizeof(double));
  RowPartition parts(workspace, widths, ceil_div(all, range_clusters));
  produce([&](const KeptBatch& batch, const double* influences) {
    const auto codes = processor.read(batch.codes, batch.rows);
    const auto weights = processor.read(batch.weights, batch.rows),
               values = processor.read(influences, columns * batch.rows);
    const auto copies = processor.read(batch.copies, batch.rows);
    const auto clusters = processor.read(batch.clusters, batch.rows);
    std::vector<std::int32_t> ranges(batch.rows);
    for (Index row = 0; row < batch.rows; ++row)
      ranges[row] = std::max(clusters[row], 0) / static_cast<std::int32_t>(range_clusters);
    std::vector<const void*> kept{codes.data(), weights.data(), copies.data(), clusters.data()};
    for (Index column = 0; column < columns; ++column) kept.push_back(&values[column * batch.rows]);
    parts.add(ranges, kept);
  });
  return parts;
}

/// The batches' clusters are numbered below `all`.
void sum_numbered_clusters(BinaryRows& rows, Index columns, Index all, const InfluenceSource& produce,
                           const ClusterVisitor& visit) {
  Workspace& workspace = rows.task().workspace();
  Processor& processor = workspace.processors().front();
  Communicator* const communicator = rows.task().communicator();
  const Index cluster_bytes = 2 * (columns * Index{sizeof(Total)} + 1);
  const Index most =
      std::clamp<Index>(least_over_ranks(communicator, spare_bytes(workspace) / 2) / cluster_bytes, 1, all);
  if (most == all) {
    ClusterRange range(processor, columns, all);
    range.start(0, all);
    produce([&](const KeptBatch& batch, const double* influences) { range.add(batch, influences); });
    return range.finish(communicator, visit);
  }
  RowPartition parts = divide_influences(rows, columns, all, most, produce);
  ClusterRange range(processor, columns, most);
  const Index batch_rows = rows.batch_rows(2 * columns);
  const ProcessorArray<double> influences(processor, columns * batch_rows);
  for (Index first = 0; first < all; first += most) {
    range.start(first, std::min(most, all - first));
    parts[first / most].replay(&processor, batch_rows, [&](const KeptRows::RowBlock& block) {
      for (Index column = 0; column < columns; ++column) {
        processor.backend().copy(influences.data() + column * block.rows, Memory::device,
                                 block.columns[BinaryRows::first_scores + column], block.rows * Index{sizeof(double)});
      }
      range.add(rows.batch_of(block), influences.data());
    });
    range.finish(communicator, visit);
  }
}

/// For each cluster, how many of those before it have some of these rows, on any rank. The number of such clusters
/// comes last.
std::vector<std::int32_t> places_of_clusters(BinaryRows& rows) {
  std::vector<std::uint8_t> has_rows(rows.clusters().size() + 1);
  rows.replay_on_host([&](const KeptBatch& batch, const std::vector<Column>& /*scores*/) {
    for (Index row = 0; row < batch.rows; ++row) {
      if (batch.codes[row] >= 0) has_rows[batch.clusters[row]] = 1;
    }
  });
  combine_over_ranks(rows.task().communicator(), has_rows, greater<std::uint8_t>);
  std::vector<std::int32_t> places(has_rows.size());
  std::exclusive_scan(has_rows.begin(), has_rows.end(), places.begin(), std::int32_t{0});
  return places;
}

}  // namespace

void sum_by_cluster(BinaryRows& rows, Index columns, bool slice, const InfluenceSource& produce,
                    const ClusterVisitor& visit) {
  Workspace& workspace = rows.task().workspace();
  const Index all = rows.clusters().size(), place_bytes = sizeof(std::int32_t) + 1;
  if (!slice || all * place_bytes > least_over_ranks(rows.task().communicator(), spare_bytes(workspace) / 4))
    return sum_numbered_clusters(rows, columns, all, produce, visit);
  Processor& processor = workspace.processors().front();
  std::vector<std::int32_t> found = places_of_clusters(rows);
  const Index own = std::max(found.back(), 1);
  std::vector<std::int32_t> numbers(own + 1);  // by place
  for (std::int32_t number = 0; number < all; ++number) numbers[found[number]] = number;
  const ProcessorArray<std::int32_t> places(processor, std::move(found));
  ProcessorArray<std::int32_t> renumbered;
  const auto produce_renumbered = [&](const InfluenceVisitor& take) {
    produce([&](KeptBatch batch, double* influences) {
      if (renumbered.size() < batch.rows) renumbered = {processor, batch.rows};
      processor.backend().run({RenumberClusters{batch, places.data(), renumbered.data()}});
      batch.clusters = renumbered.data();
      take(batch, influences);
    });
  };
  sum_numbered_clusters(rows, columns, own, produce_renumbered, [&](std::span<const ClusterSums> some) {
    std::vector clusters(some.begin(), some.end());
    for (ClusterSums& cluster : clusters) cluster.number = numbers[cluster.number];
    visit(clusters);
  });
}

void add_clusters(PartitionSums& sums, std::span<const ClusterSums> clusters) {
  for (const ClusterSums& cluster : clusters) {
    for (const int code : {0, 1}) {
      if (!(code == 1 ? cluster.has_positives : cluster.has_negatives)) continue;
      sums.keys.push_back(2 * cluster.number + code);
      for (Index column = 0; column < cluster.columns; ++column) sums.values.push_back(cluster.of(column, code));
    }
  }
}

void visit_clusters(const PartitionSums& sums, Index columns, const ClusterVisitor& visit) {
  constexpr Index most_clusters = 1 << 12;
  for (Index next = 0; next < std::ssize(sums.keys);) {
    std::vector<Total> totals(2 * std::min(most_clusters, std::ssize(sums.keys)) * columns);
    std::vector<ClusterSums> clusters;
    for (; next < std::ssize(sums.keys); ++next) {
      const Index number = sums.keys[next] / 2, code = sums.keys[next] % 2;
      if (clusters.empty() || clusters.back().number != number) {
        if (std::ssize(clusters) == most_clusters) break;
        clusters.push_back({&totals[2 * clusters.size() * columns], columns, false, false, number});
      }
      (code == 1 ? clusters.back().has_positives : clusters.back().has_negatives) = true;
      for (Index column = 0; column < columns; ++column)
        totals[(2 * (clusters.size() - 1) + code) * columns + column] = {sums.values[next * columns + column], 0};
    }
    visit(clusters);
  }
}

}  // namespace scoresweep::detail
