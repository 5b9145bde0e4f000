#include "kernel_operator.h"

using namespace AscendC;

// The first `bigCores` cores take `bigShare` elements each, and the others `smallShare`.
struct AxpyTiling {
  uint32_t bigCores;
  uint32_t bigShare;
  uint32_t smallShare;
  uint32_t tile;
};

extern "C" __global__ __aicore__ void axpy(GM_ADDR x, GM_ADDR y, GM_ADDR z, float alpha, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(AxpyTiling, plan, tiling);
  GlobalTensor<float> xGm, yGm, zGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  yGm.SetGlobalBuffer((__gm__ float*)y);
  zGm.SetGlobalBuffer((__gm__ float*)z);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> xQueue, yQueue;
  TQue<TPosition::VECOUT, 2> zQueue;
  pipe.InitBuffer(xQueue, 2, plan.tile * sizeof(float));
  pipe.InitBuffer(yQueue, 2, plan.tile * sizeof(float));
  pipe.InitBuffer(zQueue, 2, plan.tile * sizeof(float));

  uint32_t core = GetBlockIdx();
  uint32_t big = core < plan.bigCores ? core : plan.bigCores;
  uint32_t start = big * plan.bigShare + (core - big) * plan.smallShare;
  uint32_t length = core < plan.bigCores ? plan.bigShare : plan.smallShare;
  for (uint32_t done = 0; done < length; done += plan.tile) {
    uint32_t count = length - done < plan.tile ? length - done : plan.tile;
    uint32_t place = start + done;
    LocalTensor<float> xLocal = xQueue.AllocTensor<float>();
    LocalTensor<float> yLocal = yQueue.AllocTensor<float>();
    DataCopy(xLocal, xGm[place], count);
    DataCopy(yLocal, yGm[place], count);
    xQueue.EnQue(xLocal);
    yQueue.EnQue(yLocal);
    xLocal = xQueue.DeQue<float>();
    yLocal = yQueue.DeQue<float>();
    LocalTensor<float> zLocal = zQueue.AllocTensor<float>();
    Muls(zLocal, xLocal, alpha, count);
    Add(zLocal, zLocal, yLocal, count);
    xQueue.FreeTensor(xLocal);
    yQueue.FreeTensor(yLocal);
    zQueue.EnQue(zLocal);
    zLocal = zQueue.DeQue<float>();
    DataCopy(zGm[place], zLocal, count);
    zQueue.FreeTensor(zLocal);
  }
}
