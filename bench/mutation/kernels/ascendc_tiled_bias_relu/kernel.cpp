#include "kernel_operator.h"

using namespace AscendC;

// Each block takes one band of rows and one strip of columns.
struct BiasTiling {
  uint32_t rows;
  uint32_t cols;
  uint32_t band;
  uint32_t strips;
  uint32_t strip;
  uint32_t lastStrip;
};

extern "C" __global__ __aicore__ void bias_relu(GM_ADDR x, GM_ADDR bias, GM_ADDR y, BiasTiling plan) {
  GlobalTensor<float> xGm, biasGm, yGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  biasGm.SetGlobalBuffer((__gm__ float*)bias);
  yGm.SetGlobalBuffer((__gm__ float*)y);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> xQueue;
  TQue<TPosition::VECIN, 1> biasQueue;
  TQue<TPosition::VECOUT, 2> yQueue;
  pipe.InitBuffer(xQueue, 2, plan.strip * sizeof(float));
  pipe.InitBuffer(biasQueue, 1, plan.strip * sizeof(float));
  pipe.InitBuffer(yQueue, 2, plan.strip * sizeof(float));

  uint32_t across = GetBlockIdx() % plan.strips;
  uint32_t first = GetBlockIdx() / plan.strips * plan.band;
  uint32_t last = first + plan.band < plan.rows ? first + plan.band : plan.rows;
  uint32_t column = across * plan.strip;
  uint32_t count = across + 1 == plan.strips ? plan.lastStrip : plan.strip;
  LocalTensor<float> biasLocal = biasQueue.AllocTensor<float>();
  DataCopy(biasLocal, biasGm[column], count);
  biasQueue.EnQue(biasLocal);
  biasLocal = biasQueue.DeQue<float>();
  for (uint32_t row = first; row < last; ++row) {
    uint32_t place = row * plan.cols + column;
    LocalTensor<float> xLocal = xQueue.AllocTensor<float>();
    DataCopy(xLocal, xGm[place], count);
    xQueue.EnQue(xLocal);
    xLocal = xQueue.DeQue<float>();
    LocalTensor<float> yLocal = yQueue.AllocTensor<float>();
    Add(yLocal, xLocal, biasLocal, count);
    Maxs(yLocal, yLocal, 0.0f, count);
    xQueue.FreeTensor(xLocal);
    yQueue.EnQue(yLocal);
    yLocal = yQueue.DeQue<float>();
    DataCopy(yGm[place], yLocal, count);
    yQueue.FreeTensor(yLocal);
  }
  biasQueue.FreeTensor(biasLocal);
}
