#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 256;
constexpr float SMOOTHING = 0.1f;

class CrossEntropy {
 public:
  __aicore__ inline void Init(GM_ADDR logits, GM_ADDR labels, GM_ADDR loss) {
    logitsGm.SetGlobalBuffer((__gm__ float*)logits);
    labelsGm.SetGlobalBuffer((__gm__ int32_t*)labels);
    lossGm.SetGlobalBuffer((__gm__ float*)loss);
    pipe.InitBuffer(inQueue, 2, TILE * sizeof(float));
    pipe.InitBuffer(outQueue, 2, 32);
    pipe.InitBuffer(tmpBuf, TILE * sizeof(float));
    pipe.InitBuffer(workBuf, TILE * sizeof(float));
    pipe.InitBuffer(statBuf, 32);
  }

  __aicore__ inline void Process(uint32_t rows, uint32_t cols) {
    for (uint32_t row = GetBlockIdx(); row < rows; row += GetBlockNum()) {
      uint32_t offset = row * cols;
      LocalTensor<float> xLocal = inQueue.AllocTensor<float>();
      DataCopyExtParams inParams{1, static_cast<uint32_t>(cols * sizeof(float)), 0, 0, 0};
      DataCopyPad(xLocal, logitsGm[offset], inParams, DataCopyPadExtParams<float>{false, 0, 0, 0});
      inQueue.EnQue(xLocal);
      int32_t label = labelsGm.GetValue(row);
      Compute(label, cols);
      LocalTensor<float> lossLocal = outQueue.DeQue<float>();
      DataCopyPad(lossGm[row], lossLocal, DataCopyExtParams{1, sizeof(float), 0, 0, 0});
      outQueue.FreeTensor(lossLocal);
    }
  }

 private:
  __aicore__ inline void Compute(int32_t label, uint32_t cols) {
    LocalTensor<float> xLocal = inQueue.DeQue<float>();
    LocalTensor<float> lossLocal = outQueue.AllocTensor<float>();
    LocalTensor<float> tmp = tmpBuf.Get<float>();
    LocalTensor<float> work = workBuf.Get<float>();
    LocalTensor<float> stat = statBuf.Get<float>();
    ReduceMax(stat, xLocal, work, cols);
    float peak = stat.GetValue(0);
    Adds(xLocal, xLocal, -peak, cols);
    Exp(tmp, xLocal, cols);
    ReduceSum(stat, tmp, work, cols);
    Ln(stat, stat, 1);
    float logTotal = stat.GetValue(0);
    float picked = xLocal.GetValue(label);
    ReduceSum(stat, xLocal, work, cols);
    float average = stat.GetValue(0) / cols;
    float target = (1.0f - SMOOTHING) * picked + SMOOTHING * average;
    Duplicate(lossLocal, logTotal - target, 8);
    outQueue.EnQue(lossLocal);
    inQueue.FreeTensor(xLocal);
  }

  TPipe pipe;
  TQue<TPosition::VECIN, 2> inQueue;
  TQue<TPosition::VECOUT, 2> outQueue;
  TBuf<TPosition::VECCALC> tmpBuf, workBuf, statBuf;
  GlobalTensor<float> logitsGm, lossGm;
  GlobalTensor<int32_t> labelsGm;
};

extern "C" __global__ __aicore__ void cross_entropy(GM_ADDR logits, GM_ADDR labels, GM_ADDR loss, uint32_t rows,
                                                    uint32_t cols) {
  CrossEntropy op;
  op.Init(logits, labels, loss);
  op.Process(rows, cols);
}
