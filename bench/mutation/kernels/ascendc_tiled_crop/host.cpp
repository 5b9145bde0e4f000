#include <cmath>
#include <vector>

#include "acl/acl.h"
#include "kernel.cpp"

CropTiling Tiling(uint32_t rows, uint32_t cols, uint32_t left, uint32_t width) {
  CropTiling plan;
  uint32_t batch = 6;
  uint32_t gap = cols - width;
  plan.left = left;
  plan.pitch = cols;
  plan.width = width;
  plan.rowBlocks = width * sizeof(float) / 32;
  plan.gapBlocks = gap * sizeof(float) / 32;
  plan.batch = batch;
  plan.batches = rows / batch;
  return plan;
}

int main() {
  const uint32_t rows = 54, cols = 200, left = 24, width = 136;
  std::vector<float> x(rows * cols), y(rows * width), golden(rows * width);
  for (uint32_t i = 0; i < x.size(); ++i) x[i] = std::sin(0.73f * i);
  for (uint32_t i = 0; i < y.size(); ++i) golden[i] = std::fabs(x[i / width * cols + left + i % width]);
  const size_t xBytes = x.size() * sizeof(float), yBytes = y.size() * sizeof(float);
  uint8_t *xDevice, *yDevice;
  aclrtMalloc((void**)&xDevice, xBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc((void**)&yDevice, yBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(xDevice, xBytes, x.data(), xBytes, ACL_MEMCPY_HOST_TO_DEVICE);
  CropTiling plan = Tiling(rows, cols, left, width);
  crop<<<4, nullptr, nullptr>>>(xDevice, yDevice, plan);
  aclrtSynchronizeStream(nullptr);
  aclrtMemcpy(y.data(), yBytes, yDevice, yBytes, ACL_MEMCPY_DEVICE_TO_HOST);
  aclrtFree(xDevice);
  aclrtFree(yDevice);
  return y != golden;
}
