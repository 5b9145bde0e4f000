#include "kernel_operator.h"

using namespace AscendC;

struct SigmoidTiling {
  uint32_t share;
  uint32_t lastShare;
  uint32_t tile;
};

extern "C" __global__ __aicore__ void sigmoid(GM_ADDR x, GM_ADDR y, SigmoidTiling plan) {
  GlobalTensor<float> xGm, yGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  yGm.SetGlobalBuffer((__gm__ float*)y);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> xQueue;
  TQue<TPosition::VECOUT, 2> yQueue;
  TBuf<TPosition::VECCALC> tmpBuf;
  pipe.InitBuffer(xQueue, 2, plan.tile * sizeof(float));
  pipe.InitBuffer(yQueue, 2, plan.tile * sizeof(float));
  pipe.InitBuffer(tmpBuf, plan.tile * sizeof(float));
  LocalTensor<float> tmp = tmpBuf.Get<float>();

  uint32_t start = GetBlockIdx() * plan.share;
  uint32_t length = GetBlockIdx() + 1 == GetBlockNum() ? plan.lastShare : plan.share;
  for (uint32_t done = 0; done < length; done += plan.tile) {
    uint32_t count = length - done < plan.tile ? length - done : plan.tile;
    uint32_t place = start + done;
    LocalTensor<float> xLocal = xQueue.AllocTensor<float>();
    DataCopy(xLocal, xGm[place], count);
    xQueue.EnQue(xLocal);
    xLocal = xQueue.DeQue<float>();
    Muls(tmp, xLocal, -1.0f, count);
    xQueue.FreeTensor(xLocal);
    Exp(tmp, tmp, count);
    Adds(tmp, tmp, 1.0f, count);
    LocalTensor<float> yLocal = yQueue.AllocTensor<float>();
    Duplicate(yLocal, 1.0f, count);
    Div(yLocal, yLocal, tmp, count);
    yQueue.EnQue(yLocal);
    yLocal = yQueue.DeQue<float>();
    DataCopy(yGm[place], yLocal, count);
    yQueue.FreeTensor(yLocal);
  }
}
