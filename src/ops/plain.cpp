#include "ops/plain.h"

#include <algorithm>

#include "numeric/exact.h"
#include "ops/op_table.h"

namespace tileprobe::plain {
namespace {

static_assert(std::tuple_size_v<Operands> == kMaxArity);

double real_value(DType dtype, std::uint64_t code) { return to_double(decode(dtype, code)); }

Wide whole_value(DType dtype, std::uint64_t code) {
  if (is_float(dtype)) return code;
  const Exact value = decode(dtype, code);
  return value.negative ? -Wide{value.significand} : Wide{value.significand};
}

std::uint64_t whole_code(DType dtype, Wide value, bool saturates) {
  if (dtype == DType::boolean) return value != 0;
  if (!saturates) return static_cast<std::uint64_t>(value) & (UINT64_MAX >> (64 - bits(dtype)));
  const Wide size = std::min<Wide>(simd::absolute(value), UINT64_MAX);
  return encode(dtype, {.negative = value < 0, .significand = static_cast<std::uint64_t>(size)});
}

template <typename Definition>
double real_result(DType dtype, const Operands& operands) {
  const auto as_double = [&](std::size_t i) { return real_value(dtype, operands[i]); };
  const auto as_float = [&](std::size_t i) { return static_cast<float>(as_double(i)); };
  if (dtype == DType::f64) return Definition::template of<false>(as_double);
  if (dtype == DType::f32) return Definition::template of<false>(as_float);
  return Definition::template of<true>(as_float);
}

template <typename Definition>
std::uint64_t result(DType dtype, const Operands& operands, Overflow overflow) {
  constexpr Domain kDomain = Definition::kFacts.domain;
  if constexpr (kDomain != Domain::floats) {
    if (kDomain == Domain::bits || !is_float(dtype)) {
      const Wide value = Definition::template of<false>([&](std::size_t i) { return whole_value(dtype, operands[i]); });
      return whole_code(dtype, value, kDomain == Domain::numbers && overflow == Overflow::saturate);
    }
  }
  if constexpr (kDomain != Domain::bits) {
    return encode(dtype, from_double(real_result<Definition>(dtype, operands)), {.overflow = overflow});
  }
  __builtin_unreachable();
}

std::uint64_t rare_result(const RareOp& op, DType dtype, const Operands& operands, Overflow overflow) {
  const Wide value = op.of_integers(whole_value(dtype, operands[0]), whole_value(dtype, operands[1]));
  return whole_code(dtype, value, overflow == Overflow::saturate);
}

}  // namespace

std::uint64_t evaluate(Op op, DType dtype, const Operands& operands, Overflow overflow) {
  static constexpr auto kResults = simd::for_every_op([](auto definition) { return &result<decltype(definition)>; });
  if (op == Op::bit_not && dtype == DType::boolean) return operands[0] == 0;
  if (const RareOp* rare = find_rare(op)) return rare_result(*rare, dtype, operands, overflow);
  return kResults[static_cast<int>(op)](dtype, operands, overflow);
}

std::partial_ordering order(DType dtype, std::uint64_t left, std::uint64_t right) {
  if (is_float(dtype)) return real_value(dtype, left) <=> real_value(dtype, right);
  return whole_value(dtype, left) <=> whole_value(dtype, right);
}

}  // namespace tileprobe::plain
