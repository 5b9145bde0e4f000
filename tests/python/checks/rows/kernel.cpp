// Softmax over rows that do not fill their last block.
// clang-format off: the tests edit this text.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void softmax(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t cols) {
  const uint32_t width = AlignUp(cols, 8);
  GlobalTensor<float> source, target;
  source.SetGlobalBuffer((__gm__ float*)x, rows * cols);
  target.SetGlobalBuffer((__gm__ float*)y, rows * cols);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  TBuf<> work_buffer, stat_buffer;
  pipe.InitBuffer(in, 2, 1024);
  pipe.InitBuffer(out, 2, 1024);
  pipe.InitBuffer(work_buffer, 1024);  // @work-buffer
  pipe.InitBuffer(stat_buffer, 32);
  const LocalTensor<float> work = work_buffer.Get<float>();
  const LocalTensor<float> stat = stat_buffer.Get<float>();
  const DataCopyExtParams one_row(1, cols * sizeof(float), 0, 0, 0);

  for (uint32_t row = GetBlockIdx(); row < rows; row += GetBlockNum()) {
    LocalTensor<float> scores = in.AllocTensor<float>();
    DataCopyPad(scores, source[row * cols], one_row, {false, 0, 0, 0});  // @load
    in.EnQue(scores);
    scores = in.DeQue<float>();
    LocalTensor<float> result = out.AllocTensor<float>();
    ReduceMax(stat, scores, work, width);  // @max
    Adds(result, scores, -stat.GetValue(0), width);  // @centre
    Exp(result, result, width);  // @exp
    ReduceSum(stat, result, work, cols);  // @sum
    const float inverse = 1.0F / stat.GetValue(0);  // @inverse
    Muls(result, result, inverse, cols);  // @normalise
    in.FreeTensor(scores);
    out.EnQue(result);
    result = out.DeQue<float>();
    DataCopyPad(target[row * cols], result, one_row);  // @store
    out.FreeTensor(result);
  }
}
