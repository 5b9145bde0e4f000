#include "passes/hardware.h"

#include <algorithm>

#include "base/error.h"
#include "ir/operation.h"
#include "tensor/layout.h"

namespace tileprobe::passes {

using ir::Space;

std::int64_t capacity(Space space, const Chip& chip) {
  invariant(space != Space::global, "the space is on the chip");
  switch (space) {
    case Space::l1:
      return chip.memories.l1;
    case Space::l0a:
      return chip.memories.l0a;
    case Space::l0b:
      return chip.memories.l0b;
    case Space::l0c:
      return chip.memories.l0c;
    case Space::bias:
      return chip.memories.bias;
    default:
      return chip.memories.ub;
  }
}

std::int64_t alignment(Space space) {
  return space == Space::ub || space == Space::bias || space == Space::global ? kBlockBytes
                                                                              : kFractalRows * kBlockBytes;
}

std::int64_t bytes_on_chip(const ir::Type& type) {
  const auto bytes = [&](const Shape& shape) {
    return static_cast<std::int64_t>(bytes_of(type.dtype, count_of(shape)));
  };
  if (alignment(type.space) == kBlockBytes) return round_up(bytes(type.shape), kBlockBytes);
  const auto in_fractals = [&](std::int64_t height, std::int64_t width) {
    Shape shape = type.shape;
    shape.insert(shape.begin(), 2, 1);
    shape.end()[-2] = round_up(shape.end()[-2], height);
    shape.back() = round_up(shape.back(), width);
    return bytes(shape);
  };
  const std::int64_t block = type.space == Space::l0c ? kFractalRows : kBlockBytes * 8 / bits(type.dtype);
  // A factor's blocks lie along K, and its type does not say which axis that is.
  const bool is_factor = type.space == Space::l0a || type.space == Space::l0b;
  return std::max(in_fractals(kFractalRows, block), is_factor ? in_fractals(block, kFractalRows) : 0);
}

bool may_overwrite(const ir::Node& node, const ir::Type& result, const ir::Type& operand) {
  if (result.space != operand.space) return false;
  if (node.is("reshape") || node.is("bitcast")) return true;
  return node.operation->spread == ir::Spread::elementwise && count_of(result.shape) == count_of(operand.shape) &&
         bits(result.dtype) <= bits(operand.dtype);
}

Pipe pipe_of(const ir::Node& node, const ir::Graph& graph) {
  const auto lies_in = [&](Space space) {
    return [&graph, space](ir::Value value) { return graph.type(value).space == space; };
  };
  if (node.is("matmul")) return Pipe::m;
  if (std::ranges::any_of(node.operands, lies_in(Space::l0c))) return Pipe::fix;
  if (std::ranges::any_of(node.operands, lies_in(Space::l1))) return Pipe::mte1;
  if (node.operation->writes_operand || std::ranges::any_of(node.results, lies_in(Space::global))) return Pipe::mte3;
  return std::ranges::any_of(node.operands, lies_in(Space::global)) ? Pipe::mte2 : Pipe::v;
}

}  // namespace tileprobe::passes
