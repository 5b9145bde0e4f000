#include "ir/operations/bounds.h"

#include <fmt/core.h>

#include "ir/run/state.h"

namespace tileprobe::ir {

Box clipped(const Box& box, const Shape& shape) {
  Box inside = box;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t first = std::clamp(box.offsets[axis], -box.extents[axis], shape[axis]);
    inside.offsets[axis] = std::max<std::int64_t>(first, 0);
    inside.extents[axis] = std::min(first + box.extents[axis], shape[axis]) - inside.offsets[axis];
  }
  return inside;
}

bool within_bounds(Step& step, const Box& box, const Check& check) {
  const Shape& shape = step.shape(0);
  const Shape inside = clipped(box, shape).extents;
  if (inside == box.extents || count_of(box.extents) == 0) return true;
  step.fault(check, 0, [&] {
    const auto axis = std::ranges::mismatch(inside, box.extents).in1 - inside.begin();
    const bool writes = step.node().operation->writes_operand;
    const std::string_view verb = writes ? "writes" : "reads";
    const std::string& call = step.state().graph.sites.call(step.node().site);
    const std::string tensor = step.describe(0);
    const bool is_tail = box.offsets[axis] >= 0 && inside[axis] > 0;
    return Wording{
        .message = fmt::format("{} {} outside {}", call.empty() ? step.node().operation->name : call, verb, tensor),
        .label = fmt::format("{} a box of {} at {}", verb, to_string(box.extents), to_string(box.offsets)),
        .seen = fmt::format("{} has the shape {}, and axis {} is left", tensor, to_string(shape), axis),
        .fix = is_tail ? "give the last tile a valid_shape that ends where the tensor does"
               : writes && box.offsets[axis] < 0
                   ? "check the offset; in `y[:stop] = v` it is stop less the size of y, so write `y[0:stop] = v`"
                   : "check the offset, and the bounds of the loop that it comes from"};
  });
  return false;
}

}  // namespace tileprobe::ir
