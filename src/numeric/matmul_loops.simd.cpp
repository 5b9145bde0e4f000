#include "numeric/matmul_loops.h"

#include "numeric/lane_transpose.h"
#include "numeric/lane_types.h"

namespace tileprobe {
namespace {

using namespace simd;
using std::int64_t;

template <typename V>
constexpr auto kWidth = static_cast<int64_t>(kLanes<V>);

template <typename V>
[[gnu::noinline]] V gather(const std::byte* from, int64_t step, int64_t count) {
  constexpr auto kSize = static_cast<int64_t>(sizeof(Lane<V>));
  V x{};
  for (int64_t i = 0; i < lesser(count, kWidth<V>); ++i) x[i] = read<Lane<V>>(from + i * step * kSize);
  return x;
}

/// Stored elements from one on, along K or across it, and zeros past the panel's end. `kWhole` promises that they are
/// contiguous, and all inside.
template <typename V, bool kAlongK, bool kWhole>
TILEPROBE_INLINE V fetch(const Panel& panel, int64_t line, int64_t k) {
  const Matrix& matrix = panel.matrix;
  const int64_t offset =
      line * (kWhole && !kAlongK ? 1 : matrix.row_step) + k * (kWhole && kAlongK ? 1 : matrix.column_step);
  const std::byte* from = matrix.data + offset * static_cast<int64_t>(sizeof(Lane<V>));
  if constexpr (kWhole) return read<V>(from);
  if (line >= panel.lines || k >= panel.depth) return V{};
  const int64_t step = kAlongK ? matrix.column_step : matrix.row_step;
  const int64_t count = kAlongK ? panel.depth - k : panel.lines - line;
  return step == 1 && count >= kWidth<V> ? read<V>(from) : gather<V>(from, step, count);
}

// A reader gives a vector of cells, from the one at `line` and `cell` on.

template <DType kDType>
struct FloatReader {
  using V = Values<Type<kDType>>;
  static constexpr int64_t kPerCell = 1;

  template <bool kAlongK, bool kWhole>
  TILEPROBE_INLINE static V cells(const Panel& panel, int64_t line, int64_t cell) {
    return unpack<Type<kDType>>(fetch<Packed<Type<kDType>>, kAlongK, kWhole>(panel, line, cell));
  }
};

struct ByteReader {
  using V = Floats;
  static constexpr int64_t kPerCell = 1;

  template <bool kAlongK, bool kWhole>
  TILEPROBE_INLINE static V cells(const Panel& panel, int64_t line, int64_t cell) {
    const auto codes = fetch<Like<std::uint8_t, V>, kAlongK, kWhole>(panel, line, cell);
    V values{};
    for (int64_t i = 0; i < kWidth<V>; ++i) values[i] = panel.byte_values[codes[i]];
    return values;
  }
};

struct PairReader {
  using V = Ints;
  static constexpr int64_t kPerCell = 2;

