#include <gtest/gtest.h>

#include <map>

#include "ir/graphs.h"
#include "ir/run/state.h"
#include "numeric/cast.h"

namespace tileprobe::ir {
namespace {

using Numbers = std::vector<double>;

constexpr double kGarbage = 1024;
constexpr std::uint32_t kGarbageBits = 0x44800000;

/// One run of a graph. Parameters without numbers start as zeros; a dynamic axis takes what the numbers fill.
class Ran : Observer {
 public:
  explicit Ran(const std::string& text, const std::vector<Numbers>& inputs = {}) : graph_(graph_of(text)) {
    for (const Value parameter : graph_.parameters) {
      const std::size_t index = arguments_.size();
      arguments_.push_back({filled(graph_.type(parameter), index < inputs.size() ? inputs[index] : Numbers()), index});
    }
    trace = interpret(graph_, arguments_, {.garbage = kGarbageBits, .observers = {this}});
  }

  /// What the last argument holds afterwards.
  [[nodiscard]] Numbers out() const {
    const Tensor& tensor = arguments_.back().tensor;
    Numbers numbers(tensor.count());
    tensor.read(0, tensor.count(), DType::f64, numbers.data());
    return numbers;
  }

  Trace trace;
  std::map<std::string, Shape> valid;
  /// At each `print`, the names of the results whose memory is still taken.
  std::vector<std::string> alive;

 private:
  static Tensor filled(const Type& type, Numbers numbers) {
    Shape shape = type.shape;
    if (type.is_dynamic()) shape[0] = std::ssize(numbers) / count_of({shape.begin() + 1, shape.end()});
    const Tensor tensor = allocate(type.dtype, shape);
    numbers.resize(tensor.count());
    cast(type.dtype, mutable_data(tensor), DType::f64, numbers.data(), numbers.size());
    return tensor;
  }

  void executed(Step& step) override {
    if (step.node().is("print")) {
      alive.emplace_back();
      for (const auto& [value_name, memory] : memories_) alive.back() += memory.expired() ? "" : value_name;
    }
    if (step.node().results.empty() || step.result_type().is_scalar) return;
    const std::string& value_name = graph_.values[step.node().results[0]].name;
    valid[value_name] = step.result().valid;
    memories_[value_name] = step.result().data.owner;
  }

  Graph graph_;
  std::vector<Argument> arguments_;
  std::map<std::string, std::weak_ptr<const void>> memories_;
};

TEST(ControlFlow, LoopsCountUpDownOrNotAtAll) {
  const auto digits = [](const std::string& bounds) {
    return Ran(R"((%out: int64[1]) {
      %digits = scalar value=9
      %i = loop )" +
               bounds + R"( {
        set_scalar %digits, value=%digits * 10 + %i
      }
      set_element %out, index=[0], value=%digits
    })")
        .out()[0];
  };
  EXPECT_EQ(digits("start=1, stop=6, step=2"), 9135);
  EXPECT_EQ(digits("start=3, stop=0, step=-1"), 9321);
  EXPECT_EQ(digits("start=2, stop=2, step=1"), 9);
  EXPECT_EQ(digits("start=5, stop=9223372036854775807, step=9223372036854775807"), 95);
}

TEST(ControlFlow, BoundsAndBranchesComeFromData) {
  const Ran ran(R"((%counts: int32[?], %out: int32[4]) {
    %n = size %counts, axis=0
    %i = loop start=0, stop=%n, step=1 {
      %count = element %counts, index=[%i]
      if condition=%count < 0 {
        set_element %out, index=[%i], value=-1
      } else {
        %j = loop start=0, stop=%count, step=1 {
          %sum = element %out, index=[%i]
          set_element %out, index=[%i], value=%sum + %j
        }
      }
    }
  })",
                {{4, -3, 5}});
  EXPECT_EQ(ran.out(), (Numbers{6, -1, 10, 0}));
}

TEST(ControlFlow, MoveCarriesATensorThroughALoop) {
  const Ran ran(R"((%x: fp32[2], %out: fp32[2]) {
    %product = clone %x
    %i = loop start=0, stop=3, step=1 {
      %next = mul %product, %x
      move %product, %next
    }
    move %out, %product
  })",
                {{2, 3}});
  EXPECT_EQ(ran.out(), (Numbers{16, 81}));
}

TEST(ControlFlow, AValueOutlivesItsBlockAndIsGarbageIfThatNeverRan) {
  const std::string text = R"((%n: int32[1], %out: fp32[1]) {
    %stop = element %n, index=[0]
    %i = loop start=0, stop=%stop, step=1 {
      %last = full dtype=fp32, shape=[1], value=%i
    }
    move %out, %last
  })";
  EXPECT_EQ(Ran(text, {{3}}).out(), Numbers{2});
  const Ran never(text, {{0}});
  EXPECT_EQ(never.out(), Numbers{kGarbage});
  EXPECT_EQ(never.trace.regions[1].tainted.size(), 1);
}

