#include "kernel_operator.h"

using namespace AscendC;

// Subtracts its mean from each row. In UB a row takes `pitch` elements.
extern "C" __global__ __aicore__ void centre(GM_ADDR x, GM_ADDR y, uint32_t cols, uint32_t pitch, uint32_t share,
                                             uint32_t lastShare, float scale) {
  GlobalTensor<float> xGm, yGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  yGm.SetGlobalBuffer((__gm__ float*)y);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> xQueue;
  TQue<TPosition::VECOUT, 2> yQueue;
  TBuf<TPosition::VECCALC> workBuf, sumBuf;
  pipe.InitBuffer(xQueue, 2, pitch * sizeof(float));
  pipe.InitBuffer(yQueue, 2, pitch * sizeof(float));
  pipe.InitBuffer(workBuf, pitch * sizeof(float));
  pipe.InitBuffer(sumBuf, 32);
  LocalTensor<float> work = workBuf.Get<float>();
  LocalTensor<float> sum = sumBuf.Get<float>();

  uint32_t first = GetBlockIdx() * share;
  uint32_t length = GetBlockIdx() + 1 == GetBlockNum() ? lastShare : share;
  DataCopyExtParams row{1, static_cast<uint32_t>(cols * sizeof(float)), 0, 0, 0};
  for (uint32_t i = 0; i < length; ++i) {
    uint32_t place = (first + i) * cols;
    LocalTensor<float> xLocal = xQueue.AllocTensor<float>();
    DataCopyPad(xLocal, xGm[place], row, DataCopyPadExtParams<float>{});
    xQueue.EnQue(xLocal);
    xLocal = xQueue.DeQue<float>();
    ReduceSum(sum, xLocal, work, cols);
    float mean = sum.GetValue(0) * scale;
    LocalTensor<float> yLocal = yQueue.AllocTensor<float>();
    Adds(yLocal, xLocal, -mean, cols);
    xQueue.FreeTensor(xLocal);
    yQueue.EnQue(yLocal);
    yLocal = yQueue.DeQue<float>();
    DataCopyPad(yGm[place], yLocal, row);
    yQueue.FreeTensor(yLocal);
  }
}