  template <bool kAlongK, bool kWhole>
  TILEPROBE_INLINE static V cells(const Panel& panel, int64_t line, int64_t cell) {
    if constexpr (kAlongK) {
      const auto bytes = fetch<Vector<std::int8_t, 2 * kLanes<V>>, true, kWhole>(panel, line, 2 * cell);
#if defined(__AVX2__)  // GCC 12 would widen each half by itself.
      if constexpr (sizeof bytes == 16 && kLevel == SimdLevel::avx2) {
        return reinterpret<V>(_mm256_cvtepi8_epi16(reinterpret<__m128i>(bytes)));
      }
#endif
      return reinterpret<V>(convert<std::int16_t>(bytes));
    } else {
      using Bytes = Like<std::int8_t, V>;
      const V even = widen(fetch<Bytes, false, kWhole>(panel, line, 2 * cell));
      const V odd = widen(fetch<Bytes, false, kWhole>(panel, line, 2 * cell + 1));
      return (even & 0xFFFF) | odd << 16;
    }
  }
};

/// Packs a square of cells, whose side is a vector. The source is read in rows: `at` is along them.
template <typename Reader, bool kAlongK, bool kWhole>
TILEPROBE_INLINE void pack_square(Cells to, const Panel& panel, int64_t row, int64_t at, bool turns) {
  using V = typename Reader::V;
  auto* corner = reinterpret_cast<Lane<V>*>(to.data) + (turns ? at * to.step + row : row * to.step + at);
  V square[kLanes<V>];
#pragma GCC unroll 16
  for (int64_t i = 0; i < kWidth<V>; ++i) {
    square[i] = Reader::template cells<kAlongK, kWhole>(panel, kAlongK ? row + i : at, kAlongK ? at : row + i);
  }
  if (turns) transpose(square);
#pragma GCC unroll 16
  for (int64_t i = 0; i < kWidth<V>; ++i) write(corner + i * to.step, square[i]);
}

template <typename Reader, bool kAlongK>
void pack_squares(Cells to, const Panel& from, bool rows_along_k) {
  constexpr int64_t kSide = kWidth<typename Reader::V>;
  const Panel panel = from;  // No store can change a copy, so it stays in registers.
  const int64_t cells = (panel.depth + Reader::kPerCell - 1) / Reader::kPerCell;
  const int64_t full_cells = panel.depth / Reader::kPerCell;
  const int64_t lines = rows_along_k ? panel.lines : (panel.lines + 2 * kSide - 1) & -(2 * kSide);  // Whole tiles.
  const bool turns = rows_along_k != kAlongK;
  const bool is_contiguous = (kAlongK ? panel.matrix.column_step : panel.matrix.row_step) == 1;
  for (int64_t row = 0; row < (kAlongK ? lines : cells); row += kSide) {
    int64_t at = 0;
    if (is_contiguous && row + kSide <= (kAlongK ? panel.lines : full_cells)) {
      for (; at + kSide <= (kAlongK ? full_cells : panel.lines); at += kSide) {
        pack_square<Reader, kAlongK, true>(to, panel, row, at, turns);
      }
    }
    for (; at < (kAlongK ? cells : lines); at += kSide) {
      pack_square<Reader, kAlongK, false>(to, from, row, at, turns);
    }
  }
}

template <typename Reader>
void pack_with(Cells to, const Panel& from, bool rows_along_k) {
  if (from.matrix.column_step == 1) return pack_squares<Reader, true>(to, from, rows_along_k);
  pack_squares<Reader, false>(to, from, rows_along_k);
}

void pack_floats(Cells to, const Panel& from, bool rows_along_k) {
  if (from.matrix.dtype == DType::f32) return pack_with<FloatReader<DType::f32>>(to, from, rows_along_k);
  if (from.matrix.dtype == DType::f16) return pack_with<FloatReader<DType::f16>>(to, from, rows_along_k);
  if (from.matrix.dtype == DType::bf16) return pack_with<FloatReader<DType::bf16>>(to, from, rows_along_k);
  pack_with<ByteReader>(to, from, rows_along_k);
}

/// Of pairs, the sum of both products.
template <typename V>
TILEPROBE_INLINE V times(V a, V b) {
  if constexpr (Real<V>) {
    return a * b;
#if defined(__AVX512BW__)
  } else if constexpr (sizeof(V) == 64) {
    return reinterpret<V>(_mm512_madd_epi16(reinterpret<__m512i>(a), reinterpret<__m512i>(b)));
#endif
#if defined(__AVX2__)
  } else if constexpr (sizeof(V) == 32) {
    return reinterpret<V>(_mm256_madd_epi16(reinterpret<__m256i>(a), reinterpret<__m256i>(b)));
#endif
#if defined(__x86_64__)
  } else if constexpr (sizeof(V) == 16) {
    return reinterpret<V>(_mm_madd_epi16(reinterpret<__m128i>(a), reinterpret<__m128i>(b)));
#endif
  } else {
    return (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
  }
}

template <typename V>
TILEPROBE_INLINE V add_product(V a, V b, V sum) {
  if constexpr (Real<V>) {
    return fused(a, b, sum);
  } else {
    return sum + times(a, b);
  }
}

/// A tile of the result is two vectors wide, and as high as fills most registers.
constexpr int64_t kTileRows = kLevel == SimdLevel::avx512 || kLevel == SimdLevel::neon ? 12 : 6;

template <bool kFirst, typename V, int64_t kRows>
TILEPROBE_INLINE void take_cell(V (&left)[kRows], V (&right)[kRows], const Lane<V>* a, const Lane<V>* b) {
  const V b_left = read<V>(b), b_right = read<V>(b + kWidth<V>);
#pragma GCC unroll 12
  for (int64_t row = 0; row < kRows; ++row) {
    const V factor = splat<V>(a[row * kPackedStepOfA]);
    left[row] = kFirst ? times(factor, b_left) : add_product(factor, b_left, left[row]);
    right[row] = kFirst ? times(factor, b_right) : add_product(factor, b_right, right[row]);
  }
}

template <typename V, int64_t kRows>
TILEPROBE_INLINE void add_group(Lane<V>* sums, int64_t sums_step, const Lane<V>* a, const Lane<V>* b, int64_t b_step,
                                int64_t cells) {
  V left[kRows], right[kRows];
  take_cell<true>(left, right, a, b);
#pragma GCC unroll 3
  for (int64_t cell = 1; cell < cells; ++cell) take_cell<false>(left, right, a + cell, b + cell * b_step);
#pragma GCC unroll 12
  for (int64_t row = 0; row < kRows; ++row, sums += sums_step) {
    write(sums, read<V>(sums) + left[row]);
    write(sums + kWidth<V>, read<V>(sums + kWidth<V>) + right[row]);
  }
}

template <typename V, int64_t kRows>
[[gnu::noinline]] void accumulate_tile(Lane<V>* sums, int64_t sums_step, const Lane<V>* a, const Lane<V>* b,
                                       int64_t b_step, int64_t cells) {
  if constexpr (Real<V>) {  // Integers have no order, and need no groups.
    for (; cells >= kProductGroup; cells -= kProductGroup, a += kProductGroup, b += kProductGroup * b_step) {
      add_group<V, kRows>(sums, sums_step, a, b, b_step, kProductGroup);
    }
  }
  if (cells > 0) add_group<V, kRows>(sums, sums_step, a, b, b_step, cells);
}

template <typename V>
void accumulate(Cells sums, const std::byte* a, Cells b, int64_t rows, int64_t cells, int64_t columns) {
  for (int64_t column = 0; column < columns; column += 2 * kWidth<V>) {
    int64_t row = 0;
    const auto take_tiles = [&]<int64_t kRows>() {
      for (; row + kRows <= rows; row += kRows) {
        accumulate_tile<V, kRows>(reinterpret_cast<Lane<V>*>(sums.data) + row * sums.step + column, sums.step,
                                  reinterpret_cast<const Lane<V>*>(a) + row * kPackedStepOfA,
                                  reinterpret_cast<const Lane<V>*>(b.data) + column, b.step, cells);
      }
    };
    take_tiles.template operator()<kTileRows>();
    take_tiles.template operator()<4>();
    take_tiles.template operator()<2>();
    take_tiles.template operator()<1>();
  }
}

ProductLoops loops_for(DType accumulator) {
  if (accumulator == DType::i32) return {pack_with<PairReader>, accumulate<Ints>};
  if (accumulator == DType::f64) return {pack_with<FloatReader<DType::f64>>, accumulate<Doubles>};
  return {pack_floats, accumulate<Floats>};
}

}  // namespace

template <SimdLevel>
ProductLoops product_loops(DType accumulator) {
  return loops_for(accumulator);
}

template ProductLoops product_loops<simd::kLevel>(DType);

}  // namespace tileprobe
