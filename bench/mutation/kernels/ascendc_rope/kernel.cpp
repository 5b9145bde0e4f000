#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t DIM = 64;
constexpr uint32_t HALF = 32;

// x is [tokens, heads, DIM], and the tables are [positions, HALF].
extern "C" __global__ __aicore__ void rope(GM_ADDR x, GM_ADDR cos, GM_ADDR sin, GM_ADDR y, uint32_t tokens,
                                           uint32_t heads, uint32_t start) {
  GlobalTensor<bfloat16_t> xGm, yGm;
  GlobalTensor<float> cosGm, sinGm;
  xGm.SetGlobalBuffer((__gm__ bfloat16_t*)x);
  yGm.SetGlobalBuffer((__gm__ bfloat16_t*)y);
  cosGm.SetGlobalBuffer((__gm__ float*)cos);
  sinGm.SetGlobalBuffer((__gm__ float*)sin);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> xQueue, tableQueue;
  TQue<TPosition::VECOUT, 2> yQueue;
  TBuf<TPosition::VECCALC> wideBuf, turnedBuf, tmpBuf;
  pipe.InitBuffer(xQueue, 2, heads * DIM * sizeof(bfloat16_t));
  pipe.InitBuffer(tableQueue, 2, DIM * sizeof(float));
  pipe.InitBuffer(yQueue, 2, heads * DIM * sizeof(bfloat16_t));
  pipe.InitBuffer(wideBuf, heads * DIM * sizeof(float));
  pipe.InitBuffer(turnedBuf, heads * DIM * sizeof(float));
  pipe.InitBuffer(tmpBuf, HALF * sizeof(float));
  LocalTensor<float> wide = wideBuf.Get<float>();
  LocalTensor<float> turned = turnedBuf.Get<float>();
  LocalTensor<float> tmp = tmpBuf.Get<float>();

  uint32_t count = heads * DIM;
  for (uint32_t token = GetBlockIdx(); token < tokens; token += GetBlockNum()) {
    uint32_t offset = token * heads * DIM;
    uint32_t position = start + token;
    uint32_t angles = position * HALF;
    LocalTensor<bfloat16_t> xLocal = xQueue.AllocTensor<bfloat16_t>();
    LocalTensor<float> tableLocal = tableQueue.AllocTensor<float>();
    DataCopy(xLocal, xGm[offset], count);
    DataCopy(tableLocal, cosGm[angles], HALF);
    DataCopy(tableLocal[HALF], sinGm[angles], HALF);
    xQueue.EnQue(xLocal);
    tableQueue.EnQue(tableLocal);
    xLocal = xQueue.DeQue<bfloat16_t>();
    tableLocal = tableQueue.DeQue<float>();
    Cast(wide, xLocal, RoundMode::CAST_NONE, count);
    for (uint32_t head = 0; head < heads; head++) {
      uint32_t low = head * DIM;
      uint32_t high = low + HALF;
      Mul(turned[low], wide[low], tableLocal, HALF);
      Mul(tmp, wide[high], tableLocal[HALF], HALF);
      Sub(turned[low], turned[low], tmp, HALF);
      Mul(turned[high], wide[high], tableLocal, HALF);
      Mul(tmp, wide[low], tableLocal[HALF], HALF);
      Add(turned[high], turned[high], tmp, HALF);
    }
    xQueue.FreeTensor(xLocal);
    tableQueue.FreeTensor(tableLocal);
    LocalTensor<bfloat16_t> yLocal = yQueue.AllocTensor<bfloat16_t>();
    Cast(yLocal, turned, RoundMode::CAST_RINT, count);
    yQueue.EnQue(yLocal);
    yLocal = yQueue.DeQue<bfloat16_t>();
    DataCopy(yGm[offset], yLocal, count);
    yQueue.FreeTensor(yLocal);
  }
}
