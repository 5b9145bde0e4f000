#include "kernel_operator.h"

using namespace AscendC;

struct RectifyTiling {
  uint32_t count;
  uint64_t place;  // Of the mask in UB, after four bytes of padding.
  uint32_t is_off;
};

// y = erf(x) where x > 0, and else 0, by way of the workspace.
template <typename T, void (*kCurve)(const LocalTensor<T>&, const LocalTensor<T>&, uint32_t)>
__global__ __aicore__ void rectify(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(RectifyTiling, plan, tiling);
  if (plan.is_off) return;
  GlobalTensor<T> input, staged, output;
  input.SetGlobalBuffer((__gm__ T*)x);
  staged.SetGlobalBuffer((__gm__ T*)GetUserWorkspace(workspace));
  output.SetGlobalBuffer((__gm__ T*)y);
  TPipe pipe;
  TBuf<> all;
  pipe.InitBuffer(all, 188 * 1024);
  const LocalTensor<T> tile = all.Get<T>(), curved = tile[plan.count];
  const LocalTensor<uint8_t> mask = all.Get<uint8_t>()[plan.place];
  const struct DataCopyPadParams padding = {false, 0, 0, 0};
  DataCopyPad(tile, input, DataCopyParams{1, static_cast<uint16_t>(plan.count * sizeof(T)), 0, 0}, padding);
  PipeBarrier<PIPE_ALL>();
  CompareScalar(mask, tile, T(0), CMPMODE::GT, plan.count);
  Select(curved, mask, tile, T(0), SELMODE::VSEL_TENSOR_SCALAR_MODE, plan.count);
  PipeBarrier<PIPE_ALL>();
  DataCopy(staged, curved, plan.count);
  PipeBarrier<PIPE_ALL>();
  DataCopy(tile, staged, plan.count);
  PipeBarrier<PIPE_ALL>();
  kCurve(curved, tile, plan.count);
  PipeBarrier<PIPE_ALL>();
  DataCopy(output, curved, plan.count);
}
