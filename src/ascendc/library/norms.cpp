// Normalisation. The first three numbers are the rows, their length, and their length with padding.
#include "ascendc/library/invocation.h"

namespace tileprobe::library {
namespace {

// The arguments of the forward forms that give a mean and a spread.
enum NormArgument : std::uint8_t { kOutput, kMean, kSpread, kInput, kGamma, kBeta, kEpsilon, kFurther };

Grid named_rows(Invocation& call, std::size_t argument) {
  call.name_numbers({"number of rows", "length of a row", "padded length of a row"});
  return call.rows_of(argument);
}

Array mean_of(const Array& x, std::int64_t length) { return (x / static_cast<double>(length)).summed(length); }

Array inverse_root(Invocation& call, const Array& variance, std::size_t epsilon) {
  return map(Op::rsqrt, variance + call.floats(epsilon));
}

struct Standardised {
  Array values;
  Array mean;
  Array variance;
  Array rstd;
};

/// Each row of `length`.
Standardised standardise(Invocation& call, const Array& x, std::int64_t length) {
  const Array mean = mean_of(x, length);
  const Array centred = x - mean.stretched(length);
  const Array variance = mean_of(centred * centred, length);
  const Array rstd = inverse_root(call, variance, kEpsilon);
  return {centred * rstd.stretched(length), mean, variance, rstd};
}

/// Each of `count` weights serves `run` elements in turn.
Array scaled_and_shifted(Invocation& call, Array x, std::int64_t count, std::int64_t run = 1) {
  const auto weights = [&](std::size_t argument) {
    return call.floats(argument, count).stretched(run).tiled(x.count() / (count * run));
  };
  if (call.has(kGamma)) x = x * weights(kGamma);
  return call.has(kBeta) ? x + weights(kBeta) : x;
}

void write_moments(Invocation& call, const Standardised& found, bool gives_rstd = false) {
  call.write(kMean, found.mean);
  call.write(kSpread, gives_rstd ? found.rstd : found.variance);
  if (call.flag(3) && call.dtype(kInput) == DType::f32) call.spend(kInput);
}

/// DeepNorm has a sublayer's output and a weight for the input as further arguments.
void layer_norm(Invocation& call) {
  const Grid grid = named_rows(call, kInput);
  Array x = call.floats(kInput, grid);
  if (call.has(kFurther)) {
    x = x * call.floats(kFurther + 1);
    x = x + call.floats(kFurther, grid);
  }
  const Standardised found = standardise(call, x, grid.columns);
  call.write(kOutput, scaled_and_shifted(call, found.values, grid.columns), grid);
  write_moments(call, found, call.flag(4));
}

/// Its second destination is the inverse deviation; the mean comes next, and the variance last.
void normalize(Invocation& call) {
  const Grid grid = named_rows(call, kInput);
  const Array x = call.floats(kInput, grid);
  const Array centred = x - call.floats(2, grid.rows).stretched(grid.columns);
  const Array rstd = inverse_root(call, call.floats(kFurther, grid.rows), kEpsilon);
  call.write(kOutput, scaled_and_shifted(call, centred * rstd.stretched(grid.columns), grid.columns), grid);
  call.write(1, rstd);
}

/// A row is one channel of one image.
void group_norm(Invocation& call) {
  const Grid grid = named_rows(call, kInput);
  const std::int64_t channels = call.size(4);
  const std::int64_t groups = call.size(5);
  call.require(channels % groups == 0, "a number of groups that divides its channels");
  const Standardised found = standardise(call, call.floats(kInput, grid), channels / groups * grid.columns);
  call.write(kOutput, scaled_and_shifted(call, found.values, channels, grid.columns), grid);
  write_moments(call, found);
}

/// Over the rows, each of which has a weight of its own.
void batch_norm(Invocation& call) {
  const Grid grid = named_rows(call, kInput);
  const Standardised found = standardise(call, call.floats(kInput, grid).transposed(grid.rows), grid.rows);
  call.write(kOutput, scaled_and_shifted(call, found.values.transposed(grid.columns), grid.rows, grid.columns));
  write_moments(call, found);
}

/// The reference says that the padding of the result is overwritten too.
void rms_norm(Invocation& call) {
  const Grid grid = named_rows(call, 1);
  const Array x = call.floats(1, grid.rows * grid.stride);
  const Array data = x.with_columns(grid.columns, grid.stride);
  const Array squares = (data * data).summed(grid.columns);
  const Array scaled = x * inverse_root(call, squares * call.floats(4), 3).stretched(grid.stride);
  call.write(0, scaled * call.floats(2, grid.stride).tiled(grid.rows));
}

void layer_norm_gradient(Invocation& call) {
  enum : std::uint8_t { kDx, kNormalised, kDy, kX, kVariances, kMeans, kWeights, kOffset };
  const Grid grid = named_rows(call, kX);
  const std::int64_t length = grid.columns;
  const Array dy = call.floats(kDy, grid);
  const Array x = call.floats(kX, grid);
  const Array rstd = inverse_root(call, call.floats(kVariances, grid.rows), kOffset).stretched(length);
  const Array normalised = (x - call.floats(kMeans, grid.rows).stretched(length)) * rstd;
  const Array weighted = dy * call.floats(kWeights, length).tiled(grid.rows);
  const Array slope = mean_of(weighted * normalised, length).stretched(length);
  // The mean of `normalised` is zero if the mean that was given is exact.
  const Array rest = weighted - normalised * slope;
  call.write(kDx, (rest - mean_of(rest, length).stretched(length)) * rstd, grid);
  call.write(kNormalised, normalised, grid);
}

void weight_gradients(Invocation& call) {
  const Grid grid = named_rows(call, 2);
  const Array normalised = call.floats(2, grid);
  const Array dy = call.floats(3, grid);
  call.write(0, (dy * normalised).transposed(grid.rows).summed(grid.rows));
  call.write(1, dy.transposed(grid.rows).summed(grid.rows));
}

void welford_update(Invocation& call) {
  enum : std::uint8_t { kMeans, kSquares, kOldMeans, kOldSquares, kX, kWeight };
  const std::int64_t count = call.size(0);
  const Array x = call.floats(kX, count);
  const Array old_means = call.floats(kOldMeans, count);
  const Array step = x - old_means;
  const Array means = old_means + step * call.floats(kWeight);
  const Array growth = step * (x - means);
  call.write(kSquares, call.floats(kOldSquares, count) + growth);
  call.write(kMeans, means);
  const Grid rest{.columns = call.number(1) - count, .first = count};
  if (!call.flag(2) || rest.columns <= 0) return;
  call.write(kMeans, call.read(kOldMeans, rest), rest);
  call.write(kSquares, call.read(kOldSquares, rest), rest);
}

void welford_finalize(Invocation& call) {
  enum : std::uint8_t { kTotalMean, kVariance, kMeans, kSquares, kCounts, kPerLane, kPerElement };
  enum : std::uint8_t { kLanes, kRounds, kHeadCount, kHeadLanes, kTailCount, kTailLanes };
  const std::int64_t lanes = call.size(kLanes);
  const Array means = call.floats(kMeans, lanes);
  const Array per_element = call.floats(kPerElement);
  const bool is_even = !call.has(kCounts) && (!call.flag(kTailLanes) || !call.flag(kTailCount));
  const Array counts = call.has(kCounts) ? call.floats(kCounts, lanes) : means.table(lanes, [&](std::int64_t lane) {
    return static_cast<double>(call.number(is_even                          ? kRounds
                                           : lane < call.number(kHeadLanes) ? kHeadCount
                                                                            : kTailCount));
  });
  const Array mean =
      is_even ? means.summed(lanes) * call.floats(kPerLane) : (means * counts).summed(lanes) * per_element;
  const Array gaps = means - mean.stretched(lanes);
  const Array between = gaps * gaps * counts;
  call.write(kVariance, (call.floats(kSquares, lanes) + between).summed(lanes) * per_element);
  call.write(kTotalMean, mean);
}

constexpr Function kNormFunctions[] = {
    {"LayerNorm", layer_norm, kFloats, Overlap::allowed, Scratch::block, 3},
    {"DeepNorm", layer_norm, kFloats, Overlap::allowed, Scratch::block, 3},
    {"Normalize", normalize, kFloats, Overlap::forbidden, Scratch::block, 2},
    {"GroupNorm", group_norm, kFloats, Overlap::allowed, Scratch::block, 3},
    {"BatchNorm", batch_norm, kFloats, Overlap::allowed, Scratch::block, 3},
    {"RmsNorm", rms_norm, kFloats, Overlap::allowed, Scratch::block},
    {"LayerNormGrad", layer_norm_gradient, kFloats, Overlap::allowed, Scratch::block, 2},
    {"LayerNormGradBeta", weight_gradients, kFloats, Overlap::allowed, Scratch::none, 2},
    {"WelfordUpdate", welford_update, {DType::f32}, Overlap::forbidden, Scratch::block, 2},
    {"WelfordFinalize", welford_finalize, {DType::f32}, Overlap::forbidden, Scratch::block, 2},
};

}  // namespace

std::span<const Function> norm_functions() { return kNormFunctions; }

}  // namespace tileprobe::library
