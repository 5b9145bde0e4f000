#include "diagnose/graph/padding.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "device/device.h"
#include "device/graph_launch.h"
#include "diagnose/budget.h"
#include "diagnose/graph/outline.h"
#include "diagnose/graph/repair.h"
#include "diagnose/graph/search.h"
#include "diagnose/guide/likeness.h"
#include "diagnose/verdict.h"
#include "ir/usage.h"

namespace tileprobe {
namespace padding {
namespace {

constexpr std::string_view kMarked = "may_read_padding";
/// On a reduction that reads its padding. It holds the number of the operand that the reduction had before.
constexpr std::string_view kReads = "reads_padding_of";
constexpr double kLongestSearchSeconds = 20;

bool is_marked(const ir::Graph& graph, const ir::Node& node) {
  return node.attributes.has(kMarked) && !graph.type(node.operands.front()).is_dynamic();
}

/// Whether the padding of a node's result is computed from that of its operands.
bool carries_padding(const ir::Node& node) {
  return node.operation->spread == ir::Spread::elementwise || node.is("bind") || node.is("clone");
}

/// Gives the operand of each chosen reduction a twin that is valid throughout, by computing it again from padded reads.
class Reader {
 public:
  Reader(const ir::Graph& graph, std::function<bool(Site)> is_chosen)
      : graph_(graph), outline_(graph), usage_(graph), is_chosen_(std::move(is_chosen)) {
    std::vector<ir::Value> pending;
    ir::walk(graph.body, [&](const ir::Node& node) {
      if (reads(node)) pending.push_back(node.operands.front());
    });
    while (!pending.empty()) {
      const ir::Value value = pending.back();
      pending.pop_back();
      const ir::Node* node = outline_.definer(value);
      if (node == nullptr || !carries_padding(*node) || usage_.is_written[value] || graph.type(value).is_dynamic())
        continue;
      if (computed_.insert(value).second) pending.insert(pending.end(), node->operands.begin(), node->operands.end());
    }
  }

  ir::Graph read() {
    return edited(graph_, [this](const ir::Node&, ir::Node& node, ir::Graph& graph, ir::Block& before) {
      if (reads(node)) read_on(node, graph, before);
      if (node.results.size() == 1 && computed_.contains(node.results.front())) {
        std::vector<ir::Value> operands;
        for (const ir::Value operand : node.operands) operands.push_back(twin_of(operand, node.site, graph, before));
        twins_[node.results.front()] =
            append_node(graph, before, node.operation->name, std::move(operands), node.attributes, node.site);
      }
      return ir::Block{};
    });
  }

 private:
  [[nodiscard]] bool reads(const ir::Node& node) const { return is_marked(graph_, node) && is_chosen_(node.site); }

  static ir::Attributes padding_for(const Shape& shape) {
    return {{"shape", ir::Exprs(shape.begin(), shape.end())}, {"value", 0.0}};
  }

  ir::Value twin_of(ir::Value value, Site site, ir::Graph& graph, ir::Block& before) const {
    if (const auto twin = twins_.find(value); twin != twins_.end()) return twin->second;
    if (graph_.type(value).shape.empty() || graph_.type(value).is_dynamic()) return value;
    return append_node(graph, before, "pad", {value}, padding_for(graph_.type(value).shape), site);
  }

  /// Along the other axes, the valid shape stays.
  void read_on(ir::Node& node, ir::Graph& graph, ir::Block& before) const {
    const ir::Value operand = node.operands.front();
    const Shape& shape = graph_.type(operand).shape;
    ir::Exprs valid(shape.begin(), shape.end());
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (axis == node.attributes.integer("axis")) continue;
      valid[axis] =
          ir::Expr::symbol(append_node(graph, before, "valid_size", {operand}, {{"axis", ir::Expr(axis)}}, node.site));
    }
    ir::Attributes attributes = padding_for(shape);
    attributes.set("valid", std::move(valid));
    const ir::Value twin = twin_of(operand, node.site, graph, before);
    node.operands.front() = append_node(graph, before, "pad", {twin}, std::move(attributes), node.site);
    node.attributes.erase(kMarked);
    node.attributes.set(kReads, ir::Expr(static_cast<std::int64_t>(operand)));
  }

