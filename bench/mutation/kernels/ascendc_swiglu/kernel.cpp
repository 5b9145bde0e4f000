#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 128;
constexpr float ALPHA = 1.702f;
constexpr float LIMIT = 7.0f;

// Each row of x holds the gate, and then the linear half.
extern "C" __global__ __aicore__ void swiglu(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t cols) {
  GlobalTensor<half> xGm, yGm;
  xGm.SetGlobalBuffer((__gm__ half*)x);
  yGm.SetGlobalBuffer((__gm__ half*)y);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> gateQueue, upQueue;
  TQue<TPosition::VECOUT, 2> yQueue;
  TBuf<TPosition::VECCALC> gateBuf, upBuf, tmpBuf;
  pipe.InitBuffer(gateQueue, 2, TILE * sizeof(half));
  pipe.InitBuffer(upQueue, 2, TILE * sizeof(half));
  pipe.InitBuffer(yQueue, 2, TILE * sizeof(half));
  pipe.InitBuffer(gateBuf, TILE * sizeof(float));
  pipe.InitBuffer(upBuf, TILE * sizeof(float));
  pipe.InitBuffer(tmpBuf, TILE * sizeof(float));
  LocalTensor<float> gate = gateBuf.Get<float>();
  LocalTensor<float> up = upBuf.Get<float>();
  LocalTensor<float> tmp = tmpBuf.Get<float>();

  uint32_t tiles = (cols + TILE - 1) / TILE;
  for (uint32_t job = GetBlockIdx(); job < rows * tiles; job += GetBlockNum()) {
    uint32_t row = job / tiles;
    uint32_t column = job % tiles * TILE;
    uint32_t count = cols - column < TILE ? cols - column : TILE;
    uint32_t source = row * 2 * cols + column;
    uint32_t target = row * cols + column;
    LocalTensor<half> gateLocal = gateQueue.AllocTensor<half>();
    LocalTensor<half> upLocal = upQueue.AllocTensor<half>();
    DataCopy(gateLocal, xGm[source], count);
    DataCopy(upLocal, xGm[source + cols], count);
    gateQueue.EnQue(gateLocal);
    upQueue.EnQue(upLocal);
    gateLocal = gateQueue.DeQue<half>();
    upLocal = upQueue.DeQue<half>();
    Cast(gate, gateLocal, RoundMode::CAST_NONE, count);
    Cast(up, upLocal, RoundMode::CAST_NONE, count);
    gateQueue.FreeTensor(gateLocal);
    upQueue.FreeTensor(upLocal);
    Mins(gate, gate, LIMIT, count);
    Muls(tmp, gate, -ALPHA, count);
    Exp(tmp, tmp, count);
    Adds(tmp, tmp, 1.0f, count);
    Div(gate, gate, tmp, count);
    Adds(up, up, 1.0f, count);
    Mul(up, up, gate, count);
    LocalTensor<half> yLocal = yQueue.AllocTensor<half>();
    Cast(yLocal, up, RoundMode::CAST_RINT, count);
    yQueue.EnQue(yLocal);
    yLocal = yQueue.DeQue<half>();
    DataCopy(yGm[target], yLocal, count);
    yQueue.FreeTensor(yLocal);
  }
}
