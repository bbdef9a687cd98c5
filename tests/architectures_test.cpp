// Which cards a build can run on.
#include "host/architectures.hpp"

#include <gtest/gtest.h>

namespace scoresweep::detail::gpu {
namespace {

TEST(Architectures, FollowCudasRulesOfCompatibility) {
  using enum KernelCode;
  EXPECT_EQ(code_for("75-virtual,80-real,90", 70), none);
  EXPECT_EQ(code_for("75-virtual,80-real,90", 75), ptx);
  EXPECT_EQ(code_for("75-virtual,80-real,90", 89), machine);
  EXPECT_EQ(code_for("75-virtual,80-real,90", 120), ptx);
  EXPECT_EQ(code_for("86-real", 80), none);
  EXPECT_EQ(code_for("86-real", 90), none);
  EXPECT_EQ(code_for("90a", 90), machine);
  EXPECT_EQ(code_for("100a", 103), none);
  EXPECT_EQ(code_for("100f-virtual", 103), ptx);
  EXPECT_EQ(code_for("100f", 120), none);
  EXPECT_EQ(code_for("native", 90), unknown);
  EXPECT_EQ(code_for("", 90), unknown);
}

TEST(Architectures, OnlyPtxNeedsADriverAsNewAsTheToolkit) {
  using enum KernelCode;
  EXPECT_FALSE(needs_newer_driver(machine, 12000, 12040));
  EXPECT_FALSE(needs_newer_driver(unknown, 12000, 12040));
  EXPECT_TRUE(needs_newer_driver(machine, 11080, 12040));
  EXPECT_TRUE(needs_newer_driver(ptx, 12020, 12040));
  EXPECT_FALSE(needs_newer_driver(ptx, 12040, 12040));
  EXPECT_FALSE(needs_newer_driver(ptx, 13000, 12040));
}

}  // namespace
}  // namespace scoresweep::detail::gpu
