#include "kernel_operator.h"

constexpr uint32_t TILE = 128;

class OnlineSoftmax {
 public:
  __aicore__ inline OnlineSoftmax(GM_ADDR x, GM_ADDR y, uint32_t width) : cols(width) {
    xGm.SetGlobalBuffer((__gm__ float*)x);
    yGm.SetGlobalBuffer((__gm__ float*)y);
    pipe.InitBuffer(inQueue, 2, TILE * sizeof(float));
    pipe.InitBuffer(outQueue, 2, TILE * sizeof(float));
    pipe.InitBuffer(tmpBuf, TILE * sizeof(float));
    pipe.InitBuffer(workBuf, TILE * sizeof(float));
    pipe.InitBuffer(statBuf, 32);
  }

  __aicore__ inline void Row(uint32_t row) {
    AscendC::LocalTensor<float> tmp = tmpBuf.Get<float>();
    AscendC::LocalTensor<float> work = workBuf.Get<float>();
    AscendC::LocalTensor<float> stat = statBuf.Get<float>();
    uint32_t tiles = (cols + TILE - 1) / TILE;
    float peak = -3.0e38f;
    float total = 0.0f;
    for (uint32_t t = 0; t < tiles; t++) {
      uint32_t count = t + 1 < tiles ? TILE : cols - t * TILE;
      Load(row * cols + t * TILE, count);
      AscendC::LocalTensor<float> xLocal = inQueue.DeQue<float>();
      AscendC::ReduceMax(stat, xLocal, work, count);
      float tilePeak = stat.GetValue(0);
      float newPeak = tilePeak > peak ? tilePeak : peak;
      AscendC::Duplicate(stat, peak - newPeak, 8);
      AscendC::Exp(stat, stat, 1);
      float correction = stat.GetValue(0);
      AscendC::Adds(tmp, xLocal, -newPeak, count);
      AscendC::Exp(tmp, tmp, count);
      AscendC::ReduceSum(stat, tmp, work, count);
      total = total * correction + stat.GetValue(0);
      peak = newPeak;
      inQueue.FreeTensor(xLocal);
    }
    float inverse = 1.0f / total;
    for (uint32_t t = 0; t < tiles; t++) {
      uint32_t count = t + 1 < tiles ? TILE : cols - t * TILE;
      uint32_t offset = row * cols + t * TILE;
      Load(offset, count);
      AscendC::LocalTensor<float> xLocal = inQueue.DeQue<float>();
      AscendC::LocalTensor<float> yLocal = outQueue.AllocTensor<float>();
      AscendC::Adds(tmp, xLocal, -peak, count);
      AscendC::Exp(tmp, tmp, count);
      AscendC::Muls(yLocal, tmp, inverse, count);
      outQueue.EnQue(yLocal);
      inQueue.FreeTensor(xLocal);
      Store(offset, count);
    }
  }

 private:
  __aicore__ inline void Load(uint32_t from, uint32_t length) {
    AscendC::LocalTensor<float> xLocal = inQueue.AllocTensor<float>();
    AscendC::DataCopyExtParams inParams{1, static_cast<uint32_t>(length * sizeof(float)), 0, 0, 0};
    AscendC::DataCopyPad(xLocal, xGm[from], inParams, AscendC::DataCopyPadExtParams<float>{false, 0, 0, 0});
    inQueue.EnQue(xLocal);
  }

  __aicore__ inline void Store(uint32_t to, uint32_t length) {
    AscendC::LocalTensor<float> yLocal = outQueue.DeQue<float>();
    AscendC::DataCopyExtParams outParams{1, static_cast<uint32_t>(length * sizeof(float)), 0, 0, 0};
    AscendC::DataCopyPad(yGm[to], yLocal, outParams);
    outQueue.FreeTensor(yLocal);
  }

  AscendC::TPipe pipe;
  AscendC::TQue<AscendC::TPosition::VECIN, 2> inQueue;
  AscendC::TQue<AscendC::TPosition::VECOUT, 2> outQueue;
  AscendC::TBuf<AscendC::TPosition::VECCALC> tmpBuf, workBuf, statBuf;
  AscendC::GlobalTensor<float> xGm, yGm;
  uint32_t cols;
};

extern "C" __global__ __aicore__ void online_softmax(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t cols) {
  OnlineSoftmax op(x, y, cols);
  for (uint32_t row = AscendC::GetBlockIdx(); row < rows; row += AscendC::GetBlockNum()) {
    op.Row(row);
  }
}
