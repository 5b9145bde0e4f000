#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 192;
constexpr float DELTA = 1.5f;

// Each core writes the sum over its tiles into a block of its own. The host adds those up.
extern "C" __global__ __aicore__ void huber_loss(GM_ADDR x, GM_ADDR target, GM_ADDR weight, GM_ADDR partial,
                                                 uint32_t size) {
  GlobalTensor<float> xGm, targetGm, weightGm, partialGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  targetGm.SetGlobalBuffer((__gm__ float*)target);
  weightGm.SetGlobalBuffer((__gm__ float*)weight);
  partialGm.SetGlobalBuffer((__gm__ float*)partial);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> inQueue;
  TQue<TPosition::VECOUT, 1> outQueue;
  TBuf<TPosition::VECCALC> errorBuf, clippedBuf, tmpBuf, workBuf;
  pipe.InitBuffer(inQueue, 2, 3 * TILE * sizeof(float));
  pipe.InitBuffer(outQueue, 1, 32);
  pipe.InitBuffer(errorBuf, TILE * sizeof(float));
  pipe.InitBuffer(clippedBuf, TILE * sizeof(float));
  pipe.InitBuffer(tmpBuf, TILE * sizeof(float));
  pipe.InitBuffer(workBuf, TILE * sizeof(float));
  LocalTensor<float> error = errorBuf.Get<float>();
  LocalTensor<float> clipped = clippedBuf.Get<float>();
  LocalTensor<float> tmp = tmpBuf.Get<float>();
  LocalTensor<float> work = workBuf.Get<float>();

  uint32_t tiles = (size + TILE - 1) / TILE;
  float total = 0.0f;
  for (uint32_t tile = GetBlockIdx(); tile < tiles; tile += GetBlockNum()) {
    uint32_t offset = tile * TILE;
    uint32_t count = size - offset < TILE ? size - offset : TILE;
    LocalTensor<float> inLocal = inQueue.AllocTensor<float>();
    DataCopy(inLocal, xGm[offset], count);
    DataCopy(inLocal[TILE], targetGm[offset], count);
    DataCopy(inLocal[2 * TILE], weightGm[offset], count);
    inQueue.EnQue(inLocal);
    inLocal = inQueue.DeQue<float>();
    Sub(error, inLocal, inLocal[TILE], count);
    Abs(error, error, count);
    Mins(clipped, error, DELTA, count);
    Muls(tmp, clipped, 0.5f, count);
    Sub(error, error, tmp, count);
    Mul(error, error, clipped, count);
    Mul(error, error, inLocal[2 * TILE], count);
    inQueue.FreeTensor(inLocal);
    ReduceSum(tmp, error, work, count);
    total = total + tmp.GetValue(0);
  }
  LocalTensor<float> outLocal = outQueue.AllocTensor<float>();
  Duplicate(outLocal, total, 8);
  outQueue.EnQue(outLocal);
  outLocal = outQueue.DeQue<float>();
  uint32_t slot = GetBlockIdx() * 8;
  DataCopy(partialGm[slot], outLocal, 8);
  outQueue.FreeTensor(outLocal);
}
