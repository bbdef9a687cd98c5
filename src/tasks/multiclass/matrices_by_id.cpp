#include "tasks/multiclass/matrices_by_id.hpp"

#include <numeric>

#include "tasks/figures/per_class.hpp"
#include "tasks/multiclass/cluster_intervals.hpp"

namespace scoresweep::detail {
namespace {

Margins margins_for(const ClassOrder& order) {
  return order.keeps_codes ? Margins(order.names.size()) : Margins(order.names.size(), order.places);
}

bool have_same_ids(const Field& a, const Field& b, Index rows) {
  return a.type == b.type && std::memcmp(a.data, b.data, rows * a.row_bytes()) == 0;
}

auto renumbered_by(const std::vector<std::int32_t>& codes) {
  return [&codes](std::uint64_t id) {
    if (id >= codes.size()) throw Malformed{};
    return static_cast<std::uint64_t>(codes[id]);
  };
}

}  // namespace

std::vector<std::int32_t> every_rank(Index columns) {
  std::vector<std::int32_t> ranks(columns);
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

template <class WeightT>
MatricesById<WeightT>::MatricesById(const Task& task, const MulticlassOptions& options, const Names& clusters,
                                    bool slice)
    : task_(task), options_(options), cluster_names_(clusters) {
  const auto make = [&] { return std::make_unique<IdMatricesOf<WeightT>>(task.workspace(), slice); };
  if (task.shape().group_type) groups_ = make();
  if (task.shape().clustered) clusters_ = make();
  if (clusters_ && task.shape().has_curves() && !options.top_k.empty()) ranks_ = make();
}

template <class WeightT>
CountedCells<WeightT> MatricesById<WeightT>::add(const PairBatch& batch, const Chunk& chunk) {
  const Field &groups = chunk[Role::groups], &clusters = chunk[Role::clusters];
  const int threads = task_.workspace().threads();
  CountedCells<WeightT> counted = count_by_id<WeightT>(batch, groups_ ? groups : clusters, threads);
  if (groups_) groups_->add(counted.cells);
  if (groups_ && clusters_ && !have_same_ids(groups, clusters, batch.rows))
    counted = count_by_id<WeightT>(batch, clusters, threads);
  if (clusters_) clusters_->add(counted.cells);
  return counted;
}

template <class WeightT>
void MatricesById<WeightT>::add_ranks(const PairBatch& batch, const Chunk& chunk) {
  ranks_->add(count_by_id<WeightT>(batch, chunk[Role::clusters], task_.workspace().threads()).cells);
}

template <class WeightT>
void MatricesById<WeightT>::set_figures(MulticlassFigures& figures, const ClassOrder& order) {
  if (groups_) groups_->for_each([&](auto /*id*/, auto /*cells*/) { ++figures.group_count; });
  if (clusters_)
    set_cluster_intervals(figures, *clusters_, cluster_names_, margins_for(order), options_, task_.workspace());
  if (ranks_) set_clustered_top_k(figures, *ranks_, options_.confidence);
}

template <class WeightT>
void MatricesById<WeightT>::group_table(const ClassOrder& order, const NameOf& name_of,
                                        const MulticlassGroupSink& sink) {
  constexpr std::size_t block_groups = 1 << 12;
  const IgnoredLabels left_out(options_.ignore_label);
  std::vector<char> is_averaged;
  is_averaged.reserve(order.names.size());
  for (const std::string& name : order.names) is_averaged.push_back(char{!left_out.holds(name)});
  Margins margins = margins_for(order);
  std::vector<MulticlassGroupFigures> block;
  groups_->for_each([&](std::uint64_t id, std::span<const Pair<double>> cells) {
    const std::span<const ClassMargin> own = margins.of(cells);
    const double weight = weight_in(own);
    double right = 0, jaccards = 0, averaged = 0;
    for (const ClassMargin& one : own) {
      right += one.tp;
      if (is_averaged[one.place] == 0) continue;
      jaccards += one.tp / (one.tp + one.fp + one.fn);
      ++averaged;
    }
    if (block.size() == block_groups) {
      sink(block);
      block.clear();
    }
    const Number rows = is_weight<WeightT> ? Number(weight) : Number(static_cast<Count>(weight));
    block.push_back({name_of(id), rows, ratio(right, weight), ratio(jaccards, averaged)});
  });
  if (!block.empty()) sink(block);
}

template <class WeightT>
void MatricesById<WeightT>::write(Archive& out) {
  if (groups_) groups_->write(out);
  if (!clusters_) return;
  clusters_->write(out);
  out.put(std::uint64_t{ranks_ != nullptr});
  if (ranks_) ranks_->write(out);
}

template <class WeightT>
void MatricesById<WeightT>::merge_from(ArchiveReader& in, const Renumbering& renumbering) {
  const Shape& shape = task_.shape();
  if (groups_ && shape.named_groups) {
    groups_->merge_from(in, renumbering.classes, renumbered_by(renumbering.groups));
  } else if (groups_) {
    groups_->merge_from(in, renumbering.classes, std::identity{});
  }
  if (!clusters_) return;
  clusters_->merge_from(in, renumbering.classes, renumbered_by(renumbering.clusters));
  const bool has_ranks = in.flag();
  if (has_ranks && ranks_) {
    ranks_->merge_from(in, every_rank(shape.columns), renumbered_by(renumbering.clusters));
  } else if (has_ranks) {
    Tally<WeightT>::skip(in);
  } else if (ranks_) {
    throw_not_saved(worded("<top_k>"));
  }
}

template class MatricesById<Count>;
template class MatricesById<Weight>;

}  // namespace scoresweep::detail
