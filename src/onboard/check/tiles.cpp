#include "onboard/check/tiles.h"

#include "device/iteration_races.h"

namespace tileprobe::onboard {
namespace {

constexpr std::size_t kMostSpots = std::size_t{1} << 20;
constexpr int kMostLookalikes = 256;

/// The box's extents at the rank of a tensor, if it fits in.
std::optional<Shape> extents_in(Shape box, const Shape& tensor) {
  if (count_of(box) == count_of(tensor)) return tensor;
  while (box.size() > tensor.size()) {
    const auto unit = std::ranges::find(box, 1);
    if (unit == box.end()) return std::nullopt;
    box.erase(unit);
  }
  box.insert(box.begin(), tensor.size() - box.size(), 1);
  return std::ranges::equal(box, tensor, std::less_equal()) ? std::optional(box) : std::nullopt;
}

/// The first index of each tile: at the multiples of its extents, and at the far ends, where a tail lies.
std::vector<std::int64_t> tile_starts(const Shape& extents, const Shape& tensor) {
  std::vector<std::int64_t> starts{0};
  for (std::size_t axis = 0; axis < tensor.size(); ++axis) {
    std::vector<std::int64_t> longer;
    for (const std::int64_t start : starts) {
      for (std::int64_t at = 0; at < tensor[axis]; at += extents[axis])
        longer.push_back(start * tensor[axis] + std::min(at, tensor[axis] - extents[axis]));
    }
    starts = std::move(longer);
  }
  return starts;
}

bool is_near(double simulated, double dumped, double typical) {
  return std::abs(simulated - dumped) <= (std::abs(dumped) + typical) / 16 || !std::isfinite(dumped);
}

}  // namespace

Tiles::Tiles(const Rerun& rerun) : rerun_(rerun) {
  for (std::size_t index = 0; index < rerun.tape.events().size(); ++index) {
    const flow::Event& event = rerun.tape.events()[index];
    if (!event.operands.empty()) events_by_count_[{event.recipe.dtype, event.count}].push_back(index);
  }
}

std::span<const std::size_t> Tiles::events_like_raw(const Reading& reading) const {
  const auto found = events_by_count_.find({reading.values.dtype, reading.raw_count});
  return found == events_by_count_.end() ? std::span<const std::size_t>() : found->second;
}

const std::vector<Tiles::Spot>& Tiles::spots_of(const Tensor& box) {
  const auto [known, is_new] = spots_.try_emplace({box.dtype, box.shape});
  std::vector<Spot>& spots = known->second;
  for (auto each = rerun_.shapes.begin(); is_new && each != rerun_.shapes.end(); ++each) {
    const auto& [index, shape] = *each;
    const flow::Event& event = rerun_.tape.events()[index];
    const std::optional<Shape> extents = event.recipe.dtype == box.dtype ? extents_in(box.shape, shape) : std::nullopt;
    if (!extents || spots.size() + event.count / box.count() > kMostSpots) continue;
    std::int64_t last = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) last = last * shape[axis] + (*extents)[axis] - 1;
    for (const std::int64_t first : tile_starts(*extents, shape))
      spots.push_back(
          {index, first, {rerun_.tape.value(event.first + first), rerun_.tape.value(event.first + first + last)}});
  }
  return spots;
}

flow::Ids Tiles::ids_in(std::size_t event, const Ranges& positions) const {
  const flow::Event& whole = rerun_.tape.events()[event];
  return pick(flow::Ids({whole.first, 1, whole.count}), positions);
}

flow::Ids Tiles::ids_at(const Spot& spot, const Tensor& box) const {
  const Shape& shape = rerun_.shapes.at(spot.event);
  return ids_in(spot.event,
                runs_of(shape, {coordinates_of(shape, spot.first), extents_in(box.shape, shape).value_or(shape)}));
}

void Tiles::place(Reading& reading) {
  const Tensor& box = reading.values;
  const std::array<double, 2> ends{box.at(0), box.at(box.count() - 1)};
  const double typical = (std::abs(ends[0]) + std::abs(ends[1]) + std::abs(box.at(box.count() / 2))) / 3;
  const auto may_be = [&](double first, double last) {
    return is_near(first, ends[0], typical) && is_near(last, ends[1], typical);
  };
  double best = 0;
  int tried = 0;
  // Among equals, an output is of the operation that made its values, and an input of the last that moved them.
  const auto consider = [&](flow::Ids ids) {
    const Likeness found = likeness(rerun_.tape, ids, box);
    const double score = found.share - found.error;
    const bool wins_tie = reading.is_placed() && (ids.at(0) > reading.ids.at(0)) == reading.is_input();
    if (!found.is_alike() || score < best || (score == best && !wins_tie)) return;
    best = score;
    reading.ids = std::move(ids);
  };
  for (const std::size_t index : events_like_raw(reading)) {
    const flow::Id first = rerun_.tape.events()[index].first;
    if (may_be(rerun_.tape.value(first + reading.positions.front().begin),
               rerun_.tape.value(first + reading.positions.back().end - 1)) &&
        ++tried <= kMostLookalikes)
      consider(ids_in(index, reading.positions));
  }
  for (const Spot& spot : spots_of(box)) {
    if (may_be(spot.ends[0], spot.ends[1]) && ++tried <= 2 * kMostLookalikes) consider(ids_at(spot, box));
  }
}

std::vector<flow::Ids> Tiles::places_in(const Reading& reading, const std::set<std::size_t>& events) {
  std::vector<flow::Ids> places;
  for (const std::size_t index : events_like_raw(reading)) {
    if (events.contains(index)) places.push_back(ids_in(index, reading.positions));
  }
  for (const Spot& spot : spots_of(reading.values)) {
    if (events.contains(spot.event)) places.push_back(ids_at(spot, reading.values));
  }
  return places;
}

}  // namespace tileprobe::onboard
