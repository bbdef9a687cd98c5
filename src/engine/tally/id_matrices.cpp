#include "engine/tally/id_matrices.hpp"

#include <algorithm>

namespace scoresweep::detail {

template <class WeightT>
IdMatricesOf<WeightT>::IdMatricesOf(Workspace& workspace, bool one_of_many)
    : most_pending_(one_of_many ? slice_cells : std::min<Index>(workspace.storage()->capacity() / 512, 1 << 18)),
      tally_(workspace, {.codec = {DataType::u64, Order::lowest_first}, .segments = Segments::by_group}) {}

template <class WeightT>
void IdMatricesOf<WeightT>::add(const IdCell<WeightT>& cell) {
  pending_.push_back(cell);
  if (std::ssize(pending_) >= most_pending_) flush();
}

template <class WeightT>
void IdMatricesOf<WeightT>::add(std::span<const IdCell<WeightT>> cells) {
  for (const IdCell<WeightT>& cell : cells) add(cell);
}

template <class WeightT>
void IdMatricesOf<WeightT>::flush() {
  if (pending_.empty()) return;
  std::ranges::sort(pending_, {}, [](const IdCell<WeightT>& cell) { return cell.position(); });
  std::vector<TallyEntry<WeightT>> entries;
  for (const IdCell<WeightT>& cell : pending_) {
    const Position position = cell.position();
    if (entries.empty() || position_of(entries.back()) != position)
      entries.push_back({position.segment, position.key, {}});
    entries.back().tied.negatives += cell.pair.weight;
  }
  tally_.add_entries(entries);
  pending_.clear();
}

template <class WeightT>
void IdMatricesOf<WeightT>::for_each(const Visitor& visit) {
  flush();
  std::uint64_t id = 0;
  std::vector<Pair<double>> cells;
  tally_.read_entries([&](std::span<const TallyEntry<WeightT>> entries) {
    for (const TallyEntry<WeightT>& entry : entries) {
      if (entry.segment != id && !cells.empty()) {
        visit(id, cells);
        cells.clear();
      }
      id = entry.segment;
      cells.push_back({static_cast<std::int32_t>(entry.key >> 32), static_cast<std::int32_t>(entry.key & 0xFFFFFFFF),
                       to_double(entry.tied.negatives)});
    }
  });
  if (!cells.empty()) visit(id, cells);
}

template <class WeightT>
void IdMatricesOf<WeightT>::write(Archive& out) {
  flush();
  tally_.write(out);
}

template <class WeightT>
void IdMatricesOf<WeightT>::merge_from(ArchiveReader& in, std::span<const std::int32_t> classes,
                                       const std::function<std::uint64_t(std::uint64_t)>& renumbered) {
  tally_.read_archived(in, [&](std::span<const TallyEntry<WeightT>> entries) {
    for (const TallyEntry<WeightT>& entry : entries) {
      const Key actual = entry.key >> 32, predicted = entry.key & 0xFFFFFFFF;
      if (std::max(actual, predicted) >= classes.size() || is_zero(entry.tied.negatives)) throw Malformed{};
      add({renumbered(entry.segment), {classes[actual], classes[predicted], entry.tied.negatives}});
    }
  });
  flush();  // ranks share out only what is in runs
}

template class IdMatricesOf<Count>;
template class IdMatricesOf<Weight>;

}  // namespace scoresweep::detail
