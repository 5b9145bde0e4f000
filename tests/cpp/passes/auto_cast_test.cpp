#include "passes/auto_cast.h"

#include <gtest/gtest.h>

#include "ir/builder.h"
#include "ir/operation.h"
#include "ir/well_formed.h"

namespace tileprobe::passes {
namespace {

using namespace ir;

/// A block's operations. Each result's width follows its name, and a cast is shown by that alone: "32 add32 16".
std::string outline(const Graph& graph, const Block& block) {
  std::string text;
  for (const Node& node : block) {
    if (!text.empty()) text += ' ';
    if (!node.attributes.flag("implied")) text += node.operation->name;
    if (!node.results.empty() && !graph.type(node.results[0]).is_scalar) {
      text += std::to_string(bits(graph.type(node.results[0]).dtype));
    }
    for (const Block& inner : node.blocks) text += "{" + outline(graph, inner) + "}";
  }
  return text;
}

struct Kernel {
  explicit Kernel(DType dtype) : x(builder.parameter({dtype, {4}}, "x")), out(builder.parameter({dtype, {4}}, "out")) {}

  Value add(std::string_view operation, std::vector<Value> operands, Attributes attributes = {}) {
    const auto added = builder.add(block, operation, std::move(operands), std::move(attributes), kNoSite);
    opened = added.blocks;
    return added.results.empty() ? 0 : added.results[0];
  }

  std::string after_pass(Value result, bool is_950 = false) {
    add("move", {out, result});
    const Graph graph = auto_cast(builder.finish(), is_950);
    require_well_formed(graph);
    return outline(graph, graph.body);
  }

  Builder builder{"kernel"};
  Value x, out;
  Builder::BlockId block = Builder::kBody;
  std::vector<Builder::BlockId> opened;
};

std::string chain(DType dtype, bool is_950) {
  Kernel k(dtype);
  return k.after_pass(k.add("exp", {k.add("max", {k.add("mul", {k.add("add", {k.x, k.x}), k.x}), k.x})}), is_950);
}

TEST(AutoCast, FollowsTheTypeAndThePlatform) {
  EXPECT_EQ(chain(DType::f32, false), "add32 mul32 max32 exp32 move");
  EXPECT_EQ(chain(DType::f16, false), "32 add32 mul32 16 max16 exp16 move");
  EXPECT_EQ(chain(DType::bf16, false), "32 add32 mul32 max32 exp32 16 move");
  EXPECT_EQ(chain(DType::bf16, true), "32 add32 mul32 16 max16 32 exp32 16 move");
}

TEST(AutoCast, RemakesAScalarOnlyForWhatRunsInFp32) {
  for (const auto& [operation, expected] :
       {std::pair{"mul", "full32 32 mul32 16 move"}, std::pair{"div", "full16 div16 move"}}) {
    Kernel k(DType::f16);
    const Value tenth = k.add("full", {}, {{"dtype", "fp16"}, {"shape", Exprs{}}, {"value", 0.1}});
    EXPECT_EQ(k.after_pass(k.add(operation, {k.x, tenth})), expected);
  }
}

TEST(AutoCast, SeesThroughBindButNotClone) {
  for (const auto& [copy, expected] :
       {std::pair{"bind", "32 neg32 neg32 16 move"}, std::pair{"clone", "32 neg32 16 clone16 32 neg32 16 move"}}) {
    Kernel k(DType::f16);
    EXPECT_EQ(k.after_pass(k.add("neg", {k.add(copy, {k.add("neg", {k.x})})})), expected);
  }
}

TEST(AutoCast, SeesThroughMove) {
  Kernel k(DType::f16);
  const Value state = k.add("clone", {k.x});
  k.add("move", {state, k.add("neg", {state})});
  EXPECT_EQ(k.after_pass(k.add("neg", {state})), "clone16 32 neg32 16 move neg32 16 move");
}

TEST(AutoCast, StopsAtAWriteThroughAnAlias) {
  Kernel k(DType::f16);
  const Value y = k.add("neg", {k.x});
  k.add("assemble", {k.add("alias", {y}, {{"shape", Exprs{4}}}), k.x}, {{"offsets", Exprs{0}}});
  EXPECT_EQ(k.after_pass(k.add("neg", {y})), "32 neg32 16 alias16 assemble 32 neg32 16 move");
}

TEST(AutoCast, StopsAtBothEndsOfALoop) {
  Kernel k(DType::f16);
  const Value before = k.add("neg", {k.x});
  k.add("loop", {}, {{"start", Expr(0)}, {"stop", Expr(2)}, {"step", Expr(1)}});
  k.block = k.opened[0];
  const Value inside = k.add("neg", {before});
  k.block = Builder::kBody;
  EXPECT_EQ(k.after_pass(k.add("add", {before, inside})), "32 neg32 16 loop{32 neg32 16} 32 32 add32 16 move");
}

TEST(AutoCast, EntersEachArmUntouchedByTheOther) {
  Kernel k(DType::f16);
  const Value y = k.add("neg", {k.x});
  k.add("if", {}, {{"condition", Expr(1)}});
  for (const Builder::BlockId arm : std::vector(k.opened)) {
    k.block = arm;
    k.add("move", {y, k.add("exp", {k.add("neg", {y})})});
  }
  k.block = Builder::kBody;
  EXPECT_EQ(k.after_pass(k.add("add", {y, k.x})),
            "32 neg32 16 if{neg32 16 exp16 move}{neg32 16 exp16 move} 32 add32 16 move");
}

}  // namespace
}  // namespace tileprobe::passes
