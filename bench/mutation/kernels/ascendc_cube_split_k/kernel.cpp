#include "lib/matmul_intf.h"

using namespace AscendC;

constexpr uint32_t SHARE = 48;
using Halves = MatmulType<TPosition::GM, CubeFormat::ND, half, true>;
using Sums = MatmulType<TPosition::GM, CubeFormat::ND, float>;

// The gradient of a weight, dw += dy^T @ x. Each core takes some of the tokens, and adds its product to dw.
extern "C" __global__ __cube__ void weight_grad(GM_ADDR dy, GM_ADDR x, GM_ADDR dw, uint32_t tokens, uint32_t outs,
                                                uint32_t ins) {
  GlobalTensor<half> dyGm, xGm;
  GlobalTensor<float> dwGm;
  dyGm.SetGlobalBuffer((__gm__ half*)dy);
  xGm.SetGlobalBuffer((__gm__ half*)x);
  dwGm.SetGlobalBuffer((__gm__ float*)dw);
  TCubeTiling plan;
  plan.M = outs, plan.N = ins, plan.Ka = plan.Kb = tokens;
  plan.singleCoreM = outs, plan.singleCoreN = ins, plan.singleCoreK = SHARE;
  plan.baseM = 16, plan.baseN = 32, plan.baseK = 16;
  MatmulImpl<Halves, Halves, Sums> mm;
  mm.Init(&plan);

  uint32_t first = GetBlockIdx() * SHARE;
  uint32_t live = tokens - first < SHARE ? tokens - first : SHARE;
  mm.SetSingleShape(outs, ins, live);
  mm.SetTensorA(dyGm[first * outs], true);
  mm.SetTensorB(xGm[first * ins]);
  mm.IterateAll(dwGm, 1);
  mm.End();
}
