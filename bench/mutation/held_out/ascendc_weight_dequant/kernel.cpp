#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t GROUP = 32;
constexpr uint32_t TILE = 256;

// Each GROUP weights of a row share a scale and a zero point.
extern "C" __global__ __aicore__ void weight_dequant(GM_ADDR w, GM_ADDR scale, GM_ADDR zero, GM_ADDR y, uint32_t rows,
                                                     uint32_t cols) {
  GlobalTensor<int8_t> wGm;
  GlobalTensor<float> scaleGm, zeroGm;
  GlobalTensor<bfloat16_t> yGm;
  wGm.SetGlobalBuffer((__gm__ int8_t*)w);
  scaleGm.SetGlobalBuffer((__gm__ float*)scale);
  zeroGm.SetGlobalBuffer((__gm__ float*)zero);
  yGm.SetGlobalBuffer((__gm__ bfloat16_t*)y);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> inQueue;
  TQue<TPosition::VECOUT, 2> outQueue;
  TBuf<TPosition::VECCALC> halfBuf, valueBuf;
  pipe.InitBuffer(inQueue, 2, TILE);
  pipe.InitBuffer(outQueue, 2, TILE * sizeof(bfloat16_t));
  pipe.InitBuffer(halfBuf, TILE * sizeof(half));
  pipe.InitBuffer(valueBuf, TILE * sizeof(float));
  LocalTensor<half> halves = halfBuf.Get<half>();
  LocalTensor<float> value = valueBuf.Get<float>();

  uint32_t groups = cols / GROUP;
  uint32_t rowsPerCore = (rows + GetBlockNum() - 1) / GetBlockNum();
  uint32_t first = GetBlockIdx() * rowsPerCore;
  uint32_t last = first + rowsPerCore < rows ? first + rowsPerCore : rows;
  for (uint32_t row = first; row < last; row++) {
    uint32_t offset = row * cols;
    LocalTensor<int8_t> wLocal = inQueue.AllocTensor<int8_t>();
    DataCopy(wLocal, wGm[offset], cols);
    inQueue.EnQue(wLocal);
    wLocal = inQueue.DeQue<int8_t>();
    Cast(halves, wLocal, RoundMode::CAST_NONE, cols);
    inQueue.FreeTensor(wLocal);
    Cast(value, halves, RoundMode::CAST_NONE, cols);
    for (uint32_t group = 0; group < groups; group++) {
      uint32_t entry = row * groups + group;
      uint32_t at = group * GROUP;
      float origin = zeroGm.GetValue(entry);
      float step = scaleGm.GetValue(entry);
      Adds(value[at], value[at], -origin, GROUP);
      Muls(value[at], value[at], step, GROUP);
    }
    LocalTensor<bfloat16_t> yLocal = outQueue.AllocTensor<bfloat16_t>();
    Cast(yLocal, value, RoundMode::CAST_RINT, cols);
    outQueue.EnQue(yLocal);
    yLocal = outQueue.DeQue<bfloat16_t>();
    DataCopy(yGm[offset], yLocal, cols);
    outQueue.FreeTensor(yLocal);
  }
}
