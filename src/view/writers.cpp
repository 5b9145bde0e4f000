#include "view/writers.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "diagnose/graph/writes.h"

namespace tileprobe::view {
namespace {

/// Finding a tile in a strided array takes a step for each of the array's rows.
constexpr std::int64_t kMostStridedTiles = 2048;

Ranges bytes_of_store(const Store& store) {
  Ranges bytes;
  for (std::int64_t row = 0, at = store.begin; row < store.rows; ++row, at += store.row_stride)
    append(bytes, {at, at + store.row_bytes});
  return as_set(std::move(bytes));
}

Ranges bytes_of_box(const GraphWrite& write, std::int64_t origin, std::int64_t width) {
  Shape lines = write.box.extents;
  const std::int64_t length = lines.empty() ? 1 : std::exchange(lines.back(), 1);
  Ranges bytes;
  for (std::int64_t line = 0, count = count_of(lines); line < count; ++line) {
    const Shape place = coordinates_of(lines, line);
    std::int64_t flat = 0;
    for (std::size_t axis = 0; axis < place.size(); ++axis)
      flat = flat * write.shape[axis] + write.box.offsets[axis] + place[axis];
    append(bytes, {origin + flat * width, origin + (flat + length) * width});
  }
  return as_set(std::move(bytes));
}

class WriterList {
 public:
  WriterList(const OutputMap& map, std::int64_t most_strips) : map_(map), most_strips_(most_strips) {}

  void add_stores(const OutputMap::Part& part) {
    std::map<std::uint32_t, std::int64_t> tiles;
    for (const Store& store : part.trace().stores) {
      if (is_full()) return;
      const std::string& call = store.is_scalar ? "scalar code" : part.record->trace.sites.call(store.site);
      add(part, bytes_of_store(store), store.core, fmt::format("{}, tile {}", call, tiles[store.core]++), store.site);
    }
  }

  void add_boxes(const OutputMap::Part& part) {
    if (part.elements.empty()) return;
    const std::int64_t offset = map_.offset_of(part, part.elements.front().begin), width = bits(map_.dtype()) / 8;
    const std::optional<GraphWrites> writes = writes_around(part, offset);
    if (!writes) return;
    for (const GraphWrite& write : writes->all) {
      if (is_full()) return;
      Shape indices;
      for (const Iteration& iteration : write.iterations) indices.push_back(iteration.index);
      const std::string& call = part.record->trace.sites.call(write.node->site);
      add(part, bytes_of_box(write, offset - writes->element * width, width), -1,
          indices.empty() ? call : fmt::format("{}, at loop indices {}", call, to_string(indices)), write.node->site);
    }
  }

  [[nodiscard]] Json json() const {
    return is_full() ? Json() : Json{{"texts", texts_.all()}, {"tiles", tiles_}, {"strips", strips_}};
  }

 private:
  [[nodiscard]] bool is_full() const { return std::ssize(strips_) > most_strips_; }

  void add(const OutputMap::Part& part, const Ranges& bytes, std::int64_t core, const std::string& caption, Site site) {
    const Ranges runs = map_.elements_at(part, bytes);
    if (runs.empty()) return;
    for (std::size_t first = 0, end = 1; first < runs.size(); first = end++) {
      const std::int64_t length = runs[first].size();
      const std::int64_t stride = end < runs.size() ? runs[end].begin - runs[first].begin : length;
      while (end < runs.size() && runs[end].size() == length && runs[end].begin - runs[end - 1].begin == stride) ++end;
      strips_.push_back({tiles_.size(), runs[first].begin, length, stride, end - first});
    }
    const std::vector<Location>& lines = part.record->trace.sites.lines(site);
    const Location line = lines.empty() ? Location{} : lines.front();
    tiles_.push_back({core, texts_(readable(caption)), texts_(line.file), line.line});
  }

  const OutputMap& map_;
  std::int64_t most_strips_;
  Texts texts_;
  Json tiles_ = Json::array();
  Json strips_ = Json::array();
};

}  // namespace

Json writers_of(const OutputMap& map, std::int64_t count, std::int64_t most_strips) {
  const std::int64_t width = bits(map.dtype()) / 8;
  if (width == 0) return {};
  const Output& newest = map.unwritten();
  const bool is_strided = map.offset_of(newest, count - 1) - map.offset_of(newest, 0) != (count - 1) * width;
  WriterList list(map, is_strided ? std::min(most_strips, kMostStridedTiles) : most_strips);
  for (const OutputMap::Part& part : map.parts()) {
    if (part.record->launch.graph) {
      list.add_boxes(part);
    } else {
      list.add_stores(part);
    }
  }
  return list.json();
}

}  // namespace tileprobe::view
