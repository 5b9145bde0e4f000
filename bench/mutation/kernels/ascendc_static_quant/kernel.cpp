#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 128;
constexpr float LIMIT = 7.0f;

// Quantises each channel to four bits, which it stores in a byte.
class StaticQuant {
 public:
  __aicore__ inline StaticQuant(GM_ADDR x, GM_ADDR scale, GM_ADDR zero, GM_ADDR y) {
    xGm.SetGlobalBuffer((__gm__ float*)x);
    scaleGm.SetGlobalBuffer((__gm__ float*)scale);
    zeroGm.SetGlobalBuffer((__gm__ float*)zero);
    yGm.SetGlobalBuffer((__gm__ int8_t*)y);
    pipe.InitBuffer(xQueue, 2, TILE * sizeof(float));
    pipe.InitBuffer(channelQueue, 1, 2 * TILE * sizeof(float));
    pipe.InitBuffer(yQueue, 2, TILE);
    pipe.InitBuffer(valueBuf, TILE * sizeof(float));
    pipe.InitBuffer(halfBuf, TILE * sizeof(half));
  }

  __aicore__ inline void Process(uint32_t rows, uint32_t cols) {
    for (uint32_t column = 0; column < cols; column += TILE) {
      uint32_t count = cols - column < TILE ? cols - column : TILE;
      LocalTensor<float> channelLocal = channelQueue.AllocTensor<float>();
      DataCopy(channelLocal, scaleGm[column], count);
      DataCopy(channelLocal[TILE], zeroGm[column], count);
      channelQueue.EnQue(channelLocal);
      channelLocal = channelQueue.DeQue<float>();
      for (uint32_t row = GetBlockIdx(); row < rows; row += GetBlockNum()) {
        Piece(channelLocal, row * cols + column, count);
      }
      channelQueue.FreeTensor(channelLocal);
    }
  }

 private:
  __aicore__ inline void Piece(const LocalTensor<float>& channelLocal, uint32_t offset, uint32_t count) {
    LocalTensor<float> value = valueBuf.Get<float>();
    LocalTensor<half> halves = halfBuf.Get<half>();
    LocalTensor<float> xLocal = xQueue.AllocTensor<float>();
    DataCopy(xLocal, xGm[offset], count);
    xQueue.EnQue(xLocal);
    xLocal = xQueue.DeQue<float>();
    Div(value, xLocal, channelLocal, count);
    xQueue.FreeTensor(xLocal);
    Cast(value, value, RoundMode::CAST_RINT, count);
    Add(value, value, channelLocal[TILE], count);
    Mins(value, value, LIMIT, count);
    Maxs(value, value, -LIMIT, count);
    Cast(halves, value, RoundMode::CAST_NONE, count);
    LocalTensor<int8_t> yLocal = yQueue.AllocTensor<int8_t>();
    Cast(yLocal, halves, RoundMode::CAST_NONE, count);
    yQueue.EnQue(yLocal);
    yLocal = yQueue.DeQue<int8_t>();
    DataCopy(yGm[offset], yLocal, count);
    yQueue.FreeTensor(yLocal);
  }

  TPipe pipe;
  TQue<TPosition::VECIN, 2> xQueue;
  TQue<TPosition::VECIN, 1> channelQueue;
  TQue<TPosition::VECOUT, 2> yQueue;
  TBuf<TPosition::VECCALC> valueBuf, halfBuf;
  GlobalTensor<float> xGm, scaleGm, zeroGm;
  GlobalTensor<int8_t> yGm;
};

extern "C" __global__ __aicore__ void static_quant(GM_ADDR x, GM_ADDR scale, GM_ADDR zero, GM_ADDR y, uint32_t rows,
                                                   uint32_t cols) {
  StaticQuant op(x, scale, zero, y);
  op.Process(rows, cols);
}
