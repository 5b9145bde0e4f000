// y = relu(x @ w + bias). Cube cores multiply, in steps along k, and their vector cores finish half the rows each.
#include "kernel_operator.h"

using namespace AscendC;

// The kernel makes the mistake that the launch names, so that one build serves every test.
struct Name {
  char text[32];
};
static Name mistake;
#define OR(name, wrong, right) (__builtin_strcmp(mistake.text, name) == 0 ? (wrong) : (right))
#define UNLESS(name) if (OR(name, false, true))

constexpr uint32_t kRows = 24, kHeight = 32, kN = 48, kK = 96, kStep = 32, kFractal = 256;

class Product {
 public:
  __aicore__ inline Product(TPipe& pipe, GM_ADDR x, GM_ADDR w, GM_ADDR bias, GM_ADDR sums) {
    x_.SetGlobalBuffer((__gm__ half*)x + GetBlockIdx() * kRows * kK);
    w_.SetGlobalBuffer((__gm__ half*)w);
    bias_.SetGlobalBuffer((__gm__ float*)bias);
    sums_.SetGlobalBuffer((__gm__ float*)sums + GetBlockIdx() * kRows * kN);
    pipe.InitBuffer(a1_, 2, kHeight * kStep * sizeof(half));
    pipe.InitBuffer(b1_, 2, kStep * kN * sizeof(half));
    pipe.InitBuffer(a2_, 1, kHeight * kStep * sizeof(half));
    pipe.InitBuffer(b2_, OR("capacity", 22, 1), kStep * kN * sizeof(half));  // @b2-buffers
    pipe.InitBuffer(c1_, 1, kN * sizeof(float));
    pipe.InitBuffer(c2_, 1, kN * sizeof(float));
    pipe.InitBuffer(co1_, 1, kHeight * kN * sizeof(float));
  }

  __aicore__ inline void Run() {
    LocalTensor<float> bias = LoadBias(), c = co1_.AllocTensor<float>();
    for (uint32_t k = 0; k < kK; k += kStep) {
      CopyIn(k);
      Split();
      LocalTensor<half> a = a2_.DeQue<half>(), b = b2_.DeQue<half>();
      const uint8_t unit = OR("unit flag", 2, 0);
      if (k == 0 && OR("no start", false, true)) {
        Mmad(c, a, b, bias, {kRows, kN, kStep, unit, true, false});  // @first-mmad
      } else {
        Mmad(c, a, b, {kRows, kN, OR("short k", 16, kStep), unit, false, OR("no accumulate", true, false)});  // @mmad
      }
      UNLESS("no barrier") PipeBarrier<PIPE_M>();
      a2_.FreeTensor(a);
      b2_.FreeTensor(b);
    }
    c2_.FreeTensor(bias);
    UNLESS("no sync") {
      co1_.EnQue(c);
      c = co1_.DeQue<float>();
    }
    FixpipeParamsV220 out(kN, kRows, OR("sums' stride", kRows, kHeight), kN, false, OR("mode", F322F16, NoQuant));
    out.unitFlag = OR("unit flag", 3, 0);
    Fixpipe(sums_, c, out);  // @fixpipe
    co1_.FreeTensor(c);
  }

 private:
  __aicore__ inline LocalTensor<float> LoadBias() {
    LocalTensor<float> row = c1_.AllocTensor<float>(), table = c2_.AllocTensor<float>();
    DataCopy(row, bias_, kN);
    c1_.EnQue(row);
    row = c1_.DeQue<float>();
    DataCopy(table, row, kN);
    c1_.FreeTensor(row);
    c2_.EnQue(table);
    return c2_.DeQue<float>();
  }

  __aicore__ inline void CopyIn(uint32_t k) {
    LocalTensor<half> a = a1_.AllocTensor<half>(), b = b1_.AllocTensor<half>();
    DataCopy(a, x_[k], Nd2NzParams(1, kRows, kStep, 0, OR("row pitch", kStep, kK), kHeight, 1, 0));  // @copy-x
    const Nd2NzParams rows(1, OR("few rows", 24, kStep), kN, 0, kN, kStep, 1, 0);
    DataCopy(b, w_[OR("offset", k, k * kN)], rows);  // @copy-w
    a1_.EnQue(a);
    b1_.EnQue(b);
  }

  __aicore__ inline void Split() {
    LocalTensor<half> a1 = a1_.DeQue<half>(), b1 = b1_.DeQue<half>();
    LocalTensor<half> a2 = a2_.AllocTensor<half>(), b2 = b2_.AllocTensor<half>();
    for (uint32_t i = 0; i < 2; ++i) {
      LoadData(a2[i * 2 * kFractal], a1, {i, 2, OR("fractal stride", 1, 2), 0, 0, OR("transposed", true, false), 0});  // @load-a
      LoadData(b2[i * 3 * kFractal], b1, {i, 3, 2, 0, 0, OR("not transposed", false, true), 0});  // @load-b
    }
    a2_.EnQue(a2);
    b2_.EnQue(b2);
    a1_.FreeTensor(a1);
    b1_.FreeTensor(b1);
  }

  GlobalTensor<half> x_, w_;
  GlobalTensor<float> bias_, sums_;
  TQue<TPosition::A1, 1> a1_;
  TQue<TPosition::B1, 1> b1_;
  TQue<TPosition::A2, 1> a2_;
  TQue<TPosition::B2, 1> b2_;
  TQue<TPosition::C1, 1> c1_;
  TQue<TPosition::C2, 1> c2_;
  TQue<TPosition::CO1, 1> co1_;
};

__aicore__ inline void Finish(TPipe& pipe, GM_ADDR sums, GM_ADDR y) {
  constexpr uint32_t kCount = kRows / 2 * kN;
  GlobalTensor<float> in, out;
  in.SetGlobalBuffer((__gm__ float*)sums + GetBlockIdx() * kCount);
  out.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * kCount);
  TBuf<> buffer;
  pipe.InitBuffer(buffer, kCount * sizeof(float));
  LocalTensor<float> tile = buffer.Get<float>();
  UNLESS("no wait") CrossCoreWaitFlag(OR("other flag", 2, 1));  // @wait
  DataCopy(tile, in, kCount);                                   // @read-sums
  SetFlag<HardEvent::MTE2_V>(0);
  WaitFlag<HardEvent::MTE2_V>(0);
  Relu(tile, tile, kCount);
  SetFlag<HardEvent::V_MTE3>(0);
  WaitFlag<HardEvent::V_MTE3>(0);
  DataCopy(out, tile, kCount);
}

__global__ __aicore__ void linear(GM_ADDR x, GM_ADDR w, GM_ADDR bias, GM_ADDR sums, GM_ADDR y, Name name) {
  mistake = name;
  TPipe pipe;
  if ASCEND_IS_AIC {
    Product(pipe, x, w, bias, sums).Run();
    OR("early flag", (CrossCoreSetFlag<2, PIPE_M>(1)), (CrossCoreSetFlag<2, PIPE_FIX>(1)));
  } else {
    Finish(pipe, sums, y);
  }
}
