#include "kernel_operator.h"

struct Ramp {
  int32_t count, step;
};

extern "C" __global__ __aicore__ void fill(GM_ADDR out, half first, int64_t offset, Ramp ramp, GM_ADDR unused) {
  for (int32_t i = 0; i < ramp.count; ++i) ((__gm__ float*)out)[i] = first + offset + i * ramp.step;
}
