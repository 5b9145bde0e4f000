#include "runtime/program.h"

#include "base/error.h"
#include "passes/bodies.h"
#include "runtime/hazards.h"
#include "runtime/workspace.h"

namespace tileprobe::runtime {
namespace {

using Waits = std::vector<Precedence::Calls>;

/// Whether `from` waits for `wanted`, by way of any others.
bool waits_for(const Waits& waits, std::uint32_t from, std::uint32_t wanted) {
  std::vector<bool> is_seen(waits.size());
  for (Precedence::Calls open{from}; !open.empty();) {
    const std::uint32_t call = open.back();
    open.pop_back();
    if (call == wanted) return true;
    if (is_seen[call]) continue;
    is_seen[call] = true;
    open.insert(open.end(), waits[call].begin(), waits[call].end());
  }
  return false;
}

Hazard endless_wait(const ir::Node& call, const ir::Node& awaited) {
  return {&check::kDeadlock,
          &call,
          &call,
          &awaited,
          &awaited,
          {.message = &call == &awaited
                          ? describe(call) + " waits for itself"
                          : fmt::format("{0} waits for {1}, which waits for {0}", describe(call), describe(awaited)),
           .label = "never becomes ready",
           .fix = "let `after` name only calls that come earlier in the body",
           .related = {{awaited.site, "is waited for"}}}};
}

class Planner {
 public:
  Planner(Program& program, const ir::Graph& graph, const ir::Usage& usage, const Options& options)
      : program_(program), graph_(graph), usage_(usage), options_(options) {}

  void plan(const ir::Block& block) {
    for (const ir::Node& node : block) {
      if (passes::parts_bodies(node, usage_)) end_body();
      if (node.is("function")) {
        program_.routines.try_emplace(&node, node, graph_, usage_, options_);
        continue;
      }
      if (!node.is("call") && !passes::is_control(node)) refuse_node(graph_, node, "lies in no task");
      if (node.is("alias")) owners_[node.results.front()] = owner_of(node.operands.front());
      if (node.is("call") || node.is("element") || node.is("set_element")) check_operands(node);
      program_.reads_results |= node.is("element") && passes::parts_bodies(node, usage_);
      if (node.is("call")) add_call(node);
      if (node.is("declare") && graph_.type(node.results.front()).address) add_workspace(node);
      for (const ir::Block& inner : node.blocks) plan(inner);
    }
    end_body();
  }

 private:
  [[nodiscard]] ir::Value owner_of(ir::Value value) const {
    const auto found = owners_.find(value);
    return found == owners_.end() ? value : found->second;
  }

  Role& add_role(const ir::Node& node) {
    const bool opens = last_ == nullptr;
    if (opens) program_.bodies.emplace_back();
    return *(last_ = &(program_.roles[&node] = {&program_.bodies.back(), opens}));
  }

  void check_operands(const ir::Node& node) const {
    for (const ir::Value operand : node.operands) {
      if (graph_.type(operand).space != ir::Space::global)
        refuse_node(graph_, node, "takes a tensor that is not in GM");
      const auto home = homes_.find(owner_of(operand));
      if (home != homes_.end() && (last_ == nullptr || last_->body != home->second))
        refuse_node(graph_, node, "takes a tensor from the workspace of another body");
    }
  }

  void add_call(const ir::Node& node) {
    Routine& routine = program_.routines.at(&usage_.callee(node));
    const auto* core = std::get_if<std::string>(node.attributes.find("core"));
    if (core == nullptr) core = std::get_if<std::string>(routine.function.attributes.find("core"));
    if (core == nullptr || (*core != "cube" && *core != "vector"))
      refuse_node(graph_, node, "needs `core=cube` or `core=vector`");
    const bool is_cube = *core == "cube";
    if (is_cube ? routine.needs_vector : routine.needs_cube)
      refuse_node(graph_, node, fmt::format("goes to a {} core, which lacks the memories of its tiles", *core));
    Role& role = add_role(node);
    role.call = role.body->calls.size();
    role.body->calls.push_back({&node, &routine, is_cube});
  }

  void add_workspace(const ir::Node& declare) {
    Body& body = *add_role(declare).body;
    body.frame_bytes = std::max(body.frame_bytes, bytes_in_frame(declare, graph_).end);
    body.workspace.push_back(&declare);
    homes_[declare.results.front()] = &body;
  }

  void end_body() {
    if (last_ == nullptr) return;
    last_->closes = true;
    Body& body = *std::exchange(last_, nullptr)->body;
    const auto count = static_cast<std::uint32_t>(body.calls.size());
    if (options_.settled == passes::Settled::dependencies) {
      settle_order(body, waits_of(body));
    } else {
      for (std::uint32_t call = 0; call < count; ++call)
        body.order.add(call == 0 ? Precedence::Calls{} : Precedence::Calls{call - 1});
    }
    check_workspace(body, graph_, [this](ir::Value value) { return owner_of(value); });
  }

  [[nodiscard]] Waits waits_of(const Body& body) const {
    std::unordered_map<std::int64_t, std::uint32_t> by_id;
    for (const Call& call : body.calls) {
      const auto* id = std::get_if<ir::Expr>(call.node->attributes.find("id"));
      if (id == nullptr || !id->constant()) refuse_node(graph_, *call.node, "has no `id`");
      if (!by_id.emplace(*id->constant(), by_id.size()).second)
        refuse_node(graph_, *call.node, "has the `id` of another");
    }
    Waits waits;
    for (const Call& call : body.calls) {
      Precedence::Calls& after = waits.emplace_back();
      if (!call.node->attributes.has("after")) continue;
      for (const std::int64_t id : call.node->attributes.integers("after")) {
        if (!by_id.contains(id))
          refuse_node(graph_, *call.node, fmt::format("waits for task {}, which is not in its body", id));
        after.push_back(by_id[id]);
      }
    }
    return waits;
  }

  /// The run goes on without the waits that point forwards.
  void settle_order(Body& body, const Waits& waits) const {
    for (std::uint32_t call = 0; call < waits.size(); ++call) {
      Precedence::Calls earlier = waits[call];
      std::erase_if(earlier, [&](std::uint32_t other) { return other >= call; });
      for (const std::uint32_t other : waits[call]) {
        if (other < call || !body.hazards.empty()) continue;
        const ir::Node &node = *body.calls[call].node, &awaited = *body.calls[other].node;
        if (!waits_for(waits, other, call))
          refuse_node(graph_, node, fmt::format("waits for {}, which comes after it", describe(awaited)));
        body.hazards.push_back(endless_wait(node, awaited));
      }
      body.order.add(std::move(earlier));
    }
  }

  Program& program_;
  const ir::Graph& graph_;
  const ir::Usage& usage_;
  const Options& options_;
  std::unordered_map<ir::Value, ir::Value> owners_;   // Of aliases.
  std::unordered_map<ir::Value, const Body*> homes_;  // Of the tensors in a frame.
  Role* last_ = nullptr;                              // In the body that is open, if one is.
};

}  // namespace

Program::Program(const ir::Graph& graph, const ir::Usage& usage, const Options& options) {
  if (options.settled == passes::Settled::values)
    refuse("the machine cannot run `{}` before its tiles have addresses", graph.name);
  invariant(options.chip.cube_cores() > 0, "the chip has cores");
  Planner(*this, graph, usage, options).plan(graph.body);
}

}  // namespace tileprobe::runtime
