// Each group as one row: its most positive score, and positive if any of its rows is.
#pragma once

#include "engine/tally/tally.hpp"
#include "scoresweep/binary.hpp"
#include "tasks/groups/group_values.hpp"

namespace scoresweep::detail {

/// Collects the groups during a sweep, when nothing may be added to a tally, and ranks them afterwards.
class GroupScores {
 public:
  /// Finds the first step of each group.
  static constexpr Search top_step{Goal::reach_weight, std::numeric_limits<double>::denorm_min()};

  explicit GroupScores(Workspace& workspace)
      : workspace_(workspace), keys_(workspace.storage()), codes_(workspace.storage()) {}

  void add(Key top, bool has_positives) {
    keys_.push_back(top);
    codes_.push_back(static_cast<std::int8_t>(has_positives));
  }
  void set_areas(BinaryFigures& figures) const;

 private:
  Workspace& workspace_;
  GroupValues<Key> keys_;
  GroupValues<std::int8_t> codes_;
};

}  // namespace scoresweep::detail
