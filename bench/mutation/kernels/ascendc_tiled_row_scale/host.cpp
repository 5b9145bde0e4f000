#include <cmath>
#include <vector>

#include "kernel.cpp"
#include "tikicpulib.h"

uint32_t Tiling(uint32_t rows, uint32_t cols, ScaleTiling* plan) {
  uint32_t cores = 4;
  uint32_t rowBytes = cols * sizeof(float);
  uint32_t share = (rows + cores - 1) / cores;
  plan->rows = rows;
  plan->cols = cols;
  plan->share = share;
  plan->batch = 184 * 1024 / 4 / rowBytes;
  ICPU_SET_TILING_KEY(2);
  return (rows + share - 1) / share;
}

int main() {
  const uint32_t rows = 103, cols = 496;
  const uint32_t size = rows * cols;
  float* x = (float*)AscendC::GmAlloc(size * sizeof(float));
  float* y = (float*)AscendC::GmAlloc(size * sizeof(float));
  ScaleTiling* plan = (ScaleTiling*)AscendC::GmAlloc(sizeof(ScaleTiling));
  std::vector<float> golden(size);
  for (uint32_t i = 0; i < size; ++i) x[i] = 3 * std::cos(0.11f * i);
  for (uint32_t i = 0; i < size; ++i) golden[i] = x[i] / 4 + 1.5f;
  uint32_t blocks = Tiling(rows, cols, plan);
  AscendC::SetKernelMode(KernelMode::AIV_MODE);
  ICPU_RUN_KF(row_scale, blocks, (uint8_t*)x, (uint8_t*)y, (uint8_t*)plan);
  int wrong = 0;
  for (uint32_t i = 0; i < size; ++i) wrong += !(std::fabs(y[i] - golden[i]) <= 1e-5f);
  AscendC::GmFree(x);
  AscendC::GmFree(y);
  AscendC::GmFree(plan);
  return wrong != 0;
}
