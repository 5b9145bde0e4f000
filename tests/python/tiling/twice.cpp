#include "twice.h"

#include <stdlib.h>
#include <string.h>

#include "tikicpulib.h"

struct HostTiling {
  uint32_t size;  // @host-size
  uint32_t share;
  uint32_t tile;
};

constexpr uint32_t kCores = 4;

int main() {
  const uint32_t size = 40008;
  constexpr uint32_t kBlocks = 4;  // @blocks
  float* x = (float*)GmAlloc(size * sizeof(float));
  float* y = (float*)GmAlloc(size * sizeof(float));
  auto* tiling = (HostTiling*)GmAlloc(sizeof(HostTiling));
  for (uint32_t i = 0; i < size; ++i) x[i] = i % 977;

  uint32_t units = size / 8;
  uint32_t share = (units + kCores - 1) / kCores * 8;  // @share
  uint32_t room = 180 * 1024;
  tiling->size = size;
  tiling->share = share;
  tiling->tile = room / (5 * sizeof(float)) / 8 * 8;  // @tile
  ICPU_SET_TILING_KEY(2);                             // @key
  ICPU_RUN_KF(twice, kBlocks, (uint8_t*)x, (uint8_t*)y, (uint8_t*)tiling);

  auto* golden = (float*)malloc(size * sizeof(float));
  for (uint32_t i = 0; i < size; ++i) golden[i] = 2 * x[i];
  return memcmp(y, golden, size * sizeof(float)) != 0;
}
