#include "kernel_operator.h"

template <typename T>
__aicore__ inline void scale_share(GM_ADDR x, GM_ADDR y, T factor, int32_t share) {
  using namespace AscendC;
  GlobalTensor<T> in, out;
  in.SetGlobalBuffer((__gm__ T*)x + GetBlockIdx() * share);
  out.SetGlobalBuffer((__gm__ T*)y + GetBlockIdx() * share);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> loaded;
  TQue<TPosition::VECOUT, 1> done;
  pipe.InitBuffer(loaded, 1, TILE * sizeof(T));
  pipe.InitBuffer(done, 1, TILE * sizeof(T));
  for (int32_t first = 0; first < share; first += TILE) {
    LocalTensor<T> tile = loaded.AllocTensor<T>(), result = done.AllocTensor<T>();
    DataCopy(tile, in[first], TILE);
    loaded.EnQue(tile);
    tile = loaded.DeQue<T>();
    Muls(result, tile, factor, TILE);
    done.EnQue(result);
    loaded.FreeTensor(tile);
    result = done.DeQue<T>();
    DataCopy(out[first], result, TILE);
    done.FreeTensor(result);
  }
}

#define DEFINE_SCALE(T)                                                                             \
  extern "C" __global__ __aicore__ void scale_##T(GM_ADDR x, GM_ADDR y, T factor, GM_ADDR tiling) { \
    scale_share<T>(x, y, factor, *(__gm__ int32_t*)tiling);                                         \
  }

DEFINE_SCALE(float)
