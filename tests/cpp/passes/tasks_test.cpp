#include <cstring>
#include <map>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "base/error.h"
#include "ir/forms/text.h"
#include "ir/run/interpreter.h"
#include "ir/well_formed.h"
#include "passes/hardware.h"
#include "passes/tasks/assign_memory_type.h"
#include "passes/tasks/generate_move_op.h"
#include "passes/tasks/graph_partition.h"
#include "passes/tasks/intra_subgraph_adapter.h"
#include "passes/tasks/subgraph_to_function.h"
#include "tensor/layout.h"

namespace tileprobe::passes {
namespace {

using namespace ir;

constexpr Graph (*kTaskPasses[])(Graph, const Chip&) = {assign_memory_type, graph_partition, intra_subgraph_adapter,
                                                        generate_move_op, subgraph_to_function};

Graph tile_graph(const std::string& rest) { return from_text("tileprobe_ir 1\ngraph kernel" + rest); }

/// The bytes of the parameters after a run on small whole numbers.
std::string outcome(const Graph& graph) {
  std::mt19937 random(1);
  std::vector<Argument> arguments;
  for (const Value parameter : graph.parameters) {
    const Tensor tensor = allocate(DType::f32, graph.type(parameter).shape);
    std::generate_n(mutable_data<float>(tensor), tensor.count(), [&] { return static_cast<float>(random() % 5) - 2; });
    arguments.push_back({tensor, arguments.size()});
  }
  interpret(graph, arguments, {.tracks = false});
  std::string bytes;
  for (const Argument& argument : arguments) bytes.append(data_as<char>(argument.tensor), argument.tensor.count() * 4);
  return bytes;
}

/// Counts the live tiles afresh, and checks that each lies in a space of its core.
void expect_task_form(const Node& function, const Graph& graph, const Chip& chip) {
  const Block& block = function.blocks.front();
  std::map<Value, std::size_t> last_use;
  for (std::size_t place = 0; place < block.size(); ++place) {
    for (const auto& values : {block[place].operands, block[place].results}) {
      for (const Value value : values) last_use[value] = place;
    }
  }
  std::set<Value> live;
  for (std::size_t place = arguments_of(block).size(); place < block.size(); ++place) {
    const Node& node = block[place];
    const bool keeps_places = node.operation->spread == Spread::elementwise || node.is("reshape") || node.is("bitcast");
    const auto gives_its_place = [&](Value operand) {
      if (node.results.empty() || last_use[operand] != place) return false;
      const Type &old = graph.type(operand), &made = graph.type(node.results[0]);
      return old.space == Space::l0c || (keeps_places && bytes_on_chip(made) <= bytes_on_chip(old));
    };
    live.insert(node.results.begin(), node.results.end());
    std::map<Space, std::int64_t> bytes;
    for (const Value tile : live) bytes[graph.type(tile).space] += bytes_on_chip(graph.type(tile));
    if (std::ranges::any_of(node.operands, gives_its_place))
      bytes[graph.type(node.results[0]).space] -= bytes_on_chip(graph.type(node.results[0]));
    for (const auto& [space, count] : bytes) {
      EXPECT_EQ(function.attributes.text("core") == "vector", space == Space::ub || space == Space::global);
      EXPECT_LE(count, space == Space::global ? count : capacity(space, chip));
    }
    std::erase_if(live, [&](Value tile) { return last_use[tile] == place; });
  }
}

/// Holds each pass to the interpreter.
Graph lowered(Graph graph, const Chip& chip = find_chip("")) {
  const std::string wanted = outcome(graph);
  for (const auto pass : kTaskPasses) {
    const Graph before = graph;
    graph = pass(std::move(graph), chip);
    require_well_formed(graph);
    if (outcome(graph) != wanted) ADD_FAILURE() << to_text(before) << "differs from\n" << to_text(graph);
  }
  for (const Node& node : graph.body) {
    if (node.is("function")) expect_task_form(node, graph, chip);
  }
  return graph;
}

int count_of_nodes(const Graph& graph, std::string_view operation) {
  int count = 0;
  walk(graph.body, [&](const Node& node) { count += node.is(operation) ? 1 : 0; });
  return count;
}

/// Tiles with tails, of every operation, between loads and stores that overlap.
class RandomTiles {
 public:
  explicit RandomTiles(unsigned seed) : random_(seed) {
    graph_ = tile_graph(R"((%x: fp32[24, 24], %y: fp32[24, 24], %out: fp32[400, 16]) {
      %flat = alias %y, shape=[12, 48]
      %i = loop start=0, stop=3, step=1 {}
    })");
    tensors_ = {graph_.parameters[0], graph_.parameters[1], graph_.body[0].results[0]};
    index_ = Expr::symbol(graph_.body[1].results[0]);
    load(Shape{4, 4});
    for (int count = 0; count < 40; ++count) {
      try {
        step();
      } catch (const InputError&) {  // The operation does not take these operands.
      }
    }
    for (std::int64_t row = 0; row < 400; row += 16) store(graph_.parameters[2], pick(tiles_), {row, 0});
  }

