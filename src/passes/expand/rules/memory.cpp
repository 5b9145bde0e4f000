// Naming tensors, copying them, and what the control CPU does with them.

#include "ir/operation.h"
#include "passes/expand/rules/cut.h"
#include "passes/expand/rules/rules.h"

namespace tileprobe::passes::expand {
namespace moving {
namespace {

void view(Expansion& expansion) {
  Window window = expansion.operand();
  const Extents box = expansion.result_extents();
  const Exprs& offsets = expansion.node().attributes.exprs("offsets");
  // What a constant leaves out is padding, which a view may claim.
  if (window.fill && (window.valid != window.shape || expansion.node().attributes.has("valid")))
    window = whole(expansion, window);
  window.is_whole &= offsets == Exprs(offsets.size()) && box.shape == window.shape && box.valid == window.valid;
  window.offsets = sum_of(window.offsets, offsets);
  static_cast<Extents&>(window) = box;
  if (!window.fill) window.site = expansion.node().site;
  expansion.define(std::move(window));
}

void bind(Expansion& expansion) { expansion.define(expansion.operand()); }

void alias(Expansion& expansion) {
  expansion.define(expansion.alias(expansion.operand(), expansion.result_extents(), expansion.node().results.front()));
}

void clone(Expansion& expansion) {
  const Window source = expansion.operand();
  copy_window(expansion, expansion.result(), Exprs(source.rank()), source);
}

void assemble(Expansion& expansion) {
  const Attributes& attributes = expansion.node().attributes;
  const Window target = expansion.operand(0), source = expansion.operand(1);
  if (target.dtype != source.dtype) expansion.refuse_node("converts what it stores, which only a task can do");
  copy_window(expansion, target, attributes.exprs("offsets"), source, attributes.flag("atomic"));
}

/// Whether a move into memory puts each element at its own index, as opposed to one after the other.
bool keeps_places(const Window& target, const Window& source) {
  if (target.dtype != source.dtype || target.rank() != source.rank()) return false;
  const auto exceeds = [](const Expr& own, const Expr& room) {
    return own.constant() && room.constant() && own.constant() > room.constant();
  };
  const bool is_wider =
      std::ranges::mismatch(source.valid, target.shape, std::not_fn(exceeds)).in1 != source.valid.end();
  const auto count = product_of(source.valid).constant(), room = product_of(target.shape).constant();
  return !is_wider || (count && room && count != room) || (!count && room);
}

void move_as_bytes(Expansion& expansion, const Window& target, const Window& source) {
  Window packed = source;
  if (!source.is_whole || source.valid != source.shape) {
    packed = expansion.declare(source.dtype, {source.valid, source.valid});
    copy_window(expansion, packed, Exprs(source.rank()), source);
  }
  const Exprs count{expansion.named(product_of(source.valid))}, room{expansion.named(product_of(target.shape))};
  Window row = expansion.alias(packed, {count, count});
  if (source.dtype != target.dtype) {
    const Exprs converted{expansion.named(count[0] * bits(source.dtype) / bits(target.dtype))};
    const Window bytes = std::exchange(row, expansion.declare(target.dtype, {converted, converted}));
    bitcast_window(expansion, row, bytes, {});
    row.valid = expansion.within(converted, room);
  }
  copy_window(expansion, expansion.alias(target, {room, room}), {0}, row);
}

void move(Expansion& expansion) {
  const Window target = expansion.operand(0), source = expansion.operand(1);
  const Value value = expansion.node().operands.front();
  if (expansion.is_written_through(value)) {
    if (!keeps_places(target, source)) return move_as_bytes(expansion, target, source);
    return copy_window(expansion, target, Exprs(target.rank()), source);
  }
  const auto differ = [](const Expr& a, const Expr& b) { return a.constant() && b.constant() && a != b; };
  if (target.dtype != source.dtype || !std::ranges::equal(target.shape, source.shape, std::not_fn(differ)))
    expansion.refuse_node("assigns a tensor to one of another type or shape");
  copy_window(expansion, target, Exprs(target.rank()), source);
  expansion.change_valid(expansion.within(source.valid, target.shape));
}

void set_valid(Expansion& expansion) {
  expansion.change_valid(expansion.within(expansion.node().attributes.exprs("valid"), expansion.operand().shape));
}

void size(Expansion& expansion) {
  const Window window = expansion.operand();
  const Exprs& extents = expansion.node().is("size") ? window.shape : window.valid;
  expansion.give_scalar(extents[expansion.node().attributes.integer("axis")]);
}

void set_scalar(Expansion& expansion) {
  Node node = expansion.node();
  node.attributes.erase("vec_tile");
  expansion.append(std::move(node));
}

void element(Expansion& expansion) {
  Window window = expansion.operand();
  if (window.fill) window = whole(expansion, window);
  Node node = expansion.node();
  node.operands = {window.memory};
  node.attributes.erase("vec_tile");
  node.attributes.set("index", sum_of(window.offsets, node.attributes.exprs("index")));
  expansion.append(std::move(node));
}

// clang-format off
constexpr Rule kRules[] = {
    {"view", view},         {"copy_in", view},          {"bind", bind},       {"alias", alias},
    {"clone", clone},       {"assemble", assemble},     {"move", move},       {"copy_out", assemble},
    {"size", size},         {"valid_size", size},       {"element", element}, {"set_element", element},
    {"set_valid", set_valid}, {"set_scalar", set_scalar},
};
// clang-format on

}  // namespace
}  // namespace moving

Rules memory_rules() { return moving::kRules; }

}  // namespace tileprobe::passes::expand
