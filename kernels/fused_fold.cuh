// The quick way through sorted words whose class totals are known.
#pragma once

#include "pieces.cuh"

namespace scoresweep::detail::gpu {

/// Several threads share such a piece, so it can be longer.
inline constexpr Index fused_piece_entries = 512;

struct FusedFold {
  Entries<Count> entries;
  Index pieces = 0;
  const Index* starts = nullptr;
  FoldPlan plan;
  Cuts cuts;

  // Results, one for each piece:
  Carry<Count>* carries = nullptr;
  Index* slots = nullptr;
  Sums<Count>* sums = nullptr;
};

void run(const Context& context, const FusedFold& job);

}  // namespace scoresweep::detail::gpu