  const ir::Graph& graph_;
  GraphOutline outline_;
  ir::Usage usage_;
  std::function<bool(Site)> is_chosen_;
  std::set<ir::Value> computed_;
  std::map<ir::Value, ir::Value> twins_;
};

/// Empty unless the node reads its padding, and is as `Reader` left it.
std::optional<ir::Value> former_operand(const ir::Graph& graph, const ir::Node& node) {
  if (!node.attributes.has(kReads) || node.operands.empty()) return std::nullopt;
  const auto value = static_cast<ir::Value>(node.attributes.integer(kReads));
  const bool fits = value < graph.values.size() && graph.type(value).shape == graph.type(node.operands.front()).shape;
  return fits ? std::optional(value) : std::nullopt;
}

std::string advice_for(const ir::Node& reduction) {
  const std::string& kind = reduction.attributes.text("kind");
  if (kind == "prod") return "reduce a tile that is valid throughout: pl.part_mul puts this one onto a tile of ones";
  return fmt::format("set the padding first: pl.fillpad(..., pad_value=pl.PadValue.{})", kind == "max"   ? "min"
                                                                                         : kind == "min" ? "max"
                                                                                                         : "zero");
}

Wording wording_at(const ir::Graph& graph, Site site) {
  const GraphOutline outline(graph);
  Wording wording{.message = fmt::format("{} takes in the padding of a partly valid tile", graph.sites.call(site)),
                  .label = "reduces beyond the valid shape"};
  ir::walk(graph.body, [&](const ir::Node& node) {
    const std::optional<ir::Value> former = former_operand(graph, node);
    if (node.site != site || !(former || is_marked(graph, node))) return;
    const ir::Node* maker = outline.definer(former.value_or(node.operands.front()));
    while (maker != nullptr && carries_padding(*maker)) maker = outline.definer(maker->operands.front());
    wording.fix = advice_for(node);
    if (maker != nullptr) wording.related = {{maker->site, "leaves padding beyond its valid shape"}};
  });
  return wording;
}

/// Notes the marked reductions that meet padding.
class Meetings : public ir::Observer {
 public:
  void executed(ir::Step& step) override {
    if (step.attributes().has(kMarked) && step.valid(0)[step.axis()] < step.shape(0)[step.axis()])
      sites.insert(step.node().site);
  }

  std::set<Site> sites;
};

/// The sites whose reading alone changes an output; or all that meet padding, if only together they do.
std::set<Site> sites_that_matter(const LaunchRecord& record) {
  const ir::Graph& graph = *record.launch.graph;
  Meetings meetings;
  if (!rerun(record, graph, {.observers = {&meetings}})) return {};
  const auto matter = [&](const std::set<Site>& sites) {
    const auto result = rerun(record, Reader(graph, [&](Site site) { return sites.contains(site); }).read());
    return result && changes_an_output(record, *result);
  };
  if (meetings.sites.empty() || !matter(meetings.sites)) return {};
  std::set<Site> alone = meetings.sites;
  if (alone.size() > 1) std::erase_if(alone, [&](Site site) { return !matter({site}); });
  return alone.empty() ? meetings.sites : alone;
}

}  // namespace

ir::Graph read_at(const ir::Graph& graph, std::span<const Location> lines) {
  const auto is_chosen = [&](Site site) {
    const std::vector<Location>& own = graph.sites.lines(site);
    // A trial runs in a mirror of the test's folder, whose paths end in the real ones.
    return lines.empty() || (!own.empty() && std::ranges::any_of(lines, [&](const Location& line) {
             return own.front().line == line.line && own.front().file.ends_with(line.file);
           }));
  };
  return Reader(graph, is_chosen).read();
}

bool has_marked_reduction(const ir::Graph& graph) {
  return !sites_where(graph, [&](const ir::Node& node) { return is_marked(graph, node); }).empty();
}

std::vector<Finding> suspects() {
  std::vector<Finding> found;
  const Budget budget(kLongestSearchSeconds, 1);
  for (const auto& record : Device::instance().history()) {
    if (!record->launch.graph || !has_marked_reduction(*record->launch.graph)) continue;
    if (!budget.is_left()) break;
    for (const Site site : sites_that_matter(*record)) {
      Finding finding = record->finding(Cause::padding, site, wording_at(*record->launch.graph, site));
      if (finding.location && std::ranges::count(found, finding.location, &Finding::location) == 0)
        found.push_back(std::move(finding));
    }
  }
  return found;
}

bool fails_anew(const Report& first, const Report& again) {
  if (again.obstacles.size() > first.obstacles.size() || again.launches == 0) return false;
  if (first.verdict == Verdict::pass) return again.verdict != Verdict::pass;
  return guide::failed_comparisons(again).size() > guide::failed_comparisons(first).size();
}

Report with_hazards(Report first, std::vector<Finding> culprits, const Report& failure) {
  const auto failed = guide::failed_comparisons(failure);
  for (Finding& finding : culprits) {
    finding.message = fmt::format(
        "{} meets padding, and the test passes only because this toolchain stops at the valid shape, which the "
        "language does not promise",
        finding.message.substr(0, finding.message.find(' ')));
    finding.label = "may reduce beyond the valid shape";
    finding.confirmed = true;
    finding.experiment = fmt::format("with the padding read, as by --padding read, {}",
                                     failed.empty() ? "the test fails" : headline(failed.front()->comparison));
    finding.evidence.emplace_back("reading", "documented");
    first.findings.push_back(std::move(finding));
  }
  consolidate(first);
  judge(first, {.passed = first.verdict == Verdict::pass}, nullptr);
  return first;
}

}  // namespace padding

Repair skip_padding(const LaunchRecord& record) {
  const ir::Graph& graph = *record.launch.graph;
  const auto apply = [&graph](const std::vector<Site>& sites) {
    return edited(graph, [&](const ir::Node&, ir::Node& node, ir::Graph&, ir::Block&) {
      const auto former = padding::former_operand(graph, node);
      if (former && std::ranges::count(sites, node.site) > 0) node.operands.front() = *former;
      return ir::Block{};
    });
  };
  return {Cause::padding,
          sites_where(graph, [&](const ir::Node& node) { return padding::former_operand(graph, node).has_value(); }),
          apply, [&graph](Site site) { return padding::wording_at(graph, site); },
          "the reduction stopping at the valid shape"};
}

}  // namespace tileprobe