TEST(Views, ATailShrinksAndOnlyItsValidBoxIsAssembled) {
  const Ran ran(R"((%x: fp32[?, 2], %out: fp32[4, 2]) {
    %i = loop start=0, stop=3, step=2 {
      %tile = view %x, shape=[2, 2], offsets=[%i, 0]
      %twice = add %tile, %tile
      assemble %out, %twice, offsets=[%i, 0]
    }
    %beyond = view %x, shape=[2, 2], offsets=[7, 1]
  })",
                {{1, 2, 3, 4, 5, 6}});
  EXPECT_EQ(ran.out(), (Numbers{2, 4, 6, 8, 10, 12, 0, 0}));
  EXPECT_EQ(ran.valid.at("twice"), (Shape{1, 2}));
  EXPECT_EQ(ran.valid.at("beyond"), (Shape{0, 1}));
  EXPECT_TRUE(ran.trace.faults.all().empty());
}

TEST(Views, KeepWhatTheirSourceHeld) {
  const Ran ran(R"((%out: fp32[4]) {
    %left = view %out, shape=[2], offsets=[0]
    %right = view %out, shape=[2], offsets=[2]
    assemble %out, %right, offsets=[0]
    assemble %out, %left, offsets=[2]
  })",
                {{1, 2, 3, 4}});
  EXPECT_EQ(ran.out(), (Numbers{3, 4, 1, 2}));
}

TEST(ValidShapes, FollowTheLeftOperandButWhereItIsBroadcast) {
  const Ran ran(R"((%x: fp32[4, 4]) {
    %a = view %x, shape=[4, 4], offsets=[0, 0], valid=[3, 2]
    %column = view %x, shape=[4, 1], offsets=[0, 0], valid=[2, 1]
    %left = add %a, %column
    %right = add %column, %a
    %turned = permute %a, axes=[1, 0]
    %flat = reshape %a, shape=[16]
  })");
  EXPECT_EQ(ran.valid.at("left"), (Shape{3, 2}));
  EXPECT_EQ(ran.valid.at("right"), (Shape{2, 2}));
  EXPECT_EQ(ran.valid.at("turned"), (Shape{2, 3}));
  EXPECT_EQ(ran.valid.at("flat"), Shape{16});
}

TEST(ValidShapes, ReshapeMakesPaddingTaintedDataUnlessItIsFilled) {
  const auto through = [](const std::string& node) {
    return Ran(R"((%x: fp32[2, 2], %out: fp32[4]) {
      %a = view %x, shape=[2, 2], offsets=[0, 0], valid=[2, 1]
      %b = )" + node +
                   R"(
      %flat = reshape %b, shape=[4]
      move %out, %flat
    })",
               {{1, 2, 3, 4}});
  };
  const Ran bare = through("bind %a"), padded = through("pad %a, shape=[2, 2], value=-0.5");
  EXPECT_EQ(bare.out(), (Numbers{1, kGarbage, 3, kGarbage}));
  EXPECT_EQ(bare.trace.regions[1].tainted.size(), 2);
  EXPECT_EQ(padded.out(), (Numbers{1, -0.5, 3, -0.5}));
  EXPECT_TRUE(padded.trace.regions[1].tainted.empty());
}

/// The indices of the tainted elements of the last argument, which is fp32.
Shape tainted_elements(const Ran& ran) {
  Shape indices;
  for (const TaintedRange& part : ran.trace.regions.back().tainted) {
    for (std::int64_t byte = part.range.begin; byte < part.range.end; byte += 4) indices.push_back(byte / 4);
  }
  return indices;
}

TEST(ValidShapes, PaddingReachesAProductByRowByColumnOrThroughK) {
  const auto tainted = [](const std::string& operands) {
    return tainted_elements(Ran(R"((%x: fp32[2, 2], %out: fp32[2, 2]) {
      %top = view %x, shape=[2, 2], offsets=[0, 0], valid=[1, 2]
      %left = view %x, shape=[2, 2], offsets=[0, 0], valid=[2, 1]
      %bad_row = reshape %top, shape=[2, 2]
      %short_bias = view %x, shape=[1, 2], offsets=[0, 0], valid=[1, 1]
      %product = matmul )" + operands +
                                R"(, dtype="fp32"
      move %out, %product
    })"));
  };
  EXPECT_EQ(tainted("%bad_row, %x"), (Shape{2, 3}));
  EXPECT_EQ(tainted("%x, %bad_row, b_trans=1"), (Shape{1, 3}));
  EXPECT_EQ(tainted("%x, %x, %short_bias"), (Shape{1, 3}));
  EXPECT_EQ(tainted("%x, %top"), (Shape{0, 1, 2, 3}));
  EXPECT_EQ(tainted("%left, %bad_row"), Shape{});
}

TEST(ValidShapes, PaddingReachesOnlyTheWindowsThatSeeIt) {
  const Ran ran(R"((%x: fp32[1, 1, 3], %out: fp32[1, 1, 2, 3]) {
    %short = view %x, shape=[1, 1, 3], offsets=[0, 0, 0], valid=[1, 1, 2]
    %whole = reshape %short, shape=[1, 1, 3]
    %columns = unfold %whole, window=[2], strides=[1], dilations=[1], paddings=[0, 1], groups=1
    move %out, %columns
  })",
                {{1, 2, 3}});
  EXPECT_EQ(ran.out(), (Numbers{1, 2, kGarbage, 2, kGarbage, 0}));
  EXPECT_EQ(tainted_elements(ran), (Shape{2, 4}));
}

