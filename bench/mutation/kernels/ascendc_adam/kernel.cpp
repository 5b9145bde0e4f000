#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 256;
constexpr float BETA1 = 0.9f;
constexpr float BETA2 = 0.999f;
constexpr float EPS = 1e-8f;

template <HardEvent EVENT>
__aicore__ inline void Sync() {
  SetFlag<EVENT>(EVENT_ID0);
  WaitFlag<EVENT>(EVENT_ID0);
}

extern "C" __global__ __aicore__ void adam(GM_ADDR param, GM_ADDR grad, GM_ADDR m, GM_ADDR v, uint32_t size, float lr,
                                           float bias1, float bias2) {
  GlobalTensor<float> paramGm, gradGm, mGm, vGm;
  paramGm.SetGlobalBuffer((__gm__ float*)param);
  gradGm.SetGlobalBuffer((__gm__ float*)grad);
  mGm.SetGlobalBuffer((__gm__ float*)m);
  vGm.SetGlobalBuffer((__gm__ float*)v);
  TPipe pipe;
  TBuf<TPosition::VECCALC> buf;
  pipe.InitBuffer(buf, 6 * TILE * sizeof(float));
  LocalTensor<float> weight = buf.Get<float>();
  LocalTensor<float> g = weight[TILE];
  LocalTensor<float> first = weight[2 * TILE];
  LocalTensor<float> second = weight[3 * TILE];
  LocalTensor<float> tmp = weight[4 * TILE];
  LocalTensor<float> update = weight[5 * TILE];

  uint32_t tiles = (size + TILE - 1) / TILE;
  float stepSize = lr / bias1;
  for (uint32_t tile = GetBlockIdx(); tile < tiles; tile += GetBlockNum()) {
    uint32_t offset = tile * TILE;
    uint32_t count = size - offset < TILE ? size - offset : TILE;
    DataCopy(weight, paramGm[offset], count);
    DataCopy(g, gradGm[offset], count);
    DataCopy(first, mGm[offset], count);
    DataCopy(second, vGm[offset], count);
    Sync<HardEvent::MTE2_V>();
    Muls(first, first, BETA1, count);
    Axpy(first, g, 1.0f - BETA1, count);
    Mul(tmp, g, g, count);
    Muls(tmp, tmp, 1.0f - BETA2, count);
    Muls(second, second, BETA2, count);
    Add(second, second, tmp, count);
    Muls(tmp, second, 1.0f / bias2, count);
    Sqrt(tmp, tmp, count);
    Adds(tmp, tmp, EPS, count);
    Div(update, first, tmp, count);
    Muls(update, update, stepSize, count);
    Sub(weight, weight, update, count);
    Sync<HardEvent::V_MTE3>();
    DataCopy(paramGm[offset], weight, count);
    DataCopy(mGm[offset], first, count);
    DataCopy(vGm[offset], second, count);
    Sync<HardEvent::MTE3_MTE2>();
  }
}
