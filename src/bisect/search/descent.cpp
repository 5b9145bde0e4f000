#include "bisect/search/descent.h"

#include <fmt/core.h>

#include "bisect/search/blame.h"
#include "bisect/search/likeness.h"
#include "bisect/search/naming.h"

namespace tileprobe::bisect {
namespace {

// An operand that is this many roundings off is let pass, if the result is off by far more.
constexpr double kHarmlessUlps = 16;
constexpr double kFarMore = 64;

bool overlap(const Place& a, const Place& b) {
  if (a.shape != b.shape) return true;
  for (std::size_t axis = 0; axis < a.shape.size(); ++axis) {
    const auto extent = [axis](const Box& box) {
      return Range{box.offsets[axis], box.offsets[axis] + box.extents[axis]};
    };
    if (!extent(a.box).overlaps(extent(b.box))) return false;
  }
  return true;
}

/// Of two writes with as many inputs.
bool have_one_source(const Event& a, const Event& b) {
  return !a.inputs.empty() && a.inputs[0].content && b.inputs[0].content &&
         a.inputs[0].content->digest == b.inputs[0].content->digest;
}

class Descender {
 public:
  Descender(const History& before, const History& after, const Placement& inputs)
      : before_(before), after_(after), had_(before, inputs), has_(after, inputs) {}

  Descent run(const Difference& difference) {
    Next next = at_element(before_.graph.parameters[difference.argument], before_.events.size(),
                           after_.graph.parameters[difference.argument], nullptr, difference.worst);
    // A swap of two writes could send the walk round in a circle.
    for (std::size_t steps = 0; next.event != nullptr && steps <= after_.events.size(); ++steps) next = examine(next);
    return std::move(found_);
  }

 private:
  /// An execution of the wrong run that went wrong, and its counterpart if it has one. Empty at the end.
  struct Next {
    const Event* old = nullptr;
    const Event* event = nullptr;
  };

  Next stop(Culprit culprit, bool is_overlap = false) {
    found_ = {std::move(culprit), is_overlap};
    return {};
  }

  Next examine(Next next) {
    const Event& event = *next.event;
    for (const Input& input : event.inputs) {
      if (input.is_clobbered) return stop(blame_overlap(after_, event, input), true);
    }
    return next.old != nullptr && are_comparable(*next.old, event) ? side_by_side(*next.old, event) : alone(event);
  }

  [[nodiscard]] bool are_comparable(const Event& old, const Event& event) const {
    const auto alike = [&](ir::Value a, ir::Value b) {
      return before_.graph.type(a).shape == after_.graph.type(b).shape;
    };
    const auto alike_inputs = [&](const Input& a, const Input& b) {
      if (!a.content || !b.content) return !a.content && !b.content;
      // In a task, memory has no static shape.
      return alike(a.value, b.value) || (a.memory && b.memory && a.content->valid == b.content->valid);
    };
    return std::ranges::equal(old.inputs, event.inputs, alike_inputs) &&
           std::ranges::equal(old.node->results, event.node->results, alike);
  }

  [[nodiscard]] bool same_place(const Place& old, const Place& place) const {
    return before_.position_of(old.memory) == after_.position_of(place.memory) && old.box.offsets == place.box.offsets;
  }

  Next side_by_side(const Event& old, const Event& event) {
    if (event.read) return through_load(old, event);
    double result_distance = 0;
    for (std::size_t i = 0; i < event.results.size(); ++i)
      result_distance = std::max(result_distance, Distance(*old.results[i], *event.results[i]).relative);
    std::optional<std::size_t> furthest;
    double greatest = 0;
    for (std::size_t i = 0; i < event.inputs.size(); ++i) {
      const Content& was = *old.inputs[i].content;
      const double distance = Distance(was, *event.inputs[i].content).relative;
      const bool is_harmless = is_float(was.dtype) && distance <= kHarmlessUlps * epsilon(was.dtype) &&
                               distance * kFarMore <= result_distance;
      if (distance <= greatest || is_harmless) continue;
      greatest = distance;
      furthest = i;
    }
    if (!furthest) return stop(blame_change(before_, old, after_, event));
    return through_operand(old, event, *furthest);
  }

