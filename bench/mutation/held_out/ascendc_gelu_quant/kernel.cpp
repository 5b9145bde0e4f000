#include "kernel_operator.h"

constexpr uint32_t TILE = 512;
constexpr float CUBIC = 0.044715f;
constexpr float GAIN = -1.5957691f;
constexpr float LIMIT = 100.0f;

using AscendC::LocalTensor;
using AscendC::RoundMode;

__aicore__ inline void Gelu(const LocalTensor<float>& value, const LocalTensor<float>& tmp, uint32_t count) {
  AscendC::Mul(tmp, value, value, count);
  AscendC::Muls(tmp, tmp, CUBIC, count);
  AscendC::Adds(tmp, tmp, 1.0f, count);
  AscendC::Mul(tmp, tmp, value, count);
  AscendC::Muls(tmp, tmp, GAIN, count);
  AscendC::Exp(tmp, tmp, count);
  AscendC::Adds(tmp, tmp, 1.0f, count);
  AscendC::Div(value, value, tmp, count);
}

extern "C" __global__ __aicore__ void gelu_quant(GM_ADDR x, GM_ADDR y, uint32_t size, float scale, float zero) {
  AscendC::GlobalTensor<half> xGm;
  AscendC::GlobalTensor<int16_t> yGm;
  xGm.SetGlobalBuffer((__gm__ half*)x, size);
  yGm.SetGlobalBuffer((__gm__ int16_t*)y, size);
  AscendC::TPipe pipe;
  AscendC::TQue<AscendC::TPosition::VECIN, 2> inQueue;
  AscendC::TQue<AscendC::TPosition::VECOUT, 2> outQueue;
  AscendC::TBuf<AscendC::TPosition::VECCALC> valueBuf, tmpBuf;
  pipe.InitBuffer(inQueue, 2, TILE * sizeof(half));
  pipe.InitBuffer(outQueue, 2, TILE * sizeof(int16_t));
  pipe.InitBuffer(valueBuf, TILE * sizeof(float));
  pipe.InitBuffer(tmpBuf, TILE * sizeof(float));
  LocalTensor<float> value = valueBuf.Get<float>();
  LocalTensor<float> tmp = tmpBuf.Get<float>();

  uint32_t tiles = (size + TILE - 1) / TILE;
  for (uint32_t tile = AscendC::GetBlockIdx(); tile < tiles; tile += AscendC::GetBlockNum()) {
    uint32_t offset = tile * TILE;
    uint32_t count = size - offset < TILE ? size - offset : TILE;
    AscendC::DataCopyExtParams params{1, static_cast<uint32_t>(count * sizeof(half)), 0, 0, 0};
    LocalTensor<half> xLocal = inQueue.AllocTensor<half>();
    AscendC::DataCopyPad(xLocal, xGm[offset], params, AscendC::DataCopyPadExtParams<half>{false, 0, 0, 0});
    inQueue.EnQue(xLocal);
    xLocal = inQueue.DeQue<half>();
    AscendC::Cast(value, xLocal, RoundMode::CAST_NONE, count);
    inQueue.FreeTensor(xLocal);
    Gelu(value, tmp, count);
    AscendC::Muls(value, value, 1.0f / scale, count);
    AscendC::Adds(value, value, zero, count);
    AscendC::Mins(value, value, LIMIT, count);
    AscendC::Maxs(value, value, -LIMIT, count);
    LocalTensor<int16_t> yLocal = outQueue.AllocTensor<int16_t>();
    AscendC::Cast(yLocal, value, RoundMode::CAST_RINT, count);
    outQueue.EnQue(yLocal);
    yLocal = outQueue.DeQue<int16_t>();
    AscendC::DataCopyPad(yGm[offset], yLocal, params);
    outQueue.FreeTensor(yLocal);
  }
}
