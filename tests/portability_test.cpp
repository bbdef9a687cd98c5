// What each kind of processor does in its own way, against plain loops and exact values.
#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <vector>

#include "backend/cpu/block_fold.hpp"
#include "backend/cpu/byte_table.hpp"
#include "platform/extended.hpp"

namespace scoresweep::detail::cpu {
namespace {

/// The rows of each key of a bucket. One key in `spacing` has any, and then up to `most` of each class.
struct SlotRows {
  static constexpr Index slots = Index{2} * TablePiece::slots;

  SlotRows(unsigned spacing, unsigned most) : rows(slots) {
    std::mt19937 random(spacing);
    for (Counts<Count>& own : rows) {
      if (random() % spacing == 0) own = {random() % (most + 1), random() % (most + 1)};
    }
  }
  ByteTable table() const {
    ByteTable table;
    table.resize(slots);
    for (Index slot = 0; slot < slots; ++slot) {
      table.of(true)[slot] = rows[slot].positives;
      table.of(false)[slot] = rows[slot].negatives;
    }
    return table;
  }

  std::vector<Counts<Count>> rows;
};

TEST(ByteTables, GiveEachStepItsRowsAndTheNegativesAboveIt) {
  using Found = std::array<Count, 4>;  // the key, its positives and negatives, and the negatives above it
  constexpr Key first = 1 << 20;
  for (const unsigned spacing : {1, 3, 50, 5000}) {
    for (const bool areas_only : {false, true}) {
      const SlotRows bucket(spacing, spacing == 3 ? 1 : UINT8_MAX);
      std::vector<Found> expected, found;
      Count above = 0;
      const auto note = [&](std::vector<Found>& steps, Key key, Counts<Count> tied) {
        if (areas_only ? tied.positives > 0 : !tied.empty())
          steps.push_back({key, tied.positives, tied.negatives, above});
        above += tied.negatives;
      };
      for (Index slot = 0; slot < bucket.slots; ++slot) note(expected, first + slot, bucket.rows[slot]);
      const Count negatives = std::exchange(above, 0);

      TallyBlock<Count> block;
      block.areas_only = areas_only;
      block.consume = [&] {
        for (int i = 0; i < block.size; ++i) note(found, block.keys[i], block.tied(i));
      };
      bucket.table().move_to(block, first);
      block.flush();
      EXPECT_EQ(found, expected) << spacing;
      EXPECT_EQ(above, negatives) << spacing;
    }
  }
}

TEST(ByteTables, FoldAsTheirStepsDoOrDecline) {
  if (!can_scan_pieces()) GTEST_SKIP() << "it needs AVX2 or NEON";
  FoldPlan plan{Codec(DataType::f32, Order::highest_first)};
  plan.link = Link::identity;
  const Key first = plan.codec.key(reinterpret_bits<std::uint32_t>(0.3F)) / SlotRows::slots * SlotRows::slots;
  ASSERT_TRUE(ByteTable::can_fold(plan, first, SlotRows::slots));
  for (const unsigned spacing : {1, 3, 50}) {
    SlotRows bucket(spacing, ByteTable::most_folded / 2);
    if (spacing == 1) std::fill_n(&bucket.rows[span_slots], span_slots, Counts<Count>{0, ByteTable::most_folded});
    const Counts<Count> total = std::accumulate(bucket.rows.begin(), bucket.rows.end(), Counts<Count>{});
    Sums<Count> expected, found;
    Counts<Count> above;
    for (Index slot = 0; slot < bucket.slots; ++slot) {
      const Counts<Count> tied = bucket.rows[slot];
      if (!tied.empty())
        fold_step(expected, plan, DataType::f32, Step<Count>{{.key = first + slot, .tied = tied}, above + tied}, above,
                  total);
      above += tied;
    }
    ASSERT_TRUE(bucket.table().fold(found, plan, first, {.total = total}));
    EXPECT_EQ(found.steps, expected.steps);
    EXPECT_EQ(found.counts.negatives, total.negatives);
    EXPECT_TRUE(found.area == expected.area);
    EXPECT_NEAR(found.variance.untied / expected.variance.untied, 1, 1e-12);
    EXPECT_NEAR(to_double(found.probability) / to_double(expected.probability), 1, 1e-12);
    EXPECT_NEAR(to_double(found.squared_error) / to_double(expected.squared_error), 1, 1e-12);

    bucket.rows.back() = {200, 100};
    EXPECT_FALSE(bucket.table().fold(found, plan, first, {.total = total}));
  }
}

TEST(Extended, RoundsEachResultTo64BitsWithTiesToEven) {
  const Extended large = 0x1p64;
  EXPECT_EQ(static_cast<double>(large + 1 - large), 0);
  EXPECT_EQ(static_cast<double>(large + 1.25 - large), 2);
  EXPECT_EQ(static_cast<double>(large + 3 - large), 4);
  EXPECT_EQ(static_cast<double>(0 - large - 3 + large), -4);
  EXPECT_EQ(static_cast<double>(large - 0.5 - large), 0);
  EXPECT_EQ((Extended(1) / 3).value(), 0x1.5555555555555556p-2L);
  EXPECT_EQ(sqrt(Extended(2)).value(), 0x1.6a09e667f3bcc908p0L);
  EXPECT_EQ(static_cast<double>(Extended(1) / 0), HUGE_VAL);
  EXPECT_TRUE(std::isnan(static_cast<double>(Extended(0) / 0)));
}

}  // namespace
}  // namespace scoresweep::detail::cpu
