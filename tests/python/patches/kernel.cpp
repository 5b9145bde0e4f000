// y = half(3x / sqrt(x * x + 0.25)), tile by tile.
// clang-format off: the tests edit this text.
#include "kernel_operator.h"

using namespace AscendC;

#define TILE 64
constexpr float kBias = 0.25f;

extern "C" __global__ __aicore__ void soft_sign(GM_ADDR x, GM_ADDR y, uint32_t tiles, float gain) {
  GlobalTensor<float> xGm;
  GlobalTensor<half> yGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  yGm.SetGlobalBuffer((__gm__ half*)y);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  TBuf<TPosition::VECCALC> work;
  pipe.InitBuffer(in, 1, TILE * sizeof(float));
  pipe.InitBuffer(out, 1, TILE * sizeof(half));
  pipe.InitBuffer(work, TILE * sizeof(float));
  for (uint32_t i = 0; i < tiles; ++i) {
    uint32_t offset = i * TILE;
    LocalTensor<float> a = in.AllocTensor<float>();
    DataCopy(a, xGm[offset], TILE);
    in.EnQue(a);
    a = in.DeQue<float>();
    LocalTensor<float> t = work.Get<float>();
    Mul(t, a, a, TILE);
    Adds(t, t, kBias, TILE);
    Sqrt(t, t, TILE);
    Div(t, a, t, TILE);
    in.FreeTensor(a);
    Muls(t, t, gain, TILE);
    LocalTensor<half> b = out.AllocTensor<half>();
    Cast(b, t, RoundMode::CAST_RINT, TILE);
    out.EnQue(b);
    b = out.DeQue<half>();
    DataCopy(yGm[offset], b, TILE);
    out.FreeTensor(b);
  }
}
