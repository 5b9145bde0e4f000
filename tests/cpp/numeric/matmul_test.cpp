#include "numeric/matmul.h"

#include <cmath>
#include <random>

#include "base/error.h"
#include "base/threads.h"
#include "numeric/oracle.h"

namespace tileprobe {
namespace {

using enum DType;
using oracle::at_every_level;
using oracle::Bytes;
using std::int64_t;

enum class Order : std::uint8_t { rows, columns, spaced, backwards };

/// Random elements, in memory that ends with the last of them.
struct Owned {
  std::vector<std::byte> bytes;
  Matrix matrix;

  Owned(std::mt19937& random, DType dtype, int64_t rows, int64_t columns, Order order = Order::rows) {
    const int64_t count = rows * columns * (order == Order::spaced ? 2 : 1);
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random()) * 0x1p-24F - 128;
    bytes.resize(bytes_of(dtype, count));
    cast(dtype, bytes.data(), f32, values.data(), count);
    matrix = {dtype, bytes.data(), columns, 1};
    if (order == Order::columns) matrix = {dtype, bytes.data(), 1, rows};
    if (order == Order::spaced) matrix = {dtype, bytes.data(), 2 * columns, 2};
    if (order == Order::backwards && count > 0) matrix = {dtype, matrix.from(rows - 1, columns - 1).data, -columns, -1};
  }
};

void multiply_into(void* result, const ProductForm& form, const Matrix& a, const Matrix& b, const Matrix& start = {}) {
  const Product product{a, b, start, static_cast<std::byte*>(result)};
  multiply(form, {&product, 1});
}

Bytes product_of(const ProductForm& form, const Matrix& a, const Matrix& b) {
  Bytes result(bytes_of(form.result, form.rows * form.columns));
  multiply_into(result.data(), form, a, b);
  return result;
}

double element(const Matrix& matrix, int64_t row, int64_t column) {
  return load(matrix.dtype, matrix.from(row, column).data);
}

TEST(Matmul, EveryLevelGivesTheBitsOfThePlainDefinition) {
  const DType types[][3] = {{f32, f32, f32},   {f16, f16, f32}, {bf16, bf16, bf16}, {f8e4m3, f8e5m2, f32},
                            {hif8, hif8, f32}, {i8, i8, i32},   {f64, f64, f64},    {f16, f32, f64}};
  const int64_t shapes[][3] = {{1, 37, 70}, {19, 50, 35}, {2, 531, 17}, {27, 3, 66}, {3, 0, 2}, {33, 18, 1}};
  std::mt19937 random(1);
  for (const auto& [a_type, b_type, result] : types) {
    int turn = 0;
    for (const auto& [rows, depth, columns] : shapes) {
      for (const Order order : {Order::rows, Order::columns, ++turn % 2 == 0 ? Order::spaced : Order::backwards}) {
        SCOPED_TRACE(fmt::format("{} {}x{}x{}, order {}", name(a_type), rows, depth, columns, int(order)));
        const Owned a(random, a_type, rows, depth, order), b(random, b_type, depth, columns, order);
        const Owned bias(random, result, rows, columns);
        const Matrix starts[] = {{}, bias.matrix, {result, bias.matrix.data, 0, 1}, {result, bias.matrix.data, 1, 0}};
        const Matrix start = starts[random() % 4];
        const ProductForm form{rows, depth, columns, result};
        at_every_level(bytes_of(result, rows * columns),
                       [&](void* to) { multiply_into(to, form, a.matrix, b.matrix, start); });
      }
    }
  }
}

TEST(Matmul, IsRightAcrossBlocksOnAnyNumberOfThreads) {
  std::mt19937 random(2);
  for (const auto& [dtype, result] : {std::pair{f32, f32}, {i8, i32}}) {
    for (const ProductForm form : {ProductForm{301, 530, 551, result}, {5, 600, 1100, result}}) {
      const Owned a(random, dtype, form.rows, form.depth), b(random, dtype, form.depth, form.columns);
      const auto on = [&](int threads) {
        const WithThreads scope(threads);
        return product_of(form, a.matrix, b.matrix);
      };
      const Bytes product = on(1);
      for (const int threads : {2, 3, 16}) EXPECT_TRUE(on(threads) == product) << threads;
      for (int64_t index = 0; index < form.rows * form.columns; index += 97) {
        double exact = 0;
        for (int64_t k = 0; k < form.depth; ++k) {
          exact += element(a.matrix, index / form.columns, k) * element(b.matrix, k, index % form.columns);
        }
        ASSERT_NEAR(load(result, product.data(), index), exact, dtype == i8 ? 0 : 0.25) << index;
      }
    }
  }
}

TEST(Matmul, CuttingKAtGroupsKeepsTheBits) {
  std::mt19937 random(3);
  const ProductForm whole{30, 700, 40};
  const Owned a(random, f32, whole.rows, whole.depth), b(random, f32, whole.depth, whole.columns);
  for (const int64_t step : {16, 48, 128, 320}) {
    Bytes sums(bytes_of(f32, whole.rows * whole.columns));
    const Matrix so_far{f32, reinterpret_cast<const std::byte*>(sums.data()), whole.columns, 1};
    for (int64_t k = 0; k < whole.depth; k += step) {
      const ProductForm piece{whole.rows, std::min(step, whole.depth - k), whole.columns};
      multiply_into(sums.data(), piece, a.matrix.from(0, k), b.matrix.from(k, 0), so_far);
    }
    EXPECT_TRUE(sums == product_of(whole, a.matrix, b.matrix)) << step;
  }
}

TEST(Matmul, SumsEachGroupByItself) {
  std::vector<float> terms(32, 1);
  terms[0] = 0x1p24F;  // Swallows the other ones of its group, but not the 16 of the next.
  const float one = 1;
  const Matrix a{f32, reinterpret_cast<const std::byte*>(terms.data()), 0, 1};
  const Matrix ones{f32, reinterpret_cast<const std::byte*>(&one)};
  EXPECT_EQ(load(f32, product_of({1, 32, 1}, a, ones).data()), 0x1p24 + 16);
}

TEST(Matmul, GivesTheOneNan) {
  const float values[] = {INFINITY, 0};
  const Matrix a{f32, reinterpret_cast<const std::byte*>(values)};
  const Bytes result = at_every_level(4, [&](void* to) { multiply_into(to, {1, 1, 1}, a, {f32, a.data + 4}); });
  EXPECT_EQ(result, (Bytes{0x00, 0x00, 0xC0, 0x7F}));
}

TEST(Matmul, IntegersWrap) {
  const std::int8_t lowest = -128;
  const Matrix all{i8, reinterpret_cast<const std::byte*>(&lowest)};
  const Bytes result = at_every_level(4, [&](void* to) { multiply_into(to, {1, (1 << 17) + 1, 1, i32}, all, all); });
  EXPECT_EQ(load(i32, result.data()), -0x1p31 + 0x1p14);
}

TEST(Matmul, RefusesTypesThatHaveNoAccumulator) { EXPECT_THROW(product_of({1, 1, 1}, {i8}, {f16}), InputError); }

}  // namespace
}  // namespace tileprobe
