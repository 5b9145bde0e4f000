#include "scale.h"

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, uint32_t count, float factor) {
  scale_elements(x, y, count, factor);
}

extern "C" __global__ __aicore__ void spin(GM_ADDR flag) {
  while (*(volatile __gm__ float*)flag >= 0) {
  }
}
