#include "device/graph_launch.h"

#include <utility>

#include "base/error.h"
#include "device/bystander.h"
#include "device/device.h"
#include "device/graph_flow.h"
#include "device/iteration_races.h"
#include "device/task_races.h"
#include "ir/usage.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kTellingPoisonBytes = 16;

// An empty tensor may have no address, and still needs a region.
std::byte nowhere;

/// An output whose name is given away may be only read, and is still what the test compares.
void keep_shadowed_outputs(LaunchRecord& record) {
  const ir::Graph& graph = *record.launch.graph;
  ir::walk(graph.body, [&](const ir::Node& node) {
    const auto position = shadowed_by(node, graph);
    if (!position) return;
    LaunchTensor& tensor = record.tensors[record.region_of(record.launch.arguments[*position])];
    tensor.after = tensor.before;
  });
}

/// What still holds the poison of fresh memory starts as unwritten.
void taint_unwritten(LaunchTensor& tensor, std::int32_t region, std::uint32_t poison) {
  const std::int64_t size = tensor.addresses().size();
  // A copy of fresh memory, as `empty(...).npu()` is, lies at an address that was never poisoned.
  const Range start{0, std::min(size, kTellingPoisonBytes)};
  tensor.may_be_unwritten |= size > kWordBytes && find_word(tensor.data, start, poison) == Ranges{start};
  if (!tensor.may_be_unwritten) return;
  Ranges inherited;
  for (const auto& [range, origin] : tensor.inherited) inherited.push_back(range);
  for (const Range run : subtract(find_word(tensor.data, {0, size}, poison), as_set(inherited))) {
    if (!is_poison_by_chance(run, size))
      tensor.inherited.emplace_back(run, Origin{.kind = Origin::Kind::unwritten_gm, .region = region});
  }
}

/// `memories` holds where each of the record's tensors lies in this run.
Trace interpret_on(const LaunchRecord& record, const ir::Graph& graph, std::span<std::byte* const> memories,
                   const RerunOptions& options, const Route& route = {}) {
  std::vector<ir::Argument> arguments;
  for (const GmArgument& passed : record.launch.arguments) {
    const std::size_t region = record.region_of(passed);
    const std::int64_t offset = passed.data - record.tensors[region].data;
    ir::Argument argument{Tensor::over(*passed.dtype, passed.shape, memories[region] + offset), region, offset};
    for (const auto& [range, origin] : record.tensors[region].inherited) {
      const Range own =
          Range{range.begin - offset, range.end - offset} & Range{0, static_cast<std::int64_t>(passed.bytes)};
      if (options.tracks && !own.empty()) argument.taints.emplace_back(own, origin);
    }
    arguments.push_back(std::move(argument));
  }
  const ir::RunOptions run_options{.garbage = options.garbage.value_or(poison_word(record.options.seed)),
                                   .tracks = options.tracks,
                                   .observers = options.observers,
                                   .may_go_on = device_may_go_on,
                                   .order = record.options.seed};
  Trace trace = route ? route(arguments, run_options) : ir::interpret(graph, arguments, run_options);
  trace.regions.resize(record.tensors.size());
  return trace;
}

/// The memory that each tensor starts a rerun with. Only what changes is copied.
std::vector<Snapshot> starting_memories(const LaunchRecord& record, const ir::Graph& graph,
                                        std::optional<std::uint32_t> garbage) {
  std::vector<Snapshot> memories;
  for (const LaunchTensor& tensor : record.tensors) memories.push_back(tensor.before);
  const auto own_copy = [&](std::size_t region) {
    const LaunchTensor& tensor = record.tensors[region];
    if (memories[region] == tensor.before) memories[region] = snapshot_of(tensor.before.get(), tensor.bytes);
    return memories[region].get();
  };
  const ir::Usage usage(graph);
  for (std::size_t i = 0; i < graph.parameters.size(); ++i) {
    if (usage.is_written[graph.parameters[i]]) own_copy(record.region_of(record.launch.arguments[i]));
  }
  for (std::size_t region = 0; garbage && region < memories.size(); ++region) {
    for (const auto& [range, origin] : record.tensors[region].inherited) {
      if (origin.is_undefined()) fill_with_word(own_copy(region) + range.begin, range.size(), *garbage);
    }
  }
  return memories;
}

/// Each launch adds atomically in an order of its own. Its number goes into the graph, so that a bundle keeps it.
std::shared_ptr<const ir::Graph> with_own_order(std::shared_ptr<const ir::Graph> graph) {
  static std::int64_t launches = 0;
  const auto lacks_order = [](const ir::Node& node) {
    return node.attributes.has("unordered") && !node.attributes.has("launch");
  };
  bool is_open = false, adds = false;
  ir::walk(graph->body, [&](const ir::Node& node) {
    is_open = is_open || lacks_order(node);
    adds = adds || node.attributes.has("atomic");
  });
  if (!is_open || !adds) return graph;
  const auto own = std::make_shared<ir::Graph>(*graph);
  ir::walk(own->body, [&](ir::Node& node) {
    if (lacks_order(node)) node.attributes.set("launch", ir::Expr(launches));
  });
  ++launches;
  return own;
}

