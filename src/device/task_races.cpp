#include "device/task_races.h"

#include <fmt/core.h>

#include "device/iteration_races.h"
#include "device/task_order.h"
#include "ir/run/state.h"

namespace tileprobe {
namespace task_races {
namespace {

std::string hint(const ir::Node& node, std::string_view key) {
  const auto* text = std::get_if<std::string>(node.attributes.find(key));
  return text != nullptr ? *text : "";
}

struct Touch {
  const ir::Node* node = nullptr;
  std::int64_t task = 0;
  std::int64_t block = 0;
  std::int64_t barriers = 0;  ///< That its block had passed.
  std::size_t content = 0;    ///< Of a write: a hash of where it went and what it left there.

  bool operator==(const Touch&) const = default;
};

/// The first and the last of a kind since the last write. One in between may be missed, and none is wrongly accused.
struct Span {
  Touch first, last;

  void add(const Touch& touch) {
    if (first.node == nullptr) first = touch;
    last = touch;
  }
  bool operator==(const Span&) const = default;
};

struct Past {
  Touch write;
  Span reads, additions;

  bool operator==(const Past&) const = default;
};

struct Buffer {
  std::int64_t number = 0;
  IntervalMap<Past> pasts;
};

struct Conflict {
  Touch earlier, later;
  ir::Value value = 0;
  Shape place;
  bool is_harmless = false;  ///< The later one writes what was there.
};

struct Pending {
  ir::Value value;
  Shape shape;
  Box box;
  bool is_write, is_addition;
};

class Watcher : public ir::Observer {
 public:
  explicit Watcher(const ir::Graph& graph) : graph_(graph), is_private_(graph.values.size()) {}

  void entered(ir::Step& step) override {
    const ir::Node& node = step.node();
    trace_ = &step.state().trace;
    if (node.is("strand") && node.attributes.has("block")) block_ = step.integer("block");
    if (!node.is("task") || ++depth_ > 1) return;
    Dispatch& dispatch = dispatches_.emplace_back(Dispatch{.node = &node, .iterations = iterations_});
    if (node.attributes.has("after")) {
      for (const std::int64_t id : step.integers("after")) {
        if (const auto named = places_.find(id); named != places_.end()) dispatch.after.push_back(named->second);
      }
    }
    if (!node.results.empty()) places_[step.state().scalars[node.results.front()]] = task();
    block_ = 0;
    barriers_.clear();
  }

  void iterating(const ir::Node& loop, std::int64_t index) override {
    const std::string unordered = hint(loop, "unordered");
    if (unordered == "blocks") block_ = index;
    if (unordered != "iterations") return;
    if (iterations_.empty() || iterations_.back().loop != &loop) iterations_.push_back({&loop, ++numbers_, index});
    iterations_.back().index = index;
  }

  void left(const ir::Node& loop) override {
    if (!iterations_.empty() && iterations_.back().loop == &loop) iterations_.pop_back();
  }

  void finished(const ir::Node& /*task*/) override {
    if (--depth_ > 0) return;
    // Only now are all its buffers known, any of which may order it.
    std::map<std::int64_t, bool> verdicts;
    for (const auto& [key, conflict] : std::exchange(conflicts_, {})) judge(conflict, verdicts);
  }

  void accessed(const ir::Access& access, Trace& /*trace*/) override {
    if (is_private_[access.value]) return;
    if (depth_ > 0) {
      pending_.push_back({access.value, access.shape, access.box, access.is_write, access.is_update});
    } else if (access.is_write && access.node.is("move")) {
      buffers_.erase(access.value);
    }
  }

  void executed(ir::Step& step) override {
    const ir::Node& node = step.node();
    if (node.is("await") && node.attributes.has("barriers")) barriers_[block_] = step.integer("barriers");
    for (const Pending& access : std::exchange(pending_, {})) record(access, step);
    for (const ir::Value result : node.results) {
      is_private_[result] = depth_ > 0;
      if (depth_ == 0) buffers_.erase(result);
    }
  }

