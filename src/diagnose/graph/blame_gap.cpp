#include <fmt/core.h>

#include <cstdlib>

#include "device/graph_launch.h"
#include "diagnose/graph/blame.h"
#include "diagnose/graph/outline.h"
#include "diagnose/graph/repair.h"
#include "diagnose/graph/writes.h"
#include "ir/operation.h"

namespace tileprobe {
namespace {

class GraphGap {
 public:
  GraphGap(const Output& output, GraphWrites writes, std::int64_t bytes)
      : output_(output),
        graph_(*output.record->launch.graph),
        outline_(graph_),
        name_(graph_.values[writes.parameter].name),
        writes_(std::move(writes)),
        missing_(bytes * 8 / bits(graph_.type(writes_.parameter).dtype)) {}

  [[nodiscard]] Finding blame() const {
    if (writes_.all.empty()) return never_written();
    const GraphWrite& write = nearest();
    if (is_written_twice()) return written_twice(write);
    const Shape distances = write.distances_to(writes_.element);
    const std::size_t axis = std::ranges::find_if(distances, std::identity{}) - distances.begin();
    if (axis == distances.size()) return too_small(write, 0);
    if (const ir::Node* cutter = cut_short_by(write, axis, distances[axis])) return cut_short(write, *cutter, axis);
    const Iteration* iteration = moved_by(write, axis);
    if (iteration == nullptr) return too_small(write, axis);
    // The loop's index may run against the axis.
    const bool skips_it = distances[axis] > 0 && !iteration->is_last && !has_fellow(write, axis);
    const bool is_at_an_end =
        (iteration->is_last || iteration->is_first) && !skips_it && !is_written_beyond(write, axis, distances);
    if (const ir::Node* guard = guard_of(*write.node, *iteration->loop)) {
      const bool ran_to_it = distances[axis] > 0 ? iteration->is_last : iteration->is_first;
      if (!ran_to_it) return skipped(write, *guard);
    }
    return is_at_an_end ? stopped_short(write, *iteration, axis, distances[axis])
                        : leaves_holes(write, *iteration, axis);
  }

 private:
  /// The write that misses the first missing element on the fewest axes, and by the least; rather before it than after.
  [[nodiscard]] const GraphWrite& nearest() const {
    return *std::ranges::min_element(writes_.all, {}, [&](const GraphWrite& write) {
      std::int64_t axes = 0, total = 0;
      bool lies_after = false;
      for (const std::int64_t distance : write.distances_to(writes_.element)) {
        axes += distance != 0 ? 1 : 0;
        total += std::abs(distance);
        lies_after |= distance < 0;
      }
      return std::tuple(axes, lies_after, total);
    });
  }

  /// Whether the same writes, had they gone elsewhere, could have filled the gap. Updates are meant to meet.
  [[nodiscard]] bool is_written_twice() const {
    std::int64_t elements = 0;
    for (const GraphWrite& write : writes_.all) {
      if (write.node->site != writes_.all.front().node->site || write.node->attributes.flag("atomic")) return false;
      elements += count_of(write.box.extents);
    }
    const std::int64_t distinct = total_size(output_.trace().written) * 8 / bits(graph_.type(writes_.parameter).dtype);
    const GraphWrite& first = writes_.all.front();
    // An inner loop may store a running result again and again.
    const bool repeats = std::ranges::any_of(first.iterations, [&](const Iteration& iteration) {
      return !iteration.is_last && !moves_with(first, *iteration.loop);
    });
    const bool stands_still = distinct == count_of(first.box.extents);
    return (stands_still || !repeats) && 2 * (elements - distinct) >= missing_;
  }

  [[nodiscard]] bool is_written_beyond(const GraphWrite& near, std::size_t axis, const Shape& distances) const {
    return std::ranges::any_of(writes_.all, [&](const GraphWrite& write) {
      if (write.node != near.node) return false;
      Shape others = write.distances_to(writes_.element);
      const bool is_on_the_other_side = std::exchange(others[axis], 0) * distances[axis] < 0;
      return is_on_the_other_side && std::ranges::none_of(others, std::identity{});
    });
  }

  /// Whether the same node writes at another place on an axis too.
  [[nodiscard]] bool has_fellow(const GraphWrite& near, std::size_t axis) const {
    return std::ranges::any_of(writes_.all, [&](const GraphWrite& write) {
      return write.node == near.node && count_of(write.box.extents) > 0 &&
             write.box.offsets[axis] != near.box.offsets[axis];
    });
  }

  /// The tensor whose valid length a node only passes on, or else nothing.
  [[nodiscard]] std::optional<ir::Value> lender_of(const ir::Node& node) const {
    std::optional<ir::Value> lender;
    for (const ir::Expr& length : node.attributes.exprs("valid")) {
      const ir::Node* definer = length.kind() == ir::Expr::Kind::symbol ? outline_.definer(length.scalar()) : nullptr;
      if (definer != nullptr && definer->is("valid_size") && definer->site == node.site) lender = definer->operands[0];
    }
    return lender;
  }

