// What the vector loops of a ByteTable read, and what they find.
#pragma once

#include <array>

#include "core/weight.hpp"
#include "platform/vectors.hpp"

namespace scoresweep::detail::cpu {

/// Neighbouring keys whose negatives are described by one set of moments.
inline constexpr int span_slots = 256;

/// The slots of a ByteTable that are scanned at once, and stay in the first-level cache until they are cleared.
struct TablePiece {
  static constexpr int slots = 4096, spans = slots / span_slots;

  const std::uint8_t* positives;
  const std::uint8_t* negatives;
};

struct PieceMoments {
  /// For each span, its negatives times their offset from its middle, to the power of 0, 1 and 2.
  std::array<std::array<std::int32_t, 4>, TablePiece::spans> spans;
  Count steps = 0, cubes = 0;  ///< The keys that have rows, and the sum of the cubes of their rows.
  int most_rows = 0;           ///< Of one key, or 255 if that is less. Past 181, `cubes` is wrong.
};

/// The slots of a piece that hold positives, and the negatives in the piece before each.
struct PiecePositives {
  std::array<std::uint16_t, TablePiece::slots + 8> places;
  std::array<std::uint32_t, TablePiece::slots> negatives_above;
  int size = 0;
  Count negatives = 0;  ///< In all the piece.
};

/// Whether this processor has the loops.
inline bool can_scan_pieces() { return has_avx2() || has_neon(); }

}  // namespace scoresweep::detail::cpu
