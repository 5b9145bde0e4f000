#include "kernel_operator.h"

using namespace AscendC;

struct ScaleTiling {
  uint32_t rows;
  uint32_t cols;
  uint32_t share;
  uint32_t batch;
};

template <typename T>
__aicore__ inline void Scale(GM_ADDR x, GM_ADDR y, const ScaleTiling& plan) {
  GlobalTensor<T> xGm, yGm;
  xGm.SetGlobalBuffer((__gm__ T*)x);
  yGm.SetGlobalBuffer((__gm__ T*)y);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> xQueue;
  TQue<TPosition::VECOUT, 2> yQueue;
  pipe.InitBuffer(xQueue, 2, plan.batch * plan.cols * sizeof(T));
  pipe.InitBuffer(yQueue, 2, plan.batch * plan.cols * sizeof(T));

  uint32_t first = GetBlockIdx() * plan.share;
  uint32_t last = first + plan.share < plan.rows ? first + plan.share : plan.rows;
  for (uint32_t row = first; row < last; row += plan.batch) {
    uint32_t live = last - row < plan.batch ? last - row : plan.batch;
    uint32_t count = live * plan.cols;
    uint32_t place = row * plan.cols;
    LocalTensor<T> xLocal = xQueue.AllocTensor<T>();
    DataCopy(xLocal, xGm[place], count);
    xQueue.EnQue(xLocal);
    xLocal = xQueue.DeQue<T>();
    LocalTensor<T> yLocal = yQueue.AllocTensor<T>();
    Muls(yLocal, xLocal, T(0.25f), count);
    Adds(yLocal, yLocal, T(1.5f), count);
    xQueue.FreeTensor(xLocal);
    yQueue.EnQue(yLocal);
    yLocal = yQueue.DeQue<T>();
    DataCopy(yGm[place], yLocal, count);
    yQueue.FreeTensor(yLocal);
  }
}

extern "C" __global__ __aicore__ void row_scale(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(ScaleTiling, plan, tiling);
  if (TILING_KEY_IS(1)) {
    Scale<half>(x, y, plan);
  } else if (TILING_KEY_IS(2)) {
    Scale<float>(x, y, plan);
  }
}
