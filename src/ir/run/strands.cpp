#include "ir/run/strands.h"

namespace tileprobe::ir {
namespace {

/// How far a node has got. With these in place of a stack for each strand, any of them can be taken up again.
struct Bookmark {
  bool is_open = false;
  bool has_ended = false;
  std::size_t block = 0;
  std::size_t next = 0;  ///< In that block.
  Trips trips;
  std::uint64_t trip = 0;
  bool is_in_trip = false;
  std::vector<Bookmark> inner;  ///< Of the node `next`; for a `together`, of each of its nodes.
};

class Strands {
 public:
  Strands(Walker& walker, State& state) : walker_(walker), state_(state) {}

  bool run(const Node& together) {
    for (Bookmark mark; in_time_;) {
      is_forced_ = !std::exchange(has_moved_, false);
      state_.waiting = std::exchange(waiting_, {});
      if (resume(together, mark)) break;
    }
    state_.waiting.clear();
    return in_time_;
  }

 private:
  /// Each of these gives whether its node or block has ended.
  bool resume(const Node& node, Bookmark& mark) {
    if (!may_wait(node)) return run_whole(node);
    if (node.blocks.empty()) {
      if (is_ready(node) || std::exchange(is_forced_, false)) return run_whole(node);
      waiting_.push_back(node.site);
      return false;
    }
    if (!std::exchange(mark.is_open, true)) open(node, mark);
    if (node.is("together")) return resume_each(node.blocks.front(), mark);
    if (node.is("loop")) return resume_loop(node, mark);
    if (node.is("strand")) walker_.enter(node);
    return resume(node.blocks[mark.block], mark);
  }

  void open(const Node& node, Bookmark& mark) {
    mark.inner.resize(node.is("together") ? node.blocks.front().size() : 1);
    if (node.is("loop")) mark.trips = walker_.trips_of(node);
    if (node.is("if") && Step(state_, node).integer("condition") == 0) mark.block = 1;
  }

  bool resume(const Block& block, Bookmark& mark) {
    for (; mark.next < block.size(); ++mark.next) {
      if (!resume(block[mark.next], mark.inner.front())) return false;
      mark.inner.front() = {};
      state_.release_after(block[mark.next]);
    }
    return true;
  }

  bool resume_each(const Block& strands, Bookmark& mark) {
    for (std::size_t i = 0; i < strands.size() && in_time_; ++i)
      mark.inner[i].has_ended = mark.inner[i].has_ended || resume(strands[i], mark.inner[i]);
    return std::ranges::all_of(mark.inner, &Bookmark::has_ended);
  }

  bool resume_loop(const Node& loop, Bookmark& mark) {
    for (; mark.is_in_trip || walker_.has_trip(loop, mark.trips, mark.trip); ++mark.trip) {
      if (!std::exchange(mark.is_in_trip, true)) in_time_ = walker_.begin_iteration(loop, mark.trips.index(mark.trip));
      if (!in_time_ || !resume(loop.blocks.front(), mark)) return false;
      mark.is_in_trip = false;
      mark.next = 0;
    }
    walker_.leave(loop);
    return true;
  }

  bool run_whole(const Node& node) {
    has_moved_ = true;
    in_time_ = in_time_ && walker_.run(node);
    return in_time_;
  }

  bool is_ready(const Node& node) {
    const Step step(state_, node);
    const Channel& channel = state_.channels[step.integer("channel")];
    return node.is("pop") ? !channel.tiles.empty() : channel.count >= step.integer("least");
  }

  bool may_wait(const Node& node) {
    if (node.blocks.empty()) return node.is("pop") || node.is("await");
    if (const auto known = may_wait_.find(&node); known != may_wait_.end()) return known->second;
    const auto holds_wait = [&](const Block& block) {
      return std::ranges::any_of(block, [&](const Node& inner) { return may_wait(inner); });
    };
    const bool found = node.is("together") || std::ranges::any_of(node.blocks, holds_wait);
    return may_wait_[&node] = found;
  }

  Walker& walker_;
  State& state_;
  std::unordered_map<const Node*, bool> may_wait_;
  std::vector<Site> waiting_;
  bool has_moved_ = true;
  bool is_forced_ = false;
  bool in_time_ = true;
};

}  // namespace

bool run_together(const Node& together, Walker& walker, State& state) { return Strands(walker, state).run(together); }

}  // namespace tileprobe::ir
