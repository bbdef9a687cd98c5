#include "tasks/leaderboard/cluster_totals.hpp"

#include <algorithm>
#include <numeric>

#include "engine/mpi/collective.hpp"
#include "engine/processor_array.hpp"
#include "engine/row_partition.hpp"
#include "platform/id_table.hpp"

namespace scoresweep::detail {
namespace {

/// So many doubles are worked on at once.
constexpr Index share_block_values = 1 << 16;

/// Calls `visit(codes, values)` with some of this process's shares at a time.
template <class Visit>
void replay_shares(KeptRows& shares, Visit visit) {
  shares.replay(nullptr, share_block_values, [&](const KeptRows::RowBlock& block) {
    visit(std::span(static_cast<const std::int32_t*>(block.columns[0]), block.rows),
          static_cast<const double*>(block.columns[1]));
  });
}

}  // namespace

ClusterTotals::ClusterTotals(const Task& task, const UnitColumns& columns, bool slice)
    : task_(task),
      columns_(columns),
      shares_(task.workspace().storage(), {sizeof(std::int32_t), columns.count() * Index{sizeof(double)}},
              slice ? 1 << 14 : 1 << 18) {}

void ClusterTotals::add(std::span<const std::int32_t> clusters, const UnitWriter& write) {
  const Index width = columns_.count(), step = ceil_div(share_block_values, width);
  std::vector<double> columns, values;
  for (Index first = 0; first < std::ssize(clusters); first += step) {
    const Index rows = std::min(step, std::ssize(clusters) - first);
    columns.resize(rows * width);
    write(first, rows, columns.data());
    IdTable places;
    std::vector<std::int32_t> codes;
    values.clear();
    for (Index row = 0; row < rows; ++row) {
      if (columns[row] == 0) continue;
      const std::int32_t code = clusters[first + row];
      std::int32_t place = places.find(code);
      if (place == IdTable::absent) {
        places.add(code, place = static_cast<std::int32_t>(codes.size()));
        codes.push_back(code);
        values.resize(values.size() + width);
      }
      for (Index column = 0; column < width; ++column) values[place * width + column] += columns[column * rows + row];
    }
    shares_.add({codes.data(), values.data()}, std::ssize(codes));
  }
}

std::vector<std::int32_t> ClusterTotals::places_of(Index codes) {
  std::vector<std::int32_t> places(codes + 1);
  replay_shares(shares_, [&](std::span<const std::int32_t> own, const double* /*values*/) {
    for (const std::int32_t code : own) places[code] = 1;
  });
  combine_over_ranks(task_.communicator(), places, greater<std::int32_t>);
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0);
  return places;
}

PairedSums ClusterTotals::paired_sums(Index codes) {
  Workspace& workspace = task_.workspace();
  const std::vector<std::int32_t> places = places_of(codes);
  const Index width = columns_.count(), all = places.back();
  const Index most =
      std::max<Index>(least_over_ranks(task_.communicator(), spare_bytes(workspace) / 2) / shares_.widths()[1], 1);
  PairedSums sums(columns_);
  const auto add_range = [&](KeptRows& shares, Index first) {
    const Index clusters = std::min(most, all - first);
    std::vector<double> totals(clusters * width);
    replay_shares(shares, [&](std::span<const std::int32_t> own, const double* values) {
      for (const std::int32_t code : own) {
        double* const total = &totals[(places[code] - first) * width];
        std::transform(total, total + width, std::exchange(values, values + width), total, std::plus{});
      }
    });
    combine_over_ranks(task_.communicator(), totals);
    const auto transpose = [&](Index begin, Index count, double* columns) {
      for (Index cluster = 0; cluster < count; ++cluster) {
        for (Index column = 0; column < width; ++column)
          columns[column * count + cluster] = totals[(begin + cluster) * width + column];
      }
    };
    sums.add(clusters, transpose, workspace.threads());
  };
  if (all <= most) {
    add_range(shares_, 0);
    return sums;
  }
  RowPartition ranges(workspace, shares_.widths(), ceil_div(all, most));
  replay_shares(shares_, [&](std::span<const std::int32_t> own, const double* values) {
    std::vector<std::int32_t> parts(own.size());
    std::ranges::transform(own, parts.begin(),
                           [&](std::int32_t code) { return static_cast<std::int32_t>(places[code] / most); });
    ranges.add(parts, {own.data(), values});
  });
  for (Index first = 0; first < all; first += most) add_range(ranges[first / most], first);
  return sums;
}

void ClusterTotals::merge_from(ArchiveReader& in, std::span<const std::int32_t> renumbered) {
  shares_.merge_from(in, [&](const std::vector<void*>& columns, Index rows) {
    for (std::int32_t& code : std::span(static_cast<std::int32_t*>(columns[0]), rows)) {
      if (code < 0 || code >= std::ssize(renumbered)) throw Malformed{};
      code = renumbered[code];
    }
  });
}

}  // namespace scoresweep::detail
