// y = 3x + 1 in double-buffered tiles, with a short last core and a short last tile.
// clang-format off: the tests edit this text.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t kTile = 128;

class Stream {
 public:
  __aicore__ void Init(GM_ADDR x, GM_ADDR y, int32_t total, int32_t share) {
    const int32_t start = GetBlockIdx() * share;
    length_ = total - start < share ? total - start : share;
    x_.SetGlobalBuffer((__gm__ float*)x + start, length_);  // @x-share
    y_.SetGlobalBuffer((__gm__ float*)y + start, length_);  // @y-share
    pipe_.InitBuffer(in_, 2, kTile * sizeof(float));  // @in-buffers
    pipe_.InitBuffer(out_, 2, kTile * sizeof(float));  // @out-buffers
    scale_ = 3.0F;
  }

  __aicore__ void Process() {
    for (int32_t offset = 0; offset < length_; offset += kTile) {  // @loop
      const int32_t count = length_ - offset < kTile ? length_ - offset : kTile;
      CopyIn(offset, count);
      Compute(count);
      CopyOut(offset, count);
    }
  }

 private:
  __aicore__ static DataCopyExtParams Row(int32_t count) { return DataCopyExtParams(1, count * 4, 0, 0, 0); }

  __aicore__ void CopyIn(int32_t offset, int32_t count) {
    LocalTensor<float> raw = in_.AllocTensor<float>();  // @alloc
    DataCopyPad(raw, x_[offset], Row(count), {false, 0, 0, 0});  // @load
    in_.EnQue(raw);  // @enqueue
    x_tile_ = raw;
  }

  __aicore__ void Compute(int32_t count) {
    x_tile_ = in_.DeQue<float>();  // @dequeue
    LocalTensor<float> y = out_.AllocTensor<float>();
    Muls(y, x_tile_, scale_, count);  // @scale
    Adds(y, y, 1.0F, count);  // @shift
    in_.FreeTensor(x_tile_);  // @free
    out_.EnQue(y);
  }

  __aicore__ void CopyOut(int32_t offset, int32_t count) {
    LocalTensor<float> done = out_.DeQue<float>();  // @take-out
    DataCopyPad(y_[offset], done, Row(count));  // @store
    out_.FreeTensor(done);  // @free-out
  }

  TPipe pipe_;
  TQue<TPosition::VECIN, 1> in_;
  TQue<TPosition::VECOUT, 1> out_;
  GlobalTensor<float> x_, y_;
  LocalTensor<float> x_tile_;
  int32_t length_;
  float scale_;
};

extern "C" __global__ __aicore__ void stream(GM_ADDR x, GM_ADDR y, int32_t total, int32_t share) {
  Stream op;
  op.Init(x, y, total, share);
  op.Process();
}
