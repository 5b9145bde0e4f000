#include "kernel_operator.h"

using namespace AscendC;

struct DeviceTiling {
  uint32_t size;  // @kernel-size
  uint32_t share;
  uint32_t tile;
};

template <typename T>
__aicore__ inline void Double(GM_ADDR x, GM_ADDR y, const DeviceTiling& plan) {
  GlobalTensor<T> xGm, yGm;
  xGm.SetGlobalBuffer((__gm__ T*)x);
  yGm.SetGlobalBuffer((__gm__ T*)y);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  pipe.InitBuffer(in, 2, plan.tile * sizeof(T));   // @buffer
  pipe.InitBuffer(out, 2, plan.tile * sizeof(T));  // @last-buffer
  uint32_t first = GetBlockIdx() * plan.share;     // @first
  uint32_t end = first + plan.share < plan.size ? first + plan.share : plan.size;
  for (uint32_t at = first; at < end; at += plan.tile) {
    uint32_t count = end - at < plan.tile ? end - at : plan.tile;
    LocalTensor<T> source = in.AllocTensor<T>();
    DataCopy(source, xGm[at], count);  // @load
    in.EnQue(source);
    source = in.DeQue<T>();
    LocalTensor<T> result = out.AllocTensor<T>();
    Add(result, source, source, count);
    in.FreeTensor(source);
    out.EnQue(result);
    result = out.DeQue<T>();
    DataCopy(yGm[at], result, count);
    out.FreeTensor(result);
  }
}

__global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(DeviceTiling, plan, tiling);
  if (TILING_KEY_IS(1)) Double<half>(x, y, plan);
  if (TILING_KEY_IS(2)) Double<float>(x, y, plan);  // @branch
}
