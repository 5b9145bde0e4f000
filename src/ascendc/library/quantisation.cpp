// From floats to small integers and back, in the types that the reference gives for each step.
#include "ascendc/library/invocation.h"

namespace tileprobe::library {
namespace {

void quantise(Invocation& call) {
  const std::int64_t count = call.count();
  const std::int64_t channels = call.is_scalar(2) ? 1 : call.size(1);
  call.require(count % channels == 0, "a count that is a multiple of the number of scales");
  const auto halves = [&](std::size_t argument) {
    return call.read(argument, channels).to(DType::f16).tiled(count / channels);
  };
  const Array x = call.read(1, count).to(DType::f16);
  const Array scaled = x * halves(2);
  call.write(0, scaled + halves(3));
}

void dequantise(Invocation& call) {
  call.name_numbers({"m", "calCount", "n"});
  Grid grid = call.rows_of(1);
  const bool folds_row = call.flag(3) && grid.rows == 1 && grid.columns % call.per_block() == 0;
  if (folds_row && grid.stride % grid.columns == 0) grid = {grid.stride / grid.columns, grid.columns};
  const Array x = call.floats(1, grid);
  Array scales = call.read(2, grid.columns);
  // A scale of 64 bits is a float in its low half.
  if (bits(scales.dtype()) == 64)
    scales = scales.decoded_as(DType::f32).picked(grid.columns, [](std::int64_t i) { return 2 * i; });
  grid.stride = round_up(grid.stride, call.per_block());
  call.write(0, x * scales.to(DType::f32).tiled(grid.rows), grid);
}

/// The source is [k, n], or [n, k] if it is transposed. Its scales have a number of groups in place of k.
void antiquantise(Invocation& call) {
  call.name_numbers({"", "k", "isTranspose"});
  const std::int64_t count = call.size(0);
  const std::int64_t k = call.size(1);
  const std::int64_t groups = call.size(3);
  call.require(count % k == 0 && k % groups == 0, "a source of whole rows of k, and whole groups along k");
  const std::int64_t n = count / k;
  const std::int64_t group = k / groups;
  const DType dtype = call.dtype() == DType::f16 ? DType::f16 : DType::f32;
  const auto weights = [&](std::size_t argument) {
    const Array given = call.read(argument, groups * n).to(dtype);
    if (call.is_scalar(argument) || call.flag(2)) return given.stretched(group);
    return given.picked(count, [&](std::int64_t i) { return i / n / group * n + i % n; });
  };
  Array x = call.read(1, count).to(dtype);
  if (call.has(3)) x = x + weights(3);
  call.write(0, x * weights(2));
}

constexpr Function kQuantisationFunctions[] = {
    {"AscendQuant", quantise, {DType::i8}, Overlap::allowed, Scratch::block},
    {"AscendDequant", dequantise, {DType::f16, DType::bf16, DType::f32}, Overlap::forbidden, Scratch::none},
    {"AscendAntiQuant", antiquantise, {DType::f16, DType::bf16}, Overlap::forbidden, Scratch::none},
};

}  // namespace

std::span<const Function> quantisation_functions() { return kQuantisationFunctions; }

}  // namespace tileprobe::library
