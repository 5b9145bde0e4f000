#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t DIM = 64;
constexpr uint32_t MAX_KEYS = 32;
constexpr float SCALE = 0.125f;

template <HardEvent EVENT>
__aicore__ inline void Sync() {
  SetFlag<EVENT>(EVENT_ID1);
  WaitFlag<EVENT>(EVENT_ID1);
}

// One query for each head attends to the first `keys` entries of a cache.
extern "C" __global__ __aicore__ void decode_attention(GM_ADDR q, GM_ADDR k, GM_ADDR v, GM_ADDR out, uint32_t heads,
                                                       uint32_t keys) {
  GlobalTensor<float> qGm, kGm, vGm, outGm;
  qGm.SetGlobalBuffer((__gm__ float*)q);
  kGm.SetGlobalBuffer((__gm__ float*)k);
  vGm.SetGlobalBuffer((__gm__ float*)v);
  outGm.SetGlobalBuffer((__gm__ float*)out);
  TPipe pipe;
  TBuf<TPosition::VECCALC> keyBuf, valueBuf, rowBuf;
  pipe.InitBuffer(keyBuf, MAX_KEYS * DIM * sizeof(float));
  pipe.InitBuffer(valueBuf, MAX_KEYS * DIM * sizeof(float));
  pipe.InitBuffer(rowBuf, 6 * DIM * sizeof(float));
  LocalTensor<float> key = keyBuf.Get<float>();
  LocalTensor<float> value = valueBuf.Get<float>();
  LocalTensor<float> query = rowBuf.Get<float>();
  LocalTensor<float> scores = query[DIM];
  LocalTensor<float> work = query[2 * DIM];
  LocalTensor<float> stat = query[3 * DIM];
  LocalTensor<float> context = query[4 * DIM];
  LocalTensor<float> tmp = query[5 * DIM];

  for (uint32_t head = GetBlockIdx(); head < heads; head += GetBlockNum()) {
    uint32_t cache = head * MAX_KEYS * DIM;
    uint32_t row = head * DIM;
    uint32_t count = keys;
    DataCopy(query, qGm[row], DIM);
    DataCopy(key, kGm[cache], keys * DIM);
    DataCopy(value, vGm[cache], keys * DIM);
    Sync<HardEvent::MTE2_V>();
    for (uint32_t j = 0; j < keys; j++) {
      Mul(key[j * DIM], key[j * DIM], query, DIM);
    }
    WholeReduceSum(scores, key, DIM, keys, 1, 1, 8);
    Muls(scores, scores, SCALE, count);
    ReduceMax(stat, scores, work, count);
    float peak = stat.GetValue(0);
    Adds(scores, scores, -peak, count);
    Exp(scores, scores, count);
    ReduceSum(stat, scores, work, count);
    float total = stat.GetValue(0);
    Duplicate(context, 0.0f, DIM);
    for (uint32_t j = 0; j < keys; j++) {
      float weight = scores.GetValue(j);
      Axpy(context, value[j * DIM], weight, DIM);
    }
    Duplicate(tmp, total, DIM);
    Div(context, context, tmp, DIM);
    Sync<HardEvent::V_MTE3>();
    DataCopy(outGm[row], context, DIM);
    Sync<HardEvent::MTE3_MTE2>();
  }
}
