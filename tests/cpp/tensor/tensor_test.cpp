#include "tensor/tensor.h"

#include <random>

#include <gtest/gtest.h>

#include "base/error.h"
#include "numeric/cast.h"

namespace tileprobe {
namespace {

std::vector<double> read_all(const Tensor& tensor) {
  std::vector<double> values(tensor.count());
  tensor.read(0, tensor.count(), DType::f64, values.data());
  return values;
}

/// The offsets of a view's elements in row-major order, from the definition of strides.
std::vector<std::int64_t> offsets_of(const Shape& shape, const Shape& strides) {
  std::vector<std::int64_t> offsets = {0};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<std::int64_t> longer;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < shape[axis]; ++i) longer.push_back(offset + i * strides[axis]);
    }
    offsets = longer;
  }
  return offsets;
}

TEST(Tensor, SeededViewsReadAsTheirStridesSay) {
  constexpr std::int64_t kMiddle = 4000;
  std::mt19937 random(1);
  for (const DType dtype : {DType::f64, DType::f32, DType::bf16, DType::i8, DType::i4}) {
    std::vector<double> values(2 * kMiddle);
    for (double& value : values) value = static_cast<int>(random() % 16) - 8;
    std::vector<std::byte> storage(bytes_of(dtype, values.size()));
    cast(dtype, storage.data(), DType::f64, values.data(), values.size());
    for (int trial = 0; trial < 200; ++trial) {
      Shape shape(random() % 4);
      for (std::int64_t& extent : shape) extent = 1 + random() % 15;
      Tensor view = Tensor::over(dtype, shape, storage.data() + bytes_of(dtype, kMiddle));
      for (std::int64_t& stride : view.strides) {
        if (random() % 2 == 0) stride = static_cast<int>(random() % 21) - 10;
      }
      std::vector<double> expected;
      bool in_order = true;
      for (const std::int64_t offset : offsets_of(shape, view.strides)) {
        in_order = in_order && offset == std::ssize(expected);
        expected.push_back(values[kMiddle + offset]);
      }
      const std::int64_t first = random() % view.count();
      std::vector<double> rest(view.count() - first);
      view.read(first, std::ssize(rest), DType::f64, rest.data());
      ASSERT_EQ(rest, std::vector(expected.begin() + first, expected.end()));
      ASSERT_EQ(view.at(first), expected[first]);
      ASSERT_EQ(view.contiguous(), in_order);
      ASSERT_EQ(read_all(view.clone()), expected);
    }
  }
}

TEST(Tensor, ACloneOutlivesChangesToItsSource) {
  std::vector<float> values = {1, 2, 3, 4};
  Tensor transposed = Tensor::over(DType::f32, {2, 2}, values.data());
  transposed.strides = {1, 2};
  const Tensor copy = transposed.clone();
  values.assign(4, 0);
  EXPECT_TRUE(copy.contiguous());
  EXPECT_EQ(read_all(copy), std::vector<double>({1, 3, 2, 4}));
}

TEST(Tensor, MayBeEmpty) {
  const Tensor empty = Tensor::over(DType::f16, {3, 0, 2}, nullptr);
  EXPECT_TRUE(empty.contiguous());
  EXPECT_EQ(empty.clone().count(), 0);
}

TEST(Tensor, ImpossibleShapesAreRefused) {
  EXPECT_THROW(Tensor::over(DType::f32, {2, -1}, nullptr), InputError);
  EXPECT_THROW(Tensor::over(DType::f32, {0, 1LL << 40, 1LL << 40}, nullptr), InputError);
}

TEST(Shape, GivesCoordinatesAndText) {
  EXPECT_EQ(coordinates_of({2, 3, 4}, 17), Shape({1, 1, 1}));
  EXPECT_EQ(coordinates_of({}, 0), Shape());
  EXPECT_EQ(to_string({4, 64}), "[4, 64]");
  EXPECT_EQ(to_string(Shape()), "[]");
}

}  // namespace
}  // namespace tileprobe
