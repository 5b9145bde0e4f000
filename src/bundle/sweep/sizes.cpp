#include "bundle/sweep/sizes.h"

#include <fmt/core.h>

#include <numeric>
#include <set>

#include "device/device.h"
#include "device/record.h"
#include "flow/recording.h"
#include "ir/graph.h"

namespace tileprobe::bundle {
namespace {
namespace sizing {

constexpr std::size_t kMostTiles = 2;
constexpr std::int64_t kMostGrowth = 4;
constexpr std::int64_t kAlwaysAffordable = 1 << 16;  // Elements of one tensor.

/// The boundaries along an axis, in steps of that axis.
struct Geometry {
  std::set<std::int64_t> blocks;
  std::set<std::int64_t> tiles;
  std::int64_t cores = 1;
  std::int64_t elements_per_step = 1;
};

/// The most elements that one copy moves into or out of a tensor. Only a tape knows the loads.
std::int64_t largest_copy(const LaunchRecord& record, std::size_t region) {
  std::int64_t most = 0;
  for (const Store& store : record.trace.regions[region].stores)
    most = std::max(most, store.row_bytes * store.rows * 8 / bits(record.dtype_of(region)));
  if (flow::recording() == nullptr) return most;
  for (const flow::Event& event : flow::recording()->tape.events()) {
    const bool is_its = event.label && event.label->name == record.tensors[region].name;
    if (event.role == flow::Role::load && event.place.launch == record.number && is_its)
      most = std::max(most, event.count);
  }
  return most;
}

void add_graph_tiles(const ir::Graph& graph, std::size_t position, std::size_t axis, Geometry& geometry) {
  ir::walk(graph.body, [&](const ir::Node& node) {
    if (node.operands.empty() || node.operands.front() != graph.parameters[position]) return;
    for (const char* key : {node.is("view") ? "shape" : "", "vec_tile"}) {
      const auto* extents = std::get_if<ir::Exprs>(node.attributes.find(key));
      if (extents != nullptr && axis < extents->size()) geometry.tiles.insert((*extents)[axis].constant().value_or(0));
    }
  });
}

void add_axis(const LaunchRecord& record, std::size_t position, std::size_t axis, Geometry& geometry) {
  const GmArgument& argument = record.launch.arguments[position];
  const std::size_t region = record.region_of(argument);
  const Shape& shape = argument.shape;
  const std::int64_t inner = std::reduce(shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape.end(),
                                         std::int64_t{1}, std::multiplies());
  const std::int64_t block = kBlockBytes * 8 / bits(record.dtype_of(region));
  geometry.blocks.insert(block / std::gcd(block, inner));
  geometry.elements_per_step =
      std::max(geometry.elements_per_step,
               std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()) / shape[axis]);
  if (record.launch.graph) return add_graph_tiles(*record.launch.graph, position, axis, geometry);
  geometry.cores = std::max<std::int64_t>(geometry.cores, record.launch.blocks);
  if (const std::int64_t steps = largest_copy(record, region) / inner; steps < shape[axis])
    geometry.tiles.insert(steps);
}

Geometry geometry_of(std::int64_t size) {
  Geometry geometry;
  // A size that is no axis is a factor of one, as in a flattened tensor.
  for (const bool is_whole_axis : {true, false}) {
    for (const auto& record : Device::instance().history()) {
      for (std::size_t position = 0; position < record->launch.arguments.size(); ++position) {
        const GmArgument& argument = record->launch.arguments[position];
        for (std::size_t axis = 0; argument.bytes > 0 && axis < argument.shape.size(); ++axis) {
          const std::int64_t length = argument.shape[axis];
          if (is_whole_axis ? length == size : length % size == 0) add_axis(*record, position, axis, geometry);
        }
      }
    }
    if (!geometry.blocks.empty()) break;
  }
  for (auto* steps : {&geometry.blocks, &geometry.tiles})
    std::erase_if(*steps, [](std::int64_t step) { return step < 2; });
  while (geometry.tiles.size() > kMostTiles) geometry.tiles.erase(geometry.tiles.begin());
  return geometry;
}

}  // namespace sizing
}  // namespace

std::map<std::int64_t, std::string> sizes_around(std::int64_t size) {
  using namespace sizing;
  const Geometry geometry = geometry_of(std::max<std::int64_t>(size, 1));
  const std::int64_t limit = std::max(kMostGrowth * size, kAlwaysAffordable / geometry.elements_per_step);
  std::map<std::int64_t, std::string> sizes;
  const auto add = [&](std::int64_t value, std::string why) {
    if (value >= 1 && value <= limit && value != size) sizes.emplace(value, std::move(why));
  };
  const auto around = [&](std::int64_t value, std::string_view what) {
    add(value, std::string(what));
    add(value - 1, fmt::format("{} - 1", what));
    add(value + 1, fmt::format("{} + 1", what));
  };
  add(1, "the least");
  for (const std::int64_t block : geometry.blocks) around(block, "32 bytes");
  const std::int64_t block = geometry.blocks.empty() ? 1 : *geometry.blocks.rbegin();
  for (const std::int64_t tile : geometry.tiles) {
    around(tile, "a tile");
    add(tile + block, "a tile + 32 bytes");
    add(2 * tile, "2 tiles");
    add(2 * tile + 1, "2 tiles + 1");
    if (geometry.cores == 1) continue;
    around(geometry.cores * tile, "a tile for each core");
    add(geometry.cores * tile + block, "a tile for each core + 32 bytes");
    add((geometry.cores + 1) * tile, "a tile more than cores");
  }
  if (geometry.cores > 1) {
    around(geometry.cores, "1 for each core");
    add(geometry.cores * block, "32 bytes for each core");
  }
  around(size, "as written");
  add(size / 2, "half");
  add(2 * size, "twice");
  return sizes;
}

}  // namespace tileprobe::bundle
