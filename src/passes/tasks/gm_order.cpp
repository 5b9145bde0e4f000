#include "passes/tasks/gm_order.h"

#include <algorithm>
#include <unordered_map>

#include "ir/operation.h"
#include "passes/bodies.h"
#include "passes/exprs.h"

namespace tileprobe::passes::tasks {
namespace {

/// What a grid may cost for each of its boxes: in cells, and in visits to them.
constexpr double kCellsForEachBox = 64, kVisitsForEachBox = 256;
constexpr std::int64_t kFarthestOffset = std::int64_t{1} << 61;

bool touches_gm(const ir::Node& node, const GmTensors& gm) {
  return !is_control(node) && !node.operands.empty() && gm.has(node.operands.front());
}

/// Gives the key of its frame, and sets the constant part of its box. A node that reaches far has no axes.
std::string frame_and_box(const ir::Node& node, const ir::Graph& graph, GmOrder::Access& access) {
  std::string key;
  append_key(key, std::int64_t{node.operands.front()});
  if (!node.is("view") && !node.is("assemble")) return key;
  const Shape& extents = graph.type(access.writes ? node.operands[1] : node.results[0]).shape;
  for (const ir::Expr& expr : node.attributes.exprs("offsets")) {
    const Offset offset(expr);
    append_key(key, offset.symbolic);
    access.first.push_back(std::clamp(offset.constant, -kFarthestOffset, kFarthestOffset));
    access.last.push_back(access.first.back() + std::max<std::int64_t>(extents[access.last.size()], 1));
  }
  return key;
}

/// Cell i of an axis starts at `cuts[i]`, and the last has no end.
std::pair<std::int64_t, std::int64_t> cells_between(const Shape& cuts, std::int64_t first, std::int64_t last) {
  return {std::ranges::upper_bound(cuts, first) - cuts.begin() - 1,
          std::ranges::lower_bound(cuts, last) - cuts.begin()};
}

void drop_every_other(Shape& cuts) {
  for (std::size_t i = 0; 2 * i < cuts.size(); ++i) cuts[i] = cuts[2 * i];
  cuts.resize((cuts.size() + 1) / 2);
}

}  // namespace

void Peak::join(Peak other) {
  if (other.height > height) {
    *this = other;
  } else if (other.height == height && other.holder != holder) {
    holder = kSeveral;
  }
}

GmOrder::GmOrder(const ir::Block& body, const ir::Graph& graph, const GmTensors& gm) : accesses_(body.size()) {
  std::unordered_map<ir::Value, std::size_t> written;
  for (const ir::Node& node : body) {
    if (touches_gm(node, gm) && node.operation->writes_operand)
      written.try_emplace(gm.owner(node.operands.front()), written.size());
  }
  memories_ = written.size();

  std::unordered_map<std::string, std::size_t> frames;
  std::vector<std::vector<std::size_t>> places;
  for (std::size_t place = 0; place < body.size(); ++place) {
    const ir::Node& node = body[place];
    const auto memory = touches_gm(node, gm) ? written.find(gm.owner(node.operands.front())) : written.end();
    if (memory == written.end()) continue;
    Access access{.memory = memory->second, .writes = node.operation->writes_operand};
    access.frame = frames.try_emplace(frame_and_box(node, graph, access), frames.size()).first->second;
    places.resize(frames.size());
    places[access.frame].push_back(place);
    accesses_[place] = std::move(access);
  }
  frames_.resize(places.size());
  for (std::size_t frame = 0; frame < places.size(); ++frame) lay_grid(frame, places[frame]);
}

void GmOrder::lay_grid(std::size_t frame, std::span<const std::size_t> places) {
  // Two boxes overlap only if one starts within the other, so their starts are all the cuts that are needed.
  std::vector<Shape> cuts(accesses_[places.front()]->first.size());
  for (std::size_t axis = 0; axis < cuts.size(); ++axis) {
    for (const std::size_t place : places) cuts[axis].push_back(accesses_[place]->first[axis]);
    std::ranges::sort(cuts[axis]);
    cuts[axis].erase(std::ranges::unique(cuts[axis]).begin(), cuts[axis].end());
  }
  const auto is_too_fine = [&] {
    double cells = 1, visits = 0;
    for (const Shape& axis : cuts) cells *= static_cast<double>(axis.size());
    for (const std::size_t place : places) {
      double own = 1;
      for (std::size_t axis = 0; axis < cuts.size(); ++axis) {
        const auto [first, last] =
            cells_between(cuts[axis], accesses_[place]->first[axis], accesses_[place]->last[axis]);
        own *= static_cast<double>(last - first);
      }
      visits += own;
    }
    const auto boxes = static_cast<double>(places.size());
    return cells > kCellsForEachBox * boxes || visits > kVisitsForEachBox * boxes;
  };
  while (is_too_fine()) drop_every_other(*std::ranges::max_element(cuts, {}, &Shape::size));

  for (const std::size_t place : places) {
    Access& access = *accesses_[place];
    for (std::size_t axis = 0; axis < cuts.size(); ++axis)
      std::tie(access.first[axis], access.last[axis]) =
          cells_between(cuts[axis], access.first[axis], access.last[axis]);
  }
  frames_[frame].first_cell = cells_;
  std::size_t count = 1;
  for (const Shape& axis : cuts) count *= frames_[frame].extents.emplace_back(std::ssize(axis));
  cells_ += count;
}

void GmOrder::for_each_cell(const Access& access, const std::function<void(std::size_t)>& visit) const {
  const Frame& frame = frames_[access.frame];
  for (Shape at = access.first;;) {
    std::size_t cell = 0, axis = 0;
    for (; axis < at.size(); ++axis) cell = cell * frame.extents[axis] + at[axis];
    visit(frame.first_cell + cell);
    for (; axis > 0 && ++at[axis - 1] == access.last[axis - 1]; --axis) at[axis - 1] = access.first[axis - 1];
    if (axis == 0) return;
  }
}

GmOrder::Peaks::Peaks(const GmOrder& order) : order_(order), memories_(order.memories_), cells_(order.cells_) {}

Peak GmOrder::Peaks::near(const Access& access) const {
  const Memory& memory = memories_[access.memory];
  Peak peak = memory.elsewhere;
  if (memory.top_frame != access.frame) peak.join(memory.top);
  order_.for_each_cell(access, [&](std::size_t cell) { peak.join(cells_[cell]); });
  return peak;
}

void GmOrder::Peaks::leave(const Access& access, Peak peak) {
  Memory& memory = memories_[access.memory];
  if (memory.top_frame != access.frame && peak.height > memory.top.height) {
    memory.elsewhere.join(std::exchange(memory.top, {}));
    memory.top_frame = access.frame;
  }
  (memory.top_frame == access.frame ? memory.top : memory.elsewhere).join(peak);
  order_.for_each_cell(access, [&](std::size_t cell) { cells_[cell].join(peak); });
}

}  // namespace tileprobe::passes::tasks
