#include "machine/scalar_habits.h"

#include <gtest/gtest.h>

namespace tileprobe {
namespace {

// `peak = -3e38` starts each row. From the second row on, the `peak - top` of the row before has the same value.
TEST(Habit, AStartValueIsNotTakenForAResultThatEqualsIt) {
  constexpr double kStart = -3e38;
  const Match difference{.maker = {.site = 1}, .is_latest = false}, top{.maker = {.site = 2}, .is_latest = true};
  Habit peak;
  for (int row = 0; row < 10; ++row) {
    peak.observe(kStart, row == 0 ? std::vector<Match>{} : std::vector{difference});
    for (int tile = 1; tile < 4; ++tile) peak.observe(row + 0.125 * tile, {top});
  }
  EXPECT_EQ(peak.belief_in(difference, kStart), 0);
  EXPECT_TRUE(peak.is_literal(kStart));
  EXPECT_GT(peak.belief_in(top, 0.125), 0);
}

}  // namespace
}  // namespace tileprobe