  Graph graph() { return graph_; }

 private:
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
  template <typename Item>
  Item pick(const std::vector<Item>& items) {
    return items[below(std::ssize(items))];
  }
  Expr small(std::int64_t limit) { return Expr::make(Expr::Kind::add, below(3) == 0 ? index_ : 0, below(limit)); }
  static Exprs exprs(const Shape& shape) { return {shape.begin(), shape.end()}; }

  Value add(std::string_view operation, std::vector<Value> operands, Attributes attributes = {}) {
    Block& block = graph_.body[1].blocks[0];
    block.push_back(graph_.make(operation, std::move(operands), std::move(attributes), kNoSite));
    for (const Value result : block.back().results) {
      const Type& type = graph_.type(result);
      const auto is_small = [](std::int64_t extent) { return extent > 0 && extent <= 8; };
      if (type.dtype == DType::f32 && type.shape.size() == 2 && std::ranges::all_of(type.shape, is_small))
        tiles_.push_back(result);
    }
    return block.back().results.empty() ? 0 : block.back().results[0];
  }

  Value load(const Shape& shape) {
    Attributes box{{"shape", exprs(shape)}, {"offsets", Exprs{small(3), small(16)}}};
    if (below(4) > 0) box.set("valid", Exprs{small(12), small(12)});
    return add("view", {pick(tensors_)}, box);
  }

  Value part(Value tile, const Shape& shape, const Shape& offsets) {
    return add("view", {tile}, {{"shape", exprs(shape)}, {"offsets", exprs(offsets)}});
  }

  void store(Value tensor, Value tile, Exprs offsets) {
    add("assemble", {tensor, tile}, {{"offsets", std::move(offsets)}, {"atomic", Expr(below(4) == 0 ? 1 : 0)}});
  }

  void product(Value start) {
    const Value a = load({4, 8}), b = load({8, 4});
    std::vector<Value> sum;
    if (below(2) == 0) sum = {below(2) == 0 ? load({1, 4}) : start};
    for (const std::int64_t k : {0, 4}) {
      const auto known = tiles_;
      sum.insert(sum.begin(), {part(a, {4, 4}, {0, k}), part(b, {4, 4}, {k, 0})});
      sum = {add("matmul", sum, {{"dtype", "fp32"}, {"a_trans", Expr(below(2))}, {"b_trans", Expr(below(2))}})};
      if (k == 0 && below(4) > 0) tiles_ = known;
      if (below(4) == 0) store(pick(tensors_), start, {small(3), small(16)});
    }
    if (below(3) > 0) return;
    tiles_.pop_back();
    add("cast", {add("cast", sum, {{"dtype", "fp16"}, {"fixpipe", Expr(1)}})}, {{"dtype", "fp32"}});
  }

  void step() {
    const Value a = tiles_.end()[-1 - below(std::min<std::int64_t>(std::ssize(tiles_), 4))], b = pick(tiles_);
    const Shape shape = graph_.type(a).shape;
    const Attributes along{{"axis", Expr(below(2))}, {"kind", "max"}, {"keepdim", Expr(1)}};
    const auto places = [&] { return add("arg_reduce", {a}, along); };
    const std::vector<std::function<void()>> steps = {
        [&] { load({4, pick<std::int64_t>({4, 4, 8})}); },
        [&] { store(pick(tensors_), a, {small(3), small(16)}); },
        [&] { add("max", {a, b}); },
        [&] { add("sub", {b, a}); },
        [&] { add("abs", {a}, {{"streams", Expr(below(2))}}); },
        [&] { product(b); },
        [&] { part(a, {1 + below(shape[0]), 2}, {below(2), below(3)}); },
        [&] { add(pick<std::string_view>({"reduce", "scan"}), {a}, along); },
        [&] { add("sort", {a}, {{"axis", Expr(1)}, {"count", Expr(2)}}); },
        [&] { add("concat", {a, b}, along); },
        [&] { add("permute", {a}, {{"axes", Exprs{1, 0}}}); },
        [&] { add("reshape", {a}, {{"shape", Exprs{shape[1], shape[0]}}, {"valid", Exprs{small(9), small(9)}}}); },
        [&] { add(pick<std::string_view>({"pad", "expand"}), {a}, {{"shape", Exprs{4, 4}}, {"value", 1.0}}); },
        [&] { add("bitcast", {add("bitcast", {a}, {{"dtype", "fp16"}})}, {{"dtype", "fp32"}}); },
        [&] { add("gather", {below(2) == 0 ? b : tensors_[1], places()}, along); },
        [&] { add("scatter", {a, a, places()}, along); },
        [&] { add("decimate", {a}, {{"axis", Expr(below(2))}, {"first", Expr(1)}, {"step", Expr(2)}}); },
        [&] { add("triangle", {a}, {{"diagonal", small(2)}, {"upper", Expr(1)}}); },
        [&] { below(2) == 0 ? add("interleave", {a, b}) : add("deinterleave", {a}); },
        [&] { add("full", {}, {{"dtype", "fp32"}, {"shape", exprs(shape)}, {"value", small(3)}}); },
        [&] {
          const Attributes count{{"dtype", "int32"}, {"count", Expr(4)}, {"start", small(4)}, {"step", Expr(1)}};
          add("index_select", {a, add("iota", {}, count)}, along);
        },
    };
    pick(steps)();
  }

