#include "numeric/matmul_blocks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <memory>
#include <vector>

#include "base/parallel.h"
#include "numeric/cast.h"
#include "numeric/dtype_table.h"
#include "numeric/matmul_loops.h"

namespace tileprobe {
namespace {
namespace blocked {

using std::int64_t;

// A task is a block of the result. It packs its own share of A, to stay in the L2 cache, and of B, a slab at a time.
constexpr int64_t kBlockRows = 288;
constexpr int64_t kBlockColumns = 512;
constexpr int64_t kSlabColumns = 128;
constexpr int64_t kTileMultiple = 12;    // Rows that make whole tiles at every SIMD level.
constexpr int64_t kFewRows = 36;         // Up to here, reading B costs more than the arithmetic.
constexpr int64_t kLeastTask = 1 << 19;  // Products that are worth a thread: about 10 µs.
constexpr int64_t kSkew = 16;            // Added to the step of packed rows, to spread them over the cache's sets.

int64_t size_of(DType dtype) { return facts(dtype).bits / 8; }

int64_t parts_of(int64_t extent, int64_t part) { return (extent + part - 1) / part; }

int64_t packed_step(int64_t columns) { return parts_of(columns, kPackedMultiple) * kPackedMultiple + kSkew; }

/// A thread's buffers. Only the pages that it touches take memory: about 1 MB at most, and twice that for fp64.
struct alignas(64) Buffers {
  std::byte a[kBlockRows * kPackedStepOfA * sizeof(double)];
  std::byte b[kPackedDepth * (kSlabColumns + kSkew) * sizeof(double)];
  std::byte sums[kBlockRows * (kBlockColumns + kSkew) * sizeof(double)];
};

Buffers& own_buffers() {
  thread_local const auto buffers = std::make_unique_for_overwrite<Buffers>();
  return *buffers;
}

const float* byte_values(DType dtype) {
  static const auto kValues = [] {
    std::array<std::array<float, 256>, kTypeCount> values{};
    for (const DType type : all_dtypes()) {
      for (int code = 0; code < 256 && bits(type) == 8; ++code) {
        const auto byte = static_cast<std::uint8_t>(code);
        values[static_cast<int>(type)][code] = static_cast<float>(load(type, &byte));
      }
    }
    return values;
  }();
  return kValues[static_cast<int>(dtype)].data();
}

Panel panel_of(const Matrix& matrix, int64_t lines, int64_t depth) {
  const bool is_byte_float = size_of(matrix.dtype) == 1 && is_float(matrix.dtype);
  return {matrix, lines, depth, is_byte_float ? byte_values(matrix.dtype) : nullptr};
}

void read_rows(DType dtype, Cells to, const Matrix& from, int64_t rows, int64_t columns) {
  const int64_t size = size_of(dtype);
  for (int64_t row = 0; row < rows; ++row) {
    std::byte* line = to.data + row * to.step * size;
    if (from.column_step == 1) {
      cast(dtype, line, from.dtype, from.from(row, 0).data, columns);
      continue;
    }
    for (int64_t column = 0; column < columns; ++column) {
      if (column > 0 && from.column_step == 0) {
        std::memcpy(line + column * size, line, size);
      } else {
        cast(dtype, line + column * size, from.dtype, from.from(row, column).data, 1);
      }
    }
  }
}

/// A cast to the same type would keep the sign and payload that this CPU gave a NaN.
void settle_nans(DType dtype, std::byte* data, int64_t count) {
  if (all_finite(dtype, data, count)) return;
  for (int64_t i = 0; i < count; ++i) {
    if (std::isnan(load(dtype, data, i)))
      std::memcpy(data + i * size_of(dtype), &facts(dtype).nan_code, size_of(dtype));
  }
}

struct Block {
  int64_t row, column;
  int64_t rows, columns;
};

class Multiplier {
 public:
  Multiplier(const ProductForm& form, DType accumulator)
      : form_(form),
        accumulator_(accumulator),
        cell_bytes_(size_of(accumulator)),
        per_cell_(accumulator == DType::i32 ? 2 : 1),
        loops_(at_simd_level([&](auto level) { return product_loops<level>(accumulator); })) {}

  void compute(const Product& product, const Block& block) const {
    Buffers& buffers = own_buffers();
    const Cells sums{buffers.sums, packed_step(block.columns)};
    std::memset(sums.data, 0, block.rows * sums.step * cell_bytes_);
    if (product.start.data != nullptr) {
      read_rows(accumulator_, sums, product.start.from(block.row, block.column), block.rows, block.columns);
    }
    for (int64_t k = 0; k < form_.depth; k += kPackedDepth * per_cell_) {
      const int64_t depth = std::min(kPackedDepth * per_cell_, form_.depth - k);
      loops_.pack({buffers.a, kPackedStepOfA}, panel_of(product.a.from(block.row, k), block.rows, depth), true);
      add_slabs(buffers, sums, product.b.from(k, block.column), block, depth);
    }
    if (form_.result == accumulator_) settle_nans(accumulator_, sums.data, block.rows * sums.step);
    for (int64_t row = 0; row < block.rows; ++row) {
      std::byte* to = product.result + ((block.row + row) * form_.columns + block.column) * size_of(form_.result);
      cast(form_.result, to, accumulator_, sums.data + row * sums.step * cell_bytes_, block.columns);
    }
  }

