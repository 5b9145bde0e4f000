#include "bundle/reduce/cut.h"

#include "base/error.h"
#include "flow/evaluation.h"
#include "flow/recording.h"
#include "ir/well_formed.h"

namespace tileprobe::bundle {
namespace {
namespace cutting {

using ir::Block;
using ir::Expr;
using ir::Graph;
using ir::Node;
using ir::Value;

constexpr const char* kOutput = "cut";
constexpr std::size_t kLargestOutput = std::size_t{1} << 30;

bool computes(const Graph& graph, const Node& node) {
  return !node.results.empty() && !graph.type(node.results.front()).is_scalar && !node.is("bind") && !node.is("alias");
}

std::int64_t op_count(const Graph& graph) {
  std::int64_t count = 0;
  ir::walk(graph.body, [&](const Node& node) { count += computes(graph, node) ? 1 : 0; });
  return count;
}

const Node* last_op_at(const Graph& graph, const Location& line) {
  const Node* last = nullptr;
  const auto is_it = [&](const Location& each) {
    return each.line == line.line && line.file.ends_with("/" + each.file);
  };
  ir::walk(graph.body, [&](const Node& node) {
    if (computes(graph, node) && std::ranges::any_of(graph.sites.lines(node.site), is_it)) last = &node;
  });
  return last;
}

bool defines(const Node& node, Value value) { return std::ranges::count(node.results, value) > 0; }

/// How often a value is computed, and how large its valid part gets.
struct Measure : ir::Observer {
  Value value = 0;
  std::int64_t times = 0;
  Shape largest;

  void executed(ir::Step& step) override {
    if (!defines(step.node(), value)) return;
    ++times;
    const Shape& valid = step.result().valid;
    largest.resize(valid.size());
    std::ranges::transform(largest, valid, largest.begin(), std::ranges::max);
  }
};

/// Gives whether the block holds the value's node.
bool insert_after(Block& block, Value value, const Block& added) {
  for (auto node = block.begin(); node != block.end(); ++node) {
    if (defines(*node, value)) {
      block.insert(node + 1, added.begin(), added.end());
      return true;
    }
    if (std::ranges::any_of(node->blocks, [&](Block& inner) { return insert_after(inner, value, added); })) return true;
  }
  return false;
}

Value add_output(Graph& graph, const Node& op, const Measure& measure) {
  Shape shape = measure.largest;
  const std::int64_t rows = std::exchange(shape.front(), shape.front() * measure.times);
  const Value output = graph.add_value({graph.type(measure.value).dtype, shape}, kOutput);
  graph.parameters.push_back(output);

  const Node counter = graph.make("scalar", {}, {{"value", Expr(0)}}, op.site);
  const Expr row = Expr::symbol(counter.results.front());
  ir::Exprs offsets(shape.size());
  offsets.front() = row;
  insert_after(
      graph.body, measure.value,
      {graph.make("assemble", {output, measure.value}, {{"offsets", offsets}}, op.site),
       graph.make("set_scalar", {row.scalar()}, {{"value", Expr::make(Expr::Kind::add, row, rows)}}, op.site)});
  graph.body.insert(graph.body.begin(), counter);
  return output;
}

/// Drops what an output does not depend on. Inside a loop, a later node may feed the next iteration.
class Pruner {
 public:
  Pruner(Graph& graph, Value output) : is_needed_(graph.values.size()) {
    const auto writes_output = [&](const Node& top) {
      bool found = false;
      const std::span one(&top, 1);
      ir::walk(one, [&](const Node& node) { found = found || std::ranges::count(node.operands, output) > 0; });
      return found;
    };
    graph.body.erase(std::ranges::find_if(graph.body, writes_output) + 1, graph.body.end());
    need(output);
    while (std::exchange(has_grown_, false)) ir::walk(graph.body, [this](const Node& node) { spread(node); });
    prune(graph.body);
  }

  [[nodiscard]] bool needs(Value value) const { return is_needed_[value]; }

 private:
  void need(Value value) {
    has_grown_ = has_grown_ || !is_needed_[value];
    is_needed_[value] = true;
  }

  [[nodiscard]] bool is_live(const Node& node) const {
    const auto has_life = [&](const Block& block) {
      return std::ranges::any_of(block, [&](const Node& inner) { return is_live(inner); });
    };
    const bool writes = node.operation->writes_operand || node.is("set_scalar") || node.is("alias");
    return (writes && needs(node.operands.front())) || std::ranges::any_of(node.blocks, has_life) ||
           std::ranges::any_of(node.results, [&](Value result) { return needs(result); });
  }