  Next through_load(const Event& old, const Event& event) {
    const auto worst = Distance(*old.results.front(), *event.results.front()).worst;
    const auto element = worst && same_place(*old.read, *event.read) ? event.read->element(*worst) : std::nullopt;
    if (!element) return stop(blame_change(before_, old, after_, event));
    return at_element(old.read->memory, old.time, event.read->memory, &event, *element);
  }

  Next through_operand(const Event& old, const Event& event, std::size_t index) {
    const Input &was = old.inputs[index], &is = event.inputs[index];
    const auto takes_another = [&] {
      const std::size_t operand = index + (event.node->operation->writes_operand ? 1 : 0);
      const std::string source =
          was.producer != nullptr ? ", which came from " + mention(before_.graph, *was.producer->node) : "";
      return stop(blame(after_, event, fmt::format("takes another value for its operand {}{}", operand, source)));
    };
    if (was.memory && is.memory) {
      if (before_.position_of(*was.memory) != after_.position_of(*is.memory)) return takes_another();
      if (is.resizer != nullptr && was.content->valid != is.content->valid) {
        return stop(blame(after_, *is.resizer,
                          fmt::format("gives the valid shape {} in place of {}", to_string(is.content->valid),
                                      to_string(was.content->valid))));
      }
      return at_element(*was.memory, old.time, *is.memory, &event,
                        Distance(*was.content, *is.content).worst.value_or(0));
    }
    if (is.producer == nullptr) return had_.has(*is.content) ? takes_another() : alone(event);
    if (was.producer == nullptr) return had_.has(*is.content) ? takes_another() : Next{nullptr, is.producer};

    const Event &old_producer = *was.producer, &producer = *is.producer;
    if (magic_of(*producer.node) && magic_of(*producer.node) == magic_of(*old_producer.node))
      return {&old_producer, &producer};
    const auto is_expected = [&](const Input& input) {
      return input.content && input.content->digest == was.content->digest;
    };
    if (std::ranges::any_of(producer.inputs, is_expected))
      return stop(blame(after_, producer, "is new, and changes a value that was right"));
    const bool is_known = had_.has_whole(*is.content);
    const bool is_twin = correspond(before_.graph, *old_producer.node, after_.graph, *producer.node);
    if (is_known &&
        (!is_twin || old_producer.node->operation != producer.node->operation || was_at_hand(*was.content, event)))
      return takes_another();
    return {is_twin ? &old_producer : nullptr, &producer};
  }

  /// Whether the wrong run made these values earlier in the same task or iteration.
  [[nodiscard]] bool was_at_hand(const Content& content, const Event& event) const {
    for (std::size_t time = event.time; time-- > 0 && after_.events[time]->moment == event.moment;) {
      for (const Contents& result : after_.events[time]->results) {
        if (result->digest == content.digest) return true;
      }
    }
    return false;
  }

  Next alone(const Event& event) {
    for (const Input& input : event.inputs) {
      if (input.content && had_.has(*input.content)) continue;
      if (input.producer != nullptr) return {nullptr, input.producer};
      if (!input.memory) continue;
      const std::span writes = after_.writes_to(*input.memory);
      for (auto at = std::ranges::lower_bound(writes, event.time, {}, &Event::time); at != writes.begin();) {
        const Event& write = **--at;
        if (write.node->is("declare")) break;
        if (event.read && !overlap(*event.read, *write.written)) continue;
        if (auto culprit = blame_shared_workspace(after_, write, event)) return stop(std::move(*culprit), true);
        if (!writes_known_values(write)) return {nullptr, &write};
      }
    }
    if (event.read) return stop(blame(after_, event, "reads values that the stage before never had"));
    if (event.results.empty())
      return stop(blame(after_, event, "writes right values to a place where they do not belong"));
    return stop(blame(after_, event, "gives values that the stage before never had, from inputs that it had"));
  }

