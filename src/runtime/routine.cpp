#include "runtime/routine.h"

#include "base/error.h"
#include "ir/operations/bounds.h"
#include "passes/bodies.h"
#include "passes/hardware.h"
#include "runtime/cost_model.h"
#include "runtime/hazards.h"
#include "runtime/rehearsal.h"

namespace tileprobe::runtime {
namespace {

using ir::Space;

// Far past any chip, and small enough for sums of addresses and sizes.
constexpr std::int64_t kLargestAddress = std::int64_t{1} << 60;

Pipe parse_pipe(const ir::Graph& graph, const ir::Node& node, std::string_view key) {
  const std::string& text = node.attributes.text(key);
  for (std::size_t index = 0; index < kPipeCount; ++index) {
    if (name(static_cast<Pipe>(index)) == text) return static_cast<Pipe>(index);
  }
  refuse_node(graph, node, fmt::format("names the pipe `{}`, which no core has", text));
}

Command sync_command(const ir::Graph& graph, const ir::Node& node) {
  if (node.is("barrier")) {
    if (node.attributes.text("pipe") == "ALL") return {&node, Command::Kind::full_barrier};
    return {&node, Command::Kind::barrier, parse_pipe(graph, node, "pipe")};
  }
  const Event event{parse_pipe(graph, node, "from"), parse_pipe(graph, node, "to")};
  const bool sets = node.is("set_flag");
  return {&node, sets ? Command::Kind::set_flag : Command::Kind::wait_flag, sets ? event.from : event.to, event,
          node.attributes.integer("id")};
}

/// A factor that `matmul` takes transposed is turned on its way from L1.
std::optional<FractalLayout> fractals_of(const ir::Type& type, bool is_turned) {
  const std::size_t rank = type.shape.size();
  std::int64_t rows = rank > 1 ? type.shape[rank - 2] : 1, columns = rank > 0 ? type.shape.back() : 1;
  if (type.space == Space::l1) return FractalLayout::in_l1(type.dtype, rows, columns);
  if (type.space == Space::l0c) return FractalLayout::in_l0c(type.dtype, rows, columns);
  if (type.space != Space::l0a && type.space != Space::l0b) return std::nullopt;
  if (is_turned) std::swap(rows, columns);
  const auto layout =
      (type.space == Space::l0a ? FractalLayout::in_l0a : FractalLayout::in_l0b)(type.dtype, rows, columns);
  return is_turned ? layout.transposed() : layout;
}

std::optional<Box> window_of(const ir::Node& node, const ir::Graph& graph) {
  if (!node.is("view") && !node.is("copy_in")) return std::nullopt;
  const ir::Exprs& offsets = node.attributes.exprs("offsets");
  if (!std::ranges::all_of(offsets, [](const ir::Expr& offset) { return offset.constant().has_value(); }))
    return std::nullopt;
  return ir::clipped({node.attributes.integers("offsets"), graph.type(node.results.front()).shape},
                     graph.type(node.operands.front()).shape);
}

class Decoder {
 public:
  Decoder(Routine& routine, const ir::Graph& graph, const Chip& chip) : routine_(routine), graph_(graph), chip_(chip) {}

  Command decode(const ir::Node& node) {
    if (node.is("argument")) return {&node};
    if (node.is("set_flag") || node.is("wait_flag") || node.is("barrier")) return sync_command(graph_, node);
    if (passes::is_control(node) || node.is("move")) refuse_node(graph_, node, "is no instruction of a core");
    Command command{&node, Command::Kind::work, passes::pipe_of(node, graph_)};
    for (const ir::Value operand : node.operands) {
      const auto found = routine_.places.find(operand);
      if (found == routine_.places.end() && graph_.type(operand).space != Space::global)
        refuse_node(graph_, node, "takes an argument that does not lie in GM");
      command.operands.push_back(found == routine_.places.end() ? nullptr : &found->second);
    }
    if (node.operation->writes_operand && command.operands.front() != nullptr)
      refuse_node(graph_, node, "writes into a tile");
    for (const ir::Value result : node.results) {
      const Place& made = routine_.places[result] = place(node, graph_.type(result));
      command.results.push_back(&made);
      command.is_in_place |= std::ranges::any_of(command.operands, [&](const Place* operand) {
        return operand != nullptr && operand->space == made.space && operand->bytes.overlaps(made.bytes);
      });
    }
    if (!command.operands.empty() && command.operands.front() != nullptr) command.window = window_of(node, graph_);
    if (node.is("matmul")) turn_factors(node);
    return command;
  }

 private:
  Place place(const ir::Node& node, const ir::Type& type) {
    if (type.is_dynamic()) refuse_node(graph_, node, "makes a tile whose shape is not static");
    if (type.space == Space::global) {
      ++scratch_;
      return {.bytes = {scratch_, scratch_ + 1}};
    }
    if (!type.address) refuse_node(graph_, node, "makes a tile that has no address");
    (type.space == Space::ub ? routine_.needs_vector : routine_.needs_cube) = true;
    if (routine_.needs_vector && routine_.needs_cube)
      refuse_node(graph_, node, "lies in a task that uses both UB and the memories of a cube core");
    const std::int64_t address = std::min(*type.address, kLargestAddress);
    const Range bytes{address, address + passes::bytes_on_chip(type)};
    const bool exists =
        bytes.end <= passes::capacity(type.space, chip_) && address % passes::alignment(type.space) == 0;
    return {type.space, bytes, exists, fractals_of(type, false)};
  }

  void turn_factors(const ir::Node& matmul) {
    for (std::size_t side = 0; side < 2; ++side) {
      const auto found = routine_.places.find(matmul.operands[side]);
      if (found != routine_.places.end() && matmul.attributes.flag(side == 0 ? "a_trans" : "b_trans"))
        found->second.fractals = fractals_of(graph_.type(found->first), true);
    }
  }

  Routine& routine_;
  const ir::Graph& graph_;
  const Chip& chip_;
  std::int64_t scratch_ = 0;
};

}  // namespace

Routine::Routine(const ir::Node& function, const ir::Graph& graph, const ir::Usage& usage, const Options& options)
    : function(function) {
  for (const ir::Node& argument : ir::arguments_of(function.blocks.front())) {
    const ir::Value value = argument.results.front();
    (graph.type(value).is_scalar ? scalar_arguments : tensor_arguments)
        .emplace_back(value, argument.attributes.integer("index"));
  }
  Decoder decoder(*this, graph, options.chip);
  for (const ir::Node& node : function.blocks.front()) {
    Command& command = commands.emplace_back(decoder.decode(node));
    if (const auto dead = usage.dead_after.find(&node); dead != usage.dead_after.end())
      command.last_uses = dead->second;
  }
  reaches = passes::footprint(function, graph);
  const bool has_syncs = options.settled >= passes::Settled::syncs;
  hazards = rehearse(commands, graph, options.chip, has_syncs);
  cycles = estimate_cycles(commands, graph, has_syncs);
}

}  // namespace tileprobe::runtime
