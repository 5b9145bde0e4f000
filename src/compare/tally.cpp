#include "compare/tally.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "tensor/layout.h"

namespace tileprobe {
namespace {

// Above this many elements a block is summed in float, which is twice as fast and good for six digits.
constexpr std::int64_t kLargeTensor = 1 << 20;

bool fits_float(DType dtype) { return dtype == DType::f32 || bits(dtype) <= 16; }
bool is_packed_halves(const Tensor& tensor) {
  return (tensor.dtype == DType::f16 || tensor.dtype == DType::bf16) && tensor.contiguous();
}
bool is_wide_integer(DType dtype) { return dtype == DType::i64 || dtype == DType::u64; }

// One tensor, a block at a time, as floats or doubles padded with zeros to whole words.
template <typename Real>
class BlockReader {
 public:
  explicit BlockReader(const Tensor& tensor)
      : tensor_(tensor), size_(tensor.contiguous() ? bits(tensor.dtype) / 8 : 0) {}

  const Real* view(std::int64_t first, std::int64_t length) {
    const bool in_place = tensor_.dtype == kType && size_ > 0 && length % kWordBits == 0;
    return in_place ? reinterpret_cast<const Real*>(tensor_.data) + first : copy(first, length);
  }

  Real* copy(std::int64_t first, std::int64_t length) {
    tensor_.read(first, length, kType, buffer_.data());
    std::fill_n(buffer_.begin() + length, -length & (kWordBits - 1), 0);
    return buffer_.data();
  }

  [[nodiscard]] Lookahead from(std::int64_t first) const { return {tensor_.data + first * size_, size_}; }

 private:
  static constexpr DType kType = sizeof(Real) == sizeof(float) ? DType::f32 : DType::f64;

  const Tensor& tensor_;
  std::int64_t size_;  // Of an element; 0 if they do not lie side by side.
  alignas(64) std::array<Real, kBlock> buffer_;
};

// One block of both tensors.
template <typename Real>
class Block {
 public:
  explicit Block(const TensorPair& pair) : pair_(pair), actual_(pair.actual), golden_(pair.golden) {}

  /// Nothing if the sums would overflow in float, or lose digits by underflow.
  std::optional<Tally> tally(std::int64_t first, std::int64_t length, std::uint64_t* words) {
    first_ = first;
    length_ = length;
    operands_ = {nullptr, nullptr, length + (-length & (kWordBits - 1)), actual_.from(first + length),
                 golden_.from(first + length)};
    const bool reads_codes = are_halves_ && length % kWordBits == 0;
    if (reads_codes) {
      sum_codes();
    } else {
      view();
      sum();
    }
    Tally tally{.worst_block = first};
    const bool finite = std::isfinite(sums_.actual_squares + sums_.golden_squares);
    if (sums_.near_limit || !finite) {
      if (reads_codes) view();
      const Marks marks =
          at_simd_level([&](auto level) { return mark_wrong<level>(operands_, pair_.tolerance, finite, words); });
      tally.wrong = marks.wrong;
      tally.worst = marks.worst;
    }
    tally.actual_values.zeros = sums_.actual_zeros - (operands_.count - length);
    tally.golden_values.zeros = sums_.golden_zeros - (operands_.count - length);
    if (!finite) set_nonfinite_aside(words, tally);
    if (std::is_same_v<Real, float> && !fits_floats()) return std::nullopt;
    tally.error = sums_.error;
    tally.actual_squares = sums_.actual_squares;
    tally.golden_squares = sums_.golden_squares;
    tally.products = sums_.products;
    tally.max_abs = sums_.max_abs;
    tally.max_rel = sums_.max_rel;
    return tally;
  }

 private:
  void view() {
    operands_.actual = actual_.view(first_, length_);
    operands_.golden = golden_.view(first_, length_);
  }

  void sum_codes() {
    const Operands<std::uint16_t> codes{data_as<std::uint16_t>(pair_.actual) + first_,
                                        data_as<std::uint16_t>(pair_.golden) + first_, length_, operands_.next_actual,
                                        operands_.next_golden};
    sums_ = at_simd_level(
        [&](auto level) { return sum_errors_of_halves<level>(pair_.golden.dtype, codes, pair_.tolerance); });
  }

  void sum() {
    sums_ = at_simd_level([&](auto level) { return sum_errors<level>(operands_, pair_.tolerance); });
  }

  [[nodiscard]] bool fits_floats() const {
    const auto sound = [&](double squares, std::int64_t zeros) {
      return zeros == operands_.count || (squares > 1e-25 && squares < 1e36);
    };
    return sound(sums_.actual_squares, sums_.actual_zeros) && sound(sums_.golden_squares, sums_.golden_zeros) &&
           std::isfinite(sums_.max_rel);
  }

