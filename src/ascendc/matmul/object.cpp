#include "ascendc/matmul/object.h"

#include <fmt/core.h>

#include "ascendc/calls/call.h"
#include "numeric/matmul.h"

namespace tileprobe::matmul {
namespace {

// More would not fit this machine's memory, nor a tensor that a kernel could be given.
constexpr std::int64_t kMostElements = std::int64_t{1} << 31;

Range part_of(std::int64_t length, std::int64_t base, std::int64_t index) {
  return {index * base, std::min((index + 1) * base, length)};
}

bool has_possible_share(Instruction& instruction, const Object& object) {
  const auto [m, n, k] = object.single;
  if (std::min({m, n, k}) >= 0 && std::max({m * n, m * k, k * n}) <= kMostElements) return true;
  const std::int32_t fault = instruction.core.raise(check::kImpossibleLength, object.single_site, {}, [&] {
    return Wording{
        .message = fmt::format("{} gives a Matmul the shape M = {}, N = {}, K = {}",
                               instruction.core.call(object.single_site), m, n, k),
        .label = "sets a shape that no matrix has",
        .fix = "check the tail's arithmetic: a core that starts past the end of the matrix has nothing to do",
        .related = {{instruction.site, "computes with it"}}};
  });
  instruction.spoil_results(fault);
  return false;
}

/// Double buffers are left out, so that no block is refused which some tiling could use.
void check_capacity(Instruction& instruction, const Object& object) {
  const TCubeTiling& tiling = object.tiling;
  const Memories& memories = instruction.core.machine.options.chip.memories;
  const auto check = [&](std::string_view memory, std::int64_t room, DType dtype, std::string_view names,
                         std::int64_t rows, std::int64_t columns) {
    if (rows * columns <= element_count(dtype, room)) return;
    instruction.core.raise(check::kCapacity, object.opened_at, {}, [&] {
      return Wording{.message = fmt::format("the blocks of a Matmul's tiling do not fit {}", memory),
                     .label = fmt::format("is given {} of {} by {}", names, rows, columns),
                     .seen = fmt::format("{} holds {} elements of {}", memory, element_count(dtype, room), name(dtype)),
                     .fix = "make the blocks smaller; fix their size with SetFixSplit, and not after GetTiling"};
    });
  };
  check("L0A", memories.l0a, dtype_of(object.kind->a.type), "baseM by baseK", tiling.baseM, tiling.baseK);
  check("L0B", memories.l0b * (object.kind->has_sparse_b ? 2 : 1), dtype_of(object.kind->b.type), "baseK by baseN",
        tiling.baseK, tiling.baseN);
  check("L0C", memories.l0c, DType::f32, "baseM by baseN", tiling.baseM, tiling.baseN);
}

}  // namespace

bool is_at_work(const Core& core, const Object& object) {
  return !core.machine.options.mix.is_mixed() || core.is_cube != object.kind->is_client;
}

std::optional<Block> next_block(const Object& object, std::int64_t& cursor) {
  const TCubeTiling& tiling = object.tiling;
  const auto [m, n, k] = object.single;
  if (std::min({tiling.baseM, tiling.baseN, tiling.baseK}) <= 0 || std::min({m, n, k}) <= 0) return std::nullopt;
  const std::int64_t base_k = object.kind->gives_partial_output ? tiling.baseK : k;
  const std::int64_t down = divide_up(m, tiling.baseM), across = divide_up(n, tiling.baseN),
                     deep = divide_up(k, base_k);
  while (cursor / deep < down * across) {
    const std::int64_t index = cursor / deep, slice = cursor++ % deep;
    const std::int64_t row = tiling.iterateOrder == 1 ? index / across : index % down;
    const std::int64_t column = tiling.iterateOrder == 1 ? index % across : index / down;
    const abi::Triangle triangle = object.kind->triangle;
    if (triangle != abi::Triangle::whole && (triangle == abi::Triangle::upper ? row > column : row < column)) continue;
    return Block{part_of(m, tiling.baseM, row), part_of(n, tiling.baseN, column), part_of(k, base_k, slice)};
  }
  return std::nullopt;
}

void report_misuse(Instruction& instruction, std::string_view what, std::string label, std::string fix) {
  instruction.fault(check::kPrecondition, {}, [&] {
    return Wording{.message = fmt::format("{} {}", instruction.call(), what), .label = label, .fix = fix};
  });
}

bool is_ready(Instruction& instruction, const Object& object) {
  const TCubeTiling& tiling = object.tiling;
  const DType sums = is_float(dtype_of(object.kind->a.type)) ? DType::f32 : DType::i32;
  const DType results = dtype_of(object.kind->c.type);
  if (object.opened_at == kNoSite) {
    report_misuse(instruction, "is called on a Matmul that has no tiling", "uses an object that was never set up",
                  "call REGIST_MATMUL_OBJ or Init first");
  } else if (std::min({tiling.baseM, tiling.baseN, tiling.baseK}) <= 0) {
    report_misuse(
        instruction, "is called on a Matmul whose tiling has no blocks",
        fmt::format("has baseM = {}, baseN = {} and baseK = {}", tiling.baseM, tiling.baseN, tiling.baseK),
        "check that GetTiling succeeded, and that the kernel has copied the tiling before it sets the object up");
  } else if (object.a.form == Form::none || object.b.form == Form::none) {
    const char* missing = object.a.form == Form::none ? "SetTensorA" : "SetTensorB";
    report_misuse(instruction, fmt::format("comes before any {}", missing), "lacks a factor",
                  fmt::format("call {} first", missing));
  } else if (object.kind->has_sparse_b && (object.sparse_index.form == Form::none || !object.b.is_transposed)) {
    report_misuse(instruction, "needs a sparse B to be transposed, and to have its index", "cannot expand B",
                  "pass true to SetTensorB, and call SetSparseIndex");
  } else if (!accumulator_of(dtype_of(object.kind->a.type), dtype_of(object.kind->b.type), sums) &&
             (object.kind->a.type != abi::Type::i4 || object.kind->b.type != abi::Type::i4)) {
    instruction.core.unsupported(
        instruction.site,
        fmt::format("a Matmul of {} and {}", name(dtype_of(object.kind->a.type)), name(dtype_of(object.kind->b.type))));
  } else if (results != sums && !(is_float(results) && is_float(sums)) && object.scales.form == Form::none) {
    report_misuse(instruction, fmt::format("has no scale to turn sums of {} into {}", name(sums), name(results)),
                  "needs a quantisation parameter", "call SetQuantScalar or SetQuantVector first");
  } else if (has_possible_share(instruction, object)) {
    check_capacity(instruction, object);
    return std::min({object.single.m, object.single.n, object.single.k}) > 0;
  }
  return false;
}

}  // namespace tileprobe::matmul