 private:
  [[nodiscard]] std::int64_t task() const { return std::ssize(dispatches_) - 1; }

  static std::size_t content_of(const Pending& access, const ir::Step& step) {
    const Tensor& whole = step.held(0).data;
    if (whole.shape != access.shape) return 0;
    const Tensor part = packed(slice(whole, access.box));
    const std::string_view bytes(reinterpret_cast<const char*>(part.data), bytes_of(part.dtype, part.count()));
    return std::hash<std::string_view>()(bytes) ^ std::hash<std::string>()(to_string(access.box.offsets));
  }

  void record(const Pending& access, const ir::Step& step) {
    const ir::Node& node = step.node();
    Buffer& buffer = buffers_[access.value];
    if (buffer.number == 0) buffer.number = ++numbers_;
    if (is_tracked(node, task())) dispatches_.back().buffers[buffer.number] |= access.is_write;
    // An operation with indices may name more than it touches.
    if (node.operation->index_operands != 0) return;
    const bool overwrites = access.is_write && !access.is_addition;
    const Touch touch{&node, task(), block_, barriers_[block_], overwrites ? content_of(access, step) : 0};
    for (const Range run : runs_of(access.shape, access.box)) {
      buffer.pasts.update(run, [&](Range part, Past& past) {
        const bool is_same = touch.content != 0 && touch.content == past.write.content && !past.additions.first.node;
        const auto meet = [&](const Touch& earlier) {
          if (earlier.node == nullptr || is_plainly_ordered(earlier, touch)) return;
          const auto [known, is_new] = conflicts_.try_emplace({earlier.task, earlier.node, &node, is_same});
          if (is_new) known->second = {earlier, touch, access.value, coordinates_of(access.shape, part.begin), is_same};
        };
        meet(past.write);
        if (access.is_write) meet(past.reads.first), meet(past.reads.last);
        if (!access.is_addition) meet(past.additions.first), meet(past.additions.last);
        if (overwrites) {
          past = {.write = touch};
        } else {
          (access.is_write ? past.additions : past.reads).add(touch);
        }
      });
    }
  }

  [[nodiscard]] bool is_tracked(const ir::Node& node, std::int64_t place) const {
    return !node.attributes.has("untracked") && !dispatches_[place].node->attributes.flag("manual");
  }

  [[nodiscard]] bool is_plainly_ordered(const Touch& earlier, const Touch& later) const {
    if (earlier.task == later.task) return earlier.block == later.block || earlier.barriers < later.barriers;
    return is_tracked(*earlier.node, earlier.task) && is_tracked(*later.node, later.task) &&
           misdeclared_of(earlier, later) == nullptr &&
           parallel_iteration(dispatches_[earlier.task], dispatches_[later.task]) == nullptr;
  }

  /// The one whose parameter's direction does not say what it does, where that matters to their order.
  static const ir::Node* misdeclared_of(const Touch& earlier, const Touch& later) {
    if (later.node->attributes.has("misdeclared")) return later.node;
    return earlier.node->attributes.has("misdeclared") && earlier.node->operation->writes_operand ? earlier.node
                                                                                                  : nullptr;
  }

  void judge(const Conflict& conflict, std::map<std::int64_t, bool>& verdicts) const {
    const std::int64_t earlier = conflict.earlier.task;
    const auto [ordered, is_new] = verdicts.try_emplace(earlier);
    if (is_new && earlier != task()) ordered->second = is_ordered(dispatches_, earlier, task());
    if (!ordered->second) return report(conflict);
    if (const ir::Node* node = misdeclared_of(conflict.earlier, conflict.later)) {
      trace_->faults.raise(check::kNoPromise, node->site, {}, 0, [&] {
        return Wording{.message = "two tasks are in order only because the compiler corrects a parameter's direction",
                       .label = hint(*node, "misdeclared"),
                       .fix = "declare the direction that the kernel has: pl.Out or pl.InOut"};
      });
    }
  }

