#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t CHANNELS = 48;
constexpr int32_t WINDOW = 3;
constexpr int32_t STRIDE = 2;

// Channels last. Places outside the image do not count towards the mean.
class AvgPool {
 public:
  __aicore__ inline AvgPool(GM_ADDR x, GM_ADDR y) {
    xGm.SetGlobalBuffer((__gm__ half*)x);
    yGm.SetGlobalBuffer((__gm__ half*)y);
    pipe.InitBuffer(inQueue, 2, CHANNELS * sizeof(half));
    pipe.InitBuffer(outQueue, 2, CHANNELS * sizeof(half));
    pipe.InitBuffer(sumBuf, CHANNELS * sizeof(float));
    pipe.InitBuffer(pixelBuf, CHANNELS * sizeof(float));
  }

  __aicore__ inline void Process(int32_t height, int32_t width) {
    LocalTensor<float> sum = sumBuf.Get<float>();
    LocalTensor<float> pixel = pixelBuf.Get<float>();
    uint32_t count = CHANNELS;
    int32_t outWidth = (width + STRIDE - 1) / STRIDE;
    int32_t tiles = (height + STRIDE - 1) / STRIDE * outWidth;
    for (int32_t place = GetBlockIdx(); place < tiles; place += GetBlockNum()) {
      int32_t top = place / outWidth * STRIDE - 1;
      int32_t left = place % outWidth * STRIDE - 1;
      float inside = 0.0f;
      Duplicate(sum, 0.0f, CHANNELS);
      for (int32_t tap = 0; tap < WINDOW * WINDOW; tap++) {
        int32_t h = top + tap / WINDOW;
        int32_t w = left + tap % WINDOW;
        if (h < 0 || h >= height || w < 0 || w >= width) continue;
        uint32_t source = (h * width + w) * CHANNELS;
        LocalTensor<half> xLocal = inQueue.AllocTensor<half>();
        DataCopy(xLocal, xGm[source], count);
        inQueue.EnQue(xLocal);
        xLocal = inQueue.DeQue<half>();
        Cast(pixel, xLocal, RoundMode::CAST_NONE, count);
        inQueue.FreeTensor(xLocal);
        Add(sum, sum, pixel, count);
        inside = inside + 1.0f;
      }
      LocalTensor<half> yLocal = outQueue.AllocTensor<half>();
      Muls(sum, sum, 1.0f / inside, count);
      Cast(yLocal, sum, RoundMode::CAST_RINT, count);
      outQueue.EnQue(yLocal);
      yLocal = outQueue.DeQue<half>();
      uint32_t target = place * CHANNELS;
      DataCopy(yGm[target], yLocal, count);
      outQueue.FreeTensor(yLocal);
    }
  }

 private:
  TPipe pipe;
  TQue<TPosition::VECIN, 2> inQueue;
  TQue<TPosition::VECOUT, 2> outQueue;
  TBuf<TPosition::VECCALC> sumBuf, pixelBuf;
  GlobalTensor<half> xGm, yGm;
};

extern "C" __global__ __aicore__ void avg_pool(GM_ADDR x, GM_ADDR y, int32_t height, int32_t width) {
  AvgPool op(x, y);
  op.Process(height, width);
}
