#include "ir/operation.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "ir/operations/families.h"
#include "tensor/layout.h"

namespace tileprobe::ir {
namespace {

Signature signature_of(const Operation& operation, const Graph& graph, std::span<const Value> operands,
                       const Attributes& attributes) {
  if (std::ssize(operands) < operation.least_operands || std::ssize(operands) > operation.most_operands)
    refuse("{} is the wrong number of operands", operands.size());
  Signature signature{operation, {}, attributes};
  for (const Value operand : operands) {
    if (operand >= graph.values.size()) refuse("there is no value %{}", operand);
    if (graph.type(operand).is_scalar != (operation.name == "set_scalar"))
      refuse("%{} is a {}", operand, graph.type(operand).is_scalar ? "scalar" : "tensor");
    signature.operands.push_back(graph.type(operand));
  }
  attributes.for_each_symbol([&](Value symbol) {
    if (symbol >= graph.values.size() || !graph.type(symbol).is_scalar) refuse("there is no scalar %{}", symbol);
  });
  return signature;
}

}  // namespace

void check_shape(const Shape& shape) {
  if (shape.size() > kMaxRank) refuse("a tensor may have {} axes, and this has {}", kMaxRank, shape.size());
  Shape known = shape;
  std::erase(known, kDynamic);
  count_of(known);
}

std::size_t Signature::axis() const {
  const std::int64_t given = attributes.integer("axis");
  const Shape& shape = operands.front().shape;
  if (given < 0 || given >= std::ssize(shape)) refuse("the shape {} has no axis {}", to_string(shape), given);
  return given;
}

DType Signature::common_dtype(std::size_t first) const {
  const DType dtype = operands[first].dtype;
  for (const Type& other : std::span(operands).subspan(first)) {
    if (other.dtype != dtype)
      refuse("its operands are {} and {}", tileprobe::name(dtype), tileprobe::name(other.dtype));
  }
  return dtype;
}

Shape Signature::broadcast_shape() const {
  Shape result;
  for (const Type& operand : operands) {
    const Shape& shape = operand.shape;
    if (operand.is_dynamic()) refuse("an operand's shape must be static");
    if (shape.size() > result.size()) result.insert(result.begin(), shape.size() - result.size(), 1);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      std::int64_t& extent = result[result.size() - shape.size() + axis];
      if (extent != 1 && shape[axis] != 1 && shape[axis] != extent)
        refuse("the shapes {} and {} do not broadcast", to_string(result), to_string(shape));
      if (extent == 1) extent = shape[axis];
    }
  }
  return result;
}

void Signature::require_one_for_each_axis(std::string_view key, std::size_t rank) const {
  const std::size_t length = attributes.exprs(key).size();
  if (length != rank) refuse("`{}` has {} entries, for {} axes", key, length, rank);
}

Shape Signature::shape_attribute() const {
  Shape shape;
  for (const Expr& extent : attributes.exprs("shape")) {
    if (extent.constant().value_or(0) < 0) refuse("an extent of {} is negative", extent.constant().value_or(0));
    shape.push_back(extent.constant().value_or(kDynamic));
  }
  if (attributes.has("valid")) require_one_for_each_axis("valid", shape.size());
  return shape;
}

const std::vector<const Operation*>& all_operations() {
  static const auto all = [] {
    std::vector<const Operation*> rows;
    for (const auto family : kFamilies) {
      for (const Operation& row : family()) rows.push_back(&row);
    }
    return rows;
  }();
  return all;
}

const Operation* find_operation(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Operation*> rows;
    for (const Operation* row : all_operations())
      invariant(rows.emplace(row->name, row).second, "operations differ in name");
    return rows;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

Types infer(const Operation& operation, const Graph& graph, std::span<const Value> operands,
            const Attributes& attributes) {
  try {
    Types results = operation.infer(signature_of(operation, graph, operands, attributes));
    for (const Type& result : results) check_shape(result.shape);
    return results;
  } catch (const InputError& error) {
    refuse("{}: {}", operation.name, error.what());
  }
}

}  // namespace tileprobe::ir
