#include "ops/elementwise.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "numeric/dtype_table.h"
#include "numeric/exact.h"
#include "ops/op_loops.h"
#include "ops/op_table.h"
#include "ops/plain.h"

namespace tileprobe {
namespace {

constexpr auto kFacts = [] {
  std::array<OpFacts, simd::kOpCount + std::size(kRareOps)> all{};
  std::ranges::copy(simd::for_every_op([](auto definition) { return definition.kFacts; }), all.begin());
  std::ranges::transform(kRareOps, all.begin() + simd::kOpCount, &RareOp::facts);
  return all;
}();

constexpr auto kAllOps = [] {
  std::array<Op, kFacts.size()> all{};
  std::ranges::transform(kFacts, all.begin(), &OpFacts::op);
  return all;
}();

static_assert(std::ranges::is_sorted(kAllOps) && static_cast<std::size_t>(kAllOps.back()) + 1 == kAllOps.size(),
              "the rows of kRareOps follow the order of Op");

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

struct alignas(kOpBlock) Block {
  std::uint64_t words[kOpBlock / sizeof(std::uint64_t)];

  std::byte* bytes() { return reinterpret_cast<std::byte*>(words); }

  void fill(DType dtype, const void* element) {
    std::uint64_t pattern = read_code(dtype, element, 0);
    for (int width = facts(dtype).bits; width < 64; width *= 2) pattern |= pattern << width;
    for (std::uint64_t& word : words) word = pattern;
  }
};

/// Runs `loop` on the whole blocks where they lie, and on a padded copy of the rest.
template <typename Loop>
void map_in_blocks(DType to, void* dst, DType from, std::span<const Input> inputs, std::size_t count, Loop loop) {
  Block blocks[kMaxArity];
  Stream streams[kMaxArity];
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    if (inputs[n].broadcast) blocks[n].fill(from, inputs[n].data);
    streams[n] = inputs[n].broadcast ? Stream{blocks[n].bytes(), 0}
                                     : Stream{static_cast<const std::byte*>(inputs[n].data), SIZE_MAX};
  }
  const std::size_t from_size = facts(from).bits / 8, to_size = facts(to).bits / 8;
  const std::size_t rest = count * from_size % kOpBlock, whole = count * from_size - rest;
  loop(static_cast<std::byte*>(dst), streams, whole);
  if (rest == 0) return;

  for (std::size_t n = 0; n < inputs.size(); ++n) {
    if (inputs[n].broadcast) continue;
    blocks[n] = {};
    std::memcpy(blocks[n].bytes(), streams[n].data + whole, rest);
    streams[n].data = blocks[n].bytes();
  }
  Block results;
  loop(results.bytes(), streams, kOpBlock);
  const std::size_t done = whole / from_size;
  std::memcpy(static_cast<std::byte*>(dst) + done * to_size, results.bytes(), (count - done) * to_size);
}

/// Runs a rare op on floats, a piece at a time, between casts that have SIMD loops.
void map_in_double(const RareOp& op, DType dtype, void* dst, std::span<const Input> inputs, std::size_t count,
                   Overflow overflow) {
  constexpr std::size_t kPiece = 128;
  std::array<double, kPiece> operands[2]{}, results{};
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    if (inputs[n].broadcast) operands[n].fill(load(dtype, inputs[n].data));
  }
  for (std::size_t done = 0; done < count; done += kPiece) {
    const std::size_t size = std::min(kPiece, count - done), at = bytes_of(dtype, done);
    for (std::size_t n = 0; n < inputs.size(); ++n) {
      if (inputs[n].broadcast) continue;
      cast(DType::f64, operands[n].data(), dtype, static_cast<const std::byte*>(inputs[n].data) + at, size);
    }
    for (std::size_t i = 0; i < size; ++i) results[i] = simd::with_one_nan(op.of_reals(operands[0][i], operands[1][i]));
    cast(dtype, static_cast<std::byte*>(dst) + at, DType::f64, results.data(), size, {.overflow = overflow});
  }
}

/// In the order of `Relation`.
constexpr Outcomes kRelations[] = {
    {.less = 1},
    {.greater = 1},
    {.equal = 1},
    {.less = 1, .equal = 1},
    {.equal = 1, .greater = 1},
    {.less = 1, .greater = 1, .unordered = 1},
};

}  // namespace

const OpFacts& facts(Op op) { return kFacts[static_cast<int>(op)]; }

const RareOp* find_rare(Op op) {
  const auto index = static_cast<std::size_t>(op);
  return index < simd::kOpCount ? nullptr : &kRareOps[index - simd::kOpCount];
}

std::span<const Op> all_ops() { return kAllOps; }

std::string_view name(Op op) { return facts(op).name; }

int arity(Op op) { return facts(op).arity; }

bool accepts(Op op, DType dtype) { return facts(op).domain != (is_float(dtype) ? Domain::integers : Domain::floats); }

void apply(Op op, DType dtype, void* dst, std::span<const Input> inputs, std::size_t count, Overflow overflow) {
  invariant(std::ssize(inputs) == arity(op), "an op gets as many inputs as it has operands");
  if (!accepts(op, dtype)) {
    refuse("{} is defined for {}, not for {}", name(op), is_float(dtype) ? "integers" : "floats", name(dtype));
  }
  if (count == 0) return;
  const RareOp* rare = find_rare(op);
  if (rare && is_float(dtype)) return map_in_double(*rare, dtype, dst, inputs, count, overflow);
  const bool saturates = overflow == Overflow::saturate && facts(op).domain != Domain::bits;
  const OpLoop loop = rare ? nullptr : at_simd_level([&](auto level) { return op_loop<level>(op, dtype); });
  if (!loop || simd_level() == SimdLevel::plain || (saturates && !is_float(dtype))) {
    return map_plainly(dtype, dst, dtype, inputs, count,
                       [&](const plain::Operands& operands) { return plain::evaluate(op, dtype, operands, overflow); });
  }
  map_in_blocks(dtype, dst, dtype, inputs, count, loop);
  if (saturates && !all_finite(dtype, dst, count)) cast(dtype, dst, dtype, dst, count, {.overflow = overflow});
}

void relate(Relation relation, DType dtype, std::uint8_t* dst, Input left, Input right, std::size_t count) {
  if (count == 0) return;
  const Input inputs[] = {left, right};
  const Outcomes outcomes = kRelations[static_cast<int>(relation)];
  const RelationLoop loop = at_simd_level([&](auto level) { return relation_loop<level>(dtype); });
  if (!loop || simd_level() == SimdLevel::plain) {
    return map_plainly(DType::u8, dst, dtype, inputs, count, [&](const plain::Operands& operands) {
      const std::partial_ordering order = plain::order(dtype, operands[0], operands[1]);
      return order < 0    ? outcomes.less
             : order > 0  ? outcomes.greater
             : order == 0 ? outcomes.equal
                          : outcomes.unordered;
    });
  }
  map_in_blocks(DType::u8, dst, dtype, inputs, count,
                [&](std::byte* out, const Stream* streams, std::size_t bytes) { loop(out, streams, bytes, outcomes); });
}

}  // namespace tileprobe
