// Softmax over each row. Rows are dealt to the cores in turn, and need not fill their last 32-byte block.
#include "kernel_operator.h"

using namespace AscendC;

class KernelSoftmax {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t cols) {
    rows_ = rows;
    cols_ = cols;
    width_ = AlignUp(cols, 32 / sizeof(float));
    x_.SetGlobalBuffer((__gm__ float*)x, rows * cols);
    y_.SetGlobalBuffer((__gm__ float*)y, rows * cols);
    pipe_.InitBuffer(in_, 2, width_ * sizeof(float));
    pipe_.InitBuffer(out_, 2, width_ * sizeof(float));
    pipe_.InitBuffer(work_, width_ * sizeof(float));
    pipe_.InitBuffer(stat_, 32);
  }

  __aicore__ inline void Process() {
    for (uint32_t row = GetBlockIdx(); row < rows_; row += GetBlockNum()) {
      CopyIn(row);
      Compute();
      CopyOut(row);
    }
  }

 private:
  __aicore__ inline DataCopyExtParams OneRow() const { return DataCopyExtParams(1, cols_ * sizeof(float), 0, 0, 0); }

  __aicore__ inline void CopyIn(uint32_t row) {
    LocalTensor<float> x = in_.AllocTensor<float>();
    DataCopyPad(x, x_[row * cols_], OneRow(), {true, 0, 0, -1e30F});
    in_.EnQue(x);
  }

  __aicore__ inline void Compute() {
    LocalTensor<float> x = in_.DeQue<float>();
    LocalTensor<float> y = out_.AllocTensor<float>();
    LocalTensor<float> work = work_.Get<float>();
    LocalTensor<float> stat = stat_.Get<float>();
    ReduceMax(stat, x, work, width_);
    Adds(y, x, -stat.GetValue(0), width_);
    Exp(y, y, width_);
    ReduceSum(stat, y, work, width_);
    Muls(y, y, 1.0F / stat.GetValue(0), width_);
    out_.EnQue(y);
    in_.FreeTensor(x);
  }

  __aicore__ inline void CopyOut(uint32_t row) {
    LocalTensor<float> y = out_.DeQue<float>();
    DataCopyPad(y_[row * cols_], y, OneRow());
    out_.FreeTensor(y);
  }

  TPipe pipe_;
  TQue<TPosition::VECIN, 1> in_;
  TQue<TPosition::VECOUT, 1> out_;
  TBuf<TPosition::VECCALC> work_, stat_;
  GlobalTensor<float> x_, y_;
  uint32_t rows_, cols_, width_;
};

extern "C" __global__ __aicore__ void softmax(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t cols) {
  KernelSoftmax op;
  op.Init(x, y, rows, cols);
  op.Process();
}
