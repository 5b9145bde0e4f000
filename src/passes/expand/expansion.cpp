#include "passes/expand/expansion.h"

#include "ir/operation.h"
#include "passes/expand/rules/rules.h"
#include "passes/tensor/editing.h"

namespace tileprobe::passes::expand {
namespace {

constexpr std::int64_t kLargestExtent = std::int64_t{1} << 57;

}  // namespace

Foresight::Foresight(const ir::Graph& graph)
    : written_through(graph.parameters.begin(), graph.parameters.end()), changing_axes(graph.values.size()) {
  ir::walk(graph.body, [&](const Node& node) {
    if (node.is("alias")) written_through.insert({node.operands.front(), node.results.front()});
    if (node.is("set_scalar")) changing_scalars.insert(node.operands.front());
    if (node.is("move") && graph.type(node.operands.front()).is_dynamic())
      moved_into.emplace(node.operands.front(), node.operands.back());
  });
  for (const Value value : written_through) moved_into.erase(value);
}

Expansion::Expansion(ir::Graph& graph, const Chip& chip, Foresight& foresight, bool only_counts)
    : TileWriter(graph, chip, only_counts), foresight_(foresight), is_open_{true} {}

void Expansion::expand_body(const ir::Block& body) {
  begin({.operation = ir::find_operation("size"), .site = graph.site});
  for (const Value parameter : graph.parameters) {
    Exprs shape = exprs_of(graph.type(parameter).shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == Expr(ir::kDynamic)) shape[axis] = ask("size", parameter, axis, kLargestExtent);
    }
    homes_[parameter] = {{{shape, shape}, graph.type(parameter).dtype, parameter, Exprs(shape.size()), true, true}};
  }
  expand_block(body);
  end_body();
}

void Expansion::expand_block(const ir::Block& block) {
  for (const Node& source : block) {
    if (source.is("task")) {
      expand_block(source.blocks.front());
      continue;
    }
    begin(with_plain_scalars(source));
    if (source.is("loop") || source.is("if")) {
      expand_control_flow(source);
    } else if (source.is("scalar")) {
      give_scalar(node().attributes.expr("value"));
    } else {
      expand_node(*this);
    }
  }
}

void Expansion::expand_control_flow(const Node& source) {
  end_body();
  Node flow = node();
  flow.attributes.erase("vec_tile");
  flow.blocks.resize(source.blocks.size());
  for (std::size_t arm = 0; arm < source.blocks.size(); ++arm) {
    const std::size_t outer = std::exchange(block_, is_open_.size());
    is_open_.push_back(true);
    write_into(flow.blocks[arm], [&] {
      const Attributes& bounds = flow.attributes;
      if (flow.is("loop"))
        scalars.bound(flow.results[0],
                      scalars.interval_of(bounds.expr("start"), bounds.expr("stop"), bounds.expr("step")));
      expand_block(source.blocks[arm]);
      end_body();
    });
    is_open_[std::exchange(block_, outer)] = false;
  }
  append(std::move(flow));
}

void Expansion::end_body() {
  settle_valid_shapes();
  in_body_ = decltype(in_body_)();  // `clear` would take as long as the largest body has tensors.
}

/// A window may be read long after its node, so a scalar that changes is copied.
Node Expansion::with_plain_scalars(const Node& source) {
  Node plain{source.operation, source.operands, source.results, source.attributes, {}, source.site};
  edit_expressions(plain.attributes, [&](std::string_view /*key*/, const Expr& expr) {
    return expr.substituted([&](Value scalar) {
      if (!foresight_.changing_scalars.contains(scalar)) return scalars.plainest(scalar);
      Node copy = graph.make("scalar", {}, {{"value", Expr::symbol(scalar)}}, source.site);
      Expr copied = Expr::symbol(copy.results.front());
      append(std::move(copy));
      return copied;
    });
  });
  return plain;
}

void Expansion::give_scalar(const Expr& value) {
  Attributes attributes = inherited_hints(node());
  attributes.set("value", value);
  append({ir::find_operation("scalar"), {}, node().results, std::move(attributes), {}, node().site});
  if (!foresight_.changing_scalars.contains(node().results.front())) scalars.define(node().results.front(), value);
}