TEST(Memory, AWriteChangesNoCopy) {
  for (const std::string copy : {"bind %a", "clone %a", "view %a, shape=[2], offsets=[0]", "reshape %a, shape=[2]"}) {
    const Ran ran(R"((%x: int32[2], %out: int32[4]) {
      %a = add %x, %x
      %b = )" + copy + R"(
      set_element %a, index=[0], value=7
      set_element %b, index=[1], value=8
      %both = concat %a, %b, axis=0
      move %out, %both
    })",
                  {{1, 2}});
    EXPECT_EQ(ran.out(), (Numbers{7, 4, 2, 8})) << copy;
  }
}

TEST(Memory, AnAliasSharesWritesBothWays) {
  const Ran ran(R"((%x: int32[4], %out: int32[3, 4]) {
    %a = add %x, %x
    %square = alias %a, shape=[2, 2]
    %before = reshape %square, shape=[4]
    set_element %square, index=[1, 0], value=7
    set_element %a, index=[0], value=9
    %after = reshape %square, shape=[4]
    %all = concat %before, %a, %after, axis=0
    %flat = alias %out, shape=[12]
    move %flat, %all
  })",
                {{1, 2, 3, 4}});
  EXPECT_EQ(ran.out(), (Numbers{2, 4, 6, 8, 9, 4, 7, 8, 9, 4, 7, 8}));
}

TEST(Memory, ATensorThatIsAssembledIntoItselfIsReadFirst) {
  const Ran ran("(%out: fp32[3, 1]) { assemble %out, %out, offsets=[1, 0], atomic=1 }", {{1, 2, 4}});
  EXPECT_EQ(ran.out(), (Numbers{1, 3, 6}));
}

TEST(Memory, AnAtomicAssembleAdds) {
  const Ran ran(R"((%x: fp32[2], %out: fp32[3]) {
    assemble %out, %x, offsets=[0], atomic=1
    assemble %out, %x, offsets=[1], atomic=1
  })",
                {{1, 2}, {10, 20, 30}});
  EXPECT_EQ(ran.out(), (Numbers{11, 23, 32}));
}

TEST(Memory, IsFreedAtTheLastUseWhichALoopPutsOff) {
  const Ran ran(R"((%x: fp32[64]) {
    %a = abs %x
    %b = abs %a
    %u = abs %x
    print
    %i = loop start=0, stop=2, step=1 {
      %c = abs %b
      %d = abs %c
      print %d
    }
    print
  })");
  EXPECT_EQ(ran.alive, (std::vector<std::string>{"b", "bd", "bd", ""}));
}

TEST(Faults, AreRecordedAndTheRunGoesOn) {
  const Ran ran(R"((%x: fp32[2], %out: fp32[3]) {
    %zero = scalar value=0
    %i = loop start=0, stop=1, step=%zero {
    }
    assemble %out, %x, offsets=[2]
  })",
                {{1, 2}});
  EXPECT_EQ(ran.out(), (Numbers{0, 0, 1}));
  EXPECT_TRUE(ran.trace.faults.has(check::kZeroDivisor));
  EXPECT_TRUE(ran.trace.faults.has(check::kTensorOverrun));
}

TEST(Refusals, NameTheUsersLine) {
  const std::string text = "(%x: fp32[?]) {\n%a = alias %x, shape=[2, 2] @1\n}\n@1 = reshape \"k.py\":7";
  EXPECT_EQ(refusal_of([&] { Ran(text, {{1, 2, 3}}); }), "k.py:7: `x` has the shape [3], and cannot be seen as [2, 2]");
}

TEST(Refusals, ArgumentsMustBeLikeTheParameters) {
  const Graph graph = graph_of("(%x: fp32[2, ?]) {}");
  const auto refusal = [&](const std::vector<Argument>& given) {
    return refusal_of([&] { interpret(graph, given, {}); });
  };
  EXPECT_EQ(refusal({{allocate(DType::f32, {2, 5})}}), "");
  EXPECT_EQ(refusal({}), "`test` takes 1 tensors, and is given 0");
  for (const Tensor& unlike :
       {allocate(DType::f16, {2, 5}), allocate(DType::f32, {3, 5}), permuted(allocate(DType::f32, {5, 2}), {1, 0})})
    EXPECT_TRUE(refusal({{unlike}}).starts_with("`x` must be a row-major fp32 tensor"));
}

TEST(Refusals, AnEndlessLoopRunsOutOfTime) {
  const Graph graph = graph_of("() { %i = loop start=0, stop=9223372036854775807, step=1 {} }");
  EXPECT_EQ(interpret(graph, {}, {.may_go_on = [] { return false; }}).ending, LaunchEnd::out_of_time);
}

}  // namespace
}  // namespace tileprobe::ir
