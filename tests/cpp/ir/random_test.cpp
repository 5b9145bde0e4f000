#include <gtest/gtest.h>

#include <bit>
#include <set>

#include "ir/forms/json.h"
#include "ir/forms/text.h"
#include "ir/graphs.h"
#include "ir/run/interpreter.h"
#include "ir/well_formed.h"

namespace tileprobe::ir {
namespace {

/// Holds two graphs against each other field by field, so that no writer is its own witness. Values may be renumbered.
class Likeness {
 public:
  Likeness(const Graph& a, const Graph& b) : a_(a), b_(b), partners_(a.values.size()) {}

  bool holds() {
    return a_.name == b_.name && same_site(a_.site, b_.site) && define(a_.parameters, b_.parameters) &&
           same(a_.body, b_.body);
  }

 private:
  template <typename Item>
  bool same(const std::vector<Item>& a, const std::vector<Item>& b) {
    return std::ranges::equal(a, b, [&](const Item& x, const Item& y) { return same(x, y); });
  }

  bool same(const Node& a, const Node& b) {
    return a.operation == b.operation && same(a.operands, b.operands) && same(a.attributes.all(), b.attributes.all()) &&
           same_site(a.site, b.site) && define(a.results, b.results) && same(a.blocks, b.blocks);
  }

  bool same(const Attributes::Entry& a, const Attributes::Entry& b) {
    const auto same_value = [&]<typename Kind>(const Kind& value) { return same(value, std::get<Kind>(b.second)); };
    return a.first == b.first && a.second.index() == b.second.index() && std::visit(same_value, a.second);
  }

  bool same(Value a, Value b) { return partners_[a] == b; }
  bool same(const Expr& a, const Expr& b) {
    return a.substituted([&](Value symbol) { return Expr::symbol(partners_[symbol]); }) == b;
  }
  static bool same(double a, double b) { return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b); }
  static bool same(const std::string& a, const std::string& b) { return a == b; }

  bool same_site(Site a, Site b) {
    return a_.sites.call(a) == b_.sites.call(b) && a_.sites.lines(a) == b_.sites.lines(b);
  }

  bool define(const std::vector<Value>& a, const std::vector<Value>& b) {
    return std::ranges::equal(a, b, [&](Value x, Value y) {
      partners_[x] = y;
      return a_.type(x) == b_.type(y) && a_.values[x].name == b_.values[y].name;
    });
  }

  const Graph& a_;
  const Graph& b_;
  std::vector<Value> partners_;
};

/// False if the run was refused.
bool runs(const Graph& graph, RandomGraphs& random, bool tracks) {
  std::vector<Argument> arguments;
  for (const Value parameter : graph.parameters)
    arguments.push_back({random.tensor(graph.type(parameter)), arguments.size()});
  return refusal_of([&] { interpret(graph, arguments, {.garbage = 0x7b7b7b7b, .tracks = tracks}); }).empty();
}

TEST(RandomGraphs, BothFormsKeepEverything) {
  for (int seed = 0; seed < 150; ++seed) {
    const Graph graph = RandomGraphs(seed).graph();
    ASSERT_EQ(refusal_of([&] { require_well_formed(graph); }), "") << "seed " << seed;
    const std::string text = to_text(graph), json = to_json(graph);
    const Graph by_text = from_text(text), by_json = from_json(json);
    ASSERT_TRUE(Likeness(graph, by_text).holds()) << text;
    ASSERT_TRUE(Likeness(graph, by_json).holds()) << json;
    ASSERT_EQ(to_text(by_text), text);
    ASSERT_EQ(to_json(by_json), json);
  }
}

TEST(RandomGraphs, DamagedFormsAreRefusedWithALineOrStayWellFormed) {
  int refused = 0;
  for (int seed = 0; seed < 30; ++seed) {
    RandomGraphs random(seed);
    const Graph graph = random.graph();
    for (const auto& [form, read] : {std::pair(to_text(graph), &from_text), std::pair(to_json(graph), &from_json)}) {
      for (int i = 0; i < 20; ++i) {
        const std::string damaged = random.mutated(form);
        const std::string refusal = refusal_of([&] { EXPECT_FALSE(find_flaw(read(damaged))); });
        ASSERT_TRUE(refusal.empty() || refusal.starts_with("cannot read the graph: line ")) << refusal;
        refused += refusal.empty() ? 0 : 1;
      }
    }
  }
  EXPECT_GT(refused, 600);
}

TEST(RandomGraphs, MutantsAreRefusedOrRunWithoutCrashing) {
  const char* asked = std::getenv("TILEPROBE_TEST_GRAPHS");
  const int graphs = asked != nullptr ? std::atoi(asked) : 600;
  int flawed = 0, completed = 0;
  std::set<const Operation*> reached;
  for (int seed = 0; seed < graphs; ++seed) {
    RandomGraphs random(seed);
    const Graph original = random.graph();
    for (int changes = 0; changes < 5; ++changes) {
      Graph graph = original;
      for (int i = 0; i < changes; ++i) random.mutate(graph);
      if (find_flaw(graph)) {
        ++flawed;
        continue;
      }
      bool has_run = false;
      ASSERT_NO_THROW(has_run = runs(graph, random, seed % 4 != 0)) << "seed " << seed << "\n" << to_text(graph);
      completed += has_run ? 1 : 0;
      if (has_run) walk(graph.body, [&](const Node& node) { reached.insert(node.operation); });
    }
  }
  EXPECT_GT(flawed, graphs);
  EXPECT_GT(completed, graphs);
  EXPECT_GT(reached.size(), all_operations().size() * 9 / 10);
}

}  // namespace
}  // namespace tileprobe::ir
