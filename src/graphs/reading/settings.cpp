#include "graphs/reading/settings.h"

#include <algorithm>

#include "base/error.h"
#include "graphs/vocabulary.h"

namespace tileprobe::graphs::reading {
namespace {

constexpr std::size_t kMostIterations = 4;
// Of a longer loop, only so many at each end are looked at; and so many in all.
constexpr std::int64_t kTripsAtEachEnd = 16, kMostTrips = 20'000;

/// A loop around the body, with what the body's path through it needs.
struct Enclosure {
  const model::Loop* loop = nullptr;
  std::span<const std::pair<model::Expression, bool>> conditions;
};

const model::Function* function_with(const model::File& program, std::optional<model::Magic> magic) {
  const auto found = std::ranges::find(program.functions, magic, &model::Function::magic);
  return found != program.functions.end() ? &*found : nullptr;
}

Enclosure enclosure_of(const model::File& program, const model::Function& loop, const model::Function& inner) {
  const model::Function* root = function_with(program, inner.root);
  for (const model::Loop::Path& path : loop.loop->paths) {
    const auto call = std::ranges::find(loop.operations, path.call, &model::Operation::magic);
    if (call != loop.operations.end() && call->call &&
        (call->call->callee == inner.hash || (root != nullptr && call->call->callee == root->hash)))
      return {&*loop.loop, path.conditions};
  }
  return {&*loop.loop};
}

/// The outermost first. Empty if the program lacks the body.
std::optional<std::vector<Enclosure>> enclosures_of(const model::File& program, const std::string& body) {
  const auto found = std::ranges::find(program.functions, body, &model::Function::name);
  if (found == program.functions.end()) return std::nullopt;
  std::vector<Enclosure> all;
  const model::Function* inner = &*found;
  for (int depth = 0; depth < ir::Graph::kMaxNesting; ++depth) {
    const model::Function* outer = function_with(program, inner->parent);
    if (outer == nullptr) break;
    if (outer->loop) all.insert(all.begin(), enclosure_of(program, *outer, *inner));
    inner = outer;
  }
  return all;
}

class Walk {
 public:
  explicit Walk(Setting setting) : setting_(std::move(setting)) {}

  Iterations through(std::span<const Enclosure> loops) {
    enter(loops);
    Iterations chosen;
    const std::size_t count = std::min(reached_.size(), kMostIterations);
    for (std::size_t i = 0; i < count; ++i)
      chosen.emplace_back(setting_).indices = reached_[count == 1 ? 0 : i * (reached_.size() - 1) / (count - 1)];
    return chosen;
  }

 private:
  /// A condition on a symbol that nothing defines may go either way.
  [[nodiscard]] bool may_hold(const std::pair<model::Expression, bool>& condition) const {
    Scalars scalars(setting_);
    return (scalars.integer(condition.first) != 0) == condition.second || !scalars.guessed.empty();
  }

  void enter(std::span<const Enclosure> loops) {
    if (loops.empty()) return reached_.push_back(setting_.indices);
    const auto& [loop, conditions] = loops.front();
    const Shape range = Scalars(setting_).integers({loop->begin, loop->end, loop->step});
    if (range[2] == 0 || std::ranges::any_of(range, [](auto each) { return each < INT32_MIN || each > INT32_MAX; }))
      return;
    const std::int64_t trips = (range[1] - range[0] + range[2] + (range[2] > 0 ? -1 : 1)) / range[2];
    for (std::int64_t trip = 0; trip < trips && ++trips_ < kMostTrips; ++trip) {
      if (trip == kTripsAtEachEnd) trip = std::max(trip, trips - kTripsAtEachEnd);
      setting_.indices[loop->index] = range[0] + trip * range[2];
      if (std::ranges::all_of(conditions, [&](const auto& each) { return may_hold(each); })) enter(loops.subspan(1));
    }
  }

  Setting setting_;
  std::vector<std::map<std::string, std::int64_t>> reached_;
  std::int64_t trips_ = 0;
};

/// The longest static piece that the body takes of a dynamic axis.
std::int64_t tile_in(const model::Function& function) {
  std::int64_t longest = 0;
  for (const model::Operation& operation : function.operations) {
    if (!operation.transfer || operation.inputs.empty() || operation.outputs.empty()) continue;
    const Shape &from = function.tensor(operation.inputs[0]).shape, &to = function.tensor(operation.outputs[0]).shape;
    for (std::size_t axis = 0; axis < std::min(from.size(), to.size()); ++axis) {
      if (std::min(from[axis], to[axis]) < 0) longest = std::max({longest, from[axis], to[axis]});
    }
  }
  return longest;
}

std::int64_t tile_of(const BodyDump& dump) {
  std::int64_t longest = 0;
  for (const Sheet& sheet : dump.tops) longest = std::max(longest, tile_in(sheet.function()));
  for (const auto& [hash, leaf] : dump.leaves) longest = std::max(longest, tile_in(leaf.function()));
  return longest > 0 ? std::min<std::int64_t>(longest, INT32_MAX) : 8;
}

/// With a tail and without; then longer, for unrolled loops; then shorter, for the paths of a loop of one trip.
Shape extents_for(std::int64_t tile, const Setting& known) {
  if (known.extent > 0) return {known.extent};
  const std::int64_t tail = tile / 2 + 1;
  return {2 * tile + tail,      3 * tile, 15 * tile + tail,  16 * tile,
          std::min(tail, tile), tile,     127 * tile + tail, 128 * tile};
}

}  // namespace

const model::Function* entry_of(const model::File& program) {
  const auto found =
      std::ranges::find(program.functions, static_cast<int>(FunctionType::entry), &model::Function::function_type);
  return found != program.functions.end() ? &*found : nullptr;
}

std::vector<Iterations> candidate_settings(const BodyDump& dump, const std::string& body, const model::File* program,
                                           const Setting& known) {
  const auto loops = program != nullptr && !dump.is_own() ? enclosures_of(*program, body) : std::nullopt;
  std::vector<Iterations> candidates;
  Setting setting = known;
  for (const std::int64_t extent : extents_for(tile_of(dump), known)) {
    for (const std::int64_t datum : {extent, std::int64_t{2}, std::int64_t{1}, std::int64_t{0}}) {
      setting.extent = extent;
      setting.datum = datum;
      if (loops) {
        try {
          candidates.push_back(Walk(setting).through(*loops));
        } catch (const InputError&) {
          if (candidates.empty()) throw;  // A later one may divide by its datum.
        }
      } else if (dump.is_own()) {
        candidates.push_back({setting});
      } else {
        Iterations& iterations = candidates.emplace_back(kMostIterations - 1, setting);
        for (std::int64_t i = 0; i < std::ssize(iterations); ++i) iterations[i].any_index = i;
      }
    }
  }
  return candidates;
}

}  // namespace tileprobe::graphs::reading