  /// The message, the fix, and the line that leaves the two unordered.
  [[nodiscard]] Wording reason_for(const Conflict& conflict, const std::string& tensor) const {
    const Dispatch &first = dispatches_[conflict.earlier.task], &second = dispatches_.back();
    if (&first == &second) {
      return {.message = fmt::format("the blocks of a pl.spmd depend on each other through {}", tensor),
              .seen = fmt::format(", between blocks {} and {}", conflict.earlier.block, conflict.later.block),
              .fix = "give each block its own part, or add with atomic=pl.AtomicType.Add",
              .related = {{second.node->site, "runs its blocks at the same time"}}};
    }
    if (const Dispatch::Iteration* iteration = parallel_iteration(first, second)) {
      return {.message = fmt::format("the iterations of a pl.parallel depend on each other through {}", tensor),
              .seen = fmt::format(", in the iteration with index {}", iteration->index),
              .fix = "use pl.range, give each iteration its own part, or add with atomic=pl.AtomicType.Add",
              .related = {{iteration->loop->site, "promises that its iterations are independent"}}};
    }
    const std::string later = hint(*conflict.later.node, "untracked"),
                      why = later.empty() ? hint(*conflict.earlier.node, "untracked") : later;
    return {.message = fmt::format("nothing orders two tasks that share {}", tensor),
            .seen = "; the runtime infers no order, as " + (why.empty() ? "a task is in a manual scope" : why),
            .fix = "name the earlier task in the later one's deps=, or let the runtime track the tensor",
            .related = {{second.node->site, "starts the later task"}, {first.node->site, "starts the earlier one"}}};
  }

  void report(const Conflict& conflict) const {
    const ir::Node &earlier = *conflict.earlier.node, &later = *conflict.later.node;
    const bool later_writes = later.operation->writes_operand;
    const ir::Node &write = later_writes ? later : earlier, &other = later_writes ? earlier : later;
    const bool is_loop = parallel_iteration(dispatches_[conflict.earlier.task], dispatches_.back()) != nullptr;
    const Check& check = conflict.is_harmless ? check::kSameValues : is_loop ? check::kIterationRace : check::kCoreRace;
    trace_->faults.raise(check, write.site, {Subject::Kind::buffer, conflict.value}, 0, [&] {
      const std::string& name = graph_.values[conflict.value].name;
      const bool both_write = other.operation->writes_operand;
      Wording wording = reason_for(conflict, name.empty() ? "a tensor" : fmt::format("`{}`", name));
      wording.label = conflict.is_harmless ? "writes the values that are there already, so the order does not show"
                      : both_write         ? "writes elements that are written elsewhere too, in no fixed order"
                                           : "writes elements that are read elsewhere, in no fixed order";
      wording.seen = "first at " + name + to_string(conflict.place) + wording.seen;
      wording.related.insert(wording.related.begin(), {other.site, both_write ? "writes them too" : "reads them"});
      return wording;
    });
  }

  const ir::Graph& graph_;
  Trace* trace_ = nullptr;
  std::vector<Dispatch> dispatches_;
  std::map<std::int64_t, std::int64_t> places_;  ///< Of the dispatches, by task id.
  std::vector<Dispatch::Iteration> iterations_;
  std::map<ir::Value, Buffer> buffers_;
  std::vector<bool> is_private_;  ///< Made inside a task.
  std::int64_t numbers_ = 0;

  // Of the task under way.
  int depth_ = 0;
  std::int64_t block_ = 0;
  std::map<std::int64_t, std::int64_t> barriers_;
  std::vector<Pending> pending_;
  std::map<std::tuple<std::int64_t, const ir::Node*, const ir::Node*, bool>, Conflict> conflicts_;
};

}  // namespace
}  // namespace task_races

std::unique_ptr<ir::Observer> watch_task_races(const ir::Graph& graph) {
  bool applies = false;
  ir::walk(graph.body, [&](const ir::Node& node) {
    for (const char* key : {"unordered", "block", "manual", "untracked", "misdeclared"})
      applies = applies || node.attributes.has(key);
  });
  return applies ? std::make_unique<task_races::Watcher>(graph) : nullptr;
}

}  // namespace tileprobe
