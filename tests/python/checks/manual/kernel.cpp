// y = half(|x| + x) with static tensors, flags written by hand, and no help from the compiler.
// clang-format off: the tests edit this text.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kTile = 256;

extern "C" __global__ __aicore__ void manual(GM_ADDR x, GM_ADDR y, uint32_t tiles) {
  GlobalTensor<float> source;
  GlobalTensor<half> target;
  source.SetGlobalBuffer((__gm__ float*)x);
  target.SetGlobalBuffer((__gm__ half*)y);
  LocalMemAllocator<> ub;
  const LocalTensor<float> in = ub.Alloc<float, kTile>();
  const LocalTensor<float> sum = ub.Alloc<float, 2 * kTile>();  // @sum-buffer
  const LocalTensor<half> out = ub.Alloc<half, kTile>();

  SetFlag<HardEvent::V_MTE2>(EVENT_ID0);  // @first-set
  for (uint32_t i = 0; i < tiles; ++i) {
    WaitFlag<HardEvent::V_MTE2>(EVENT_ID0);  // @wait-for-space
    DataCopy(in, source[i * kTile], kTile);  // @load
    SetFlag<HardEvent::MTE2_V>(EVENT_ID0);  // @loaded
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);  // @wait-for-data
    Abs(sum, in, 64, kTile / 64, {1, 1, 8, 8});  // @abs
    PipeBarrier<PIPE_V>();  // @barrier
    Add(sum, sum, in, kTile);  // @add
    SetFlag<HardEvent::V_MTE2>(EVENT_ID0);  // @used
    PipeBarrier<PIPE_V>();
    Cast(out, sum, RoundMode::CAST_RINT, kTile);  // @cast
    SetFlag<HardEvent::V_MTE3>(EVENT_ID1);
    WaitFlag<HardEvent::V_MTE3>(EVENT_ID1);
    DataCopy(target[i * kTile], out, kTile);  // @store
    SetFlag<HardEvent::MTE3_V>(EVENT_ID0);
    WaitFlag<HardEvent::MTE3_V>(EVENT_ID0);
  }
  WaitFlag<HardEvent::V_MTE2>(EVENT_ID0);  // @last-wait
}
