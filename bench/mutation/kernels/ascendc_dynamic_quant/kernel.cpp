#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t MAX_COLS = 256;
constexpr float INT8_RANGE = 127.0f;
constexpr float SCALE_EPS = 1e-8f;

extern "C" __global__ __aicore__ void dynamic_quant(GM_ADDR x, GM_ADDR smooth, GM_ADDR y, GM_ADDR scale, uint32_t rows,
                                                    uint32_t cols) {
  TPipe pipe;
  TQue<TPosition::VECIN, 1> xQueue, smoothQueue;
  TQue<TPosition::VECOUT, 1> yQueue, scaleQueue;
  TBuf<TPosition::VECCALC> valueBuf, tmpBuf, workBuf, intBuf, halfBuf;
  GlobalTensor<bfloat16_t> xGm;
  GlobalTensor<float> smoothGm, scaleGm;
  GlobalTensor<int8_t> yGm;
  xGm.SetGlobalBuffer((__gm__ bfloat16_t*)x);
  smoothGm.SetGlobalBuffer((__gm__ float*)smooth);
  scaleGm.SetGlobalBuffer((__gm__ float*)scale);
  yGm.SetGlobalBuffer((__gm__ int8_t*)y);
  pipe.InitBuffer(xQueue, 1, MAX_COLS * sizeof(bfloat16_t));
  pipe.InitBuffer(smoothQueue, 1, MAX_COLS * sizeof(float));
  pipe.InitBuffer(yQueue, 1, MAX_COLS);
  pipe.InitBuffer(scaleQueue, 1, 32);
  pipe.InitBuffer(valueBuf, MAX_COLS * sizeof(float));
  pipe.InitBuffer(tmpBuf, MAX_COLS * sizeof(float));
  pipe.InitBuffer(workBuf, MAX_COLS * sizeof(float));
  pipe.InitBuffer(intBuf, MAX_COLS * sizeof(int16_t));
  pipe.InitBuffer(halfBuf, MAX_COLS * sizeof(half));
  LocalTensor<float> value = valueBuf.Get<float>();
  LocalTensor<float> tmp = tmpBuf.Get<float>();
  LocalTensor<float> work = workBuf.Get<float>();
  LocalTensor<int16_t> steps = intBuf.Get<int16_t>();
  LocalTensor<half> halves = halfBuf.Get<half>();

  LocalTensor<float> smoothLocal = smoothQueue.AllocTensor<float>();
  DataCopy(smoothLocal, smoothGm, cols);
  smoothQueue.EnQue(smoothLocal);
  smoothLocal = smoothQueue.DeQue<float>();
  for (uint32_t row = GetBlockIdx(); row < rows; row += GetBlockNum()) {
    uint32_t offset = row * cols;
    LocalTensor<bfloat16_t> xLocal = xQueue.AllocTensor<bfloat16_t>();
    DataCopy(xLocal, xGm[offset], cols);
    xQueue.EnQue(xLocal);
    xLocal = xQueue.DeQue<bfloat16_t>();
    Cast(value, xLocal, RoundMode::CAST_NONE, cols);
    xQueue.FreeTensor(xLocal);

    LocalTensor<float> scaleLocal = scaleQueue.AllocTensor<float>();
    LocalTensor<int8_t> yLocal = yQueue.AllocTensor<int8_t>();
    Mul(value, value, smoothLocal, cols);
    Abs(tmp, value, cols);
    ReduceMax(scaleLocal, tmp, work, cols);
    float rowScale = scaleLocal.GetValue(0) / INT8_RANGE + SCALE_EPS;
    Duplicate(scaleLocal, rowScale, 8);
    Duplicate(tmp, rowScale, cols);
    Div(value, value, tmp, cols);
    Cast(steps, value, RoundMode::CAST_RINT, cols);
    Cast(halves, steps, RoundMode::CAST_NONE, cols);
    Cast(yLocal, halves, RoundMode::CAST_NONE, cols);
    yQueue.EnQue(yLocal);
    scaleQueue.EnQue(scaleLocal);

    yLocal = yQueue.DeQue<int8_t>();
    scaleLocal = scaleQueue.DeQue<float>();
    DataCopy(yGm[offset], yLocal, cols);
    DataCopyPad(scaleGm[row], scaleLocal, DataCopyExtParams{1, sizeof(float), 0, 0, 0});
    yQueue.FreeTensor(yLocal);
    scaleQueue.FreeTensor(scaleLocal);
  }
  smoothQueue.FreeTensor(smoothLocal);
}
