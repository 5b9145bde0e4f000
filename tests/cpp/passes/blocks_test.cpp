// The passes from tasks to an Execute Graph, held against checkers that look at every byte and every pair.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "base/error.h"
#include "ir/forms/text.h"
#include "ir/operation.h"
#include "ir/run/interpreter.h"
#include "ir/well_formed.h"
#include "passes/hardware.h"
#include "passes/pipeline.h"

namespace tileprobe::passes {
namespace {

using namespace ir;

constexpr std::int64_t kSide = 32;

Graph parsed(const std::string& rest) { return from_text("tileprobe_ir 1\ngraph g" + rest); }

Chip chip_with_ub(std::int64_t bytes) {
  Chip chip = find_chip("");
  chip.memories.ub = bytes;
  return chip;
}

Graph compiled(Graph graph, const Chip& chip = find_chip("")) {
  const std::vector<Pass> passes = pipeline();
  for (auto pass = std::ranges::find(passes, "SrcDstBufferMerge", &Pass::name); pass != passes.end(); ++pass) {
    graph = pass->run(std::move(graph), chip);
    require_well_formed(graph);
  }
  return graph;
}

std::vector<const Node*> nodes_named(const Graph& graph, std::string_view name) {
  std::vector<const Node*> found;
  walk(graph.body, [&](const Node& node) {
    if (node.is(name)) found.push_back(&node);
  });
  return found;
}

bool is_sync(const Node& node) { return node.is("set_flag") || node.is("wait_flag") || node.is("barrier"); }

/// One execution of a copy: the elements that it touched, as places in the memory that owns them.
struct Copy {
  std::size_t execution = 0;  ///< Of a call.
  const Node *call = nullptr, *node = nullptr;
  Value memory = 0;
  std::set<std::int64_t> elements;

  [[nodiscard]] bool conflicts_with(const Copy& other) const {
    if (memory != other.memory || (node->is("copy_in") && other.node->is("copy_in"))) return false;
    if (node->attributes.flag("atomic") && other.node->attributes.flag("atomic")) return false;
    return std::ranges::any_of(elements, [&](std::int64_t element) { return other.elements.contains(element); });
  }
};

/// Interprets a graph on fixed numbers, and notes its copies in each iteration.
class Watched : Observer {
 public:
  explicit Watched(const Graph& graph) {
    for (const Node* alias : nodes_named(graph, "alias")) owners_[alias->results[0]] = alias->operands[0];
    for (const Node* argument : nodes_named(graph, "argument"))
      indices_[argument->results[0]] = argument->attributes.integer("index");
    numbers.resize(graph.parameters.size() * kSide * kSide);
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<float>(i % 997) / 7;
    std::vector<Argument> arguments;
    for (std::size_t i = 0; i < graph.parameters.size(); ++i)
      arguments.push_back({Tensor::over(DType::f32, {kSide, kSide}, &numbers[i * kSide * kSide]), i});
    interpret(graph, arguments, {.tracks = false, .observers = {this}});
  }

  std::vector<float> numbers;
  std::vector<std::vector<Copy>> iterations{1};

 private:
  void iterating(const Node& /*loop*/, std::int64_t /*index*/) override { iterations.emplace_back(); }
  void calling(const Node& call) override { ++executions_, call_ = &call; }
  void executed(Step& step) override {
    const Node& node = step.node();
    if (!node.is("copy_in") && !node.is("copy_out")) return;
    const Value tensor = call_->operands[indices_[node.operands[0]]];
    Copy copy{executions_, call_, &node, owners_.contains(tensor) ? owners_[tensor] : tensor};
    const Shape at = step.integers("offsets"), size = node.is("copy_in") ? step.integers("shape") : step.shape(1);
    for (std::int64_t i = 0; i < size[0] * size[1]; ++i)
      copy.elements.insert((at[0] + i / size[1]) * step.shape(0)[1] + at[1] + i % size[1]);
    iterations.back().push_back(std::move(copy));
  }