  void spread(const Node& node) {
    if (!is_live(node)) return;
    for (const Value operand : node.operands) need(operand);
    if (node.is("alias")) need(node.results.front());
    node.attributes.for_each_symbol([&](Value scalar) { need(scalar); });
  }

  void prune(Block& block) const {
    std::erase_if(block, [&](const Node& node) { return !is_live(node); });
    for (Node& node : block) {
      node.attributes.erase("shadows");  // It counts parameters, some of which go.
      for (Block& inner : node.blocks) prune(inner);
    }
  }

  std::vector<bool> is_needed_;
  bool has_grown_ = false;
};

/// `whole` with the graph, whose last parameter is new, and with only the arguments that are needed.
Bundle repacked(const Bundle& whole, Graph graph, const Pruner& pruner) {
  Bundle cut = whole;
  cut.arguments.clear();
  cut.memories.clear();
  cut.goldens.clear();
  std::map<std::size_t, std::size_t> moved;
  for (std::size_t i = 0; i < whole.arguments.size(); ++i) {
    Argument argument = whole.arguments[i];
    if (!argument.tensor || !pruner.needs(graph.parameters[i])) continue;
    std::size_t& memory = argument.tensor->memory;
    if (moved.emplace(memory, cut.memories.size()).second) cut.memories.push_back(whole.memories[memory]);
    memory = moved[memory];
    cut.arguments.push_back(std::move(argument));
  }
  std::erase_if(graph.parameters, [&](Value parameter) { return !pruner.needs(parameter); });

  const ir::Type& type = graph.type(graph.parameters.back());
  const std::size_t bytes = bytes_of(type.dtype, Tensor::over(type.dtype, type.shape, nullptr).count());
  if (bytes > kLargestOutput) refuse("the value would take more than {} MiB", kLargestOutput >> 20);
  cut.arguments.push_back(
      {kOutput, TensorArgument{{cut.memories.size(), 0, type.dtype, type.shape}, static_cast<std::int64_t>(bytes)}});
  cut.memories.push_back({kOutput, owning(std::string(bytes, '\0'))});
  ir::require_well_formed(graph);
  cut.graph = std::make_shared<const Graph>(std::move(graph));
  return cut;
}

Bundle with_exact_golden(Bundle cut, const Bundle& whole, const Workshop& workshop) {
  flow::Recording& recording = flow::start_recording();
  const Replay replay(cut, workshop);
  const std::size_t memory = cut.memories.size() - 1;
  const ir::Type& type = cut.graph->type(cut.graph->parameters.back());
  const Tensor actual = Tensor::over(type.dtype, type.shape, replay.data(memory));
  const flow::Ids ids = recording.ids_of(actual);
  if (!recording.tape.is_full()) {
    const flow::Evaluation exact(
        recording.tape, [](const flow::Event&, flow::Recipe& recipe) { flow::widen(recipe); }, ids);
    const auto values = std::make_shared<const std::vector<double>>(exact.values(ids));
    Tolerance tolerance =
        whole.goldens.empty() ? default_tolerance(type.dtype, type.dtype) : whole.goldens[0].tolerance;
    tolerance.equal_nan = false;
    cut.goldens.push_back({{memory, 0, type.dtype, type.shape},
                           actual.strides,
                           Tensor::over(DType::f64, type.shape, values->data(), values),
                           tolerance});
  }
  flow::stop_recording();
  return replay.hashed(std::move(cut));
}

}  // namespace cutting
}  // namespace

std::optional<Cut> cut_after_fault(const Bundle& whole, const Report& report, const Workshop& workshop) {
  using namespace cutting;
  const std::optional<Location> line = report.findings.empty() ? std::nullopt : report.findings.front().location;
  const Node* op = whole.graph && line ? last_op_at(*whole.graph, *line) : nullptr;
  if (op == nullptr || !line) return std::nullopt;
  Measure measure;
  measure.value = op->results.front();
  const Replay replay(whole, workshop, {&measure});
  if (measure.largest.empty() || std::ranges::count(measure.largest, 0) > 0) return std::nullopt;

  Graph graph = *whole.graph;
  const Pruner pruner(graph, add_output(graph, *op, measure));
  const std::int64_t kept = op_count(graph);
  if (kept == op_count(*whole.graph)) return std::nullopt;
  return Cut{with_exact_golden(repacked(whole, std::move(graph), pruner), whole, workshop),
             fmt::format("{} of the graph's {} ops, with the value of `{}` at line {} as the output", kept,
                         op_count(*whole.graph), op->operation->name, line->line)};
}

}  // namespace tileprobe::bundle
