#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kTile = 64;

#if MENDED
using Small = uint32_t;
#else
using Small = uint8_t;
#endif

class Doubler {
 public:
  __aicore__ Doubler(GM_ADDR input, GM_ADDR output) {
    x.SetGlobalBuffer((__gm__ float*)input);
    y.SetGlobalBuffer((__gm__ float*)output);
    pipe.InitBuffer(buffer, kTile * sizeof(float));
  }
  __aicore__ void Run(uint32_t offset) {
    LocalTensor<float> tile = buffer.Get<float>();
    PipeBarrier<PIPE_ALL>();
    DataCopy(tile, x[offset], kTile);
    PipeBarrier<PIPE_ALL>();
    Muls(tile, tile, 2.0f, kTile);
    PipeBarrier<PIPE_ALL>();
    DataCopy(y[offset], tile, kTile);
  }

 private:
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  GlobalTensor<float> x, y;
};

extern "C" __global__ __aicore__ void narrow_start(GM_ADDR x, GM_ADDR y) {
  Doubler doubler(x, y);
  const Small start = GetBlockIdx() * kTile;  // @integer-overflow
  doubler.Run(start);
}

extern "C" __global__ __aicore__ void by_rows(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t width) {
  Doubler doubler(x, y);
  // This one is meant to wrap.
  const uint8_t low_bits = 300 + rows;
  for (uint32_t row = 0; row < rows && low_bits > 0; ++row) doubler.Run(row * width);
}
