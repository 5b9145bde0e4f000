// SoftMax and its kin.
#include "ascendc/library/invocation.h"

namespace tileprobe::library {
namespace {

/// The matrix of a call, by the numbers that SoftmaxRows lists. Its padding columns are computed too, but they count
/// towards no maximum and no sum.
class Matrix {
 public:
  explicit Matrix(Invocation& call)
      : call_(named(call)),
        is_nz_(call.flag(4)),
        rows_(call.size(is_nz_ ? 0 : 2)),
        width_(call.size(1)),
        columns_(call.size(3)) {
    call.rows_of(0, rows_, columns_, width_);
    call.require(!is_nz_ || width_ % kFractalWidth == 0, "a multiple of 16 columns in the NZ format");
  }

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t width() const { return width_; }
  /// The one option of its own that a call may have.
  [[nodiscard]] bool option() const { return call_.flag(6); }

  [[nodiscard]] Array read(std::size_t argument) const {
    const Array stored = call_.floats(argument, rows_ * width_);
    return is_nz_ ? with_axes_swapped(stored, width_ / kFractalWidth, rows_) : stored;
  }

  void write(std::size_t argument, const Array& values) const {
    call_.write(argument, is_nz_ ? with_axes_swapped(values, rows_, width_ / kFractalWidth) : values);
  }

  /// One number for each row, which fills a block unless the call is told otherwise.
  [[nodiscard]] Array read_column(std::size_t argument) const {
    return call_.floats(argument, {rows_, 1, copies(argument)});
  }

  void write_column(std::size_t argument, const Array& values) const {
    if (call_.has(argument)) call_.write(argument, values.to(call_.dtype(argument)).stretched(copies(argument)));
  }

  [[nodiscard]] Array max(const Array& x) const { return unpadded(x).folded(Reduction::max, columns_); }
  [[nodiscard]] Array sum(const Array& x) const { return unpadded(x).summed(columns_); }
  [[nodiscard]] Array spread(const Array& column) const { return column.stretched(width_); }
  [[nodiscard]] Array exp_below(const Array& x, const Array& max) const { return map(Op::exp, x - spread(max)); }

 private:
  static constexpr std::int64_t kFractalWidth = 16;

  static Invocation& named(Invocation& call) {
    call.name_numbers({"srcM", "srcK", "oriSrcM", "oriSrcK"});
    return call;
  }

  /// From [outer, inner, 16] to [inner, outer, 16].
  static Array with_axes_swapped(const Array& x, std::int64_t outer, std::int64_t inner) {
    return x.picked(x.count(), [&](std::int64_t i) {
      const std::int64_t piece = i / kFractalWidth;
      return (piece % outer * inner + piece / outer) * kFractalWidth + i % kFractalWidth;
    });
  }

  [[nodiscard]] std::int64_t copies(std::size_t argument) const {
    return call_.flag(5) ? 1 : call_.per_block(argument);
  }
  [[nodiscard]] Array unpadded(const Array& x) const { return x.with_columns(columns_, width_); }

