// Each core takes one row. The rows are added atomically, and after a barrier each core gives row / total.
// clang-format off: the tests edit this text.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kWidth = 64;

extern "C" __global__ __aicore__ void shares(GM_ADDR x, GM_ADDR total, GM_ADDR flags, GM_ADDR y) {
  GlobalTensor<float> source, sums, target;
  GlobalTensor<int32_t> ready;
  source.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * kWidth, kWidth);
  target.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * kWidth, kWidth);
  sums.SetGlobalBuffer((__gm__ float*)total, kWidth);
  ready.SetGlobalBuffer((__gm__ int32_t*)flags);
  LocalMemAllocator<> ub;
  const LocalTensor<float> row = ub.Alloc<float, kWidth>();
  const LocalTensor<float> all = ub.Alloc<float, kWidth>();

  DataCopy(row, source, kWidth);
  PipeBarrier<PIPE_ALL>();
  SetAtomicAdd<float>();  // @atomic
  DataCopy(sums, row, kWidth);  // @accumulate
  SetAtomicNone();
  SyncAll();  // @barrier
  DataCopy(all, sums, kWidth);  // @read-total
  PipeBarrier<PIPE_ALL>();
  Div(row, row, all, kWidth);  // @divide
  PipeBarrier<PIPE_ALL>();
  DataCopy(target, row, kWidth);  // @store
}
