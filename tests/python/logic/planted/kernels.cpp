#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kTile = 64;

struct Frame {
  __aicore__ Frame(GM_ADDR input, GM_ADDR output) {
    x.SetGlobalBuffer((__gm__ float*)input);
    y.SetGlobalBuffer((__gm__ float*)output);
    pipe.InitBuffer(buffer, 4 * kTile * sizeof(float));
    a = buffer.Get<float>();
    b = a[kTile];
    c = a[2 * kTile];
  }
  __aicore__ void Load(uint32_t offset) {
    PipeBarrier<PIPE_ALL>();
    DataCopy(a, x[offset], kTile);
    PipeBarrier<PIPE_ALL>();
  }
  __aicore__ void Store(uint32_t offset, const LocalTensor<float>& from) {
    PipeBarrier<PIPE_ALL>();
    DataCopy(y[offset], from, kTile);
  }

  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  GlobalTensor<float> x, y;
  LocalTensor<float> a, b, c;
};

extern "C" __global__ __aicore__ void short_op(GM_ADDR x, GM_ADDR y) {
  Frame f(x, y);
  f.Load(0);
  Muls(f.a, f.a, 3.0f, MENDED ? kTile : kTile - 8);  // @wrong-length
  Adds(f.a, f.a, 1.0f, kTile);
  f.Store(0, f.a);
}

extern "C" __global__ __aicore__ void short_sum(GM_ADDR x, GM_ADDR y) {
  Frame f(x, y);
  f.Load(0);
  Abs(f.b, f.a, kTile);
  ReduceSum(f.b, f.b, f.c, MENDED ? kTile : kTile - 1);  // @wrong-length
  PipeBarrier<PIPE_ALL>();
  Muls(f.a, f.a, 1.0f / f.b.GetValue(0), kTile);
  f.Store(0, f.a);
}

extern "C" __global__ __aicore__ void overwritten(GM_ADDR x, GM_ADDR y) {
  Frame f(x, y);
  f.Load(0);
  const LocalTensor<float> grown = MENDED ? f.b : f.a;
  Exp(grown, f.a, kTile);  // @clobbered-source
  Adds(f.c, grown, 1.0f, kTile);
  Div(f.c, f.a, f.c, kTile);  // @related
  f.Store(0, f.c);
}

extern "C" __global__ __aicore__ void wrong_half(GM_ADDR x, GM_ADDR y) {
  Frame f(x, y);
  f.Load(0);
  Exp(f.b, f.a, kTile);
  Mul(f.b, f.b, f.a[MENDED ? kTile / 2 : 8], kTile / 2);  // @wrong-offset
  f.Store(0, f.b);
}

extern "C" __global__ __aicore__ void narrow_offset(GM_ADDR x, GM_ADDR y) {
  Frame f(x, y);
  for (uint32_t offset = 0; offset < 10 * kTile; offset += kTile) {
    PipeBarrier<PIPE_ALL>();
    DataCopy(f.a, f.x[MENDED ? offset : static_cast<uint8_t>(offset)], kTile);  // @integer-overflow
    PipeBarrier<PIPE_ALL>();
    Abs(f.a, f.a, kTile);
    f.Store(offset, f.a);
  }
}

extern "C" __global__ __aicore__ void affine(GM_ADDR x, GM_ADDR y, float scale, float shift) {
  Frame f(x, y);
  f.Load(0);
  Muls(f.a, f.a, scale, kTile);
  Adds(f.a, f.a, shift, kTile);
  f.Store(0, f.a);
}

extern "C" __global__ __aicore__ void second_caller(GM_ADDR x, GM_ADDR y) {
  Frame f(x, y);
  f.Load(0);
  Exp(f.b, f.a, kTile);
  f.Load(MENDED ? kTile : kTile / 2);  // @wrong-offset
  Mul(f.b, f.b, f.a, kTile);
  f.Store(0, f.b);
}

extern "C" __global__ __aicore__ void scratch_in_use(GM_ADDR x, GM_ADDR y) {
  Frame f(x, y);
  f.Load(0);
  Exp(f.b, f.a, kTile);
  const LocalTensor<float> scratch = MENDED ? f.c : f.b;
  Abs(scratch, f.a, kTile);  // @clobbered-source
  Add(f.a, f.a, scratch, kTile);
  Mul(f.a, f.a, f.b, kTile);
  f.Store(0, f.a);
}

extern "C" __global__ __aicore__ void short_second_sum(GM_ADDR x, GM_ADDR y) {
  Frame f(x, y);
  f.Load(0);
  ReduceMax(f.b, f.a, f.c, kTile);
  PipeBarrier<PIPE_ALL>();
  const float peak = f.b.GetValue(0);
  ReduceSum(f.b, f.a, f.c, MENDED ? kTile : kTile / 2);  // @wrong-length
  PipeBarrier<PIPE_ALL>();
  Muls(f.a, f.a, peak + f.b.GetValue(0), kTile);
  f.Store(0, f.a);
}

extern "C" __global__ __aicore__ void overlapping_tiles(GM_ADDR x, GM_ADDR y) {
  Frame f(x, y);
  Duplicate(f.b, 0.0f, kTile);
  for (uint32_t tile = 0; tile < 4; ++tile) {
    PipeBarrier<PIPE_ALL>();
    DataCopy(f.a, f.x[(MENDED ? tile : tile / 2) * kTile], kTile);  // @wrong-offset
    PipeBarrier<PIPE_ALL>();
    Add(f.b, f.b, f.a, kTile);
  }
  f.Store(0, f.b);
}

extern "C" __global__ __aicore__ void short_load_among_others(GM_ADDR x, GM_ADDR y) {
  Frame f(x, y);
  DataCopy(f.b, f.x, MENDED ? kTile : kTile / 2);  // @wrong-length
  f.Load(kTile);
  Mul(f.a, f.a, f.b, kTile);
  f.Store(0, f.a);
}

extern "C" __global__ __aicore__ void term_left_out(GM_ADDR x, GM_ADDR y) {
  Frame f(x, y);
  f.Load(0);
  Exp(f.b, f.a, kTile);  // @formula
  DataCopy(f.a[3 * kTile], f.x[kTile], kTile);
  PipeBarrier<PIPE_ALL>();
  Mul(f.c, f.a, f.a[3 * kTile], kTile);
  if (MENDED) Sub(f.b, f.b, f.c, kTile);
  f.Store(0, f.b);
}
