#include "ops/elementwise.h"

#include "base/error.h"
#include "numeric/exact.h"
#include "ops/op_table.h"
#include "ops/plain.h"

namespace tileprobe {
namespace {

constexpr auto kFacts = simd::for_every_op([](auto definition) { return definition.kFacts; });

/// Stores `result(codes of the inputs)` for each element.
template <typename Result>
void map_plainly(DType to, void* dst, DType from, std::span<const Input> inputs, std::size_t count, Result result) {
  plain::Operands operands{};
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t n = 0; n < inputs.size(); ++n) {
      if (i == 0 || !inputs[n].broadcast) operands[n] = read_code(from, inputs[n].data, i);
    }
    write_code(to, dst, i, result(operands));
  }
}

bool holds(Relation relation, std::partial_ordering order) {
  switch (relation) {
    case Relation::lt:
      return order < 0;
    case Relation::gt:
      return order > 0;
    case Relation::eq:
      return order == 0;
    case Relation::le:
      return order <= 0;
    case Relation::ge:
      return order >= 0;
    case Relation::ne:
      return order != 0;
  }
  return false;
}

}  // namespace

const OpFacts& facts(Op op) { return kFacts[static_cast<int>(op)]; }

std::span<const Op> all_ops() {
  static constexpr auto kAll = simd::for_every_op([](auto definition) { return definition.kFacts.op; });
  return kAll;
}

std::string_view name(Op op) { return facts(op).name; }

int arity(Op op) { return facts(op).arity; }

bool accepts(Op op, DType dtype) { return facts(op).domain != Domain::floats || is_float(dtype); }

void apply(Op op, DType dtype, void* dst, std::span<const Input> inputs, std::size_t count, Overflow overflow) {
  invariant(std::ssize(inputs) == arity(op), "an op gets as many inputs as it has operands");
  if (!accepts(op, dtype)) refuse("{} is defined for floats, not for {}", name(op), name(dtype));
  map_plainly(dtype, dst, dtype, inputs, count,
              [&](const plain::Operands& operands) { return plain::evaluate(op, dtype, operands, overflow); });
}

void relate(Relation relation, DType dtype, std::uint8_t* dst, Input left, Input right, std::size_t count) {
  const Input inputs[] = {left, right};
  map_plainly(DType::u8, dst, dtype, inputs, count, [&](const plain::Operands& operands) {
    return holds(relation, plain::order(dtype, operands[0], operands[1]));
  });
}

}  // namespace tileprobe
