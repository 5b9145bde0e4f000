#include "passes/tasks/units.h"

#include <algorithm>

#include "ir/operation.h"
#include "passes/bodies.h"
#include "passes/hardware.h"

namespace tileprobe::passes::tasks {
namespace {

using ir::Block;
using ir::Expr;
using ir::Graph;
using ir::Node;
using ir::Space;
using ir::Value;

/// A run of cheap nodes in UB has at most this many, and takes at most one part in so many of it.
constexpr int kLongestCheapRun = 4, kCheapShareOfUb = 8;

bool is_on_vector_core(const ir::Type& type) { return type.space == Space::ub || type.space == Space::global; }

/// Copies the box of a load to `aside`, through UB, in as many pieces as that takes.
void copy_in_pieces(const Node& load, const Shape& start, Shape extents, Value aside, Graph& graph, const Chip& chip,
                    Block& into) {
  const ir::Type piece{.dtype = graph.type(aside).dtype, .shape = extents, .space = Space::ub};
  if (bytes_on_chip(piece) > capacity(Space::ub, chip)) {
    const auto axis = std::ranges::find_if(extents, [](auto extent) { return extent > 1; }) - extents.begin();
    Shape middle = start, rest = extents;
    middle[axis] += extents[axis] /= 2;
    rest[axis] -= extents[axis];
    copy_in_pieces(load, start, extents, aside, graph, chip, into);
    return copy_in_pieces(load, middle, rest, aside, graph, chip, into);
  }
  ir::Exprs offsets = load.attributes.exprs("offsets"), valid = load.attributes.exprs("valid");
  for (std::size_t axis = 0; axis < start.size(); ++axis) {
    offsets[axis] = Expr::make(Expr::Kind::add, offsets[axis], start[axis]);
    valid[axis] = Expr::make(Expr::Kind::sub, valid[axis], start[axis]);
  }
  into.push_back(graph.make(
      "view", load.operands,
      {{"shape", ir::Exprs(extents.begin(), extents.end())}, {"offsets", offsets}, {"valid", valid}}, load.site));
  const Value tile = into.back().results.front();
  graph.values[tile].type = piece;
  into.push_back(
      graph.make("assemble", {aside, tile}, {{"offsets", ir::Exprs(start.begin(), start.end())}}, load.site));
}

}  // namespace

Units::Units(Block body, Block& control, Graph& graph, GmTensors& gm, const Chip& chip)
    : graph_(graph), gm_(gm), chip_(chip) {
  body_.reserve(body.size());
  for (Node& node : body) (is_control(node) ? control : body_).push_back(std::move(node));
  classify();
  std::vector<std::size_t> for_cube = overwritten_loads();
  std::erase_if(for_cube, [&](std::size_t place) { return is_on_vector_core(graph.type(body_[place].results[0])); });
  if (!for_cube.empty()) {
    copy_aside(for_cube, control);
    classify();
  }
  for (const std::size_t place : overwritten_loads()) {
    if (!is_on_vector_core(graph.type(body_[place].results[0]))) continue;
    facts_[place].is_cheap = false;
    facts_[place].latest = place;
  }
  form_units();
}

const Node* Units::cheap_maker(Value value) const {
  const auto maker = makers_.find(value);
  return maker != makers_.end() && facts_[maker->second].is_cheap ? &body_[maker->second] : nullptr;
}

void Units::classify() {
  order_.emplace(body_, graph_, gm_);
  makers_.clear();
  facts_.assign(body_.size(), {});
  struct Run {
    int length = 0;
    std::int64_t bytes = 0;
  };
  std::vector<Run> runs(body_.size());
  for (std::size_t place = 0; place < body_.size(); ++place) {
    const Node& node = body_[place];
    for (const Value result : node.results) makers_[result] = place;
    if (node.results.size() != 1) continue;
    const ir::Type& type = graph_.type(node.results.front());
    bool& is_cheap = facts_[place].is_cheap;
    runs[place] = {1, bytes_on_chip(type)};
    if (node.operands.empty() || gm_.has(node.operands.front())) {
      is_cheap = node.is("view") || node.is("full") || node.is("iota");
      continue;
    }
    const Value last = node.operands.back();
    const std::size_t source = makers_.at(last);
    if (node.is("view") && (graph_.type(last).space != type.space || !is_on_vector_core(type))) {
      is_cheap = true;
      if (is_on_vector_core(graph_.type(last))) facts_[source].is_cheap = false;  // A task must put it in GM.
    } else if (type.space == Space::l0c) {
      if (body_[source].is("matmul")) facts_[source].continued_by = place;
    } else if (!facts_[source].is_cheap) {
      is_cheap = node.is("view");
    } else if (node.is("view") || node.is("cast") || node.is("expand") || node.is("reshape")) {
      runs[place] = {runs[source].length + 1, runs[source].bytes + runs[place].bytes};
      is_cheap =
          runs[place].length <= kLongestCheapRun && runs[place].bytes <= capacity(Space::ub, chip_) / kCheapShareOfUb;
    }
  }
  for (std::size_t place = body_.size(); place-- > 0;) {
    Facts& facts = facts_[place];
    if (!facts.is_cheap) facts.latest = facts.continued_by ? facts_[*facts.continued_by].latest : place;
    for (const Value operand : body_[place].operands) {
      if (gm_.has(operand)) continue;
      std::size_t& latest = facts_[makers_.at(operand)].latest;
      latest = std::max(latest, facts.latest);
    }
  }
}

/// Those that cannot wait for their last user, since a store comes first. In the order of the text.
std::vector<std::size_t> Units::overwritten_loads() const {
  std::vector<std::size_t> loads;
  GmOrder::Peaks next_store(*order_);  // By the negative of its place.
  for (std::size_t place = body_.size(); place-- > 0;) {
    const GmOrder::Access* access = order_->access_at(place);
    if (access == nullptr) continue;
    if (access->writes) {
      next_store.leave(*access, {-static_cast<std::int64_t>(place), place});
    } else if (facts_[place].is_cheap && next_store.near(*access).height > -std::int64_t(facts_[place].latest)) {
      loads.push_back(place);
    }
  }
  std::ranges::reverse(loads);
  return loads;
}

/// A cube core cannot hand on what it has loaded. So a vector core copies the box, and the load reads that copy.
void Units::copy_aside(std::span<const std::size_t> loads, Block& control) {
  Block old = std::exchange(body_, {});
  for (std::size_t place = 0; place < old.size(); ++place) {
    Node& node = old[place];
    if (std::ranges::binary_search(loads, place)) {
      const Value aside = gm_.declare_for(node.results.front(), node.site, graph_, control);
      const Shape shape = graph_.type(aside).shape;
      copy_in_pieces(node, Shape(shape.size()), shape, aside, graph_, chip_, body_);
      node.operands = {aside};
      node.attributes.set("offsets", ir::Exprs(shape.size()));
    }
    body_.push_back(std::move(node));
  }
}

void Units::gather(Unit& unit, std::size_t place) const {
  const Node& node = body_[place];
  if (const GmOrder::Access* access = order_->access_at(place)) unit.accesses.push_back(access);
  for (const Value operand : node.operands) {
    if (gm_.has(operand)) continue;
    const std::size_t maker = makers_.at(operand);
    if (facts_[maker].is_cheap) {
      gather(unit, maker);
    } else if (facts_[maker].continued_by != place) {
      const Space from = graph_.type(operand).space;
      const bool moves = node.is("view") && (from == Space::l0c || from != graph_.type(node.results[0]).space);
      unit.inputs.push_back({facts_[maker].unit, operand, moves});
    }
  }
}

void Units::form_units() {
  std::unordered_map<std::size_t, std::vector<std::size_t>> chains;  // By the place of the last member.
  for (std::size_t place = 0; place < body_.size(); ++place) {
    if (facts_[place].is_cheap) continue;
    const std::size_t last = facts_[place].latest;
    chains[last].push_back(place);
    if (last != place) continue;
    Unit unit{.members = std::move(chains.extract(last).mapped())};
    for (const std::size_t member : unit.members) {
      facts_[member].unit = units_.size();
      gather(unit, member);
    }
    const Node& first = body_[unit.members.front()];
    unit.is_cube = first.is("matmul");
    unit.is_store = first.is("assemble");
    unit.stores_product = unit.is_store && graph_.type(first.operands[1]).space == Space::l0c;
    units_.push_back(std::move(unit));
  }
}

}  // namespace tileprobe::passes::tasks
