#include "kernel_operator.h"

using namespace AscendC;

constexpr float EPSILON = 1e-5f;

template <HardEvent EVENT>
__aicore__ inline void WaitPipe() {
  event_t id = static_cast<event_t>(GetTPipePtr()->FetchEventID(EVENT));
  SetFlag<EVENT>(id);
  WaitFlag<EVENT>(id);
}

class AddRmsNorm {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR residual, GM_ADDR gamma, GM_ADDR y, uint32_t n, uint32_t width) {
    rows = n;
    cols = width;
    xGm.SetGlobalBuffer((__gm__ half*)x);
    residualGm.SetGlobalBuffer((__gm__ half*)residual);
    gammaGm.SetGlobalBuffer((__gm__ float*)gamma);
    yGm.SetGlobalBuffer((__gm__ half*)y);
    pipe.InitBuffer(xQueue, 2, cols * sizeof(half));
    pipe.InitBuffer(residualQueue, 2, cols * sizeof(half));
    pipe.InitBuffer(yQueue, 2, cols * sizeof(half));
    pipe.InitBuffer(gammaBuf, cols * sizeof(float));
    pipe.InitBuffer(sumBuf, cols * sizeof(float));
    pipe.InitBuffer(tmpBuf, cols * sizeof(float));
    pipe.InitBuffer(workBuf, cols * sizeof(float));
    pipe.InitBuffer(statBuf, 32);
  }

  __aicore__ inline void Process() {
    LocalTensor<float> weight = gammaBuf.Get<float>();
    DataCopy(weight, gammaGm, cols);
    WaitPipe<HardEvent::MTE2_V>();
    uint32_t rowsPerCore = (rows + GetBlockNum() - 1) / GetBlockNum();
    uint32_t first = GetBlockIdx() * rowsPerCore;
    uint32_t last = first + rowsPerCore < rows ? first + rowsPerCore : rows;
    for (uint32_t row = first; row < last; row++) {
      uint32_t offset = row * cols;
      CopyIn(offset);
      Compute(weight);
      CopyOut(offset);
    }
  }

 private:
  __aicore__ inline void CopyIn(uint32_t offset) {
    LocalTensor<half> xLocal = xQueue.AllocTensor<half>();
    LocalTensor<half> residualLocal = residualQueue.AllocTensor<half>();
    DataCopy(xLocal, xGm[offset], cols);
    DataCopy(residualLocal, residualGm[offset], cols);
    xQueue.EnQue(xLocal);
    residualQueue.EnQue(residualLocal);
  }

  __aicore__ inline void Compute(const LocalTensor<float>& weight) {
    LocalTensor<half> xLocal = xQueue.DeQue<half>();
    LocalTensor<half> residualLocal = residualQueue.DeQue<half>();
    LocalTensor<half> yLocal = yQueue.AllocTensor<half>();
    LocalTensor<float> sum = sumBuf.Get<float>();
    LocalTensor<float> tmp = tmpBuf.Get<float>();
    LocalTensor<float> work = workBuf.Get<float>();
    LocalTensor<float> stat = statBuf.Get<float>();
    Cast(sum, xLocal, RoundMode::CAST_NONE, cols);
    Cast(tmp, residualLocal, RoundMode::CAST_NONE, cols);
    Add(sum, sum, tmp, cols);
    Mul(tmp, sum, sum, cols);
    ReduceSum(stat, tmp, work, cols);
    Muls(stat, stat, 1.0f / cols, 1);
    Adds(stat, stat, EPSILON, 1);
    Sqrt(stat, stat, 1);
    WaitPipe<HardEvent::V_S>();
    float rstd = 1.0f / stat.GetValue(0);
    WaitPipe<HardEvent::S_V>();
    Muls(sum, sum, rstd, cols);
    Mul(sum, sum, weight, cols);
    Cast(yLocal, sum, RoundMode::CAST_RINT, cols);
    yQueue.EnQue(yLocal);
    xQueue.FreeTensor(xLocal);
    residualQueue.FreeTensor(residualLocal);
  }

  __aicore__ inline void CopyOut(uint32_t offset) {
    LocalTensor<half> yLocal = yQueue.DeQue<half>();
    DataCopy(yGm[offset], yLocal, cols);
    yQueue.FreeTensor(yLocal);
  }

  TPipe pipe;
  TQue<TPosition::VECIN, 2> xQueue, residualQueue;
  TQue<TPosition::VECOUT, 2> yQueue;
  TBuf<TPosition::VECCALC> gammaBuf, sumBuf, tmpBuf, workBuf, statBuf;
  GlobalTensor<half> xGm, residualGm, yGm;
  GlobalTensor<float> gammaGm;
  uint32_t rows, cols;
};

extern "C" __global__ __aicore__ void add_rms_norm(GM_ADDR x, GM_ADDR residual, GM_ADDR gamma, GM_ADDR y, uint32_t rows,
                                                   uint32_t cols) {
  AddRmsNorm op;
  op.Init(x, residual, gamma, y, rows, cols);
  op.Process();
}
