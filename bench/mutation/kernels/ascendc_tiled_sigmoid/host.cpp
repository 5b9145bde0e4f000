#include <cmath>
#include <vector>

#include "acl/acl.h"
#include "kernel.cpp"

uint32_t Tiling(uint32_t size, SigmoidTiling& plan) {
  uint32_t cores = 3;
  uint32_t units = size / 8;
  uint32_t share = (units + cores - 1) / cores * 8;
  uint32_t blocks = (size + share - 1) / share;
  uint32_t tileBytes = 184 * 1024 / 5;
  uint32_t tile = tileBytes / sizeof(float) / 8 * 8;
  plan.share = share;
  plan.lastShare = size - (blocks - 1) * share;
  plan.tile = tile;
  return blocks;
}

int main() {
  const uint32_t size = 8 * 4001;
  const size_t bytes = size * sizeof(float);
  std::vector<float> x(size), y(size), golden(size);
  for (uint32_t i = 0; i < size; ++i) x[i] = 4 * std::sin(0.37f * i);
  for (uint32_t i = 0; i < size; ++i) golden[i] = 1 / (1 + std::exp(-x[i]));
  uint8_t *xDevice, *yDevice;
  aclrtMalloc((void**)&xDevice, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc((void**)&yDevice, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(xDevice, bytes, x.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  SigmoidTiling plan;
  uint32_t blocks = Tiling(size, plan);
  sigmoid<<<blocks, nullptr, nullptr>>>(xDevice, yDevice, plan);
  aclrtSynchronizeStream(nullptr);
  aclrtMemcpy(y.data(), bytes, yDevice, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
  aclrtFree(xDevice);
  aclrtFree(yDevice);
  for (uint32_t i = 0; i < size; ++i) {
    if (!(std::fabs(y[i] - golden[i]) <= 1e-5f)) return 1;
  }
  return 0;
}
