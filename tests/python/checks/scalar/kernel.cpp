// The sum of each row, by scalar code. Each core writes a cache line of its own.
// clang-format off: the tests edit this text.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t kSlot = 16;

extern "C" __global__ __aicore__ void row_sums(GM_ADDR x, GM_ADDR y, int32_t cols) {
  const __gm__ float* row = (__gm__ float*)x + GetBlockIdx() * cols;
  GlobalTensor<float> sums;
  sums.SetGlobalBuffer((__gm__ float*)y);
  float sum = 0;
  for (int32_t i = 0; i < cols; ++i) {  // @loop
    sum += row[i];  // @read
  }
  sums.SetValue(GetBlockIdx() * kSlot, sum);  // @write
}