class InterpretedGraph : public Executable {
 public:
  InterpretedGraph(std::vector<ir::Observer*> observers, Purpose purpose, Route route)
      : purpose(purpose), observers_(std::move(observers)), route_(std::move(route)) {}

  const Purpose purpose;

  void run(LaunchRecord& record) override {
    const bool is_diagnosed = Device::instance().options().keep_history;
    // Any failed comparison may call for an experiment on the graph.
    Device::instance().keep_inputs(record);
    if (is_diagnosed) keep_shadowed_outputs(record);
    std::vector<std::byte*> memories;
    for (LaunchTensor& tensor : record.tensors) {
      if (is_diagnosed)
        taint_unwritten(tensor, static_cast<std::int32_t>(memories.size()), poison_word(record.options.seed));
      memories.push_back(tensor.data);
    }
    record_arguments(record);
    IterationRaces races(*record.launch.graph);
    // An observer keeps the iterations on one thread.
    if (is_diagnosed && IterationRaces::applies_to(*record.launch.graph)) observers_.push_back(&races);
    const std::unique_ptr<ir::Observer> task_races = is_diagnosed ? watch_task_races(*record.launch.graph) : nullptr;
    if (task_races) observers_.push_back(task_races.get());
    std::optional<GraphFlow> flow;
    if (!record.flow.tensors.empty()) observers_.push_back(&flow.emplace(record).observer());
    record.trace = interpret_on(
        record, *record.launch.graph, memories,
        {.tracks = is_diagnosed || flow || !bystanders().empty(), .observers = std::exchange(observers_, {})},
        std::exchange(route_, {}));
    if (flow) flow->hand_back();
  }

  [[nodiscard]] std::vector<Snapshot> replay(const LaunchRecord& record,
                                             const Intervention& intervention) const override {
    std::optional<Rerun> again = rerun(record, *record.launch.graph, {.garbage = intervention.garbage});
    return again ? std::move(again->tensors) : std::vector<Snapshot>{};
  }

 private:
  std::vector<ir::Observer*> observers_;
  Route route_;
};

}  // namespace

bool device_may_go_on() {
  const Device& device = Device::instance();
  if (device.options().poll) device.options().poll();
  return device.seconds_left() > 0;
}

Launch launch_of(std::shared_ptr<const ir::Graph> graph, std::span<const GraphArgument> arguments,
                 std::vector<ir::Observer*> observers, std::optional<Location> location, Purpose purpose, Route route) {
  if (arguments.size() != graph->parameters.size())
    refuse("`{}` takes {} tensors, and is given {}", graph->name, graph->parameters.size(), arguments.size());
  Launch launch{.kernel = graph->name,
                .executable = std::make_shared<InterpretedGraph>(std::move(observers), purpose, std::move(route)),
                .location = std::move(location)};
  const ir::Usage usage(*graph);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Tensor& tensor = arguments[i].tensor;
    std::string name = graph->values[graph->parameters[i]].name;
    if (name.empty()) name = fmt::format("argument {}", i + 1);
    if (!tensor.contiguous()) refuse("`{}` of `{}` is not contiguous", name, graph->name);
    if (usage.is_written[graph->parameters[i]] && !arguments[i].writable)
      refuse("`{}` writes `{}`, which is read-only", graph->name, name);
    launch.arguments.push_back({.name = std::move(name),
                                .data = tensor.count() == 0 ? &nowhere : mutable_data(tensor),
                                .bytes = bytes_of(tensor.dtype, tensor.count()),
                                .dtype = tensor.dtype,
                                .shape = tensor.shape,
                                .writable = arguments[i].writable});
  }
  launch.graph = with_own_order(std::move(graph));
  return launch;
}

bool is_rehearsal(const Launch& launch) {
  const auto* graph = dynamic_cast<const InterpretedGraph*>(launch.executable.get());
  return graph != nullptr && graph->purpose == Purpose::rehearsal;
}

std::optional<std::size_t> shadowed_by(const ir::Node& node, const ir::Graph& graph) {
  if (!node.attributes.has("shadows") || !node.is("bind")) return std::nullopt;
  const auto position = static_cast<std::size_t>(node.attributes.integer("shadows"));
  return position < graph.parameters.size() ? std::optional(position) : std::nullopt;
}

std::optional<Rerun> rerun(const LaunchRecord& record, const ir::Graph& graph, const RerunOptions& options) {
  if (!record.is_replayable || Device::instance().seconds_left() <= 0) return std::nullopt;
  Rerun result{.tensors = starting_memories(record, graph, options.garbage)};
  std::vector<std::byte*> memories;
  for (const Snapshot& tensor : result.tensors) memories.push_back(tensor.get());
  result.trace = interpret_on(record, graph, memories, options);
  if (result.trace.ending != LaunchEnd::completed) return std::nullopt;
  return result;
}

}  // namespace tileprobe
