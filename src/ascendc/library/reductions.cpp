// Reductions and running sums along one axis of a matrix. They round to their own type at every step.
#include "ascendc/library/invocation.h"

namespace tileprobe::library {
namespace {

/// One instruction does a row of one repeat, and leaves no partial results.
bool has_partial_results(const Invocation& call, std::int64_t length) {
  return byte_size(call.dtype(1), length) > kRepeatBytes;
}

template <Reduction kReduction, bool kIsMean = false>
void by_pattern(Invocation& call) {
  call.name_numbers({"srcShape[0]", "srcShape[1]"});
  const std::int64_t rows = call.size(0);
  const std::int64_t columns = call.size(1);
  const bool is_last_axis = call.flag(2);
  const bool reuses_source = call.flag(4);
  const Grid grid = call.rows_of(1, rows, columns, call.flag(3) ? round_up(columns, call.per_block(1)) : columns);
  Array x = call.read(1, grid);
  if (!is_float(x.dtype())) x = x.to(DType::f16);
  const std::int64_t length = is_last_axis ? columns : rows;
  const Array total = (is_last_axis ? x : x.transposed(rows)).folded(kReduction, length);
  call.write(0, kIsMean ? total / static_cast<double>(length) : total);
  if (is_last_axis ? !has_partial_results(call, length) : length <= 2) return;
  if (reuses_source) {
    call.spend(1);
  } else {
    call.scratch_use = Scratch::block;
  }
}

template <bool kIsMean>
void sum_of_rows(Invocation& call) {
  call.name_numbers({"outter", "n", "inner"});
  const Grid grid = call.rows_of(1);
  const Array total = (call.flag(3) ? call.floats(1, grid) : call.read(1, grid)).summed(grid.columns);
  call.write(0, kIsMean ? total * (1.0 / static_cast<double>(grid.columns)) : total);
  if (has_partial_results(call, grid.columns)) call.scratch_use = Scratch::block;
}

void xor_sum(Invocation& call) {
  const Array left = call.read(1, call.count());
  call.write(0, map(Op::bit_xor, left, call.read(2, left.count())).to(DType::f32).summed(left.count()));
  if (!call.flag(1)) return;
  call.spend(1);
  call.spend(2);
}

void running_sum(Invocation& call) {
  call.name_numbers({"outter", "inner", "isLastAxis"});
  const std::int64_t columns = call.size(1);
  const Grid grid = call.rows_of(2, call.size(0), columns, columns);
  const bool is_last_axis = call.flag(2);
  const Array x = is_last_axis ? call.floats(2, grid).transposed(grid.rows) : call.floats(2, grid);
  const std::int64_t width = is_last_axis ? grid.rows : columns;
  std::vector lines{x.slice(0, width)};
  for (std::int64_t first = width; first < x.count(); first += width)
    lines.push_back(lines.back() + x.slice(first, width));
  const Array sums = (is_last_axis ? joined(lines).transposed(columns) : joined(lines)).to(call.dtype());
  call.write(0, sums);
  if (call.flag(3)) call.write(1, sums.slice(sums.count() - columns, columns));
  if (is_last_axis) call.scratch_use = Scratch::block;
}

constexpr Types kTruths{DType::u8, DType::f32};

constexpr Function kReductionFunctions[] = {
    {"ReduceSum", by_pattern<Reduction::sum>, {DType::f32}, Overlap::forbidden, Scratch::none},
    {"ReduceMean", by_pattern<Reduction::sum, true>, {DType::f32}, Overlap::forbidden, Scratch::none},
    {"ReduceProd", by_pattern<Reduction::prod>, {DType::f32}, Overlap::forbidden, Scratch::none},
    {"ReduceMax", by_pattern<Reduction::max>, kFloats, Overlap::forbidden, Scratch::none},
    {"ReduceMin", by_pattern<Reduction::min>, kFloats, Overlap::forbidden, Scratch::none},
    {"ReduceAny", by_pattern<Reduction::max>, kTruths, Overlap::forbidden, Scratch::none},
    {"ReduceAll", by_pattern<Reduction::min>, kTruths, Overlap::forbidden, Scratch::none},
    {"Sum", sum_of_rows<false>, kFloats, Overlap::forbidden, Scratch::none},
    {"Mean", sum_of_rows<true>, kFloats, Overlap::forbidden, Scratch::none},
    {"ReduceXorSum", xor_sum, {DType::i16}, Overlap::forbidden, Scratch::block},
    {"CumSum", running_sum, kFloats, Overlap::allowed, Scratch::none},
};

}  // namespace

std::span<const Function> reduction_functions() { return kReductionFunctions; }

}  // namespace tileprobe::library