  std::map<Value, Value> owners_;
  std::map<Value, std::size_t> indices_;
  const Node* call_ = nullptr;
  std::size_t executions_ = 0;
};

Range bytes_at(const Graph& graph, Value value) {
  const Type& type = graph.type(value);
  return type.address ? Range{*type.address, *type.address + bytes_on_chip(type)} : Range{};
}

/// Every tile must still own all its bytes whenever it is read.
void check_addresses(const Graph& graph, const Block& block, const Chip& chip) {
  std::map<std::pair<Space, std::int64_t>, Value> owners;
  for (const Node& node : block) {
    if (node.is("argument")) continue;
    for (const Value operand : node.operands) {
      for (std::int64_t at = bytes_at(graph, operand).begin; at < bytes_at(graph, operand).end; at += kBlockBytes)
        ASSERT_EQ((owners[{graph.type(operand).space, at}]), operand);
    }
    for (const Value result : node.results) {
      const Space space = graph.type(result).space;
      const Range bytes = bytes_at(graph, result);
      ASSERT_FALSE(bytes.empty());
      ASSERT_EQ(bytes.begin % alignment(space), 0);
      ASSERT_TRUE(space == Space::global || bytes.end <= capacity(space, chip));
      for (const Value operand : node.operands) {
        if (graph.type(operand).space != space || !bytes.overlaps(bytes_at(graph, operand))) continue;
        ASSERT_EQ(bytes.begin, bytes_at(graph, operand).begin);
        ASSERT_TRUE(node.operation->spread == Spread::elementwise || node.is("matmul"));
      }
      for (std::int64_t at = bytes.begin; at < bytes.end; at += kBlockBytes) owners[{space, at}] = result;
    }
  }
}

/// Happens-before in a function, as sets of nodes, with pipes that may each run ahead of the others.
class Synced {
 public:
  Synced(const Graph& graph, const Block& block, const Node* left_out = nullptr) {
    for (const Node& node : block) {
      if (node.is("argument")) continue;
      if (is_sync(node)) {
        follow(node, &node == left_out);
      } else {
        const std::string pipe(name(pipe_of(node, graph)));
        before[&node] = complete_[pipe];
        issued_[pipe].insert(&node);
      }
    }
    flags_are_sound &= raised_.empty();
  }

  std::map<const Node*, std::set<const Node*>> before;
  bool flags_are_sound = true;

 private:
  using Flag = std::tuple<std::string, std::string, std::int64_t>;

  void follow(const Node& sync, bool does_nothing) {
    if (sync.is("barrier")) {
      const std::string& pipe = sync.attributes.text("pipe");
      if (!does_nothing) complete_[pipe].insert(issued_[pipe].begin(), issued_[pipe].end());
      return;
    }
    const Flag flag{sync.attributes.text("from"), sync.attributes.text("to"), sync.attributes.integer("id")};
    const auto& [from, to, id] = flag;
    flags_are_sound &= from != to && id >= 0 && id < 8 && raised_.contains(flag) == sync.is("wait_flag");
    if (sync.is("set_flag")) {
      raised_[flag] = complete_[from];
      raised_[flag].insert(issued_[from].begin(), issued_[from].end());
      flags_are_sound &= !last_wait_.contains(flag) || raised_[flag].contains(last_wait_[flag]);
    } else {
      if (!does_nothing) complete_[to].merge(raised_[flag]);
      raised_.erase(flag);
      issued_[to].insert(last_wait_[flag] = &sync);
    }
  }

