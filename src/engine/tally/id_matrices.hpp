// A sparse confusion matrix for each id. The cells are a tally, so they spill, merge and cross ranks as scores do.
#pragma once

#include "engine/tally/id_cells.hpp"

namespace scoresweep::detail {

class IdMatrices {
 public:
  /// Takes an id, and those of its cells that are not zero.
  using Visitor = std::function<void(std::uint64_t id, std::span<const Pair<double>> cells)>;

  virtual ~IdMatrices() = default;
  /// Visits the ids that have any weight, in ascending order. Under MPI it is collective, and each rank sees them all.
  virtual void for_each(const Visitor& visit) = 0;
};

template <class WeightT>
class IdMatricesOf final : public IdMatrices {
 public:
  /// The cells that one of many may hold before it writes a run.
  static constexpr Index slice_cells = 1 << 10;

  IdMatricesOf(Workspace& workspace, bool one_of_many);

  void add(std::span<const IdCell<WeightT>> cells);
  void for_each(const Visitor& visit) override;

  void write(Archive& out);
  /// The archive's class c is `classes[c]`, and its id i is `renumbered(i)`, which throws Malformed if there is none.
  void merge_from(ArchiveReader& in, std::span<const std::int32_t> classes,
                  const std::function<std::uint64_t(std::uint64_t)>& renumbered);

 private:
  void add(const IdCell<WeightT>& cell);
  void flush();

  Index most_pending_;
  std::vector<IdCell<WeightT>> pending_;
  Tally<WeightT> tally_;  ///< A segment for each id, and a key for each cell, whose weight counts as negatives.
};

}  // namespace scoresweep::detail