  std::mt19937 random_;
  Graph graph_;
  Expr index_;
  std::vector<Value> tensors_, tiles_;
};

TEST(Tasks, KeepEveryBitOfRandomGraphsAndFitASmallChip) {
  const Chip chip{.name = "small",
                  .memories = {.ub = 1024, .l1 = 2048, .l0a = 512, .l0b = 512, .l0c = 1024, .bias = 32}};
  const char* count = std::getenv("TILEPROBE_TEST_GRAPHS");
  for (int seed = 0; seed < (count != nullptr ? std::atoi(count) : 60) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Graph graph = RandomTiles(seed).graph();
    lowered(graph, seed % 2 == 0 ? chip : find_chip(""));
  }
}

/// The text of `line` for each `{0}` from 0 to `count` - 1.
std::string for_each_tile(int count, const std::string& line) {
  std::string text;
  for (int tile = 0; tile < count; ++tile) text += fmt::format(fmt::runtime(line + "\n"), tile, tile + 1);
  return text;
}

TEST(Tasks, AnUpdateInPlaceIsOneTaskForEachTileAndOneFunction) {
  const Graph graph = lowered(tile_graph(
      "(%x: fp32[20, 8]) {\n" + for_each_tile(20, "%a{0} = view %x, shape=[1, 8], offsets=[{0}, 0], valid=[1, 8]") +
      for_each_tile(20, "%b{0} = abs %a{0}") + for_each_tile(20, "%c{0} = add %b{0}, %a{0}") +
      for_each_tile(20, "assemble %x, %c{0}, offsets=[{0}, 0]") + "}"));
  EXPECT_EQ(count_of_nodes(graph, "call"), 20);
  EXPECT_EQ(count_of_nodes(graph, "function"), 1);
  EXPECT_EQ(count_of_nodes(graph, "declare"), 0);
  EXPECT_EQ(count_of_nodes(graph, "copy_in"), 1);
  EXPECT_EQ(graph.body.back().attributes.exprs("scalars"), Exprs{19});
}

TEST(Tasks, AChainOverKIsOneTaskHoweverLong) {
  const Graph graph = lowered(tile_graph(
      "(%x: fp32[400, 16], %y: fp32[16, 16]) {\n%c0 = view %x, shape=[1, 16], offsets=[0, 0]\n" +
      for_each_tile(
          200, "%a{0} = view %x, shape=[16, 16], offsets=[{0}, 0]\n%c{1} = matmul %a{0}, %a{0}, %c{0}, dtype=fp32") +
      "assemble %y, %c200, offsets=[0, 0]\n}"));
  EXPECT_EQ(count_of_nodes(graph, "call"), 1);
  EXPECT_EQ(count_of_nodes(graph, "matmul"), 200);
}

TEST(Tasks, ALongVectorChainIsCut) {
  const Graph graph =
      lowered(tile_graph("(%x: fp32[8]) {\n%a0 = view %x, shape=[8], offsets=[0]\n" +
                         for_each_tile(1000, "%a{1} = neg %a{0}") + "assemble %x, %a1000, offsets=[0]\n}"));
  EXPECT_EQ(count_of_nodes(graph, "call"), 4);
}

TEST(Tasks, ATileThatManyTakeDoesNotTieThemTogether) {
  const Graph graph = lowered(
      tile_graph("(%x: fp32[20, 8], %y: fp32[20, 8]) {\n%w = view %x, shape=[1, 8], offsets=[0, 0]\n%e = exp %w\n" +
                 for_each_tile(20,
                               "%a{0} = view %x, shape=[1, 8], offsets=[{0}, 0], valid=[1, 8]\n%b{0} = mul %a{0}, %e\n"
                               "assemble %y, %b{0}, offsets=[{0}, 0]") +
                 "}"));
  EXPECT_EQ(count_of_nodes(graph, "call"), 21);
  EXPECT_EQ(count_of_nodes(graph, "function"), 2);
}

TEST(Tasks, AGraphOfWholeTensorsIsRefused) {
  EXPECT_THROW(assign_memory_type(tile_graph("(%x: fp32[8]) {\n%a = abs %x\n}"), find_chip("")), InputError);
}

}  // namespace
}  // namespace tileprobe::passes