  [[nodiscard]] static std::span<const ir::Expr> offsets_of(const GraphWrite& write) {
    for (const char* key : {"offsets", "index"}) {
      if (write.node->attributes.has(key)) return write.node->attributes.exprs(key);
    }
    return {};
  }

  [[nodiscard]] bool moves_with(const GraphWrite& write, const ir::Node& loop) const {
    return std::ranges::any_of(offsets_of(write),
                               [&](const ir::Expr& each) { return outline_.varies_with(each, loop); });
  }

  /// The loop that moves the write along an axis: the innermost, or the outermost of those that all end with it.
  [[nodiscard]] const Iteration* moved_by(const GraphWrite& write, std::size_t axis) const {
    const std::span<const ir::Expr> offsets = offsets_of(write);
    const Iteration* found = nullptr;
    for (auto each = write.iterations.rbegin(); axis < offsets.size() && each != write.iterations.rend(); ++each) {
      if (!outline_.varies_with(offsets[axis], *each->loop)) continue;
      if (found != nullptr && !(found->is_last && each->is_last)) break;
      found = &*each;
    }
    return found;
  }

  /// The branch between a node and a loop around it that depends on the loop's index.
  [[nodiscard]] const ir::Node* guard_of(const ir::Node& node, const ir::Node& loop) const {
    for (const ir::Node* outer = outline_.parent(node); outer != &loop; outer = outline_.parent(*outer)) {
      if (outer->is("if") && outline_.varies_with(outer->attributes.expr("condition"), loop)) return outer;
    }
    return nullptr;
  }

  /// If the tile reaches the gap and its valid shape does not: the node that stated that valid shape, or the write.
  [[nodiscard]] const ir::Node* cut_short_by(const GraphWrite& write, std::size_t axis, std::int64_t distance) const {
    if (!write.node->is("assemble") && !write.node->is("move")) return nullptr;
    const Shape& tile = graph_.type(write.node->operands[1]).shape;
    if (tile.size() != write.shape.size() || distance < 0 || write.box.extents[axis] + distance > tile[axis])
      return nullptr;
    // Whole tiles are missing if the full ones would not fill the gap either.
    const auto is_own = [&](const GraphWrite& other) { return other.node->site == write.node->site; };
    const std::int64_t written = total_size(output_.trace().written) * 8 / bits(graph_.type(writes_.parameter).dtype);
    if (std::ranges::all_of(writes_.all, is_own) && std::ssize(writes_.all) * count_of(tile) < written + missing_ &&
        moved_by(write, axis) != nullptr && moved_by(write, axis)->is_last)
      return nullptr;
    const ir::Node* node = outline_.definer(write.node->operands[1]);
    while (node != nullptr) {
      if (node->attributes.has("valid")) {
        const std::optional<ir::Value> lender = lender_of(*node);
        if (!lender) break;
        node = outline_.definer(*lender);
        continue;
      }
      if (node->is("view") && outline_.definer(node->operands[0]) == nullptr) break;
      // A result has the valid shape of its first operand that is not a constant.
      const auto operand =
          std::ranges::find_if(node->operands, [&](ir::Value each) { return !graph_.type(each).shape.empty(); });
      node = operand == node->operands.end() ? nullptr : outline_.definer(*operand);
    }
    return node != nullptr ? node : write.node;
  }

  [[nodiscard]] const std::string& call(const GraphWrite& write) const { return graph_.sites.call(write.node->site); }

  [[nodiscard]] static std::string span_of(const GraphWrite& write, std::size_t axis) {
    return fmt::format("{} to {} of the {} indices on axis {}", write.box.offsets[axis],
                       write.box.offsets[axis] + write.box.extents[axis] - 1, write.shape[axis], axis);
  }

  [[nodiscard]] Finding at(Cause cause, const ir::Node* node, const Wording& wording) const {
    return output_.record->finding(cause, node != nullptr ? node->site : kNoSite, wording);
  }

