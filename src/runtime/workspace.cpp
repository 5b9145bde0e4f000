#include "runtime/workspace.h"

#include <fmt/core.h>

#include "base/interval_map.h"
#include "runtime/hazards.h"

namespace tileprobe::runtime {
namespace {

constexpr std::int64_t kLargestFrame = std::int64_t{1} << 40;

/// A tensor in a frame.
struct Tenant {
  const ir::Node* declare = nullptr;
  Range bytes;
  Precedence::Calls users;
  Precedence::Calls writers;
};

void add_once(Precedence::Calls& calls, std::uint32_t call) {
  if (calls.empty() || calls.back() != call) calls.push_back(call);
}

/// Those that are written, by their first writers.
std::vector<Tenant> tenants_of(const Body& body, const ir::Graph& graph,
                               const std::function<ir::Value(ir::Value)>& owner_of) {
  std::vector<Tenant> tenants;
  std::unordered_map<ir::Value, std::size_t> by_value;
  for (const ir::Node* declare : body.workspace) {
    by_value[declare->results.front()] = tenants.size();
    tenants.push_back({declare, bytes_in_frame(*declare, graph)});
  }
  for (std::uint32_t call = 0; call < body.calls.size(); ++call) {
    for (const passes::Reach& reach : body.calls[call].routine->reaches) {
      const auto found = by_value.find(owner_of(body.calls[call].node->operands[reach.operand]));
      if (found == by_value.end()) continue;
      add_once(tenants[found->second].users, call);
      if (reach.use != passes::Use::read) add_once(tenants[found->second].writers, call);
    }
  }
  std::erase_if(tenants, [](const Tenant& tenant) { return tenant.writers.empty(); });
  std::ranges::stable_sort(tenants, {}, [](const Tenant& tenant) { return tenant.writers.front(); });
  return tenants;
}

/// Keeps the users that no other waits for at once, and the writers that wait for no other. They stand for the rest.
void keep_outermost(Tenant& tenant, const Precedence& order) {
  const Precedence::Calls writers = tenant.writers;
  std::erase_if(tenant.writers, [&](std::uint32_t writer) {
    return std::ranges::any_of(order.after(writer),
                               [&](auto other) { return std::ranges::binary_search(writers, other); });
  });
  std::unordered_set<std::uint32_t> awaited;
  for (const std::uint32_t user : tenant.users) awaited.insert(order.after(user).begin(), order.after(user).end());
  std::erase_if(tenant.users, [&](std::uint32_t user) { return awaited.contains(user); });
}

Hazard shared_workspace(const Tenant& tenant, const ir::Node& writer, const Tenant& old, const ir::Node& user) {
  const Range bytes = tenant.bytes & old.bytes;
  return {&check::kOverlap,
          tenant.declare,
          &writer,
          old.declare,
          &user,
          {.message = fmt::format("{} writes workspace that {} may still use for another tensor", describe(writer),
                                  describe(user)),
           .label = fmt::format("{} takes bytes {} to {} of the frame", describe(*tenant.declare), bytes.begin,
                                bytes.end - 1),
           .fix = "give the two tensors bytes of their own, or let the one task wait for the other",
           .related = {{old.declare->site, fmt::format("{} takes the same bytes", describe(*old.declare))}}}};
}

}  // namespace

Range bytes_in_frame(const ir::Node& declare, const ir::Graph& graph) {
  const ir::Type& type = graph.type(declare.results.front());
  if (type.space != ir::Space::global || type.is_dynamic() ||
      std::ranges::any_of(type.shape, [](std::int64_t extent) { return extent < 0; }))
    refuse_node(graph, declare, "has an address, but is not a tensor of static shape in GM");
  const auto size = static_cast<std::int64_t>(bytes_of(type.dtype, count_of(type.shape)));
  if (*type.address > kLargestFrame - size) refuse_node(graph, declare, "lies past the end of any workspace");
  if (*type.address % static_cast<std::int64_t>(bytes_of(type.dtype, 1)) != 0)
    refuse_node(graph, declare, "has an address in the middle of an element");
  return {*type.address, *type.address + size};
}

void check_workspace(Body& body, const ir::Graph& graph, const std::function<ir::Value(ir::Value)>& owner_of) {
  if (body.workspace.size() < 2) return;
  std::vector<Tenant> tenants = tenants_of(body, graph, owner_of);
  IntervalMap<const Tenant*> last;
  for (Tenant& tenant : tenants) {
    keep_outermost(tenant, body.order);
    last.visit(tenant.bytes, [&](Range, const Tenant* old) {
      if (old == nullptr || body.hazards.size() >= kMostHazardsOfOne) return;
      for (const std::uint32_t writer : tenant.writers) {
        const Precedence::Calls late = body.order.unordered(old->users, writer);
        if (late.empty()) continue;
        return body.hazards.push_back(
            shared_workspace(tenant, *body.calls[writer].node, *old, *body.calls[late.back()].node));
      }
    });
    last.assign(tenant.bytes, &tenant);
  }
}

}  // namespace tileprobe::runtime