  Invocation& call_;
  bool is_nz_;
  std::int64_t rows_;
  std::int64_t width_;
  std::int64_t columns_;
};

// The arguments of the plain forms end with their source, and those of the flash forms go on.
enum SoftmaxArgument : std::uint8_t {
  kResult,
  kSum,
  kMax,
  kPlainSource,
  kExpMax = kPlainSource,
  kOwnMax,
  kRunningMean = kOwnMax,
  kFlashSource,
  kOldSum,
  kOldMax,
  kOldMean,
  kAlpha,
};

/// The reference's LogSoftMax is to base 10.
template <bool kIsLog>
void softmax(Invocation& call) {
  const Matrix matrix(call);
  const Array x = matrix.read(kPlainSource);
  const Array max = matrix.max(x);
  const Array exp = matrix.exp_below(x, max);
  const Array sum = matrix.sum(exp);
  const Array shares = exp / matrix.spread(sum);
  matrix.write(kResult, kIsLog ? map(Op::log10, shares) : shares);
  matrix.write_column(kSum, sum);
  matrix.write_column(kMax, max);
}

void simple_softmax(Invocation& call) {
  const Matrix matrix(call);
  const Array x = matrix.read(kPlainSource);
  const Array exp = matrix.exp_below(x, matrix.read_column(kMax));
  matrix.write(kResult, exp / matrix.spread(matrix.read_column(kSum)));
}

/// The first version divides by the sum so far, and the second leaves that to the caller.
template <bool kDivides>
void flash(Invocation& call) {
  call.name_numbers({"srcM", "srcK", "oriSrcM", "oriSrcK", "", "", "isUpdate"});
  const Matrix matrix(call);
  const Array x = matrix.read(kFlashSource);
  const Array own_max = matrix.max(x);
  std::optional<Array> old_max;
  if (matrix.option()) old_max = matrix.read_column(kOldMax);
  const Array max = old_max ? map(Op::max, *old_max, own_max) : own_max;
  const Array exp = matrix.exp_below(x, max);
  Array sum = matrix.sum(exp);
  std::optional<Array> correction;
  if (old_max) {
    correction = map(Op::exp, *old_max - max);
    const Array carried = *correction * matrix.read_column(kOldSum);
    sum = carried + sum;
    if (kDivides) correction = carried / sum;
  }
  matrix.write(kResult, kDivides ? exp / matrix.spread(sum) : exp);
  matrix.write_column(kSum, sum);
  matrix.write_column(kMax, max);
  if (!correction) return;
  matrix.write_column(kExpMax, *correction);
  matrix.write_column(kOwnMax, own_max);
}

/// The means of a row's eight parts, as the reference adds them: the first 512 elements by blocks, and each later
/// repeat lane by lane onto those 64 sums.
Array means_of_parts(const Matrix& matrix, const Array& x) {
  constexpr std::int64_t kLanes = 64;
  constexpr std::int64_t kParts = 8;
  const auto columns = [&](std::int64_t first, std::int64_t count) {
    return x.picked(matrix.rows() * count,
                    [&](std::int64_t i) { return i / count * matrix.width() + first + i % count; });
  };
  Array lanes = columns(0, kLanes * kParts).summed(kParts);
  for (std::int64_t first = kLanes * kParts; first < matrix.width(); first += kLanes)
    lanes = lanes + columns(first, kLanes);
  return lanes.summed(kLanes / kParts) / (static_cast<double>(matrix.width()) / kParts);
}

/// It shifts each part of a row by its mean, and keeps the maximum relative to the running mean.
void flash_v3(Invocation& call) {
  const Matrix matrix(call);
  call.require(matrix.width() >= 512 && matrix.width() % 64 == 0,
               "rows of at least 512 elements, and a multiple of 64");
  const Array alpha = call.floats(kAlpha);
  const Array gain = alpha / (1 - alpha);
  const Array source = matrix.read(kFlashSource);
  const Array part_means = means_of_parts(matrix, source);
  const std::int64_t parts = part_means.count() / matrix.rows();
  const Array own_mean = part_means.summed(parts) / static_cast<double>(parts);
  const Array x = source - ((own_mean.stretched(parts) - part_means) * gain).stretched(matrix.width() / parts);

  Array mean = own_mean;
  Array max = matrix.max(x);
  Array offset = max;
  std::optional<Array> correction;
  if (matrix.option()) {
    const auto rounds = static_cast<double>(call.number(7));
    const Array old_mean = matrix.read_column(kOldMean);
    mean = (own_mean + old_mean * (rounds - 1)) / rounds;
    const Array shift = (own_mean - mean) * gain;
    const Array old_max = matrix.read_column(kOldMax) + (old_mean - mean) * gain;
    max = map(Op::max, max + shift, old_max);
    offset = max - shift;
    correction = map(Op::exp, old_max - max);
  }
  const Array exp = matrix.exp_below(x, offset);
  matrix.write(kResult, exp);
  const Array sum = matrix.sum(exp);
  matrix.write_column(kSum, correction ? *correction * matrix.read_column(kOldSum) + sum : sum);
  matrix.write_column(kMax, max);
  matrix.write_column(kRunningMean, mean);
  if (correction) matrix.write_column(kExpMax, *correction);
}

void softmax_gradient(Invocation& call) {
  const Matrix matrix(call);
  const Array gradient = matrix.read(1);
  const Array y = matrix.read(2);
  const Array dot = matrix.sum(gradient * y);
  if (matrix.option()) return matrix.write_column(kResult, dot);
  matrix.write(kResult, (gradient - matrix.spread(dot)) * y);
}

void adjust(Invocation& call) {
  const Matrix matrix(call);
  const Array max = matrix.read_column(1);
  const Array from = call.floats(2);
  // Its caller gets the answer, so scalar code has waited for the maxima.
  call.instruction.core.order.order(Pipe::v, Pipe::s);
  for (std::int64_t row = 0; row < max.count(); ++row) call.result |= max.at(row) == from.at(0) ? 1 : 0;
  if (call.result == 0) return;
  const Array results = matrix.read(kResult);
  matrix.write(kResult, where(matrix.spread(max), Relation::eq, from, call.floats(3), results));
}

constexpr Function kSoftmaxFunctions[] = {
    {"SoftMax", softmax<false>, kFloats, Overlap::allowed, Scratch::block, 3},
    {"LogSoftMax", softmax<true>, kFloats, Overlap::forbidden, Scratch::block, 3},
    {"SimpleSoftMax", simple_softmax, kFloats, Overlap::allowed, Scratch::none},
    {"SoftmaxFlash", flash<true>, kFloats, Overlap::allowed, Scratch::block, 4},
    {"SoftmaxFlashV2", flash<false>, kFloats, Overlap::allowed, Scratch::block, 5},
    {"SoftmaxFlashV3", flash_v3, {DType::f16}, Overlap::allowed, Scratch::block, 5},
    {"SoftmaxGrad", softmax_gradient, kFloats, Overlap::allowed, Scratch::block},
    {"SoftmaxGradFront", softmax_gradient, kFloats, Overlap::allowed, Scratch::block},
    {"AdjustSoftMaxRes", adjust, kFloats, Overlap::allowed, Scratch::none},
};

}  // namespace

std::span<const Function> softmax_functions() { return kSoftmaxFunctions; }

}  // namespace tileprobe::library
