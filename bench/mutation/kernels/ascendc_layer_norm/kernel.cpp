#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t ROWS_PER_TILE = 4;
constexpr float EPS = 1e-5f;

template <HardEvent EVENT>
__aicore__ inline void WaitPipe() {
  event_t id = static_cast<event_t>(GetTPipePtr()->FetchEventID(EVENT));
  SetFlag<EVENT>(id);
  WaitFlag<EVENT>(id);
}

template <typename T>
class KernelLayerNorm {
 public:
  __aicore__ inline KernelLayerNorm(GM_ADDR x, GM_ADDR gamma, GM_ADDR beta, GM_ADDR y, uint32_t width) : cols(width) {
    xGm.SetGlobalBuffer((__gm__ T*)x);
    gammaGm.SetGlobalBuffer((__gm__ float*)gamma);
    betaGm.SetGlobalBuffer((__gm__ float*)beta);
    yGm.SetGlobalBuffer((__gm__ T*)y);
    pipe.InitBuffer(inQueue, 2, ROWS_PER_TILE * cols * sizeof(T));
    pipe.InitBuffer(outQueue, 2, ROWS_PER_TILE * cols * sizeof(T));
    pipe.InitBuffer(rowBuf, 6 * cols * sizeof(float));
    value = rowBuf.Get<float>();
    tmp = value[cols];
    work = value[2 * cols];
    stat = value[3 * cols];
    weight = value[4 * cols];
    shift = value[5 * cols];
  }

  __aicore__ inline void Process(uint32_t rows) {
    DataCopy(weight, gammaGm, cols);
    DataCopy(shift, betaGm, cols);
    WaitPipe<HardEvent::MTE2_V>();
    uint32_t tiles = (rows + ROWS_PER_TILE - 1) / ROWS_PER_TILE;
    for (uint32_t tile = GetBlockIdx(); tile < tiles; tile += GetBlockNum()) {
      uint32_t first = tile * ROWS_PER_TILE;
      uint32_t live = rows - first < ROWS_PER_TILE ? rows - first : ROWS_PER_TILE;
      uint32_t offset = first * cols;
      LocalTensor<T> xLocal = inQueue.AllocTensor<T>();
      DataCopy(xLocal, xGm[offset], live * cols);
      inQueue.EnQue(xLocal);
      xLocal = inQueue.DeQue<T>();
      LocalTensor<T> yLocal = outQueue.AllocTensor<T>();
      for (uint32_t r = 0; r < live; r++) {
        Cast(value, xLocal[r * cols], RoundMode::CAST_NONE, cols);
        ReduceSum(stat, value, work, cols);
        float mean = stat.GetValue(0) / cols;
        Adds(value, value, -mean, cols);
        Mul(tmp, value, value, cols);
        ReduceSum(stat, tmp, work, cols);
        float variance = stat.GetValue(0) / cols;
        Duplicate(tmp, variance + EPS, cols);
        Sqrt(tmp, tmp, cols);
        Div(value, value, tmp, cols);
        Mul(value, value, weight, cols);
        Add(value, value, shift, cols);
        Cast(yLocal[r * cols], value, RoundMode::CAST_RINT, cols);
      }
      inQueue.FreeTensor(xLocal);
      outQueue.EnQue(yLocal);
      yLocal = outQueue.DeQue<T>();
      DataCopy(yGm[offset], yLocal, live * cols);
      outQueue.FreeTensor(yLocal);
    }
  }

 private:
  TPipe pipe;
  TQue<TPosition::VECIN, 2> inQueue;
  TQue<TPosition::VECOUT, 2> outQueue;
  TBuf<TPosition::VECCALC> rowBuf;
  LocalTensor<float> value, tmp, work, stat, weight, shift;
  GlobalTensor<T> xGm, yGm;
  GlobalTensor<float> gammaGm, betaGm;
  uint32_t cols;
};

extern "C" __global__ __aicore__ void layer_norm(GM_ADDR x, GM_ADDR gamma, GM_ADDR beta, GM_ADDR y, uint32_t rows,
                                                 uint32_t cols) {
  KernelLayerNorm<half> op(x, gamma, beta, y, cols);
  op.Process(rows);
}
