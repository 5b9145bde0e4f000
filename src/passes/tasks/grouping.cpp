#include "passes/tasks/grouping.h"

#include <algorithm>
#include <numeric>

namespace tileprobe::passes::tasks {
namespace {

/// A tile that more units take would tie them all to one core.
constexpr std::size_t kMostTakers = 8;

class Grouper {
 public:
  explicit Grouper(const Units& units) : units_(units.all()), order_(units.order()), facts_(units_.size()) {}

  std::vector<Group> run() {
    for (std::size_t unit = 0; unit < units_.size(); ++unit) {
      for (const Unit::Input& input : units_[unit].inputs) {
        std::vector<std::size_t>& takers = facts_[input.unit].takers;
        if (takers.empty() || takers.back() != unit) takers.push_back(unit);
      }
    }
    level_from_the_end();
    lift_to_inputs();
    link();
    return in_order();
  }

 private:
  struct Facts {
    std::int64_t level = 0;
    std::vector<std::size_t> takers;
    std::vector<std::size_t> before;  ///< In its group: who makes its tiles, and who reads what it overwrites.
    std::size_t depth = 0;
    std::size_t leader = 0;
    bool is_needed = false;  ///< By another unit of its group.
    bool is_placed = false;
  };

  [[nodiscard]] bool goes_through_gm(const Unit& taker, const Unit::Input& input) const {
    return input.changes_space || (!taker.is_store && facts_[input.unit].takers.size() > kMostTakers);
  }

  /// As late as may be, so that a unit comes together with those that take its tiles.
  void level_from_the_end() {
    GmOrder::Peaks reads(order_), writes(order_);
    for (std::size_t index = units_.size(); index-- > 0;) {
      const Unit& unit = units_[index];
      std::int64_t& level = facts_[index].level;
      for (const GmOrder::Access* access : unit.accesses) {
        Peak later = writes.near(*access);
        if (access->writes) later.join(reads.near(*access));
        if (!later) continue;
        // An update in place can stay in one task.
        const bool may_share = !access->writes && !unit.is_cube && !unit.stores_product &&
                               later.holder != Peak::kSeveral && !units_[later.holder].stores_product;
        if (may_share) facts_[later.holder].before.push_back(index);
        level = std::max(level, later.height + (may_share ? 0 : 1));
      }
      for (const GmOrder::Access* access : unit.accesses)
        (access->writes ? writes : reads).leave(*access, {level, index});
      for (const Unit::Input& input : unit.inputs) {
        std::int64_t& earlier = facts_[input.unit].level;
        earlier = std::max(earlier, level + (goes_through_gm(unit, input) ? 1 : 0));
      }
    }
  }

  /// A unit whose tiles all come from one level joins them there, unless GM holds it back.
  void lift_to_inputs() {
    GmOrder::Peaks reads(order_), writes(order_);
    for (std::size_t index = 0; index < units_.size(); ++index) {
      const Unit& unit = units_[index];
      const bool is_held = std::ranges::any_of(unit.accesses, [&](const GmOrder::Access* access) {
        return writes.near(*access) || (access->writes && reads.near(*access));
      });
      for (const GmOrder::Access* access : unit.accesses)
        (access->writes ? writes : reads).leave(*access, {static_cast<std::int64_t>(index), index});
      if (is_held || unit.inputs.empty()) continue;
      const std::int64_t level = facts_[unit.inputs.front().unit].level;
      const auto can_join = [&](const Unit::Input& input) {
        return facts_[input.unit].level == level && !goes_through_gm(unit, input);
      };
      if (std::ranges::all_of(unit.inputs, can_join)) facts_[index].level = level;
    }
  }

  std::size_t leader_of(std::size_t unit) {
    while (facts_[unit].leader != unit) unit = facts_[unit].leader = facts_[facts_[unit].leader].leader;
    return unit;
  }

  void link() {
    for (std::size_t index = 0; index < units_.size(); ++index) {
      Facts& facts = facts_[index];
      facts.leader = index;
      for (const Unit::Input& input : units_[index].inputs) facts.before.push_back(input.unit);
      std::erase_if(facts.before, [&](std::size_t other) { return facts_[other].level != facts.level; });
      // The longest way first: what the others make then waits least.
      std::ranges::stable_sort(facts.before, std::greater(), [&](std::size_t other) { return facts_[other].depth; });
      for (const std::size_t other : facts.before) {
        facts.depth = std::max(facts.depth, facts_[other].depth + 1);
        facts_[other].is_needed = true;
        const std::size_t a = leader_of(index), b = leader_of(other);
        facts_[std::max(a, b)].leader = std::min(a, b);
      }
    }
  }

  /// Appends the unit, after what it needs, depth first. A store follows its tile at once, if it can.
  void place(std::size_t last, Group& into) {
    std::vector<std::pair<std::size_t, std::size_t>> path{{last, 0}};
    while (!path.empty()) {
      const auto [unit, next] = path.back();
      Facts& facts = facts_[unit];
      if (!facts.is_placed && next < facts.before.size()) {
        ++path.back().second;
        path.emplace_back(facts.before[next], 0);
        continue;
      }
      path.pop_back();
      if (std::exchange(facts.is_placed, true)) continue;
      into.push_back(unit);
      for (const std::size_t taker : facts.takers) {
        Facts& store = facts_[taker];
        const bool is_ready = units_[taker].is_store && store.before.size() == 1 && store.before.front() == unit;
        if (is_ready && !std::exchange(store.is_placed, true)) into.push_back(taker);
      }
    }
  }

  std::vector<Group> in_order() {
    std::vector<Group> groups(units_.size());
    for (std::size_t unit = 0; unit < units_.size(); ++unit) {
      if (!facts_[unit].is_needed) place(unit, groups[leader_of(unit)]);
    }
    std::erase_if(groups, [](const Group& each) { return each.empty(); });
    std::ranges::stable_sort(groups, std::greater(), [&](const Group& each) { return facts_[each.front()].level; });
    return groups;
  }

  const std::vector<Unit>& units_;
  const GmOrder& order_;
  std::vector<Facts> facts_;
};

}  // namespace

std::vector<Group> group(const Units& units) { return Grouper(units).run(); }

}  // namespace tileprobe::passes::tasks
