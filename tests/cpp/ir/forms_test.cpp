#include <gtest/gtest.h>

#include "base/error.h"
#include "ir/forms/json.h"
#include "ir/forms/text.h"
#include "ir/graphs.h"
#include "ir/operation.h"
#include "ir/well_formed.h"

namespace tileprobe::ir {
namespace {

#define EXPECT_HOLDS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

std::string times(int count, const std::string& text) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

/// The lines begin on line 3.
std::string refusal_of_body(const std::string& lines) {
  return refusal_of([&] { graph_of("(%x: fp32[4]) {\n" + lines + "\n}"); });
}

TEST(TextForm, TypesAndCommentsMayBeLeftOut) {
  const Graph graph = graph_of("(%x: float16[2, 3]) { // Doubles it.\r\n\n  %sum = add %x, %x\r\n  %9 = abs %sum }");
  EXPECT_EQ(to_text(graph),
            "tileprobe_ir 1\ngraph test(%x: fp16[2, 3]) {\n  %sum = add %x, %x : fp16[2, 3]\n"
            "  %2 = abs %sum : fp16[2, 3]\n}\n");
}

TEST(TextForm, OperatorsBindAsInC) {
  const std::pair<const char*, std::int64_t> cases[] = {
      {"1 + 2 * 3", 7},       {"(1 + 2) * 3", 9},           {"9 - 3 - 2", 4},
      {"-7 / 2", -3},         {"-7 % 4 * 2", -6},           {"1 | 2 & 6 == 6", 1},
      {"3 - -1 > 3 != 0", 1}, {"max(1, min(5, 2 + 1))", 3}, {"-9223372036854775808", INT64_MIN},
  };
  for (const auto& [text, value] : cases)
    EXPECT_EQ(graph_of(fmt::format("() {{ %s = scalar value={} }}", text)).body[0].attributes.integer("value"), value);
}

TEST(TextForm, RefusalsNameTheLineAndTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"%1 = frobnicate %x", "line 3: \"frobnicate\" is not an operation"},
      {"\n%1 = abs %y", "line 4: \"%y\" is not defined before this use"},
      {"%1 = abs %1", "line 3: \"%1\" is not defined"},
      {"%x = abs %x", "line 3: \"%x\" is defined twice"},
      {"%1 = abs %x %x", "line 3: expected the end of the line, but found \"%x\""},
      {"%1 = abs %x :", "line 3: expected a type, but the line ends"},
      {"%1 = abs %x : fp33[4]", "\"fp33\" is not a dtype"},
      {"%1 = abs %x : fp32[4] in l9", "\"l9\" is not a memory space"},
      {"%1 = abs %x : fp32[4] at -8", "has a negative address"},
      {"%1 = abs %x : fp32[-2]", "has a negative extent"},
      {"%1 = abs %x : fp32[5]", "line 3: node 0 (`abs`): its result 0 is said to be fp32[5], but is fp32[4]"},
      {"%1 = abs %x @2", "line 3: node 0 (`abs`): its site is not among"},
      {"abs %x", "there are 0 results, but 1 types"},
      {"%1 = add %x", "add: 1 is the wrong number of operands"},
      {"%s = scalar value=0\n%1 = abs %s", "line 4: abs: %1 is a scalar"},
      {"%s = scalar value=%x", "there is no scalar"},
      {"%s = scalar value=1, value=2", "the attribute \"value\" is given twice"},
      {"%s = scalar value=9223372036854775808", "does not fit in 64 bits"},
      {"print a=1e999", "\"1e999\" is not a number that a double can hold"},
      {"print a=\"open", "a string has no closing quote"},
      {"print a=\"\\q\"", "unknown escape"},
      {"if condition=1 {\n}", "line 3: node 0 (`if`): it has 1 blocks, but needs 2"},
      {"%i = loop start=0, stop=1, step=1 {\nset_scalar %i, value=0\n}",
       "line 4: node 1 (`set_scalar`): its operand 0"},
      {"task {", "but the text ends"},
      {"}\n@2 = call", "this must be @1"},
      {"}\n@1 = call\n@2 = call", "line 5: site 2 repeats site 1"},
  };
  for (const auto& [lines, message] : cases) EXPECT_HOLDS(refusal_of_body(lines), message);
}