  std::map<std::string, std::set<const Node*>> issued_, complete_;
  std::map<Flag, std::set<const Node*>> raised_;
  std::map<Flag, const Node*> last_wait_;
};

bool meet_on_chip(const Graph& graph, const std::vector<Value>& some, const std::vector<Value>& others) {
  for (const Value a : some) {
    for (const Value b : others) {
      if (graph.type(a).space == graph.type(b).space && bytes_at(graph, a).overlaps(bytes_at(graph, b))) return true;
    }
  }
  return false;
}

bool orders_the_chip(const Graph& graph, const Synced& synced) {
  for (const auto& [later, before] : synced.before) {
    for (auto entry = synced.before.begin(); entry->first != later; ++entry) {
      const Node& earlier = *entry->first;
      if (before.contains(&earlier)) continue;
      if (meet_on_chip(graph, earlier.results, later->operands) ||
          meet_on_chip(graph, earlier.results, later->results) || meet_on_chip(graph, earlier.operands, later->results))
        return false;
    }
  }
  return synced.flags_are_sound;
}

/// Gives how many pairs of temporaries share bytes.
int check_everything(const Graph& tasks, const Graph& graph, const Chip& chip) {
  const Watched watched(graph);
  EXPECT_EQ(watched.numbers, Watched(tasks).numbers);
  std::map<const Node*, std::set<const Node*>> before;
  for (const Node* function : nodes_named(graph, "function")) {
    check_addresses(graph, function->blocks[0], chip);
    Synced synced(graph, function->blocks[0]);
    EXPECT_TRUE(orders_the_chip(graph, synced));
    before.merge(synced.before);
  }
  std::map<std::int64_t, const Node*> calls;
  for (const Node* call : nodes_named(graph, "call")) {
    calls[call->attributes.integer("id")] = call;
    for (const std::int64_t id : call->attributes.integers("after"))
      before[call].insert(before[calls.at(id)].begin(), before[calls.at(id)].end());
    for (const std::int64_t id : call->attributes.integers("after"))
      EXPECT_TRUE(before[call].insert(calls.at(id)).second) << "another dependency implies it";
  }
  std::set<std::pair<Value, Value>> sharing;
  for (const std::vector<Copy>& copies : watched.iterations) {
    for (const Copy& later : copies) {
      for (const Copy& earlier : std::span(copies.data(), &later)) {
        const bool shares =
            earlier.memory != later.memory && bytes_at(graph, earlier.memory).overlaps(bytes_at(graph, later.memory));
        if (shares) sharing.emplace(earlier.memory, later.memory);
        const bool is_ordered = earlier.execution == later.execution
                                    ? !shares && before[later.node].contains(earlier.node)
                                    : before[later.call].contains(earlier.call);
        EXPECT_TRUE(is_ordered || !(shares || earlier.conflicts_with(later)));
      }
    }
  }
  return static_cast<int>(sharing.size());
}

class RandomTasks {
 public:
  explicit RandomTasks(std::uint64_t seed) : random_(seed) {}

  std::string text() {
    std::string text = "(%x: fp32[32, 32], %y: fp32[32, 32]) {\n";
    for (int id = 0; id < 2; ++id) text += function(id);
    text += "%i = loop start=0, stop=2, step=1 {\n%j = scalar value=%i * 4 + 2\n%k = scalar value=3 - %i * %i\n";
    for (int t = 0; t < 3; ++t) text += fmt::format("%t{} = declare dtype=fp32, shape=[32, 32]\n", t);
    text += "%v = alias %t1, shape=[16, 64]\n";
    const std::string stages[] = {"%x", "%t0", "%t1", "%v", "%y", "%t2", "%y"};
    for (int id = 0; id < 6; ++id) {
      const auto tensor = [&](int usual) { return stages[below(5) == 0 ? below(7) : usual]; };
      const auto scalar = [&] { return std::vector<std::string>{"0", "5", "%i * 4", "%j", "%k"}[below(5)]; };
      text += fmt::format("call {}, {}, callee={}, scalars=[{}, {}], id={}\n", tensor(id), tensor(id + 1), below(2),
                          scalar(), scalar(), 10 - id);
    }
    return text + "}\n}\n";
  }

  /// The most bytes that are live at once, with no result in an operand's place.
  std::int64_t peak = 0;

 private:
  struct Tile {
    std::int64_t rows = 0;
    std::size_t first = 0, last = 0;
  };

  std::size_t below(std::size_t count) { return random_() % count; }

  std::string function(int id) {
    const auto named = [&](std::size_t tile) { return fmt::format("%f{}_{}", id, tile); };
    const auto place = [&] { return fmt::format("offsets=[%s{}_{} + {}, {}]", id, below(2), below(3), 8 * below(4)); };
    std::string text = fmt::format("function id={} {{\n", id);
    for (int index = 0; index < 2; ++index) {
      text += fmt::format("%g{0}_{1} = argument index={1}, dtype=fp32, rank=2\n%s{0}_{1} = argument index={1}\n", id,
                          index);
    }
    std::vector<Tile> tiles;
    constexpr std::size_t kNodes = 24;
    for (std::size_t step = 0; step < kNodes; ++step) {
      const std::size_t kind = tiles.empty() ? 0 : below(6), a = below(tiles.size() + tiles.empty());
      const std::size_t b = below(tiles.size() + tiles.empty());
      std::int64_t rows = 1 + below(7);
      if (kind > 1) tiles[a].last = step;
      if (kind == 2) {
        text += fmt::format("copy_out %g{}_{}, {}, {}, atomic={}\n", id, below(8) != 0 ? 1 : 0, named(a), place(),
                            below(2));
        continue;
      }
      text += named(tiles.size());
      if (kind <= 1) {
        text += fmt::format(" = copy_in %g{}_{}, shape=[{}, 8], {}", id, below(8) == 0 ? 1 : 0, rows, place());
      } else if (tiles[a].rows == tiles[b].rows || tiles[a].rows + tiles[b].rows <= 8) {
        const bool adds = tiles[a].rows == tiles[b].rows;
        rows = adds ? tiles[a].rows : tiles[a].rows + tiles[b].rows;
        text += fmt::format(" = {} {}, {}, axis=0", adds ? "max" : "concat", named(a), named(b));
        tiles[b].last = step;
      } else {
        rows = tiles[a].rows;
        text += " = neg " + named(a);
      }
      text += fmt::format(" : fp32[{}, 8] in ub\n", rows);
      tiles.push_back({rows, step, step});
    }
    for (std::size_t step = 0; step < kNodes; ++step) {
      std::int64_t bytes = 0;
      for (const Tile& tile : tiles) bytes += tile.first <= step && step <= tile.last ? 32 * tile.rows : 0;
      peak = std::max(peak, bytes);
    }
    return text + "}\n";
  }

