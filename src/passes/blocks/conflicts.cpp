#include "passes/blocks/conflicts.h"

#include <algorithm>

#include "passes/blocks/box_history.h"

namespace tileprobe::passes::blocks {
namespace {

constexpr std::size_t kMostFrames = 8;
constexpr Range kWholeAxis{-(std::int64_t{1} << 62), std::int64_t{1} << 62};
/// Past this an offset's arithmetic may wrap, and says nothing.
constexpr std::int64_t kLargestShift = std::int64_t{1} << 60;

/// A tensor, and the base of the offsets on each axis. Within a frame, boxes are constants.
using Frame = std::pair<ir::Value, std::vector<std::size_t>>;

/// A box in `to` that holds the same elements. Axes are grouped where the two shapes hold equally many.
Extent reshaped_hull(const Extent& box, const Shape& from, const Shape& to) {
  Extent hull(to.size(), kWholeAxis);
  if (count_of(from) == 0 || count_of(from) != count_of(to)) return hull;
  for (std::size_t i = 0, j = 0; i < from.size() && j < to.size();) {
    const std::size_t first_axis = j;
    std::int64_t held = 1, wanted = 1, first = 0, last = 0;
    do {
      if (held > wanted) {
        wanted *= to[j++];
        continue;
      }
      const auto inside = [&](std::int64_t index) { return std::clamp<std::int64_t>(index, 0, from[i] - 1); };
      first = first * from[i] + inside(box[i].begin);
      last = last * from[i] + inside(box[i].end - 1);
      held *= from[i++];
    } while (held != wanted);
    for (std::size_t axis = first_axis; axis < j; ++axis) {
      wanted /= to[axis];
      hull[axis] = {first / wanted, last / wanted + 1};
      if (hull[axis].size() > 1) break;
      first %= wanted;
      last %= wanted;
    }
  }
  return hull;
}

/// The accesses to one memory.
class MemoryOrder {
 public:
  MemoryOrder(const std::vector<const GmAccess*>& accesses, const ir::Graph& graph) : graph_(graph) {
    for (const GmAccess* access : accesses) items_.push_back(item_of(*access));
    if (!number_frames()) {
      share_one_frame();
      number_frames();
    }
    std::vector<Item*> by_position;
    for (Item& item : items_) by_position.push_back(&item);
    std::ranges::sort(by_position, [](const Item* a, const Item* b) {
      return std::ranges::lexicographical_compare(a->box, b->box, {}, &Range::begin, &Range::begin);
    });
    std::vector<std::size_t> slots(frames_.size());
    for (Item* item : by_position) item->slot = slots[item->frame_number]++;
    for (const std::size_t count : slots) histories_.emplace_back(count);
  }

  void add_to(Predecessors& predecessors) {
    for (const Item& item : items_) {
      const auto [use, actor] = std::pair(item.access->use, item.access->actor);
      for (std::size_t other = 0; other < frames_.size(); ++other) {
        if (other != item.frame_number)
          histories_[other].meet_roughly(seen_from(frames_[other], item), use, actor, predecessors[actor]);
      }
      histories_[item.frame_number].meet(item.box, use, actor, predecessors[actor]);
      histories_[item.frame_number].record(item.slot, item.box, use, actor);
    }
  }

 private:
  struct Item {
    const GmAccess* access = nullptr;
    Frame frame;
    Extent box;
    std::size_t frame_number = 0, slot = 0;
  };

  [[nodiscard]] Item item_of(const GmAccess& access) const {
    const std::size_t rank = graph_.type(access.tensor).shape.size();
    Item item{&access, {access.tensor, std::vector<std::size_t>(rank)}, Extent(rank, kWholeAxis)};
    for (std::size_t axis = 0; axis < access.offsets.size(); ++axis) {
      const auto [base, shift] = access.offsets[axis];
      if (shift < -kLargestShift || shift > kLargestShift) continue;
      item.frame.second[axis] = base;
      item.box[axis] = {shift, shift + access.extents[axis]};
    }
    return item;
  }

  bool number_frames() {
    frames_.clear();
    for (Item& item : items_) {
      item.frame_number = std::ranges::find(frames_, item.frame) - frames_.begin();
      if (item.frame_number == kMostFrames) return false;
      if (item.frame_number == frames_.size()) frames_.push_back(item.frame);
    }
    return true;
  }

  /// An axis keeps its ranges only for the accesses that have the first one's base on it.
  void share_one_frame() {
    const Frame shared = items_.front().frame;
    for (Item& item : items_) {
      item.box = seen_from(shared, item);
      item.frame = shared;
    }
  }

  [[nodiscard]] Extent seen_from(const Frame& frame, const Item& item) const {
    const auto keep_where = [](Extent box, const auto& is_known) {
      for (std::size_t axis = 0; axis < box.size(); ++axis) box[axis] = is_known(axis) ? box[axis] : kWholeAxis;
      return box;
    };
    const std::vector<std::size_t>&own = item.frame.second, &others = frame.second;
    if (frame.first == item.frame.first)
      return keep_where(item.box, [&](std::size_t axis) { return own[axis] == others[axis]; });
    const ir::Type &from = graph_.type(item.frame.first), &to = graph_.type(frame.first);
    if (from.is_dynamic() || to.is_dynamic()) return Extent(to.shape.size(), kWholeAxis);
    const Extent constant = keep_where(item.box, [&](std::size_t axis) { return own[axis] == 0; });
    return keep_where(reshaped_hull(constant, from.shape, to.shape),
                      [&](std::size_t axis) { return others[axis] == 0; });
  }

  const ir::Graph& graph_;
  std::vector<Item> items_;
  std::vector<Frame> frames_;
  std::vector<BoxHistory> histories_;
};

}  // namespace

Predecessors order_of(const std::vector<GmAccess>& accesses, std::size_t actors, const ir::Graph& graph) {
  std::map<ir::Value, std::vector<const GmAccess*>> by_memory;
  for (const GmAccess& access : accesses) by_memory[access.memory].push_back(&access);
  Predecessors predecessors(actors);
  for (const auto& entry : by_memory) {
    const std::vector<const GmAccess*>& own = entry.second;
    if (own.front()->actor == own.back()->actor) continue;
    if (std::ranges::any_of(own, [&](const GmAccess* access) { return conflict(access->use, own.front()->use); }))
      MemoryOrder(own, graph).add_to(predecessors);
  }
  for (std::vector<std::size_t>& earlier : predecessors) sort_and_deduplicate(earlier);
  return predecessors;
}

void sort_and_deduplicate(std::vector<std::size_t>& places) {
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
}

}  // namespace tileprobe::passes::blocks