TEST(Forms, NestingIsTakenUpToItsLimitsAndNoFurther) {
  const auto nested = [](int blocks, int operators) {
    return "%s = scalar value=1\n" + times(blocks, "task {\n") + "print a=[" + times(operators - 1, "%s - (") +
           "%s - %s" + times(operators - 1, ")") + "]\n" + times(blocks, "}\n");
  };
  const Graph deepest = graph_of("() {\n" + nested(Graph::kMaxNesting, Expr::kMaxDepth) + "}");
  EXPECT_EQ(to_text(from_json(to_json(from_text(to_text(deepest))))), to_text(deepest));

  EXPECT_HOLDS(refusal_of_body(nested(Graph::kMaxNesting + 1, 1)), "line 204: blocks are nested deeper than the limit");
  EXPECT_HOLDS(refusal_of_body(nested(0, Expr::kMaxDepth + 1)), "may be 1000 operations deep");
  EXPECT_HOLDS(refusal_of_body("print a=" + times(1'000'000, "(")), "line 3: an expression is nested deeper");
  EXPECT_HOLDS(refusal_of([] { from_json("\n" + times(1'000'000, "[")); }), "line 2: it is nested deeper");
}

TEST(JsonForm, RefusalsNameTheLineAndTheCause) {
  const std::string sound = to_json(graph_of("(%x: fp32[4]) { %y = abs %x, hint=1 }"));
  ASSERT_EQ(refusal_of([&] { from_json(sound); }), "");
  const std::array<std::string_view, 3> cases[] = {
      {"tileprobe_ir", "onnx", "line 1: its \"format\" is not"},
      {"\"version\": 1", "\"version\": 2, \"new\": 0", "line 1: it has version 2"},
      {"[4]", "[4,]", "line 3: it is not JSON"},
      {"[4]", "4", "line 3: \"shape\" is a 64-bit integer, not an array"},
      {"\"dtype\": \"fp32\", ", "", "line 3: an object lacks \"dtype\""},
      {"\"operands\"", "\"inputs\"", "line 7: \"inputs\" does not belong here"},
      {"\"results\"", "\"operands\"", "line 7: \"operands\" is given twice"},
      {"\"operands\": [0]", "\"operands\": [-1]", "line 7: there is no value -1"},
      {"\"operands\": [0]", "\"operands\": [1]", "line 7: node 0 (`abs`): its operand 0 is not defined before it"},
      {"\"results\": [1]", "\"results\": [0]", "is a value that is already defined"},
      {"\"integer\": 1", "\"integer\": [\"add\", 1]", "line 7: an expression is"},
      {"\"integer\": 1", "\"integer\": [\"symbol\", 9]", "uses a symbol that is not defined"},
  };
  for (const auto& [part, replacement, message] : cases) {
    const std::string json = std::string(sound).replace(sound.find(part), part.size(), replacement);
    EXPECT_HOLDS(refusal_of([&] { from_json(json); }), std::string(message));
  }
}

TEST(Verifier, AComplaintNamesTheNodeAndTheUsersLine) {
  Graph graph = graph_of("(%x: fp32[4]) {\n%a = abs %x\n%b = abs %a @1\n}\n@1 = abs \"k.py\":12, \"test.py\":3");
  EXPECT_FALSE(find_flaw(graph));
  std::swap(graph.body[0], graph.body[1]);
  EXPECT_EQ(refusal_of([&] { require_well_formed(graph); }),
            "the graph \"test\" is not well formed: node 0 (`abs`, k.py:12): its operand 0 is not defined before it");
}

TEST(Verifier, FindsWhatNoFormCanSay) {
  const std::pair<std::function<void(Graph&)>, const char*> cases[] = {
      {[](Graph& graph) { graph.body[0].operation = nullptr; }, "it has no operation"},
      {[](Graph& graph) { graph.body[0].results[0] = 7; }, "its result 0 is not among the graph's values"},
      {[](Graph& graph) { graph.body[0].attributes = {{"a", 1.0}, {"a", 2.0}}; }, "the attribute \"a\" twice"},
      {[](Graph& graph) { graph.parameters.push_back(0); }, "its parameter 1 is a value that is already defined"},
      {[](Graph& graph) { graph.values[0].type = Type::scalar(); }, "its parameter 0 is a scalar"},
      {[](Graph& graph) { graph.values[0].type.is_scalar = true; }, "a scalar has no dtype"},
  };
  for (const auto& [damage, message] : cases) {
    Graph graph = graph_of("(%x: fp32[4]) { %a = abs %x }");
    damage(graph);
    EXPECT_HOLDS(refusal_of([&] { require_well_formed(graph); }), message);
  }
}

}  // namespace
}  // namespace tileprobe::ir
