#include "lib/matmul_intf.h"

using namespace AscendC;

constexpr uint32_t SHARE_M = 32;
constexpr uint32_t SHARE_N = 48;
using Rows = MatmulType<TPosition::GM, CubeFormat::ND, half, true>;
using Sums = MatmulType<TPosition::GM, CubeFormat::ND, float>;

// y = x @ w^T + bias. Each core takes one block of y.
extern "C" __global__ __aicore__ void linear(GM_ADDR x, GM_ADDR w, GM_ADDR bias, GM_ADDR y, uint32_t rows,
                                             uint32_t cols, uint32_t depth) {
  GlobalTensor<half> xGm, wGm;
  GlobalTensor<float> biasGm, yGm;
  xGm.SetGlobalBuffer((__gm__ half*)x);
  wGm.SetGlobalBuffer((__gm__ half*)w);
  biasGm.SetGlobalBuffer((__gm__ float*)bias);
  yGm.SetGlobalBuffer((__gm__ float*)y);
  TCubeTiling plan;
  plan.M = rows, plan.N = cols, plan.Ka = plan.Kb = depth;
  plan.singleCoreM = SHARE_M, plan.singleCoreN = SHARE_N, plan.singleCoreK = depth;
  plan.baseM = 16, plan.baseN = 16, plan.baseK = 32, plan.isBias = 1;
  TPipe pipe;
  Matmul<Rows, Rows, Sums, Sums> mm;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &plan);

  uint32_t across = (cols + SHARE_N - 1) / SHARE_N;
  uint32_t row = GetBlockIdx() / across * SHARE_M;
  uint32_t column = GetBlockIdx() % across * SHARE_N;
  uint32_t liveRows = rows - row < SHARE_M ? rows - row : SHARE_M;
  uint32_t liveCols = cols - column < SHARE_N ? cols - column : SHARE_N;
  uint32_t target = row * cols + column;
  mm.SetTail(liveRows, liveCols);
  mm.SetTensorA(xGm[row * depth]);
  mm.SetTensorB(wGm[column * depth], true);
  mm.SetBias(biasGm[column]);
  mm.IterateAll(yGm[target]);
  mm.End();
}
