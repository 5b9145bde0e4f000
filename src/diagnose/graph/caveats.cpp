#include "diagnose/graph/caveats.h"

#include <map>

#include "device/graph_launch.h"
#include "diagnose/graph/outline.h"
#include "diagnose/graph/repair.h"
#include "ir/operation.h"
#include "ir/usage.h"

namespace tileprobe {
namespace {

class Caveats {
 public:
  explicit Caveats(const LaunchRecord& record) : record_(record), graph_(*record.launch.graph), outline_(graph_) {}

  void visit(const ir::Node& node) {
    // Other calls are made of these operations too, and answer for their own accuracy.
    const std::string& call = graph_.sites.call(node.site);
    if (call == "concat" && node.is("concat") && node.operands.size() == 1)
      add_unpromised(node, "concat is given one tensor", "use the tensor itself");
    if (call == "cast" && node.attributes.flag("dropped_cast")) {
      add_unpromised(node, "a cast to the type that its operand has does nothing",
                     "leave it out; to round, use pypto.round or cast to an integer type");
    }
    if (node.attributes.has("overfills")) {
      add(check::kNoPromise, node,
          {.message = "the cube tile does not fit " + node.attributes.text("overfills"),
           .label = "may be refused by the vendor's compiler",
           .fix = "make the sizes in set_cube_tile_shapes smaller"});
    }
    for (std::size_t i = 0; i < node.operands.size(); ++i)
      follow_temporary(node, outline_.owner(node.operands[i]), i == 0 && node.operation->writes_operand);
  }

  std::vector<Finding> notes;

 private:
  void add(const Check& check, const ir::Node& node, const Wording& wording) {
    notes.push_back(record_.finding(check.cause, node.site, wording));
    notes.back().evidence.emplace_back("check", std::string(check.code));
  }

  void add_unpromised(const ir::Node& node, std::string message, std::string fix) {
    add(check::kNoPromise, node,
        {.message = std::move(message), .label = "has no promised accuracy on hardware", .fix = std::move(fix)});
  }

  /// The outermost loop around a node that lies inside `outer`, or null.
  [[nodiscard]] const ir::Node* loop_within(const ir::Node* outer, const ir::Node& node) const {
    const ir::Node* found = nullptr;
    for (const ir::Node* each = outline_.parent(node); each != outer; each = outline_.parent(*each)) {
      if (each == nullptr) return nullptr;
      if (each->is("loop")) found = each;
    }
    return found;
  }

  [[nodiscard]] bool may_repeat(const ir::Node& node) const {
    for (const ir::Node* each = outline_.parent(node); each != nullptr; each = outline_.parent(*each)) {
      if (!each->is("loop")) continue;
      const ir::Attributes& bounds = each->attributes;
      const ir::Expr second = ir::Expr::make(ir::Expr::Kind::add, bounds.expr("start"), bounds.expr("step"));
      if (ir::Expr::make(ir::Expr::Kind::lt, second, bounds.expr("stop")) != ir::Expr(0)) return true;
    }
    return false;
  }

  /// Releases up to 9.1.0 gave a tensor that one inner loop hands to the next the same address in every outer
  /// iteration.
  void follow_temporary(const ir::Node& node, ir::Value value, bool writes) {
    const ir::Node* declaration = outline_.definer(value);
    if (declaration == nullptr || !declaration->is("declare") || !may_repeat(*declaration)) return;
    const ir::Node* loop = loop_within(outline_.parent(*declaration), node);
    if (loop == nullptr) return;
    if (writes) return void(writers_[value] = &node);
    const auto writer = writers_.find(value);
    if (writer == writers_.end() || loop->attributes.flag("submit_before_loop")) return;
    // The parts of an unrolled loop have one site.
    if (loop_within(outline_.parent(*declaration), *writer->second)->site == loop->site) return;
    add(check::kSharedTemporary, *loop,
        {.message = "a temporary passes from one inner loop to the next, and with CANN 9.1.0 or earlier the outer "
                    "iterations share its memory",
         .label = "may start while another outer iteration writes the temporary",
         .fix = "on those releases, give this loop submit_before_loop=True",
         .related = {
             {declaration->site, "declares it"}, {writer->second->site, "writes it"}, {node.site, "reads it"}}});
    writers_.erase(writer);
  }

  const LaunchRecord& record_;
  const ir::Graph& graph_;
  GraphOutline outline_;
  std::map<ir::Value, const ir::Node*> writers_;  // The latest write in an inner loop.
};

std::optional<Finding> result_left_behind(const LaunchRecord& record) {
  const ir::Graph& graph = *record.launch.graph;
  const ir::Usage usage(graph);
  if (std::ranges::any_of(graph.parameters, [&](ir::Value each) { return usage.is_written[each]; }))
    return std::nullopt;
  // An input may be given a new value on purpose, but one that nothing reads is an output.
  Site site = kNoSite;
  ir::walk(graph.body, [&](const ir::Node& node) {
    const auto position = shadowed_by(node, graph);
    if (position && !usage.is_read[graph.parameters[*position]]) site = node.site;
  });
  if (site == kNoSite) return std::nullopt;
  const Repair repair = write_shadowed_outputs(record);
  Finding finding = record.finding(repair.cause, site, repair.describe(site));
  finding.confirmed = true;
  finding.experiment = "the kernel never reads this argument, and writes none";
  return finding;
}

}  // namespace

std::vector<Finding> caveats_of(const LaunchRecord& record) {
  Caveats caveats(record);
  ir::walk(record.launch.graph->body, [&](const ir::Node& node) { caveats.visit(node); });
  if (auto finding = result_left_behind(record)) caveats.notes.push_back(std::move(*finding));
  return std::move(caveats.notes);
}

}  // namespace tileprobe