  void set_nonfinite_aside(const std::uint64_t* words, Tally& tally) {
    Real* actual = actual_.copy(first_, length_);
    Real* golden = golden_.copy(first_, length_);
    for (std::int64_t i = 0; i < length_; ++i) {
      if (std::isfinite(actual[i]) && std::isfinite(golden[i])) continue;
      tally.actual_values.nans += std::isnan(actual[i]);
      tally.actual_values.infinities += std::isinf(actual[i]);
      tally.golden_values.nans += std::isnan(golden[i]);
      tally.golden_values.infinities += std::isinf(golden[i]);
      tally.nonfinite_pairs += 1;
      tally.wrong_nonfinite += static_cast<std::int64_t>(words[i / kWordBits] >> (i % kWordBits) & 1);
      actual[i] = golden[i] = 0;
    }
    operands_.actual = actual;
    operands_.golden = golden;
    sum();
  }

  const TensorPair& pair_;
  const bool are_halves_ = std::is_same_v<Real, float> && is_packed_halves(pair_.actual) &&
                           is_packed_halves(pair_.golden) && pair_.actual.dtype == pair_.golden.dtype;
  BlockReader<Real> actual_;
  BlockReader<Real> golden_;
  std::int64_t first_ = 0;
  std::int64_t length_ = 0;
  Operands<Real> operands_{};
  Sums sums_{};
};

// Doubles cannot tell integers above 2^53 apart, so a block that may hold one is judged again.
void judge_exactly(const TensorPair& pair, std::int64_t length, std::uint64_t* words, Tally& tally) {
  std::fill_n(words, (length + kWordBits - 1) / kWordBits, 0);
  tally.error = tally.max_abs = tally.max_rel = tally.worst = 0;
  tally.wrong = 0;
  for (std::int64_t i = 0; i < length; ++i) {
    const long double golden = exact_element(pair.golden, tally.worst_block + i);
    const auto error = static_cast<double>(std::abs(exact_element(pair.actual, tally.worst_block + i) - golden));
    const auto size = static_cast<double>(std::abs(golden));
    const bool finite = std::isfinite(error);
    const bool wrong = !finite || error > pair.tolerance.atol + pair.tolerance.rtol * size;
    words[i / kWordBits] |= std::uint64_t{wrong} << (i % kWordBits);
    tally.wrong += wrong;
    if (!finite) continue;
    tally.error += error;
    tally.max_abs = std::max(tally.max_abs, error);
    if (size > 0) tally.max_rel = std::max(tally.max_rel, error / size);
    if (wrong) tally.worst = std::max(tally.worst, error);
  }
}

void add_values(SpecialValues& total, const SpecialValues& more) {
  total.zeros += more.zeros;
  total.nans += more.nans;
  total.infinities += more.infinities;
}

}  // namespace

void Tally::add(const Tally& next) {
  error += next.error;
  actual_squares += next.actual_squares;
  golden_squares += next.golden_squares;
  products += next.products;
  max_abs = std::max(max_abs, next.max_abs);
  max_rel = std::max(max_rel, next.max_rel);
  add_values(actual_values, next.actual_values);
  add_values(golden_values, next.golden_values);
  nonfinite_pairs += next.nonfinite_pairs;
  wrong += next.wrong;
  wrong_nonfinite += next.wrong_nonfinite;
  if (next.worst > worst) {
    worst = next.worst;
    worst_block = next.worst_block;
  }
}

Tally tally(const TensorPair& pair, std::int64_t begin, std::int64_t end, std::uint64_t* words) {
  const bool try_floats =
      pair.golden.count() > kLargeTensor && fits_float(pair.actual.dtype) && fits_float(pair.golden.dtype);
  const bool wide_integers = is_wide_integer(pair.actual.dtype) || is_wide_integer(pair.golden.dtype);
  Block<float> floats(pair);
  Block<double> doubles(pair);
  Tally total;
  for (std::int64_t first = begin; first < end; first += kBlock, words += kBlock / kWordBits) {
    const std::int64_t length = std::min(kBlock, end - first);
    std::optional<Tally> block = try_floats ? floats.tally(first, length, words) : std::nullopt;
    if (!block) block = doubles.tally(first, length, words);
    if (wide_integers && block->actual_squares + block->golden_squares >= 0x1p106) {
      judge_exactly(pair, length, words, *block);
    }
    total.add(*block);
  }
  return total;
}

long double exact_element(const Tensor& tensor, std::int64_t flat) {
  if (!is_wide_integer(tensor.dtype)) return tensor.at(flat);
  std::uint64_t code = 0;
  tensor.read(flat, 1, tensor.dtype, &code);
  if (tensor.dtype == DType::i64) return static_cast<std::int64_t>(code);
  return code;
}

}  // namespace tileprobe
