#include "kernel_operator.h"

using namespace AscendC;

// Takes the absolute values of a window of columns. The length and the gap of a row are in blocks of 32 bytes.
struct CropTiling {
  uint32_t left;
  uint32_t pitch;
  uint32_t width;
  uint32_t rowBlocks;
  uint32_t gapBlocks;
  uint32_t batch;
  uint32_t batches;
};

extern "C" __global__ __aicore__ void crop(GM_ADDR x, GM_ADDR y, CropTiling plan) {
  GlobalTensor<float> xGm, yGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  yGm.SetGlobalBuffer((__gm__ float*)y);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> xQueue;
  TQue<TPosition::VECOUT, 2> yQueue;
  uint32_t count = plan.batch * plan.width;
  pipe.InitBuffer(xQueue, 2, count * sizeof(float));
  pipe.InitBuffer(yQueue, 2, count * sizeof(float));

  DataCopyParams window(plan.batch, plan.rowBlocks, plan.gapBlocks, 0);
  for (uint32_t job = GetBlockIdx(); job < plan.batches; job += GetBlockNum()) {
    uint32_t source = job * plan.batch * plan.pitch + plan.left;
    uint32_t target = job * count;
    LocalTensor<float> xLocal = xQueue.AllocTensor<float>();
    DataCopy(xLocal, xGm[source], window);
    xQueue.EnQue(xLocal);
    xLocal = xQueue.DeQue<float>();
    LocalTensor<float> yLocal = yQueue.AllocTensor<float>();
    Abs(yLocal, xLocal, count);
    xQueue.FreeTensor(xLocal);
    yQueue.EnQue(yLocal);
    yLocal = yQueue.DeQue<float>();
    DataCopy(yGm[target], yLocal, count);
    yQueue.FreeTensor(yLocal);
  }
}
