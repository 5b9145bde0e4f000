#include "passes/blocks/placement.h"

#include <algorithm>
#include <functional>

#include "passes/blocks/gaps.h"
#include "passes/hardware.h"

namespace tileprobe::passes::blocks {
namespace {

/// On average, for each tile. Past this the tiles are so small that another order gains nothing.
constexpr std::size_t kMostNeighbours = 128;

/// A buffer that one pipe fills and another empties rests for so many nodes before it is used again, where there is
/// room. Otherwise the two would take turns, and not work side by side.
constexpr std::size_t kRest = 8;

class Placement {
 public:
  Placement(const Lives& lives, ir::Space space, std::int64_t capacity) : lives_(lives.all), capacity_(capacity) {
    for (std::size_t life = 0; life < lives_.size(); ++life) {
      if (lives_[life].space == space) members_.push_back(life);
    }
  }

  /// Each tile as it is made, into the gap that fits best.
  [[nodiscard]] std::optional<Addresses> in_order(std::size_t rest) const {
    Addresses addresses(lives_.size());
    Gaps gaps(capacity_);
    std::map<std::pair<std::size_t, std::size_t>, Range> held;  // By `end_of` and life.
    const auto end_of = [&](const Life& life) { return life.last() + (life.crosses_pipes ? rest : 0); };
    for (const std::size_t index : members_) {
      const Life& life = lives_[index];
      for (; !held.empty() && held.begin()->first.first < life.first; held.erase(held.begin()))
        gaps.give(held.begin()->second);
      const std::optional<std::int64_t> address = life.host ? addresses[*life.host] : gaps.take(life.bytes);
      if (!address) return std::nullopt;
      if (life.host) held[{end_of(lives_[*life.host]), *life.host}].begin += life.bytes;
      addresses[index] = *address;
      held[{end_of(life), index}] = {*address, *address + life.bytes};
    }
    return addresses;
  }

  /// The largest first, or else the longest lived, each at the lowest address that is free throughout.
  [[nodiscard]] std::optional<Addresses> hardest_first() const {
    const auto neighbours = find_neighbours();
    if (!neighbours) return std::nullopt;
    std::vector<Chain> chains = find_chains();
    const auto bytes = [&](const Chain& chain) { return lives_[chain.front()].bytes; };
    const auto length = [&](const Chain& chain) { return lives_[chain.back()].last() - lives_[chain.front()].first; };
    std::ranges::stable_sort(chains, std::greater(), bytes);
    if (auto addresses = lowest_free(chains, *neighbours)) return addresses;
    std::ranges::stable_sort(chains, std::greater(), length);
    return lowest_free(chains, *neighbours);
  }

 private:
  /// Lives that hand one address on.
  using Chain = std::vector<std::size_t>;
  using Neighbours = std::vector<std::vector<std::size_t>>;

  [[nodiscard]] std::vector<Chain> find_chains() const {
    std::vector<Chain> chains;
    std::vector<std::size_t> chain_of(lives_.size());
    for (const std::size_t life : members_) {
      const std::optional<std::size_t> host = lives_[life].host;
      chain_of[life] = host ? chain_of[*host] : chains.size();
      (host ? chains[chain_of[life]] : chains.emplace_back()).push_back(life);
    }
    return chains;
  }

  [[nodiscard]] std::optional<Neighbours> find_neighbours() const {
    Neighbours neighbours(lives_.size());
    std::vector<std::size_t> live;
    std::size_t pairs = 0;
    for (const std::size_t life : members_) {
      std::erase_if(live, [&](std::size_t other) { return lives_[other].last() < lives_[life].first; });
      pairs += live.size();
      if (pairs > kMostNeighbours * members_.size()) return std::nullopt;
      neighbours[life] = live;
      for (const std::size_t other : live) neighbours[other].push_back(life);
      live.push_back(life);
    }
    return neighbours;
  }

  [[nodiscard]] std::optional<Addresses> lowest_free(const std::vector<Chain>& chains,
                                                     const Neighbours& neighbours) const {
    constexpr std::int64_t kUnplaced = -1;
    Addresses addresses(lives_.size(), kUnplaced);
    for (const Chain& chain : chains) {
      Ranges barred;  // As the chain's address.
      for (const std::size_t life : chain) {
        for (const std::size_t other : neighbours[life]) {
          if (addresses[other] != kUnplaced)
            barred.push_back({addresses[other] - lives_[life].bytes + 1, addresses[other] + lives_[other].bytes});
        }
      }
      std::int64_t address = 0;
      for (const Range range : as_set(std::move(barred))) {
        if (range.contains(address)) address = range.end;
      }
      if (address + lives_[chain.front()].bytes > capacity_) return std::nullopt;
      for (const std::size_t life : chain) addresses[life] = address;
    }
    return addresses;
  }

  const std::vector<Life>& lives_;
  std::int64_t capacity_;
  std::vector<std::size_t> members_;
};

}  // namespace

std::optional<Addresses> place(const Lives& lives, ir::Space space, const Chip& chip) {
  const Placement placement(lives, space, space == ir::Space::global ? INT64_MAX : capacity(space, chip));
  if (auto addresses = placement.in_order(kRest)) return addresses;
  if (auto addresses = placement.in_order(0)) return addresses;
  return placement.hardest_first();
}

}  // namespace tileprobe::passes::blocks
