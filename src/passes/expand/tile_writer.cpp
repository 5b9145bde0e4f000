#include "passes/expand/tile_writer.h"

#include "base/error.h"
#include "ir/builder.h"
#include "ir/operation.h"
#include "ir/spelling.h"
#include "passes/expand/expand_function.h"
#include "passes/tensor/editing.h"

namespace tileprobe::passes::expand {
namespace {

constexpr std::string_view kSmallerGraphAdvice = "use larger tiles, or work on a part at a time in a `pypto.loop`";

void set_all(Attributes& attributes, const Attributes& changes) {
  for (const auto& [key, value] : changes.all()) attributes.set(key, value);
}

bool lies_within(const Exprs& offsets, const Part& part, const ir::Type& type) {
  for (std::size_t axis = 0; axis < offsets.size(); ++axis) {
    const std::int64_t offset = offsets[axis].constant().value_or(-1);
    if (offset < 0 || offset > type.shape[axis] - part.extents[axis]) return false;
  }
  return !type.is_dynamic();
}

}  // namespace

TileWriter::TileWriter(ir::Graph& graph, const Chip& chip, bool only_counts)
    : graph(graph), chip(chip), only_counts_(only_counts), block_(&graph.body) {}

void TileWriter::begin(Node node) {
  node_ = std::move(node);
  hints_ = inherited_hints(node_);
  if (const ir::Attribute* magic = hints_.find("magic")) hints_.set("part_of", *magic);
  streams = false;
}

void TileWriter::refuse_node(std::string_view cause) const {
  const std::vector<Location>& lines = graph.sites.lines(node_.site);
  const std::string& call = graph.sites.call(node_.site);
  refuse("{}`{}` {}", lines.empty() ? "" : fmt::format("{}:{}: ", ir::escaped(lines[0].file), lines[0].line),
         call.empty() ? node_.operation->name : call, cause);
}

void TileWriter::write_into(ir::Block& block, const std::function<void()>& write) {
  ir::Block* outer = std::exchange(block_, &block);
  scalars.enter_block();
  write();
  scalars.leave_block();
  block_ = outer;
}

Node TileWriter::make(std::string_view operation, std::vector<Value> operands, Attributes attributes) {
  if (++nodes_ > ir::Builder::kMaxNodes)
    refuse_node(fmt::format("takes the kernel past {} nodes: {}", ir::Builder::kMaxNodes, kSmallerGraphAdvice));
  set_all(attributes, hints_);
  return graph.make(operation, std::move(operands), std::move(attributes), node_.site);
}

Value TileWriter::emit(std::string_view operation, std::vector<Value> operands, Attributes attributes) {
  append(make(operation, std::move(operands), std::move(attributes)));
  return block_->back().results.empty() ? 0 : block_->back().results.front();
}

std::vector<Value> TileWriter::emit_own(std::vector<Value> operands, const Attributes& changes) {
  Attributes attributes = node_.attributes;
  for (const std::string_view spent : {"vec_tile", "cube_tile", "split_k"}) attributes.erase(spent);
  set_all(attributes, changes);
  if (streams) attributes.set("streams", Expr(1));
  emit(node_.operation->name, std::move(operands), std::move(attributes));
  return block_->back().results;
}

Expr TileWriter::named(const Expr& expr) {
  if (expr.is_leaf()) return expr;
  if (const auto holder = scalars.holder_of(expr)) return Expr::symbol(*holder);
  const Value scalar = emit("scalar", {}, {{"value", expr}});
  scalars.define(scalar, expr);
  return Expr::symbol(scalar);
}

Expr TileWriter::within(const Expr& expr, const Expr& extent) {
  Expr clamped = expr.simplified();
  const Interval own = scalars.interval_of(clamped), room = scalars.interval_of(extent);
  if (clamped == extent || own.low >= room.high) return extent;
  if (own.high <= 0) return 0;
  if (own.high > room.low) clamped = least(clamped, extent);
  return named(own.low < 0 ? most(clamped, 0) : clamped);
}

Exprs TileWriter::within(Exprs valid, const Exprs& shape) {
  for (std::size_t axis = 0; axis < valid.size(); ++axis) valid[axis] = within(valid[axis], shape[axis]);
  return valid;
}

Window TileWriter::add_memory(Node made, const Extents& extents, std::optional<Value> value) {
  if (extents.valid != extents.shape) made.attributes.set("valid", extents.valid);
  made.attributes.erase("at");
  if (value) {
    graph.values[*value].type = std::move(graph.values.back().type);
    graph.values.pop_back();
    made.results = {*value};
  }
  const Value memory = made.results.front();
  append(std::move(made));
  return {extents, graph.type(memory).dtype, memory, Exprs(extents.shape.size()), true, extents.valid == extents.shape};
}

Window TileWriter::declare(DType dtype, const Extents& extents, std::optional<Value> value) {
  return add_memory(make("declare", {}, {{"dtype", std::string(name(dtype))}, {"shape", extents.shape}}), extents,
                    value);
}

Window TileWriter::alias(const Window& source, const Extents& extents, std::optional<Value> value) {
  invariant(source.is_whole, "only a whole tensor has aliases");
  return add_memory(make("alias", {source.memory}, {{"shape", extents.shape}}), extents, value);
}

Exprs TileWriter::valid_of(const Window& window, const Part& part) const {
  Exprs valid = window.valid;
  for (std::size_t axis = 0; axis < valid.size(); ++axis) {
    valid[axis] = valid[axis] - part.offsets[axis];
    const Interval interval = scalars.interval_of(valid[axis]);
    if (interval.low >= part.extents[axis]) valid[axis] = part.extents[axis];
    if (interval.high <= 0) valid[axis] = 0;
  }
  return valid;
}

Value TileWriter::load(const Window& window, const Part& part) {
  const Exprs shape = exprs_of(part.extents), valid = valid_of(window, part);
  const Exprs offsets = sum_of(window.offsets, part.offsets);
  Attributes attributes{{"shape", shape}};
  if (window.fill) {
    attributes.set("dtype", std::string(name(window.dtype)));
    attributes.set("value", *window.fill);
  } else {
    attributes.set("offsets", offsets);
  }
  const bool is_implied = window.fill || (window.is_plain && lies_within(offsets, part, graph.type(window.memory)));
  if (valid != shape || !is_implied) attributes.set("valid", valid);
  const Value tile =
      window.fill ? emit("full", {}, std::move(attributes)) : emit("view", {window.memory}, std::move(attributes));
  if (window.site != kNoSite) block_->back().site = window.site;
  return tile;
}

void TileWriter::store(const Window& window, const Exprs& offsets, Value tile, bool is_atomic) {
  Attributes attributes{{"offsets", sum_of(window.offsets, offsets)}};
  if (is_atomic) attributes.set("atomic", Expr(1));
  if (const ir::Attribute* parallel = node_.attributes.find("parallel")) attributes.set("parallel", *parallel);
  emit("assemble", {window.memory, tile}, std::move(attributes));
}

void TileWriter::for_each_tile(const Exprs& shape, const Shape& tile, std::int64_t work,
                               const std::function<void(const Part&)>& visit) {
  auto count = static_cast<double>(work);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    count *= static_cast<double>(divide_up(shape[axis].constant().value_or(1), tile[axis]));
  tile_ops_ += count;
  if (tile_ops_ > kMaxTileOps) {
    refuse_node(fmt::format("becomes {:.0f} tile ops, which takes the kernel past the limit of {}: {}", count,
                            kMaxTileOps, kSmallerGraphAdvice));
  }
  if (only_counts_ || count == 0) return;
  Part part{Exprs(shape.size()), tile};
  visit_tiles(shape, tile, part, 0, visit);
  hints_.erase("at");
}

void TileWriter::move_to(const Exprs& offsets) {
  Exprs known = offsets;
  for (Expr& offset : known) offset = offset.constant().value_or(0);
  hints_.set("at", std::move(known));
}

void TileWriter::visit_tiles(const Exprs& shape, const Shape& tile, Part& part, std::size_t axis,
                             const std::function<void(const Part&)>& visit) {
  if (axis == shape.size()) {
    move_to(part.offsets);
    return visit(part);
  }
  if (const auto extent = shape[axis].constant()) {
    for (std::int64_t offset = 0; offset < *extent; offset += tile[axis]) {
      part.offsets[axis] = offset;
      part.extents[axis] = std::min(tile[axis], *extent - offset);
      visit_tiles(shape, tile, part, axis + 1, visit);
    }
    return;
  }
  Node loop = make("loop", {}, {{"start", Expr(0)}, {"stop", shape[axis]}, {"step", Expr(tile[axis])}});
  part.offsets[axis] = Expr::symbol(loop.results.front());
  write_into(loop.blocks.front(), [&] { visit_tiles(shape, tile, part, axis + 1, visit); });
  append(std::move(loop));
}

}  // namespace tileprobe::passes::expand
