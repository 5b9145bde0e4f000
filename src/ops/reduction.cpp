#include "ops/reduction.h"

#include <bit>

#include "base/error.h"
#include "numeric/exact.h"
#include "ops/plain.h"
#include "ops/reduction_loops.h"
#include "ops/reduction_table.h"

namespace tileprobe {
namespace {

/// The slow, obvious definition.
struct PlainFold {
  Op op;
  DType dtype;
  const void* src;
  Overflow overflow;

  [[nodiscard]] std::uint64_t element(std::size_t index) const { return read_code(dtype, src, index); }

  [[nodiscard]] std::uint64_t combine(std::uint64_t left, std::uint64_t right) const {
    return plain::evaluate(op, dtype, {left, right}, overflow);
  }

  /// Pairing neighbours level by level gives the left branch the largest power of two that leaves a right branch.
  [[nodiscard]] std::uint64_t tree(std::size_t first, std::size_t count) const {
    if (count == 1) return element(first);
    const std::size_t left = std::bit_floor(count - 1);
    return combine(tree(first, left), tree(first + left, count - left));
  }

  [[nodiscard]] std::uint64_t chain(std::size_t count) const {
    std::uint64_t result = element(0);
    for (std::size_t i = 1; i < count; ++i) result = combine(result, element(i));
    return result;
  }

  [[nodiscard]] std::size_t index_of(std::uint64_t winner) const {
    std::size_t index = 0;
    while (encode(dtype, decode(dtype, element(index))) != encode(dtype, decode(dtype, winner))) ++index;
    return index;
  }
};

/// Null where the plain definition must serve.
ReductionLoop fast_loop(Reduction reduction, DType dtype) {
  if (simd_level() == SimdLevel::plain) return nullptr;
  return at_simd_level([&](auto level) { return reduction_loop<level>(reduction, dtype); });
}

}  // namespace

std::string_view name(Reduction reduction) { return facts(reduction).name; }

double identity(Reduction reduction) { return facts(reduction).identity; }

std::size_t reduce(Reduction reduction, Order order, DType dtype, void* dst, const void* src, std::size_t count,
                   Overflow overflow) {
  invariant(count > 0, "a reduction has at least one element");
  const ReductionFacts& row = facts(reduction);
  if (const ReductionLoop loop = fast_loop(reduction, dtype)) {
    std::uint64_t code = 0;
    std::size_t index = 0;
    loop(order, &code, static_cast<const std::byte*>(src), count, &index);
    // Infinities and NaNs last to the end of a sum, so a finite one never had cause to saturate.
    if (overflow != Overflow::saturate || all_finite(dtype, &code, 1)) {
      write_code(dtype, dst, 0, code);
      return index;
    }
  }
  const PlainFold fold{row.combine, dtype, src, row.selects ? Overflow::standard : overflow};
  const std::uint64_t result = order == Order::tree ? fold.tree(0, count) : fold.chain(count);
  const std::size_t index = row.selects ? fold.index_of(result) : 0;
  write_code(dtype, dst, 0, encode(dtype, decode(dtype, result), {.overflow = overflow}));
  return index;
}

void reduce_to_value(Reduction reduction, DType dtype, void* dst, const void* src, std::size_t count) {
  if (const ReductionLoop loop = fast_loop(reduction, dtype)) {
    loop(Order::tree, dst, static_cast<const std::byte*>(src), count, nullptr);
  } else {
    reduce(reduction, Order::tree, dtype, dst, src, count);
  }
}

}  // namespace tileprobe