  std::mt19937_64 random_;
};

TEST(Blocks, RandomTasksKeepTheirBitsAndOrderEveryConflict) {
  int spilled = 0, shared = 0;
  for (std::uint64_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomTasks random(seed);
    const Graph tasks = parsed(random.text());
    // Roomy, with no byte to spare, and with room for one node only.
    const Chip chip = chip_with_ub(seed % 3 == 0 ? kUbBytes : seed % 3 == 1 ? random.peak : 3 * 8 * 32);
    const Graph graph = compiled(tasks, chip);
    shared += check_everything(tasks, graph, chip);
    spilled += !nodes_named(graph, "clone").empty();
    EXPECT_TRUE(seed % 3 != 0 || nodes_named(graph, "clone").empty());
  }
  EXPECT_GT(spilled, 5);
  EXPECT_GT(shared, 5);
}

/// One call of a function of `%in` and `%out`.
std::string one_task(const std::string& nodes) {
  return "(%x: fp32[32, 32], %y: fp32[32, 32]) {\nfunction id=0 {\n%in = argument index=0, dtype=fp32, rank=2\n"
         "%out = argument index=1, dtype=fp32, rank=2\n" +
         nodes + "}\ncall %x, %y, callee=0, scalars=[], id=0\n}\n";
}

Graph row_by_row(int rows) {
  std::string nodes;
  for (int row = 0; row < rows; ++row) {
    nodes += fmt::format(
        "%a{0} = copy_in %in, shape=[1, 32], offsets=[{0}, 0] : fp32[1, 32] in ub\n"
        "%b{0} = neg %a{0} : fp32[1, 32] in ub\n%c{0} = abs %b{0} : fp32[1, 32] in ub\n"
        "copy_out %out, %c{0}, offsets=[{0}, 0]\n",
        row);
  }
  return parsed(one_task(nodes));
}

TEST(Blocks, HoistsLoadsAsFarAsFitsAndReusesBuffers) {
  for (const std::int64_t buffers : {1, 2}) {
    const Chip chip = chip_with_ub(buffers * 128);
    const Graph graph = compiled(row_by_row(12), chip);
    check_everything(row_by_row(12), graph, chip);
    EXPECT_TRUE(nodes_named(graph, "clone").empty());
    const auto loads = nodes_named(graph, "copy_in"), stores = nodes_named(graph, "copy_out");
    const Synced synced(graph, graph.body[0].blocks[0]);
    EXPECT_EQ(synced.before.at(loads[1]).contains(stores[0]), buffers == 1);
  }
}

TEST(Blocks, NoSyncCanBeLeftOut) {
  for (const std::int64_t bytes : {std::int64_t{256}, kUbBytes}) {
    const Graph graph = compiled(row_by_row(16), chip_with_ub(bytes));
    const Block& block = graph.body[0].blocks[0];
    EXPECT_TRUE(orders_the_chip(graph, Synced(graph, block)));
    EXPECT_GE(nodes_named(graph, "wait_flag").size(), 32U);
    for (const Node& node : block) {
      if (!node.is("wait_flag") && !node.is("barrier")) continue;
      EXPECT_FALSE(orders_the_chip(graph, Synced(graph, block, &node))) << &node - block.data();
    }
  }
}

TEST(Blocks, PlacesLargeTilesFirstBeforeItSpills) {
  // In the order of the text, %b would lie in the middle and leave no gap for %c.
  const Graph tasks = parsed(one_task(R"(%a = copy_in %in, shape=[1, 8], offsets=[0, 0] : fp32[1, 8] in ub
      %b = permute %a, axes=[1, 0] : fp32[8, 1] in ub
      %c = expand %b, shape=[8, 2] : fp32[8, 2] in ub
      copy_out %out, %c, offsets=[0, 0]
  )"));
  const Graph graph = compiled(tasks, chip_with_ub(96));
  check_everything(tasks, graph, chip_with_ub(96));
  EXPECT_TRUE(nodes_named(graph, "clone").empty());
  EXPECT_THROW(compiled(tasks, chip_with_ub(64)), InputError);
}

TEST(Blocks, ANarrowerResultFreesTheRestOfItsOperand) {
  const Graph tasks = parsed(one_task(R"(%a = copy_in %in, shape=[2, 32], offsets=[0, 0] : fp32[2, 32] in ub
      %h = cast %a, dtype=fp16 : fp16[2, 32] in ub
      %b = copy_in %in, shape=[1, 32], offsets=[2, 0] : fp32[1, 32] in ub
      copy_out %out, %b, offsets=[2, 0]
      %n = neg %h : fp16[2, 32] in ub
  )"));
  const Graph graph = compiled(tasks, chip_with_ub(256));
  check_everything(tasks, graph, chip_with_ub(256));
  EXPECT_TRUE(nodes_named(graph, "clone").empty());
}

TEST(Blocks, AChainOfProductsAccumulatesInOnePlace) {
  std::string nodes;
  for (int k = 0; k < 4; ++k) {
    nodes += fmt::format(
        "%l{0} = copy_in %in, shape=[16, 8], offsets=[0, {1}] : fp32[16, 8] in l1\n"
        "%r{0} = copy_in %in, shape=[8, 16], offsets=[{1}, 0] : fp32[8, 16] in l1\n"
        "%a{0} = view %l{0}, shape=[16, 8], offsets=[0, 0] : fp32[16, 8] in l0a\n"
        "%b{0} = view %r{0}, shape=[8, 16], offsets=[0, 0] : fp32[8, 16] in l0b\n"
        "%c{0} = matmul %a{0}, %b{0}{2}, dtype=fp32 : fp32[16, 16] in l0c\n",
        k, 8 * k, k == 0 ? "" : fmt::format(", %c{}", k - 1));
  }
  const Graph tasks = parsed(one_task(nodes + "copy_out %out, %c3, offsets=[0, 0]\n"));
  const Graph graph = compiled(tasks);
  check_everything(tasks, graph, find_chip(""));
  const auto products = nodes_named(graph, "matmul");
  for (const Node* product : products) EXPECT_EQ(graph.type(product->results[0]).address, 0);
  // The second factors are loaded while the first are multiplied.
  const Synced synced(graph, graph.body[0].blocks[0]);
  EXPECT_FALSE(synced.before.at(nodes_named(graph, "view")[3]).contains(products[0]));
}

/// Calls of functions that move a tile of 1 by 8 from one place to another; the second adds.
std::string moves(const std::string& body) {
  std::string text = "(%x: fp32[32, 32], %y: fp32[32, 32]) {\n";
  for (int id = 0; id < 2; ++id) {
    text += fmt::format(R"(function id={0} {{
        %in{0} = argument index=0, dtype=fp32, rank=2
        %out{0} = argument index=1, dtype=fp32, rank=2
        %a{0} = argument index=0
        %b{0} = argument index=1
        %c{0} = argument index=2
        %d{0} = argument index=3
        %t{0} = copy_in %in{0}, shape=[1, 8], offsets=[%a{0}, %b{0}] : fp32[1, 8] in ub
        copy_out %out{0}, %t{0}, offsets=[%c{0}, %d{0}], atomic={0}
      }}
    )",
                        id);
  }
  return text + body + "}\n";
}

std::vector<Shape> dependencies(const Graph& graph) {
  std::vector<Shape> all;
  for (const Node* call : nodes_named(graph, "call")) all.push_back(call->attributes.integers("after"));
  return all;
}

TEST(Blocks, CallsWaitOnlyForWhatTheyMayMeet) {
  const Graph graph = compiled(parsed(moves(R"(%i = loop start=0, stop=2, step=1 {
      %next = scalar value=(%i + 1) * 2
      %other = scalar value=%i * %i
      %t = declare dtype=fp32, shape=[4, 16]
      %v = alias %t, shape=[8, 8]
      call %x, %y, callee=0, scalars=[0, 0, %i * 2, 0], id=0
      call %x, %y, callee=0, scalars=[0, 0, %next, 0], id=1
      call %x, %y, callee=0, scalars=[0, 0, %other, 8], id=2
      call %x, %y, callee=1, scalars=[0, 0, 2 + 2 * %i, 4], id=3
      call %x, %y, callee=1, scalars=[0, 0, %next, 0], id=4
      call %x, %t, callee=0, scalars=[0, 0, 1, 0], id=5
      call %x, %t, callee=0, scalars=[0, 0, 1, 8], id=6
      call %v, %y, callee=0, scalars=[3, 0, 0, 24], id=7
    }
  )")));
  EXPECT_EQ(dependencies(graph), (std::vector<Shape>{{}, {}, {}, {1, 2}, {1}, {}, {}, {6}}));
}

TEST(Blocks, ManyWritersAndManyReadersNeedFewEdges) {
  std::string body =
      "%n = size %x, axis=0\n%t = declare dtype=fp32, shape=[%n * 4, 8]\n%v = alias %t, shape=[%n, 32]\n";
  for (int i = 0; i < 128; ++i) body += fmt::format("call %x, %t, callee=0, scalars=[0, 0, {0}, 0], id={0}\n", i);
  for (int i = 0; i < 128; ++i)
    body += fmt::format("call %v, %y, callee=0, scalars=[{0}, {1}, {0}, {1}], id={2}\n", i / 4, i % 4 * 8, 128 + i);
  const Graph tasks = parsed(moves(body)), graph = compiled(tasks);
  check_everything(tasks, graph, find_chip(""));
  std::size_t edges = 0;
  for (const Shape& after : dependencies(graph)) edges += after.size();
  EXPECT_LT(edges, 256U);
}

TEST(Blocks, OnlyABodysOwnTemporariesLieInItsWorkspace) {
  const Graph graph = compiled(parsed(moves(R"(%a = declare dtype=fp32, shape=[1, 8]
      %b = declare dtype=fp32, shape=[1, 8]
      %c = declare dtype=fp32, shape=[1, 8]
      %apart = declare dtype=fp32, shape=[1, 8]
      %kept = declare dtype=fp32, shape=[1, 8]
      call %x, %a, callee=0, scalars=[0, 0, 0, 0], id=0
      call %a, %b, callee=0, scalars=[0, 0, 0, 0], id=1
      call %b, %kept, callee=0, scalars=[0, 0, 0, 0], id=2
      call %x, %apart, callee=0, scalars=[0, 0, 0, 0], id=3
      call %kept, %c, callee=0, scalars=[0, 0, 0, 0], id=4
      %i = loop start=0, stop=2, step=1 {
        call %kept, %y, callee=0, scalars=[0, 0, %i, 0], id=5
      }
  )")));
  std::vector<std::optional<std::int64_t>> addresses;
  for (const Node* declare : nodes_named(graph, "declare"))
    addresses.push_back(graph.type(declare->results[0]).address);
  EXPECT_EQ(addresses, (std::vector<std::optional<std::int64_t>>{0, 64, 64, 128, std::nullopt}));
}

TEST(Blocks, FoldsScalarsAndMergesFunctionsThatBecomeEqual) {
  std::string text = moves(R"(%i = loop start=0, stop=2, step=1 {
      call %x, %y, callee=0, scalars=[%i, 0, %i + 4, 8], id=0
      call %x, %y, callee=0, scalars=[7, 0, 11, 8], id=1
      call %x, %y, callee=1, scalars=[%i * 2, 0, 4 + 2 * %i, 8], id=2
    }
  )");
  EXPECT_EQ(nodes_named(compiled(parsed(text)), "function").size(), 2U);
  text.replace(text.find("atomic=1"), 8, "atomic=0");
  const Graph tasks = parsed(text), graph = compiled(tasks);
  check_everything(tasks, graph, find_chip(""));
  EXPECT_EQ(nodes_named(graph, "function").size(), 1U);
  for (const Node* call : nodes_named(graph, "call")) EXPECT_EQ(call->attributes.exprs("scalars").size(), 1U);
}

}  // namespace
}  // namespace tileprobe::passes
