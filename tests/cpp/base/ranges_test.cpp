#include "base/ranges.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

#include "base/interval_map.h"

namespace tileprobe {
namespace {

constexpr int kPoints = 64;
using Points = std::bitset<kPoints>;

Range random_range(std::mt19937& random) {
  const auto begin = static_cast<std::int64_t>(random() % kPoints);
  return {begin, std::min<std::int64_t>(kPoints, begin + static_cast<std::int64_t>(random() % 12))};
}

Points points_of(const Ranges& ranges) {
  Points points;
  for (const Range range : ranges) {
    for (std::int64_t point = range.begin; point < range.end; ++point) points.set(point);
  }
  return points;
}

TEST(Ranges, BehaveAsSetsOfPoints) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const Ranges loose{random_range(random), random_range(random), random_range(random), random_range(random)};
    const Ranges left = as_set(loose);
    const Ranges right = as_set({random_range(random), random_range(random), random_range(random)});
    ASSERT_EQ(points_of(left), points_of(loose));
    ASSERT_EQ(total_size(left), points_of(left).count());
    ASSERT_EQ(points_of(intersect(left, right)), points_of(left) & points_of(right));
    ASSERT_EQ(points_of(unite(left, right)), points_of(left) | points_of(right));
    ASSERT_EQ(points_of(subtract(left, right)), points_of(left) & ~points_of(right));
    ASSERT_EQ(contains(left, round % kPoints), points_of(left)[round % kPoints]);
  }
}

TEST(IntervalMap, BehavesAsAnArrayAndKeepsItsRunsMaximal) {
  std::mt19937 random(2);
  IntervalMap<int> map;
  std::array<int, kPoints> model{};
  for (int round = 0; round < 5000; ++round) {
    const Range range = random_range(random);
    const int value = static_cast<int>(random() % 3);
    const bool adds = round % 2 == 0;
    if (adds) {
      map.update(range, [&](Range, int& old) { old = (old + value) % 3; });
    } else {
      map.assign(range, value);
    }
    for (std::int64_t point = range.begin; point < range.end; ++point)
      model[point] = adds ? (model[point] + value) % 3 : value;

    std::int64_t next = 0;
    int previous = -1;
    map.visit({0, kPoints}, [&](Range run, int held) {
      EXPECT_EQ(run.begin, std::exchange(next, run.end));
      EXPECT_NE(std::exchange(previous, held), held);
      for (std::int64_t point = run.begin; point < run.end; ++point) EXPECT_EQ(held, model[point]);
    });
    ASSERT_EQ(next, kPoints);
  }
}

}  // namespace
}  // namespace tileprobe
