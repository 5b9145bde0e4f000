#include "compare/compare.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <tuple>

#include "compare/wrong_set.h"

namespace tileprobe {
namespace {

// Pages that are all right, all wrong, sparse and dense, and a last one that is not whole.
struct Arrays {
  explicit Arrays(std::int64_t size) : actual(size), golden(size) {
    std::mt19937 random(1);
    for (std::int64_t i = 0; i < size; ++i) {
      constexpr unsigned kWrongIn1000[] = {0, 1000, 1, 500, 999};
      golden[i] = static_cast<float>(random() % 20001) / 1000 - 10;
      const bool spoil = random() % 1000 < kWrongIn1000[i / WrongSet::kPageBits % 5];
      actual[i] = golden[i] + (spoil ? 1 : 1e-4F) * static_cast<float>(1 + random() % 7);
      if (spoil) wrong.push_back(i);
    }
  }

  static Tensor view(const std::vector<float>& values) {
    return Tensor::over(DType::f32, {std::ssize(values)}, values.data());
  }

  std::vector<float> actual;
  std::vector<float> golden;
  std::vector<std::int64_t> wrong;
};

constexpr Tolerance kTolerance{.atol = 0.01};

TEST(WrongSet, AnswersAlikeWhetherOrNotItKeepsItsPages) {
  const Arrays arrays(5 * WrongSet::kPageBits + 70'001);
  const auto [actual, golden] = std::pair(Arrays::view(arrays.actual), Arrays::view(arrays.golden));
  const std::vector<std::int64_t>& wrong = arrays.wrong;
  for (const std::int64_t budget : {WrongSet::kDefaultBudget, std::int64_t{0}}) {
    const WrongSet set({actual, golden, kTolerance}, budget);
    EXPECT_EQ(set.sample(0, set.size(), set.size()), wrong);
    std::mt19937 random(2);
    for (int trial = 0; trial < 100; ++trial) {
      const auto begin = static_cast<std::int64_t>(random() % set.size());
      const auto end = begin + static_cast<std::int64_t>(random() % (set.size() - begin));
      const auto from = std::ranges::lower_bound(wrong, begin);
      EXPECT_EQ(set.contains(begin), *from == begin);
      EXPECT_EQ(set.next(begin), *from);
      EXPECT_EQ(set.previous(begin), from == wrong.begin() ? -1 : from[-1]);
      EXPECT_EQ(set.count_in(begin, end), std::ranges::lower_bound(wrong, end) - from);
      for (const std::int64_t right : set.sample(begin, end, 5, false))
        EXPECT_FALSE(std::ranges::binary_search(wrong, right));
    }
  }
}

TEST(Compare, RunsAreMaximalAndInOrder) {
  const Arrays arrays(5 * WrongSet::kPageBits);
  std::vector<std::int64_t> visited;
  for_each_mismatch_run(Arrays::view(arrays.actual), Arrays::view(arrays.golden), kTolerance,
                        [&](auto begin, auto end) {
                          EXPECT_TRUE(visited.empty() || begin > visited.back() + 1);
                          while (begin < end) visited.push_back(begin++);
                        });
  EXPECT_EQ(visited, arrays.wrong);
}

TEST(Compare, TwoNansMatchOnlyIfAsked) {
  const std::vector<float> values = {1, NAN};
  EXPECT_EQ(compare(Arrays::view(values), Arrays::view(values), {.equal_nan = true}).mismatches, 0);
  EXPECT_EQ(compare(Arrays::view(values), Arrays::view(values), {.equal_nan = false}).mismatches, 1);
}

TEST(Compare, EverySimdLevelGivesTheSameBits) {
  for (const std::int64_t size : {200'003, 1'100'003}) {  // Summed in double, and in float.
    const Arrays arrays(size);
    const auto outcome_at = [&](SimdLevel level) {
      force_simd_level(level);
      const Comparison result = compare(Arrays::view(arrays.actual), Arrays::view(arrays.golden), kTolerance);
      EXPECT_EQ(result.mismatches, std::ssize(arrays.wrong));
      return std::tuple(result.max_abs, result.mean_abs, result.max_rel, result.cosine, result.worst_mismatch->flat,
                        result.patterns.front().description, result.map->wrong);
    };
    const auto expected = outcome_at(SimdLevel::plain);
    for (const SimdLevel level : host_simd_levels()) EXPECT_TRUE(outcome_at(level) == expected) << name(level);
  }
}

}  // namespace
}  // namespace tileprobe