  [[nodiscard]] Finding never_written() const {
    const ir::Node *shadow = nullptr, *write = nullptr;
    ir::walk(graph_.body, [&](const ir::Node& node) {
      const auto position = shadowed_by(node, graph_);
      if (position && graph_.parameters[*position] == writes_.parameter) shadow = &node;
      if (node.operation->writes_operand && outline_.owner(node.operands[0]) == writes_.parameter) write = &node;
    });
    if (shadow != nullptr)
      return at(Cause::unwritten_output, shadow, write_shadowed_outputs(*output_.record).describe(shadow->site));
    const std::string message = fmt::format("`{}` never writes `{}`", graph_.name, name_);
    if (write == nullptr) {
      return at(
          Cause::unwritten_output, nullptr,
          {.message = message,
           .label = "launches it",
           .fix =
               is_of_pl(graph_)
                   ? fmt::format(
                         "store the result with `{}[:] = ...` or pl.store, and check the order of the arguments", name_)
                   : fmt::format("store the result with `{}[:] = ...` or pypto.assemble, and check the order of the "
                                 "arguments; a view of an output is a copy, and writing into it changes nothing else",
                                 name_)});
    }
    Wording wording{.message = message,
                    .label = "is never reached, or has no valid elements to write",
                    .fix = "check the bounds of the loops and the conditions around it, and the valid shape"};
    for (const ir::Node* outer = outline_.parent(*write); outer != nullptr; outer = outline_.parent(*outer))
      wording.related.push_back({outer->site, "decides whether it runs"});
    return at(Cause::unwritten_output, write, wording);
  }

  [[nodiscard]] Finding written_twice(const GraphWrite& write) const {
    return at(
        Cause::wrong_offset, write.node,
        {.message = fmt::format("several tiles go to the same part of `{}`, and another part is never written", name_),
         .label = "writes to a place that is already written",
         .fix = "make the offsets advance by one tile with the index of each loop"});
  }

  [[nodiscard]] Finding cut_short(const GraphWrite& write, const ir::Node& cutter, std::size_t axis) const {
    const std::string written = "writes only " + span_of(write, axis);
    if (cutter.is("view") && !cutter.attributes.has("valid")) {
      return at(
          Cause::wrong_offset, &cutter,
          {.message = fmt::format("a view runs into the end of its tensor, and leaves a part of `{}` unwritten", name_),
           .label = "is cut short by the end of the tensor",
           .fix = "check its offsets, and the shape of the tensor",
           .related = {{write.node->site, written}}});
    }
    return at(Cause::wrong_length, &cutter,
              {.message = fmt::format("a valid shape is too short, and leaves a part of `{}` unwritten", name_),
               .label = &cutter == write.node ? written : "gives the tile its valid shape",
               .fix = "check the valid_shape and the offsets of the view that the tile comes from",
               .related = {{write.node->site, written}}});
  }

  [[nodiscard]] Finding too_small(const GraphWrite& write, std::size_t axis) const {
    return at(Cause::unwritten_output, write.node,
              {.message = fmt::format("{} covers only a part of `{}`", call(write), name_),
               .label = "writes " + span_of(write, axis),
               .fix = "check its offsets and the shape of what it writes, or loop over that axis too"});
  }

  [[nodiscard]] Finding skipped(const GraphWrite& write, const ir::Node& guard) const {
    return at(Cause::unwritten_output, &guard,
              {.message = fmt::format("a condition skips a part of `{}`", name_),
               .label = "keeps some iterations from writing",
               .fix = "write the other case too; a last, shorter tile needs a valid_shape and no guard",
               .related = {{write.node->site, "never writes the missing elements"}}});
  }

  [[nodiscard]] Finding stopped_short(const GraphWrite& write, const Iteration& iteration, std::size_t axis,
                                      std::int64_t distance) const {
    return at(
        Cause::unwritten_output, iteration.loop,
        {.message =
             fmt::format("a loop {} of `{}`", distance > 0 ? "stops short of the end" : "misses the start", name_),
         .label = fmt::format("{} index {}",
                              iteration.is_last && (distance > 0 || !iteration.is_first) ? "ends with" : "starts at",
                              iteration.index),
         .fix = distance > 0 ? "round the number of tiles up, as in (size + tile - 1) // tile"
                             : "check the loop's start, and the offset that comes from its index",
         .related = {{write.node->site, "then writes " + span_of(write, axis)}}});
  }

  [[nodiscard]] Finding leaves_holes(const GraphWrite& write, const Iteration& iteration, std::size_t axis) const {
    return at(Cause::unwritten_output, write.node,
              {.message = fmt::format("the tiles of {} leave holes in `{}`", call(write), name_),
               .label = fmt::format("writes {}, and its neighbour does not go on from there", span_of(write, axis)),
               .fix = "make the offset advance by as much as a tile holds",
               .related = {{iteration.loop->site, "steps through the tiles"}}});
  }

  const Output& output_;
  const ir::Graph& graph_;
  GraphOutline outline_;
  const std::string& name_;
  GraphWrites writes_;
  std::int64_t missing_;
};

}  // namespace

Finding blame_graph_gap(const Output& output, std::int64_t offset, std::int64_t bytes) {
  if (auto writes = writes_around(output, offset)) return GraphGap(output, std::move(*writes), bytes).blame();
  return output.record->finding(Cause::unwritten_output, kNoSite,
                                {.message = fmt::format("`{}` leaves a part of `{}` unwritten",
                                                        output.record->launch.kernel, output.tensor().name),
                                 .label = "launches it",
                                 .fix = "check the bounds of its loops, and the offsets of its writes"});
}

}  // namespace tileprobe
