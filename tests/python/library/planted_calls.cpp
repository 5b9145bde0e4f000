// A row pipeline of high-level calls, with one mistake for each value of `mistake`. 0 has none.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kRows = 8, kWidth = 32, kColumns = 27, kCount = kRows * kWidth;

template <typename T = float>
LocalTensor<T> buffer(uint32_t count) {
  TBuf<TPosition::VECCALC> memory;
  GetTPipePtr()->InitBuffer(memory, count * sizeof(T));
  return memory.Get<T>();
}

GlobalTensor<float> tensor(GM_ADDR address) {
  GlobalTensor<float> result;
  result.SetGlobalBuffer((__gm__ float*)address);
  return result;
}

/// softmax(gelu(x) * sigmoid(row sums of x)) over the first kColumns of each row.
extern "C" __global__ __aicore__ void planted(GM_ADDR x_gm, GM_ADDR y_gm, int mistake) {
  TPipe pipe;
  const auto x = buffer(kCount), sums = buffer(kRows), gates = buffer(kRows), spread = buffer(kCount);
  const auto active = buffer(kCount), y = buffer(kCount);
  const auto scratch = buffer<uint8_t>(1024);
  DataCopy(x, tensor(x_gm), kCount);
  SetFlag<HardEvent::MTE2_V>(0);
  if (mistake != 1) WaitFlag<HardEvent::MTE2_V>(0);

  if (mistake == 1) {
    Sum(sums, x, scratch, {kRows, kWidth, kColumns});  // @no-wait
    WaitFlag<HardEvent::MTE2_V>(0);
  } else if (mistake == 2) {
    Sum(sums, x, scratch, {kRows, kColumns, kColumns});  // @ragged-rows
  } else {
    Sum(sums, x, scratch, {kRows, kWidth, kColumns});
  }

  if (mistake == 3) {
    Tanh(gates, sums, scratch, kRows);  // @other-function
  } else if (mistake == 4) {
    Sigmoid(gates, sums, x.ReinterpretCast<uint8_t>(), kRows);  // @live-scratch
  } else {
    Sigmoid(gates, sums, scratch, kRows);
  }

  const uint32_t to[] = {kRows, kWidth}, from[] = {kRows, 1};
  if (mistake == 5) {
    Broadcast<float, 2, 0>(spread, gates, to, from);  // @other-axis
  } else {
    Broadcast<float, 2, 1>(spread, gates, to, from, scratch);
  }

  if (mistake == 9) {
    Gelu(active, x[kWidth], scratch, kCount);  // @long-source
  } else if (mistake == 7) {
    Gelu(active, x, scratch, kCount - kWidth);  // @short-count
  } else if (mistake == 8) {
    Silu(x, x, kCount);  // @in-place
  }
  if (mistake != 7 && mistake != 9) Gelu(active, x, scratch, kCount);
  Mul(active, active, spread, kCount);

  if (mistake == 6) {
    SoftMax(y, active, scratch, SoftMaxTiling(), {kRows, kWidth, kRows, kWidth});  // @padding
  } else if (mistake == 10) {
    buffer<uint8_t>(192 * 1024 - (4 * kCount + 2 * kRows) * sizeof(float) - 1024);
    SoftMax(y, active, SoftMaxTiling(), {kRows, kWidth, kRows, kColumns});  // @full-ub
  } else {
    SoftMax(y, active, scratch, SoftMaxTiling(), {kRows, kWidth, kRows, kColumns});
  }
  SetFlag<HardEvent::V_MTE3>(0);
  WaitFlag<HardEvent::V_MTE3>(0);
  DataCopyPad(tensor(y_gm), y, {kRows, kColumns * sizeof(float), 0, 0, 0});
}

/// The mean of each row, right but for roundings, and its running sums, along the wrong axis.
extern "C" __global__ __aicore__ void scans(GM_ADDR x_gm, GM_ADDR means_gm, GM_ADDR sums_gm) {
  static constexpr CumSumConfig kDown{false};
  TPipe pipe;
  const auto x = buffer(kCount), means = buffer(kRows), sums = buffer(kCount);
  DataCopy(x, tensor(x_gm), kCount);
  SetFlag<HardEvent::MTE2_V>(0);
  WaitFlag<HardEvent::MTE2_V>(0);
  Mean(means, x, {kRows, kWidth, kWidth});
  CumSum<float, kDown>(sums, sums, x, {kRows, kWidth});  // @scans-down
  SetFlag<HardEvent::V_MTE3>(0);
  WaitFlag<HardEvent::V_MTE3>(0);
  DataCopy(tensor(means_gm), means, kRows);
  DataCopy(tensor(sums_gm), sums, kCount);
}

extern "C" __global__ __cube__ void fills_on_cube(GM_ADDR y_gm) { Fill(tensor(y_gm), kCount, 0.0F); }

extern "C" __global__ __aicore__ void overflows(GM_ADDR y_gm, int gives_infinity) {
  TPipe pipe;
  const auto x = buffer<half>(16), y = buffer<half>(16);
  AscendCUtils::SetOverflow(gives_infinity);
  Duplicate(x, half(20), 16);
  Sinh(y, x, 16);
  tensor(y_gm).SetValue(0, y.GetValue(0));
  AscendCUtils::SetOverflow(1);
}
