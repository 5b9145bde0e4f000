#include "device/iteration_races.h"

#include <fmt/core.h>

#include <numeric>

namespace tileprobe {
namespace {

bool is_parallel(const ir::Node& node) { return node.attributes.flag("parallel"); }
bool is_atomic(const ir::Node& node) { return node.attributes.flag("atomic"); }

}  // namespace

Ranges runs_of(const Shape& shape, const Box& box) {
  const Tensor part = crop(Tensor::over(DType::u8, shape, nullptr), box.extents);
  const std::int64_t first =
      std::inner_product(part.strides.begin(), part.strides.end(), box.offsets.begin(), std::int64_t{0});
  const Rows rows({&part, 1});
  const std::int64_t run = rows.step(0) == 1 ? rows.length() : 1;
  Ranges runs;
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    const std::int64_t start = first + rows.offsets(row)[0];
    for (std::int64_t i = 0; i < rows.length(); i += run)
      append(runs, {start + i * rows.step(0), start + i * rows.step(0) + run});
  }
  return runs;
}

bool IterationRaces::applies_to(const ir::Graph& graph) {
  bool found = false;
  ir::walk(graph.body, [&](const ir::Node& node) { found = found || is_parallel(node); });
  return found;
}

void IterationRaces::executed(ir::Step& step) {
  for (const ir::Value result : step.node().results) pasts_.erase(result);
}

void IterationRaces::iterating(const ir::Node& loop, std::int64_t index) {
  ++now_;
  if (loop.attributes.flag("submit_before_loop")) submitted_ = now_;
  if (!is_parallel(loop)) return;
  if (loops_.empty() || loops_.back().node != &loop) loops_.push_back({.node = &loop, .began = now_});
  loops_.back().iteration_began = now_;
  loops_.back().index = index;
}

void IterationRaces::left(const ir::Node& loop) {
  if (!loops_.empty() && loops_.back().node == &loop) loops_.pop_back();
}

const IterationRaces::ParallelLoop* IterationRaces::unordered_with(const Touch& touch) const {
  const auto loop = std::ranges::find_if(loops_, [&](const ParallelLoop& each) {
    return touch.time >= std::max(each.began, submitted_) && touch.time < each.iteration_began;
  });
  return loop == loops_.end() ? nullptr : &*loop;
}

void IterationRaces::accessed(const ir::Access& access, Trace& trace) {
  // An operation with indices may name more than it touches.
  if (access.node.operation->index_operands != 0) return;
  if (loops_.empty() && !is_parallel(access.node) && !pasts_.contains(access.value)) return;
  IntervalMap<Past>& pasts = pasts_[access.value];
  // Such a move gives the name to other memory, and overwrites none.
  if (access.is_write && access.node.is("move") && std::ranges::count(graph_.parameters, access.value) == 0)
    pasts.clear();
  const Touch touch{&access.node, now_};
  for (const Range run : runs_of(access.shape, access.box)) {
    pasts.update(run, [&](Range part, Past& past) {
      check(access, past, part.begin, trace);
      if (access.is_write) {
        past = {.write = touch};
      } else if (unordered_with(past.read) == nullptr) {
        past.read = touch;
      }
    });
  }
}

void IterationRaces::check(const ir::Access& access, const Past& past, std::int64_t element, Trace& trace) const {
  const ir::Node* writer = past.write.node;
  const bool commutes = writer == nullptr || (access.is_update && is_atomic(*writer));
  if (const ParallelLoop* loop = commutes ? nullptr : unordered_with(past.write))
    return report(access, *writer, loop, element, trace);
  if (!access.is_write) return;
  if (const ParallelLoop* loop = unordered_with(past.read))
    return report(access, *past.read.node, loop, element, trace);
  // A read in between orders two writes.
  if (!commutes && is_parallel(access.node) && is_parallel(*writer) && past.read.node == nullptr &&
      past.write.time >= submitted_)
    report(access, *writer, nullptr, element, trace);
}

void IterationRaces::report(const ir::Access& access, const ir::Node& earlier, const ParallelLoop* loop,
                            std::int64_t element, Trace& trace) const {
  const bool both_write = access.is_write && earlier.operation->writes_operand;
  const ir::Node& write = access.is_write ? access.node : earlier;
  const ir::Node& other = access.is_write ? earlier : access.node;
  trace.faults.raise(check::kIterationRace, write.site, {Subject::Kind::buffer, access.value}, 0, [&] {
    const std::string& name = graph_.values[access.value].name;
    const std::string tensor = name.empty() ? "a tensor" : fmt::format("`{}`", name);
    const std::string place = name + to_string(coordinates_of(access.shape, element));
    if (loop == nullptr) {
      return Wording{.message = fmt::format("assembles with parallel=True overlap in {}", tensor),
                     .label = "writes elements that are written elsewhere too, in no fixed order",
                     .seen = "first at " + place,
                     .fix = "leave out parallel=True, or make the parts disjoint",
                     .related = {{other.site, "writes them too"}}};
    }
    return Wording{
        .message = fmt::format("the iterations of a loop with parallel=True depend on each other through {}", tensor),
        .label = fmt::format("writes elements that another iteration {}", both_write ? "writes too" : "reads"),
        .seen = fmt::format("first at {}, in the iteration with index {}", place, loop->index),
        .fix = "leave out parallel=True, or give each iteration its own part; pypto.atomic_add needs no order",
        .related = {{other.site, both_write ? "writes them too" : "reads them"},
                    {loop->node->site, "lets its iterations run in any order"}}};
  });
}

}  // namespace tileprobe
