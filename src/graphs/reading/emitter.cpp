#include "graphs/reading/emitter.h"

#include <algorithm>

#include "formats/pypto/dtypes.h"
#include "formats/wording.h"
#include "ir/builder.h"
#include "ir/operation.h"
#include "ir/well_formed.h"
#include "tensor/layout.h"

namespace tileprobe::graphs::reading {
namespace {

constexpr std::int64_t kMostElements = 1 << 28;

void require_affordable(const Shape& shape) {
  if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; })) return;
  if (count_of(shape) > kMostElements)
    refuse("a tensor of shape {} has more than the limit of {} elements", to_string(shape), kMostElements);
}

}  // namespace

DType dtype_of(const model::RawTensor& raw) {
  try {
    return formats::parse_pypto_dtype(std::to_string(raw.dtype));
  } catch (const InputError&) {
    refuse("tileprobe lacks the dtype {} of the raw tensor {}", raw.dtype, raw.magic);
  }
}

ir::Exprs as_exprs(const Shape& shape) { return {shape.begin(), shape.end()}; }

Emitter::Emitter(std::span<const Parameter> parameters, const Setting& setting) : scalars(setting) {
  for (const Parameter& each : parameters) {
    const Shape extents = each.shape_in(setting);
    require_affordable(extents);
    graph_.parameters.push_back(graph_.add_value({each.dtype, extents}, each.name));
  }
}

void Emitter::enter(Source source) {
  source_ = source;
  const model::Operation* operation = source.operation;
  site_ =
      operation != nullptr && operation->source ? graph_.sites.intern(std::vector{*operation->source}, "") : kNoSite;
}

std::vector<ir::Value> Emitter::add_node(std::string_view operation, std::vector<ir::Value> operands,
                                         ir::Attributes attributes) {
  if (made.sources.size() == ir::Builder::kMaxNodes)
    refuse("the body has more than the limit of {} nodes", ir::Builder::kMaxNodes);
  if (source_.operation != nullptr && !attributes.has("magic")) attributes.set("magic", source_.operation->magic);
  const ir::Node& node =
      block().emplace_back(graph_.make(operation, std::move(operands), std::move(attributes), site_));
  made.sources.push_back(source_);
  for (const ir::Value result : node.results) require_affordable(shape(result));
  if (const ir::Operation& row = *node.operation; row.index_operands != 0 && node.attributes.has("axis")) {
    const std::int64_t extent = shape(node.operands.front()).at(node.attributes.integer("axis"));
    if (extent > 0) made.index_limit = std::min(made.index_limit, extent);
  }
  return node.results;
}

void Emitter::descend() {
  if (open_.size() == ir::Graph::kMaxNesting) refuse("loops are nested deeper than the limit of {}", open_.size());
  ir::Node& node = block().back();
  node.blocks.resize(node.operation->blocks);
  open_.emplace_back(&node, 0);
}

void Emitter::choose_block(std::int64_t block) {
  auto& [node, current] = open_.back();
  if (std::cmp_less(block, current) || block >= std::ssize(node->blocks)) refuse("its blocks are out of order");
  current = block;
}

void Emitter::leave() { open_.pop_back(); }

ir::Value Emitter::garbage(DType dtype, const Shape& shape) {
  return add("declare", {}, {{"dtype", std::string(name(dtype))}, {"shape", as_exprs(shape)}});
}

ir::Value Emitter::constant(DType dtype, const Shape& shape, ir::Attribute value) {
  return add("full", {},
             {{"dtype", std::string(name(dtype))}, {"shape", as_exprs(shape)}, {"value", std::move(value)}});
}

ir::Value Emitter::converted(ir::Value value, DType to) {
  return dtype(value) == to ? value : add("cast", {value}, {{"dtype", std::string(name(to))}});
}

ir::Value Emitter::box(ir::Value source, const Shape& offsets, const Shape& extents) {
  if (count_of(extents) == 0) return garbage(dtype(source), extents);
  return add("view", {source},
             {{"shape", as_exprs(extents)}, {"offsets", as_exprs(offsets)}, {"valid", as_exprs(extents)}});
}

ir::Value Emitter::fitted(ir::Value value, const Shape& extents) {
  return shape(value) == extents ? value : box(value, Shape(extents.size()), extents);
}

void Emitter::put(ir::Value target, ir::Value value, const Shape& offsets, bool adds) {
  if (count_of(shape(value)) == 0) return;
  ir::Attributes attributes{{"offsets", as_exprs(offsets)}};
  if (adds) attributes.set("atomic", 1);
  add_node("assemble", {target, converted(value, dtype(target))}, std::move(attributes));
}

Translation Emitter::finish() {
  enter({});
  ir::require_well_formed(graph_);
  for (const std::string& symbol : scalars.guessed) made.guesses.insert("the symbol " + formats::excerpt(symbol));
  made.graph = std::make_shared<ir::Graph>(std::move(graph_));
  return std::move(made);
}

}  // namespace tileprobe::graphs::reading
