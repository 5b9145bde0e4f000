// Operations along one axis.

#include "ir/operations/recipes.h"
#include "ir/operations/tile_tree.h"
#include "ops/reduction_table.h"
#include "passes/expand/rules/cut.h"
#include "passes/expand/rules/rules.h"

namespace tileprobe::passes::expand {
namespace reducing {
namespace {

/// The tiles of a reduction that give one tile of its result.
class Line {
 public:
  Line(Expansion& expansion, const Window& source, Part first, std::size_t axis, std::int64_t tile)
      : expansion_(expansion), source_(source), first_(std::move(first)), axis_(axis), tile_(tile) {
    const std::int64_t valid = expansion.scalars.interval_of(source.valid[axis]).high;
    used_ = std::max<std::int64_t>(divide_up(std::clamp<std::int64_t>(valid, 0, extent_), tile), 1);
  }

  /// Where the order cannot matter, each tile is reduced by itself.
  Value fold_in_turn() {
    Value total = reduced(load(0));
    for (std::int64_t place = 1; place < used_; ++place) total = combined(total, reduced(load(place)));
    return total;
  }

  Value fold_as_tree() {
    const std::vector<ir::Pairing> plan = ir::plan_tile_tree(divide_up(extent_, tile_), used_, 1);
    return reduced(after(plan, 0));
  }

 private:
  [[nodiscard]] Part part(std::int64_t place) const {
    Part own = first_;
    own.offsets[axis_] = place * tile_;
    own.extents[axis_] = std::min(tile_, extent_ - place * tile_);
    return own;
  }

  Value load(std::int64_t place) {
    expansion_.move_to(part(place).offsets);
    return expansion_.load(source_, part(place));
  }

  Value reduced(Value tile) { return expansion_.emit_own({tile}).front(); }
  Value combined(Value left, Value right) { return expansion_.emit(name(facts_.combine), {left, right}); }

  /// What a place holds after some steps. Depth first, so that few tiles are needed at once.
  Value after(std::span<const ir::Pairing> steps, std::int64_t place) {
    while (!steps.empty() && place >= steps.back().count) steps = steps.first(steps.size() - 1);
    if (steps.empty()) return load(place);
    const std::int64_t other = steps.back().from + place;
    const Value left = after(steps.first(steps.size() - 1), place);
    Value right = after(steps.first(steps.size() - 1), other);
    expansion_.move_to(part(place).offsets);
    if (expansion_.valid_of(source_, part(other))[axis_] != Expr(tile_)) {
      // Adding 0 would turn -0 into 0.
      right = expansion_.emit("pad", {right},
                              {{"shape", exprs_of(part(place).extents)},
                               {"valid", expansion_.valid_of(source_, part(place))},
                               {"value", facts_.identity == 0 ? -0.0 : facts_.identity}});
    }
    return combined(left, right);
  }

  Expansion& expansion_;
  const Window& source_;
  Part first_;
  std::size_t axis_;
  std::int64_t tile_;
  std::int64_t extent_ = source_.shape[axis_].constant().value_or(0);
  std::int64_t used_ = 1;  // The tiles that may hold data.
  const ReductionFacts& facts_ = facts(ir::reduction_of(expansion_.node().attributes));
};

/// For a result that has the axes of the operand, or all but the reduced one.
Mapping across(std::size_t rank, std::size_t axis, const Window& result) {
  return with_axis(alike(rank), axis, Mapping(result.rank() + 1 - rank));
}

void reduce(Expansion& expansion) {
  const Attributes& attributes = expansion.node().attributes;
  const std::size_t axis = attributes.integer("axis");
  const Window source = expansion.operand();
  const auto extent = source.shape[axis].constant();
  if (!extent) return expansion.refuse_node("reduces a dynamic axis: cut a static piece with `view` first");
  const Window result = expansion.result();

  // The hint gives the tree its form, and so the sum its last bits.
  const bool keeps_order = is_float(source.dtype) && !facts(ir::reduction_of(attributes)).selects;
  Exprs most_at_once = source.shape;
  const Wish wish = chosen(expansion, source.rank());
  if (keeps_order) {
    const Shape hint = attributes.has("vec_tile") ? attributes.integers("vec_tile") : Shape{};
    most_at_once[axis] = std::min(*extent, axis < hint.size() ? hint[axis] : *extent);
  }
  const Shape tile = tile_for(
      expansion, most_at_once, wish, [&](const Shape& extents) { return 2 * bytes_in_ub(source.dtype, extents); },
      keeps_order ? std::optional(axis) : std::nullopt);

  const Side lines{result, across(source.rank(), axis, result)};
  expansion.note_tile(lines.window, lines.part({Exprs(source.rank()), tile}).extents);
  const std::int64_t work = std::max<std::int64_t>(divide_up(*extent, tile[axis]), 1);
  expansion.for_each_tile(with_axis(source.shape, axis, {1}), tile, work, [&](const Part& part) {
    if (is_empty(expansion.valid_of(lines.window, lines.part(part)))) return;
    Line line(expansion, source, part, axis, tile[axis]);
    expansion.store(lines.window, lines.part(part).offsets, keeps_order ? line.fold_as_tree() : line.fold_in_turn());
  });
}

void along_whole_axis(Expansion& expansion) {
  const std::size_t axis = expansion.node().attributes.integer("axis");
  const Window source = expansion.operand();
  Cut cut{expansion, with_axis(source.shape, axis, {1}), {{source, alike(source.rank(), axis)}}};
  for (std::size_t i = 0; i < expansion.node().results.size(); ++i) {
    const Window result = expansion.result(i);
    cut.results.push_back({result, across(source.rank(), axis, result)});
  }
  cut.run(hinted(expansion, source.rank()));
}

constexpr Rule kRules[] = {
    {"reduce", reduce}, {"scan", along_whole_axis}, {"arg_reduce", along_whole_axis}, {"sort", along_whole_axis}};

}  // namespace
}  // namespace reducing

Rules reducing_rules() { return reducing::kRules; }

}  // namespace tileprobe::passes::expand
