#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void negate(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {
  const __gm__ uint32_t* plan = (__gm__ uint32_t*)tiling;
  uint32_t rows = plan[0], cols = plan[1], share = plan[2], tile = plan[3], tiles = plan[4];
  GlobalTensor<float> xGm, yGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  yGm.SetGlobalBuffer((__gm__ float*)y);
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, tile * sizeof(float));
  LocalTensor<float> values = buffer.Get<float>();
  uint32_t first = GetBlockIdx() * share;
  for (uint32_t row = first; row < first + share && row < rows; ++row) {
    for (uint32_t i = 0; i < tiles; ++i) {  // @loop
      uint32_t count = cols - i * tile < tile ? cols - i * tile : tile;
      uint32_t place = row * cols + i * tile;
      DataCopy(values, xGm[place], count);
      PipeBarrier<PIPE_ALL>();
      Muls(values, values, -1.0f, count);
      PipeBarrier<PIPE_ALL>();
      DataCopy(yGm[place], values, count);
      PipeBarrier<PIPE_ALL>();
    }
  }
}
