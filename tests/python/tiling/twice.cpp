#include "twice.h"

#include "tikicpulib.h"

struct HostTiling {
  uint32_t size;  // @host-size
  uint32_t share;
  uint32_t tile;
};

int main() {
  const uint32_t size = 40008;
  constexpr uint32_t kRoom = 180 * 1024;
  constexpr uint32_t kBlocks = 4;  // @blocks
  float* x = (float*)GmAlloc(size * sizeof(float));
  float* y = (float*)GmAlloc(size * sizeof(float));
  auto* tiling = (HostTiling*)GmAlloc(sizeof(HostTiling));
  for (uint32_t i = 0; i < size; ++i) x[i] = i % 977;

  uint32_t units = size / 8;
  uint32_t cores = 4;
  uint32_t share = (units + cores - 1) / cores * 8;  // @share
  uint32_t room = kRoom;
  tiling->size = size;
  tiling->share = share;
  tiling->tile = room / (5 * sizeof(float)) / 8 * 8;  // @tile
  ICPU_SET_TILING_KEY(2);                             // @key
  ICPU_RUN_KF(twice, kBlocks, (uint8_t*)x, (uint8_t*)y, (uint8_t*)tiling);

  int wrong = 0;
  for (uint32_t i = 0; i < size; ++i) wrong += y[i] != 2 * x[i];
  return wrong != 0;
}
