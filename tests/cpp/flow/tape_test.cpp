#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "flow/cone.h"
#include "flow/evaluation.h"
#include "flow/recording.h"
#include "tensor/layout.h"

namespace tileprobe::flow {
namespace {

std::vector<Id> listed(const Ids& ids) {
  std::vector<Id> all(ids.size());
  ids.expand(all.data());
  return all;
}

Tensor floats(const std::vector<float>& values) {
  return Tensor::over(DType::f32, {std::ssize(values)}, values.data());
}

void widen_all(const Event& /*event*/, Recipe& recipe) { widen(recipe); }

TEST(Ids, HoldAnyList) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Id> list(random() % 40);
    for (std::size_t i = 0; i < list.size(); ++i)
      list[i] = i > 0 && random() % 3 != 0 ? list[i - 1] + 1 : static_cast<Id>(random() % 4);
    const Ids ids(list);
    ASSERT_EQ(listed(ids), list);
    for (std::size_t i = 0; i < list.size(); ++i) ASSERT_EQ(ids.at(static_cast<std::int64_t>(i)), list[i]);
  }
}

TEST(Recording, FollowsViewsAndNoticesChanges) {
  std::vector<float> memory(12);
  std::iota(memory.begin(), memory.end(), 1.0F);
  Recording test;
  const Tensor matrix = Tensor::over(DType::f32, {3, 4}, memory.data());
  EXPECT_EQ(test.ids_of(matrix).runs().size(), 1);
  EXPECT_EQ(listed(test.ids_of(permuted(slice(matrix, {{1, 1}, {2, 2}}), {1, 0}))), (std::vector<Id>{6, 10, 7, 11}));
  EXPECT_EQ(listed(test.ids_of(broadcast_to(slice(matrix, {{0, 3}, {2, 1}}), {2, 2}))), (std::vector<Id>{4, 4, 8, 8}));
  memory[1] = -5;
  EXPECT_EQ(listed(test.ids_of(crop(matrix, {1, 4}))), (std::vector<Id>{1, 13, 3, 4}));
  EXPECT_EQ(test.tape.value(13), -5);
}

TEST(Evaluation, WidensASumThatLostItsSmallTerm) {
  Tape tape;
  const Ids terms = tape.add_move(tape.add_source(floats({1e8F, 1, -1e8F}), {}), DType::f32, {});
  const Ids sum = tape.add({.recipe = {.kind = Kind::reduce}, .operands = {terms}, .length = 3}, floats({0}));
  const Ids scaled = tape.add(
      {.recipe = {.kind = Kind::map, .op = Op::mul}, .operands = {sum, tape.add_constant(0.1, DType::f32, {})}},
      floats({0}));
  EXPECT_EQ(Evaluation(tape, [](const Event&, Recipe&) {}).value(scaled.at(0)), 0);
  EXPECT_EQ(Evaluation(tape, widen_all, scaled).value(scaled.at(0)), 0.1);
}

// Events both far shorter and far longer than the stretches that index them.
TEST(Tape, FindsTheEventAndTheAncestorsOfAnyId) {
  std::mt19937 random(2);
  Tape tape;
  std::vector<Ids> results;
  std::vector<std::size_t> parents;
  for (std::size_t index = 0; index < 200; ++index) {
    const bool is_source = index == 0 || random() % 3 == 0;
    parents.push_back(is_source ? index : random() % index);
    results.push_back(is_source ? tape.add_source(floats(std::vector<float>(1 << random() % 13)), {})
                                : tape.add_move(results[parents.back()], DType::f32, {}));
  }
  for (std::size_t index = 0; index < results.size(); ++index) {
    for (const Id id : listed(results[index])) ASSERT_EQ(tape.index_of(id), index);
    std::vector<bool> behind(results.size());
    for (std::size_t at = index; !behind[at]; at = parents[at]) behind[at] = true;
    ASSERT_EQ(events_behind(tape, results[index]), behind);
  }
}

TEST(Tape, TellsWhetherItKeepsTheBytesOfAnArray) {
  Tape tape;
  const Ids ids = tape.add_source(floats({1, 0, 3}), {});
  EXPECT_TRUE(tape.keeps_bytes_of(ids, floats({1, 0, 3})));
  EXPECT_FALSE(tape.keeps_bytes_of(ids, floats({1, -0.0F, 3})));
}

TEST(Excerpt, KeepsTheRowsAndColumnsOfADot) {
  constexpr std::int64_t kRows = 5, kColumns = 4, kLength = 3;
  std::vector<float> a(kRows * kLength), b(kColumns * kLength), c(kRows * kColumns);
  std::iota(a.begin(), a.end(), 1.0F);
  std::iota(b.begin(), b.end(), -7.0F);
  for (std::int64_t i = 0; i < kRows * kColumns; ++i)
    c[i] = std::inner_product(&a[i / kColumns * kLength], &a[i / kColumns * kLength] + kLength,
                              &b[i % kColumns * kLength], 0.0F);
  Tape tape;
  const Ids left = tape.add_source(floats(a), {}), right = tape.add_source(floats(b), {});
  const Ids product = tape.add(
      {.recipe = {.kind = Kind::dot}, .operands = {left, right}, .length = kLength, .rows = kRows, .columns = kColumns},
      floats(c));

  const Id first = product.at(1 * kColumns + 2), second = product.at(4 * kColumns);
  EXPECT_EQ(total_size(cone_of(tape, {{first, first + 1}})), 1 + 2 * kLength);
  const Excerpt excerpt(tape, {{first, first + 1}, {second, second + 1}});
  EXPECT_EQ(excerpt.tape.next_id() - 1, 4 + 4 * kLength);
  const Evaluation wide(excerpt.tape, widen_all);
  for (const Id id : {first, second}) {
    EXPECT_EQ(wide.value(excerpt.inner(id)), c[id - product.at(0)]);
    EXPECT_EQ(excerpt.outer(excerpt.inner(id)), id);
  }
}

}  // namespace
}  // namespace tileprobe::flow
