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

// Neither the rows of a core nor the first step along k fill their last fractal.
constexpr uint32_t kRows = 24, kHeight = 32, kN = 48, kK = 88, kFirstStep = 24, kStep = 32, kFractal = 256;

class Product {
 public:
  __aicore__ inline Product(TPipe& pipe, GM_ADDR x, GM_ADDR w, GM_ADDR bias, GM_ADDR sums) {
    x_.SetGlobalBuffer((__gm__ half*)x + GetBlockIdx() * kRows * kK);
    w_.SetGlobalBuffer((__gm__ half*)w);
    bias_.SetGlobalBuffer((__gm__ float*)bias);
    sums_.SetGlobalBuffer((__gm__ float*)sums + GetBlockIdx() * kRows * kN);
    pipe.InitBuffer(a1_, 2, kHeight * kStep * sizeof(half));
    pipe.InitBuffer(b1_, 2, kStep * kN * sizeof(half));
    pipe.InitBuffer(a2_, 2, kHeight * kStep * sizeof(half));
    pipe.InitBuffer(b2_, OR("capacity", 22, 2), kStep * kN * sizeof(half));  // @b2-buffers
    pipe.InitBuffer(c1_, 1, kN * sizeof(float));
    pipe.InitBuffer(c2_, 1, kN * sizeof(float));
    pipe.InitBuffer(co1_, 1, kHeight * kN * sizeof(float));
  }

  __aicore__ inline void Run() {
    LocalTensor<float> bias = LoadBias(), c = co1_.AllocTensor<float>();
    for (uint32_t k = 0, depth = kFirstStep; k < kK; k += depth, depth = kStep) Step(c, bias, k, depth);
    c2_.FreeTensor(bias);
    UNLESS("no M_FIX") Pass(co1_, c);
    FixpipeParamsV220 out(kN, kRows, 0, kN, false, OR("mode", F322F16, NoQuant));
    out.srcStride = OR("stride of the sums", kRows, kHeight);  // @sums-stride
    out.unitFlag = OR("unit flag", 3, 0);
    Fixpipe(sums_, c, out);  // @fixpipe
    co1_.FreeTensor(c);
  }

 private:
  template <typename Queue, typename T>
  __aicore__ inline static void Pass(Queue& queue, LocalTensor<T>& tensor) {
    queue.EnQue(tensor);
    tensor = queue.template DeQue<T>();
  }

  __aicore__ inline LocalTensor<float> LoadBias() {
    LocalTensor<float> row = c1_.AllocTensor<float>(), table = c2_.AllocTensor<float>();
    DataCopy(row, bias_, kN);
    Pass(c1_, row);
    DataCopy(table, row, kN);
    c1_.FreeTensor(row);
    Pass(c2_, table);
    return table;
  }

  __aicore__ inline void Step(const LocalTensor<float>& c, const LocalTensor<float>& bias, uint32_t k, uint32_t depth) {
    LocalTensor<half> a1 = a1_.AllocTensor<half>(), b1 = b1_.AllocTensor<half>();
    CopyIn(a1, b1, k, depth);
    UNLESS("no MTE2_MTE1") Pass(a1_, a1), Pass(b1_, b1);
    LocalTensor<half> a2 = a2_.AllocTensor<half>(), b2 = b2_.AllocTensor<half>();
    Split(a2, b2, a1, b1);
    a1_.FreeTensor(a1);
    b1_.FreeTensor(b1);
    UNLESS("no MTE1_M") Pass(a2_, a2), Pass(b2_, b2);
    const uint8_t unit = OR("unit flag", 2, 0);
    if (k == 0 && OR("no start", false, true)) {
      Mmad(c, a2, b2, bias, {kRows, kN, OR("rounded k", kStep, depth), unit, true, false});  // @first-mmad
    } else {
      const bool clears = OR("no accumulation", true, false);
      Mmad(c, a2, b2, {kRows, kN, OR("short k", 16, depth), unit, false, clears});  // @mmad
    }
    UNLESS("no barrier") PipeBarrier<PIPE_M>();
    a2_.FreeTensor(a2);
    b2_.FreeTensor(b2);
  }

  __aicore__ inline void CopyIn(const LocalTensor<half>& a, const LocalTensor<half>& b, uint32_t k, uint32_t depth) {
    const uint32_t pitch = OR("row pitch", kStep, kK), height = OR("column stride", kRows, kHeight);
    DataCopy(a, x_[k], Nd2NzParams(1, kRows, depth, 0, pitch, height, 1, 0));  // @copy-x
    const Nd2NzParams rows(1, OR("few rows", kFirstStep, depth), kN, 0, kN, kStep, 1, 0);
    DataCopy(b, w_[OR("offset", k, k * kN)], rows);  // @copy-w
  }

  __aicore__ inline void Split(const LocalTensor<half>& a2, const LocalTensor<half>& b2, const LocalTensor<half>& a1,
                               const LocalTensor<half>& b1) {
    const uint32_t stride = OR("fractal stride", 1, 2), repeats = OR("few fractals", 2, 3);
    const bool turns_a = OR("transposed", true, false), turns_b = OR("not transposed", false, true);
    for (uint32_t i = 0; i < 2; ++i) {
      LoadData(a2[i * OR("place in L0A", 1, 2) * kFractal], a1, {i, 2, stride, 0, 0, turns_a, 0});  // @load-a
      LoadData(b2[i * 3 * kFractal], b1, {i, repeats, 2, 0, 0, turns_b, 0});                        // @load-b
    }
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
    OR("early flag", (CrossCoreSetFlag<2, PIPE_M>(1)), (CrossCoreSetFlag<2, PIPE_FIX>(1)));  // @set
  } else {
    Finish(pipe, sums, y);
  }
}
