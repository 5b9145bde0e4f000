#include "ops/op_loops.h"
#include "numeric/lane_types.h"
#include "ops/op_table.h"

namespace tileprobe {
namespace {

using namespace simd;

/// No NPU computes in the 8-bit floats, int4 or bool, so the slow definition serves for them.
template <typename T>
constexpr bool kHasLoops = T::kFacts.bits >= (T::kFloat ? 16 : 8) && T::kId != DType::boolean;

template <typename T>
using CodesOf = Type<T::kFacts.bits == 64   ? DType::u64
                     : T::kFacts.bits == 32 ? DType::u32
                                            : DType::u16>;

template <typename Definition, typename T>
[[gnu::flatten]] void map(std::byte* dst, const Stream* inputs, std::size_t bytes) {
  // A copy, which the compiler can tell that no store to `dst` changes.
  Stream streams[Definition::kFacts.arity];
#pragma GCC unroll 3
  for (int n = 0; n < Definition::kFacts.arity; ++n) streams[n] = inputs[n];
  for (std::size_t at = 0; at < bytes; at += sizeof(Packed<T>)) {
    const auto operand = [&](std::size_t n) { return load<T>(streams[n].data + (at & streams[n].mask)); };
    store<T>(dst + at, Definition::template of<kNarrowFloat<T>>(operand));
  }
}

template <typename Definition, typename T>
constexpr OpLoop loop_of() {
  constexpr Domain kDomain = Definition::kFacts.domain;
  if constexpr (!kHasLoops<T> || (kDomain == Domain::floats && !T::kFloat)) {
    return nullptr;
  } else if constexpr (kDomain == Domain::bits && T::kFloat) {
    return map<Definition, CodesOf<T>>;
  } else {
    return map<Definition, T>;
  }
}

template <typename T>
void relate_each(std::byte* dst, const Stream* inputs, std::size_t bytes, Outcomes outcomes) {
  using Answers = decltype(Values<T>{} < Values<T>{});
  const Stream left = inputs[0], right = inputs[1];
  const Answers less = splat<Answers>(outcomes.less), greater = splat<Answers>(outcomes.greater);
  const Answers equal = splat<Answers>(outcomes.equal), unordered = splat<Answers>(outcomes.unordered);
  for (std::size_t at = 0; at < bytes; at += sizeof(Packed<T>), dst += kLanes<Answers>) {
    const Values<T> a = load<T>(left.data + (at & left.mask)), b = load<T>(right.data + (at & right.mask));
    write(dst, shorten<std::uint8_t>(a < b ? less : a > b ? greater : a == b ? equal : unordered));
  }
}

constexpr auto kOpLoops = for_every_op([]<typename Definition>(Definition) {
  return for_every_type([]<typename T>(T) { return loop_of<Definition, T>(); });
});

constexpr auto kRelationLoops = for_every_type([]<typename T>(T) -> RelationLoop {
  if constexpr (kHasLoops<T>) return relate_each<T>;
  return nullptr;
});

}  // namespace

template <SimdLevel>
OpLoop op_loop(Op op, DType dtype) {
  return kOpLoops[static_cast<int>(op)][static_cast<int>(dtype)];
}

template <SimdLevel>
RelationLoop relation_loop(DType dtype) {
  return kRelationLoops[static_cast<int>(dtype)];
}

template OpLoop op_loop<simd::kLevel>(Op, DType);
template RelationLoop relation_loop<simd::kLevel>(DType);

}  // namespace tileprobe
