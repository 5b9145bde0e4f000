#include "machine/fractals.h"

#include <gtest/gtest.h>

#include <random>

#include "numeric/exact.h"

namespace tileprobe {
namespace {

TEST(Fractals, EachMemoryHasItsOrder) {
  // Two fractals down and three across, of 256 elements each.
  const auto l1 = FractalLayout::in_l1(DType::f16, 32, 48), l0a = FractalLayout::in_l0a(DType::f16, 32, 48),
             l0b = FractalLayout::in_l0b(DType::f16, 32, 48), l0c = FractalLayout::in_l0c(DType::f32, 32, 48);
  const auto steps = [](const FractalLayout& layout) {
    return Shape{layout.offset_of(0, 1), layout.offset_of(1, 0), layout.offset_of(0, 16), layout.offset_of(16, 0)};
  };
  EXPECT_EQ(steps(l1), (Shape{1, 16, 512, 256}));
  EXPECT_EQ(steps(l0a), (Shape{1, 16, 256, 768}));
  EXPECT_EQ(steps(l0b), (Shape{16, 1, 256, 768}));
  EXPECT_EQ(steps(l0c), (Shape{1, 16, 512, 256}));
  EXPECT_EQ(l1.footprint({16, 20}, {15, 17}), (Ranges{{512, 1024}, {1536, 2048}}));
  EXPECT_EQ(FractalLayout::in_l0b(DType::i8, 33, 16).bytes(), 2 * 512);
  EXPECT_EQ(FractalLayout::in_l1(DType::f32, 1, 9).bytes(), 2 * 512);
}

TEST(Fractals, APartGoesToItsOffsetsAndComesBack) {
  std::mt19937 random(1);
  const auto below = [&](std::int64_t bound) { return static_cast<std::int64_t>(random() % bound); };
  for (const auto make : {FractalLayout::in_l1, FractalLayout::in_l0a, FractalLayout::in_l0b, FractalLayout::in_l0c}) {
    for (const DType dtype : {DType::i4, DType::i8, DType::f16, DType::f32}) {
      const std::int64_t row = below(20), column = below(70), rows = 1 + below(40), columns = 1 + below(80);
      const FractalLayout layout = make(dtype, row + rows, column + columns);
      const Tensor part = allocate(dtype, {rows, columns}), back = allocate(dtype, {rows, columns});
      std::generate_n(mutable_data<std::uint8_t>(part), bytes_of(dtype, part.count()), std::ref(random));
      std::vector<std::byte> memory(layout.bytes());
      layout.write(memory.data(), part, row, column);
      layout.read(memory.data(), back, row, column);
      for (std::int64_t i = 0; i < part.count(); ++i) {
        const std::int64_t offset = layout.offset_of(row + i / columns, column + i % columns);
        ASSERT_EQ(read_code(dtype, memory.data(), offset), read_code(dtype, part.data, i));
        ASSERT_EQ(read_code(dtype, back.data, i), read_code(dtype, part.data, i));
      }
    }
  }
}

}  // namespace
}  // namespace tileprobe
