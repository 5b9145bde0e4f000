#include <cmath>

#include "gtest/gtest.h"
#include "tikicpulib.h"

void launch(uint8_t* x, uint8_t* y, uint8_t* workspace, uint32_t count, uint64_t place);

static void check(float first, uint64_t place) {
  constexpr int kCount = 64;
  float *x, *y, *workspace;
  for (float** memory : {&x, &y, &workspace}) *memory = (float*)AscendC::GmAlloc(kCount * sizeof(float));
  for (int i = 0; i < kCount; ++i) x[i] = first + i / 32.0F, y[i] = 0;
  AscendC::SetKernelMode(KernelMode::AIV_MODE);
  launch((uint8_t*)x, (uint8_t*)y, (uint8_t*)workspace, kCount, place);
  for (int i = 0; i < kCount; ++i) EXPECT_NEAR(y[i], std::erf(std::fmax(x[i], 0.0F)), 1e-5);
  for (float* memory : {x, y, workspace}) AscendC::GmFree(memory);
}

TEST(Rectify, mask_is_low) { check(-1, 1024); }
TEST(Rectify, mask_is_at_the_top) { check(-1, 186 * 1024); }
TEST(Rectify, output_stays_as_it_was) { check(-9, 1024); }
