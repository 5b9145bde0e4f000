#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 64;
constexpr float LOSS_SCALE = 128.0f;

// Each core sums its rows, and adds its part to the result atomically.
extern "C" __global__ __aicore__ void bias_grad(GM_ADDR dy, GM_ADDR db, uint32_t rows, uint32_t cols) {
  GlobalTensor<bfloat16_t> dyGm;
  GlobalTensor<float> dbGm;
  dyGm.SetGlobalBuffer((__gm__ bfloat16_t*)dy);
  dbGm.SetGlobalBuffer((__gm__ float*)db);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> inQueue;
  TQue<TPosition::VECOUT, 1> outQueue;
  TBuf<TPosition::VECCALC> wideBuf, sumBuf;
  pipe.InitBuffer(inQueue, 2, TILE * sizeof(bfloat16_t));
  pipe.InitBuffer(outQueue, 1, TILE * sizeof(float));
  pipe.InitBuffer(wideBuf, TILE * sizeof(float));
  pipe.InitBuffer(sumBuf, TILE * sizeof(float));
  LocalTensor<float> wide = wideBuf.Get<float>();
  LocalTensor<float> sum = sumBuf.Get<float>();

  uint32_t rowsPerCore = (rows + GetBlockNum() - 1) / GetBlockNum();
  uint32_t first = GetBlockIdx() * rowsPerCore;
  uint32_t last = first + rowsPerCore < rows ? first + rowsPerCore : rows;
  for (uint32_t column = 0; column < cols; column += TILE) {
    uint32_t count = cols - column < TILE ? cols - column : TILE;
    Duplicate(sum, 0.0f, TILE);
    for (uint32_t row = first; row < last; row++) {
      uint32_t offset = row * cols + column;
      LocalTensor<bfloat16_t> dyLocal = inQueue.AllocTensor<bfloat16_t>();
      DataCopyExtParams inParams{1, static_cast<uint32_t>(count * sizeof(bfloat16_t)), 0, 0, 0};
      DataCopyPad(dyLocal, dyGm[offset], inParams, DataCopyPadExtParams<bfloat16_t>{false, 0, 0, 0});
      inQueue.EnQue(dyLocal);
      dyLocal = inQueue.DeQue<bfloat16_t>();
      Cast(wide, dyLocal, RoundMode::CAST_NONE, count);
      inQueue.FreeTensor(dyLocal);
      Add(sum, sum, wide, count);
    }
    LocalTensor<float> dbLocal = outQueue.AllocTensor<float>();
    Muls(dbLocal, sum, 1.0f / LOSS_SCALE, count);
    outQueue.EnQue(dbLocal);
    dbLocal = outQueue.DeQue<float>();
    DataCopyExtParams outParams{1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};
    SetAtomicAdd<float>();
    DataCopyPad(dbGm[column], dbLocal, outParams);
    SetAtomicNone();
    outQueue.FreeTensor(dbLocal);
  }
}
