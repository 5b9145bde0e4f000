#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 128;
constexpr float EPS = 1e-5f;

template <HardEvent EVENT>
__aicore__ inline void Sync() {
  SetFlag<EVENT>(EVENT_ID0);
  WaitFlag<EVENT>(EVENT_ID0);
}

__aicore__ inline float Mean(const LocalTensor<float>& row, const LocalTensor<float>& work, uint32_t cols) {
  ReduceSum(work[TILE], row, work, cols);
  return work.GetValue(TILE) / cols;
}

extern "C" __global__ __aicore__ void layer_norm_grad(GM_ADDR dy, GM_ADDR x, GM_ADDR gamma, GM_ADDR dx, GM_ADDR dgamma,
                                                      uint32_t rows, uint32_t cols) {
  GlobalTensor<float> dyGm, xGm, gammaGm, dxGm, dgammaGm;
  dyGm.SetGlobalBuffer((__gm__ float*)dy);
  xGm.SetGlobalBuffer((__gm__ float*)x);
  gammaGm.SetGlobalBuffer((__gm__ float*)gamma);
  dxGm.SetGlobalBuffer((__gm__ float*)dx);
  dgammaGm.SetGlobalBuffer((__gm__ float*)dgamma);
  TPipe pipe;
  TBuf<TPosition::VECCALC> buf;
  pipe.InitBuffer(buf, 8 * TILE * sizeof(float));
  LocalTensor<float> grad = buf.Get<float>();
  LocalTensor<float> normal = grad[TILE];
  LocalTensor<float> weight = grad[2 * TILE];
  LocalTensor<float> weightGrad = grad[3 * TILE];
  LocalTensor<float> tmp = grad[4 * TILE];
  LocalTensor<float> deviation = grad[5 * TILE];
  LocalTensor<float> work = grad[6 * TILE];

  DataCopy(weight, gammaGm, cols);
  Duplicate(weightGrad, 0.0f, TILE);
  for (uint32_t row = GetBlockIdx(); row < rows; row += GetBlockNum()) {
    uint32_t offset = row * cols;
    DataCopy(grad, dyGm[offset], cols);
    DataCopy(normal, xGm[offset], cols);
    Sync<HardEvent::MTE2_V>();
    float mean = Mean(normal, work, cols);
    Adds(normal, normal, -mean, cols);
    Mul(tmp, normal, normal, cols);
    float variance = Mean(tmp, work, cols);
    Duplicate(deviation, variance + EPS, cols);
    Sqrt(deviation, deviation, cols);
    Div(normal, normal, deviation, cols);
    Mul(tmp, grad, normal, cols);
    Add(weightGrad, weightGrad, tmp, cols);
    Mul(grad, grad, weight, cols);
    Mul(tmp, grad, normal, cols);
    float drift = Mean(grad, work, cols);
    float projection = Mean(tmp, work, cols);
    Adds(grad, grad, -drift, cols);
    Muls(tmp, normal, projection, cols);
    Sub(grad, grad, tmp, cols);
    Div(grad, grad, deviation, cols);
    Sync<HardEvent::V_MTE3>();
    DataCopy(dxGm[offset], grad, cols);
    Sync<HardEvent::MTE3_MTE2>();
  }
  SetAtomicAdd<float>();
  DataCopy(dgammaGm, weightGrad, cols);
  SetAtomicNone();
}
