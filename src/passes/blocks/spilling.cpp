#include "passes/blocks/spilling.h"

#include <algorithm>

#include "base/error.h"
#include "ir/operation.h"
#include "passes/blocks/gaps.h"
#include "passes/blocks/lives.h"
#include "passes/hardware.h"

namespace tileprobe::passes::blocks {
namespace {

class Spiller {
 public:
  Spiller(const ir::Block& block, ir::Graph& graph, ir::Space space, std::int64_t capacity)
      : graph_(graph),
        space_(space),
        capacity_(capacity),
        lives_(block, graph),
        copies_(lives_.all.size()),
        gaps_(capacity) {}

  ir::Block run(ir::Block block) {
    for (ir::Node& node : block) {
      site_ = node.site;
      if (!make_room(node)) {
        // Its own operands lie in the way. Loaded again into an empty memory, they lie side by side.
        while (!residents_.empty()) evict_one();
        if (!make_room(node)) refuse_node(node);
      }
      pass(node);
      done_.push_back(std::move(node));
      ++place_;
    }
    return std::move(done_);
  }

 private:
  struct Copies {
    std::optional<ir::Value> on_chip, in_scratch;
  };

  [[nodiscard]] std::vector<std::size_t> lives_of(const std::vector<ir::Value>& values) const {
    std::vector<std::size_t> found;
    for (const ir::Value value : values) {
      const auto life = lives_.find(value);
      if (life && lives_.all[*life].space == space_) found.push_back(*life);
    }
    return found;
  }

  [[nodiscard]] Range bytes_at(ir::Value tile) const {
    const std::int64_t address = graph_.type(tile).address.value_or(0);
    return {address, address + bytes_on_chip(graph_.type(tile))};
  }

  ir::Value copy(ir::Value tile, ir::Space to) {
    done_.push_back(graph_.make("clone", {tile}, {{"spill", ir::Expr(1)}}, site_));
    const ir::Value result = done_.back().results.front();
    graph_.values[result].type.space = to;
    return result;
  }

  void evict_one() {
    Copies& copies = copies_[residents_.extract(std::prev(residents_.end())).value().second];
    if (!copies.in_scratch) copies.in_scratch = copy(*copies.on_chip, ir::Space::global);
    gaps_.give(bytes_at(*copies.on_chip));
    copies.on_chip.reset();
  }

  std::optional<std::int64_t> take(std::size_t life) {
    while (true) {
      if (const auto address = gaps_.take(lives_.all[life].bytes)) return address;
      if (residents_.empty() || residents_.rbegin()->first == place_) return std::nullopt;
      evict_one();
    }
  }

  /// Brings the operands back, and gives the results their addresses.
  bool make_room(const ir::Node& node) {
    for (const std::size_t life : lives_of(node.operands)) {
      if (copies_[life].on_chip) continue;
      const auto address = take(life);
      if (!address) return false;
      const ir::Value tile = copy(*copies_[life].in_scratch, space_);
      graph_.values[tile].type.address = address;
      copies_[life].on_chip = tile;
      residents_.emplace(place_, life);
    }
    Ranges taken;
    for (const std::size_t index : lives_of(node.results)) {
      const Life& life = lives_.all[index];
      const auto address = life.host ? graph_.type(*copies_[*life.host].on_chip).address : take(index);
      if (!address) {
        for (const Range bytes : taken) gaps_.give(bytes);
        return false;
      }
      graph_.values[life.tile].type.address = address;
      taken.push_back(bytes_at(life.tile));
    }
    return true;
  }

  /// Points the node at the present copies, and frees what dies at it.
  void pass(ir::Node& node) {
    const std::vector<std::size_t> read = lives_of(node.operands), made = lives_of(node.results);
    for (const std::size_t life : read)
      std::ranges::replace(node.operands, lives_.all[life].tile, *copies_[life].on_chip);
    for (const std::size_t life : read) {
      const bool is_host = !made.empty() && lives_.all[made.front()].host == life;
      if (residents_.erase({place_, life}) > 0) keep_or_free(life, is_host ? lives_.all[made.front()].bytes : 0);
    }
    for (const std::size_t life : made) {
      copies_[life].on_chip = lives_.all[life].tile;
      keep_or_free(life, 0);
    }
  }

  void keep_or_free(std::size_t life, std::int64_t bytes_handed_on) {
    const std::vector<std::size_t>& readers = lives_.all[life].readers;
    const auto next = std::ranges::upper_bound(readers, place_);
    if (next != readers.end()) return void(residents_.emplace(*next, life));
    const Range bytes = bytes_at(*copies_[life].on_chip);
    gaps_.give({bytes.begin + bytes_handed_on, bytes.end});
  }

  [[noreturn]] void refuse_node(const ir::Node& node) const {
    const auto& lines = graph_.sites.lines(node.site);
    refuse("the tiles of `{}`{} do not fit the {} bytes of their memory on the chip; choose smaller tile shapes",
           node.operation->name, lines.empty() ? "" : fmt::format(" at {}:{}", lines.front().file, lines.front().line),
           capacity_);
  }

  ir::Graph& graph_;
  ir::Space space_;
  std::int64_t capacity_;
  Lives lives_;
  std::vector<Copies> copies_;
  Gaps gaps_;
  std::set<std::pair<std::size_t, std::size_t>> residents_;  ///< The next reader, and the life.
  ir::Block done_;
  std::size_t place_ = 0;
  Site site_ = kNoSite;
};

}  // namespace

void place_with_spills(ir::Block& block, ir::Graph& graph, ir::Space space, const Chip& chip) {
  Spiller spiller(block, graph, space, capacity(space, chip));
  block = spiller.run(std::move(block));
}

}  // namespace tileprobe::passes::blocks