Expr Expansion::ask(std::string_view size, Value tensor, std::size_t axis, const Expr& limit) {
  const Value scalar = emit(size, {tensor}, {{"axis", Expr(static_cast<std::int64_t>(axis))}});
  scalars.bound(scalar, {0, std::min(scalars.interval_of(limit).high, kLargestExtent)});
  return Expr::symbol(scalar);
}

/// Outside the block that defined a tensor, the scalars of its extents may have moved on.
Window& Expansion::window_of(Value value) {
  const Home& home = homes_.at(value);
  const auto [known, is_new] = in_body_.try_emplace(value, home.window);
  Window& window = known->second;
  window.is_plain &= foresight_.changing_axes[value] == 0;
  for (std::size_t axis = 0; is_new && axis < window.rank(); ++axis) {
    const auto is_lost = [&](const Expr& extent) { return !is_open_[home.block] && !extent.constant(); };
    if (is_lost(window.shape[axis])) window.shape[axis] = ask("size", value, axis, kLargestExtent);
    if (is_lost(window.valid[axis]) || (foresight_.changing_axes[value] >> axis & 1) != 0)
      window.valid[axis] = ask("valid_size", value, axis, window.shape[axis]);
  }
  return window;
}

Window Expansion::operand(std::size_t index) { return window_of(node().operands[index]); }

Extents Expansion::result_extents() {
  std::vector<Extents> operands;
  for (const Value value : node().operands) operands.push_back(window_of(value));
  Exprs shape = exprs_of(graph.type(node().results.front()).shape);
  if (node().is("clone") || node().is("bind")) return operands.front();
  const bool is_stated = node().is("view") || node().is("copy_in") || node().is("alias") || operands.empty();
  for (std::size_t axis = 0; is_stated && axis < shape.size(); ++axis) {
    if (shape[axis] == Expr(ir::kDynamic)) shape[axis] = within(node().attributes.exprs("shape")[axis], kLargestExtent);
  }
  const Exprs valid = valid_shape_of(node(), operands, shape);
  // Any other dynamic extent is as large as what is valid of it.
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == Expr(ir::kDynamic)) shape[axis] = within(valid[axis], kLargestExtent);
  }
  return {shape, within(valid, shape)};
}

Window Expansion::result(std::size_t index) {
  const Value value = node().results[index];
  Extents extents = result_extents();
  for (auto [move, end] = foresight_.moved_into.equal_range(value); move != end; ++move) {
    const Exprs moved =
        homes_.contains(move->second) ? window_of(move->second).shape : exprs_of(graph.type(move->second).shape);
    for (std::size_t axis = 0; axis < std::min(moved.size(), extents.shape.size()); ++axis) {
      if (!extents.shape[axis].constant()) extents.shape[axis] = named(most(extents.shape[axis], moved[axis]));
    }
  }
  Window window = declare(graph.type(value).dtype, extents, value);
  define(window, index);
  return window;
}

void Expansion::define(Window window, std::size_t index) {
  in_body_[node().results[index]] = window;
  homes_[node().results[index]] = {std::move(window), block_};
}

void Expansion::note_tile(const Window& window, const Shape& tile, const Exprs& written) {
  const auto known = in_body_.find(window.memory);
  if (known == in_body_.end()) return;
  Window& own = known->second;
  const auto elements = [](const Exprs& shape) {
    return static_cast<double>(product_of(shape).constant().value_or(0));
  };
  own.written = (own.last_tile == tile ? own.written : 0) + elements(written);
  own.last_tile = tile;
  if (own.written > 0 && 2 * own.written >= elements(own.shape)) own.tile = tile;
}

void Expansion::change_valid(const Exprs& valid) {
  const Value target = node().operands.front();
  Window& window = window_of(target);
  if (window.valid == valid) return;
  std::uint32_t& changing = foresight_.changing_axes[target];
  for (std::size_t axis = 0; axis < valid.size(); ++axis) {
    if (window.valid[axis] == valid[axis] || (changing >> axis & 1) != 0) continue;
    changing |= 1U << axis;
    has_learnt_ = true;
  }
  window.valid = valid;
  unsettled_[target] = make("set_valid", {target}, {{"valid", valid}});
}

void Expansion::settle_valid_shapes() {
  for (auto& [target, change] : std::exchange(unsettled_, {})) append(std::move(change));
}

}  // namespace tileprobe::passes::expand
