#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kTile = 8192;

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA(plan, tiling);
  if (!TILING_KEY_IS(7)) return;
  GlobalTensor<DTYPE_X> input, output;
  input.SetGlobalBuffer((__gm__ DTYPE_X*)x);
  output.SetGlobalBuffer((__gm__ DTYPE_Y*)y);
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, kTile * sizeof(DTYPE_X));
  const LocalTensor<DTYPE_X> tile = buffer.Get<DTYPE_X>();
  const uint32_t first = GetBlockIdx() * plan.split.share;
  const uint32_t end = min(first + plan.split.share, plan.split.total);
  for (uint32_t at = first; at < end; at += kTile) {
    const uint32_t count = min(kTile, end - at);
    const DataCopyExtParams row{1, static_cast<uint32_t>(count * sizeof(DTYPE_X)), 0, 0, 0};
    DataCopyPad(tile, input[at], row, {false, 0, 0, 0});
    PipeBarrier<PIPE_ALL>();
    Muls(tile, tile, static_cast<DTYPE_X>(plan.factor), count);
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(output[at], tile, row);
    PipeBarrier<PIPE_ALL>();
  }
}
