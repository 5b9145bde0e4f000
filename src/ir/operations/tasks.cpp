// What a compiled graph is made of: functions, their calls, the syncs between a core's pipes, and places.

#include "base/error.h"
#include "ir/operations/families.h"
#include "ir/run/step.h"
#include "tensor/layout.h"

namespace tileprobe::ir {
namespace tasks {
namespace {

Types infer_function(const Signature& signature) {
  std::ignore = signature.attributes.integer("id");
  return {};
}

Types infer_argument(const Signature& signature) {
  const Attributes& attributes = signature.attributes;
  if (attributes.integer("index") < 0) refuse("its index is negative");
  if (!attributes.has("rank")) return {Type::scalar()};
  const std::int64_t rank = attributes.integer("rank");
  if (rank < 0 || std::cmp_greater(rank, kMaxRank)) refuse("no tensor has {} axes", rank);
  if (!attributes.has("shape")) return {{attributes.dtype("dtype"), Shape(rank, kDynamic)}};
  signature.require_one_for_each_axis("shape", rank);
  return {{attributes.dtype("dtype"), attributes.integers("shape")}};
}

Types infer_call(const Signature& signature) {
  std::ignore = signature.attributes.integer("callee");
  std::ignore = signature.attributes.exprs("scalars");
  if (signature.attributes.has("after")) std::ignore = signature.attributes.integers("after");
  return {};
}

Types infer_flag(const Signature& signature) {
  std::ignore = signature.attributes.text("from");
  std::ignore = signature.attributes.text("to");
  std::ignore = signature.attributes.integer("id");
  return {};
}

Types infer_barrier(const Signature& signature) {
  std::ignore = signature.attributes.text("pipe");
  return {};
}

/// Where a tile lies. Only a watcher of the run acts on it.
Types infer_place(const Signature& signature) {
  const Attributes& attributes = signature.attributes;
  std::ignore = attributes.integer("core");
  std::ignore = attributes.text("space");
  std::ignore = attributes.text("tile");
  std::ignore = attributes.expr("address");
  if (!signature.operands.empty()) return {};
  std::ignore = attributes.integer("bytes");
  std::ignore = attributes.text("use");
  return {};
}

/// The interpreter keeps the order of the text anyway.
void in_order_already(Step& /*step*/) {}

// clang-format off
constexpr Operation kRows[] = {
    {.name = "function", .infer = infer_function, .blocks = 1},
    {.name = "argument", .infer = infer_argument},
    {.name = "call", .most_operands = Operation::kAny, .infer = infer_call},
    {"set_flag",  0, 0, infer_flag,    in_order_already},
    {"wait_flag", 0, 0, infer_flag,    in_order_already},
    {"barrier",   0, 0, infer_barrier, in_order_already},
    {"occupy",    0, 1, infer_place,   in_order_already},
    {"inspect",   1, 1, infer_place,   in_order_already},
};
// clang-format on

}  // namespace
}  // namespace tasks

Operations task_operations() { return tasks::kRows; }

}  // namespace tileprobe::ir