  [[nodiscard]] bool writes_known_values(const Event& write) const {
    if (!write.results.empty()) return had_.has(*write.results.front());
    return std::ranges::all_of(write.inputs, [&](const Input& input) { return had_.has(*input.content); });
  }

  /// An element of a memory differs when `reader` takes it, or at the end if that is null.
  Next at_element(ir::Value old_memory, std::size_t old_time, ir::Value memory, const Event* reader,
                  std::int64_t element) {
    const Event* old = before_.last_write(old_memory, element, old_time);
    const Event* write = after_.last_write(memory, element, reader != nullptr ? reader->time : after_.events.size());
    const Event* const last = write;
    const auto is_new = [&](const Event* each) { return each != nullptr && !had_.has_write(after_, *each); };
    // Where both add the same, the difference was there before.
    while (old != nullptr && write != nullptr && old->is_update && write->is_update && !is_new(write) &&
           has_.has_write(before_, *old)) {
      old = before_.last_write(old_memory, element, old->time);
      write = after_.last_write(memory, element, write->time);
    }
    const bool is_lost = old != nullptr && !has_.has_write(before_, *old);
    if (const Event* twin = is_new(write) ? twin_of(*write, after_, before_, has_) : nullptr;
        twin != nullptr && have_one_source(*twin, *write) && !same_place(*twin->written, *write->written))
      return {twin, write};
    // Variables are not told apart, so a wrong write into one may equal a right one into another.
    const bool has_changed = is_new(write) || (is_lost && after_.position_of(memory) < 0);
    if (old != nullptr && write != nullptr && same_place(*old->written, *write->written) && has_changed &&
        correspond(before_.graph, *old->node, after_.graph, *write->node) &&
        same_iteration(*old->moment, *write->moment))
      return {old, write};
    if (const Event* twin = is_lost ? twin_of(*old, before_, after_, had_) : nullptr;
        twin != nullptr && are_comparable(*old, *twin))
      return {old, twin};
    if (is_new(write)) return {twin_of(*write, after_, before_, has_), write};
    if (is_lost) return stop(blame_omission(before_, *old, after_));
    if (old != nullptr && write != nullptr && old->is_update != write->is_update)
      return stop(blame_change(before_, *old, after_, *write));
    if (last != nullptr && reader != nullptr) {
      if (auto culprit = blame_shared_workspace(after_, *last, *reader)) return stop(std::move(*culprit), true);
    }
    if (reader != nullptr)
      return stop(blame(after_, *reader, "reads an element at another moment between the writes to it"));
    if (last != nullptr) return stop(blame(after_, *last, "is now the last write to an element, and was not"));
    return {};
  }

  /// The write of the other run that is most like this one, among those that this one's run has no equal of.
  static const Event* twin_of(const Event& write, const History& own, const History& other, const Stock& own_stock) {
    const Event* best = nullptr;
    int best_score = 0;
    for (const auto& event : other.events) {
      if (!event->written || !same_iteration(*write.moment, *event->moment) ||
          event->inputs.size() != write.inputs.size() ||
          !correspond(own.graph, *write.node, other.graph, *event->node) || own_stock.has_write(other, *event))
        continue;
      const ir::Node *own_call = write.moment->call, *call = event->moment->call;
      const bool is_same_node = magic_of(*write.node) && magic_of(*write.node) == magic_of(*event->node) &&
                                (own_call == nullptr || call == nullptr || magic_of(*own_call) == magic_of(*call));
      const int score = (is_same_node ? 4 : 0) + (have_one_source(write, *event) ? 2 : 0) +
                        (write.written->box.offsets == event->written->box.offsets ? 1 : 0);
      if (score > best_score) {
        best_score = score;
        best = event.get();
      }
    }
    return best;
  }

  const History& before_;
  const History& after_;
  Stock had_;
  Stock has_;
  Descent found_;
};

}  // namespace

Descent descend(const History& before, const History& after, const Placement& inputs, const Difference& difference) {
  return Descender(before, after, inputs).run(difference);
}

}  // namespace tileprobe::bisect