 private:
  /// With few rows, a slab is small enough for the L1 cache, and long in the direction in which B lies in memory.
  void add_slabs(Buffers& buffers, Cells sums, const Matrix& b, const Block& block, int64_t depth) const {
    const bool is_thin = block.rows <= kFewRows, is_flat = is_thin && b.column_step == 1;
    const int64_t slab_depth = (is_flat ? kProductGroup : kPackedDepth) * per_cell_;
    const int64_t slab_columns = is_flat ? kBlockColumns / 2 : is_thin ? kPackedMultiple : kSlabColumns;
    const Cells slab{buffers.b, packed_step(std::min(slab_columns, block.columns))};
    for (int64_t k = 0; k < depth; k += slab_depth) {
      const int64_t taken = std::min(slab_depth, depth - k);
      for (int64_t column = 0; column < block.columns; column += slab_columns) {
        const int64_t columns = std::min(slab_columns, block.columns - column);
        loops_.pack(slab, panel_of(b.from(k, column).transposed(), columns, taken), false);
        loops_.accumulate({sums.data + column * cell_bytes_, sums.step}, buffers.a + k / per_cell_ * cell_bytes_, slab,
                          block.rows, parts_of(taken, per_cell_), columns);
      }
    }
  }

  ProductForm form_;
  DType accumulator_;
  int64_t cell_bytes_, per_cell_;
  ProductLoops loops_;
};

/// The extent of blocks that cut `extent` into about this many even parts.
int64_t even_part(int64_t extent, int64_t parts, int64_t multiple) {
  return parts_of(parts_of(extent, parts), multiple) * multiple;
}

void share_blocks(const ProductForm& form, DType accumulator, std::span<const Product> batch) {
  const double work = static_cast<double>(std::ssize(batch) * (form.rows + kProductGroup) * form.columns) *
                      static_cast<double>(form.depth);
  const auto threads = static_cast<int64_t>(std::clamp<double>(work / kLeastTask, 1, thread_count()));
  int64_t down = parts_of(form.rows, kBlockRows), across = parts_of(form.columns, kBlockColumns);
  // A few tasks are best shared evenly; among many, an odd one does not show.
  for (int64_t tasks = 0; (tasks = std::ssize(batch) * down * across) < 3 * threads && tasks % threads != 0;) {
    ++(form.rows / down > form.columns / across ? down : across);
  }
  const int64_t rows = even_part(form.rows, down, kTileMultiple),
                columns = even_part(form.columns, across, kPackedMultiple);
  down = parts_of(form.rows, rows);
  across = parts_of(form.columns, columns);

  const Multiplier multiplier(form, accumulator);
  const auto run_task = [&](int64_t task) {
    const int64_t row = task % down * rows, column = task / down % across * columns;
    multiplier.compute(batch[task / down / across],
                       {row, column, std::min(rows, form.rows - row), std::min(columns, form.columns - column)});
  };
  const int64_t tasks = std::ssize(batch) * down * across;
  if (threads > 1) return parallel_tasks(tasks, run_task);
  for (int64_t task = 0; task < tasks; ++task) run_task(task);
}

/// The loops for fp64 read only fp64.
void multiply_in_fp64(const ProductForm& form, Product product) {
  const auto widen = [](Matrix& matrix, int64_t rows, int64_t columns) {
    if (matrix.dtype == DType::f64) return std::vector<double>();
    std::vector<double> copy(rows * columns);
    auto* data = reinterpret_cast<std::byte*>(copy.data());
    read_rows(DType::f64, {data, columns}, matrix, rows, columns);
    matrix = {DType::f64, data, columns, 1};
    return copy;
  };
  const std::vector<double> a = widen(product.a, form.rows, form.depth), b = widen(product.b, form.depth, form.columns);
  share_blocks(form, DType::f64, {&product, 1});
}

}  // namespace blocked
}  // namespace

void multiply_in_blocks(const ProductForm& form, DType accumulator, std::span<const Product> batch) {
  const bool needs_copies =
      accumulator == DType::f64 && (batch[0].a.dtype != DType::f64 || batch[0].b.dtype != DType::f64);
  if (!needs_copies) return blocked::share_blocks(form, accumulator, batch);
  for (const Product& product : batch) blocked::multiply_in_fp64(form, product);
}

}  // namespace tileprobe
