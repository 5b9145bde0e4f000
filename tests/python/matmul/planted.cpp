// One Matmul kernel, with one mistake for each value of `mistake`. 0 has none.
#include "lib/matmul_intf.h"

using namespace AscendC;

constexpr int kM = 80, kN = 96, kShareM = 48, kShareN = 48;
using Factor = MatmulType<TPosition::GM, CubeFormat::ND, half, true>;
using Result = MatmulType<TPosition::GM, CubeFormat::ND, float>;

extern "C" __global__ __aicore__ void planted(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, int depth, int mistake) {
  TCubeTiling tiling;
  tiling.M = kM, tiling.N = kN, tiling.Ka = tiling.Kb = tiling.singleCoreK = depth;
  tiling.singleCoreM = kShareM, tiling.singleCoreN = kShareN;
  tiling.baseM = tiling.baseN = tiling.baseK = 16;
  tiling.isBias = 1;
  TPipe pipe;
  Matmul<Factor, Factor, Result> mm;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);

  GlobalTensor<half> a_gm, b_gm;
  GlobalTensor<float> bias_gm, c_gm;
  a_gm.SetGlobalBuffer((__gm__ half*)a);
  b_gm.SetGlobalBuffer((__gm__ half*)b);
  bias_gm.SetGlobalBuffer((__gm__ float*)bias);
  c_gm.SetGlobalBuffer((__gm__ float*)c);
  const int row = GetBlockIdx() % 2 * kShareM, column = GetBlockIdx() / 2 * kShareN;
  const int rows = row == 0 ? kShareM : kM - row;

  if (mistake == 1) {
    mm.SetTail(kShareM, kShareN);  // @long-tail
  } else if (mistake == 2) {
    mm.SetTail(row == 0 ? rows : rows - 16, kShareN);  // @short-tail
  } else if (mistake == 3) {
    mm.SetTail(rows, kShareN - 8);  // @narrow-tail
  } else if (mistake != 10) {
    mm.SetTail(rows, kShareN);
  }
  if (mistake == 4) {
    mm.SetTensorA(a_gm[row]);  // @offset-of-a
  } else {
    mm.SetTensorA(a_gm[row * depth]);
  }
  if (mistake == 5) {
    mm.SetTensorB(b_gm);  // @offset-of-b
  } else if (mistake == 6) {
    mm.SetTensorB(b_gm[column * depth], true);  // @transposed
  } else {
    mm.SetTensorB(b_gm[column]);
  }
  if (mistake == 7) {
    mm.SetBias(bias_gm);  // @offset-of-bias
  } else if (mistake != 8) {
    mm.SetBias(bias_gm[column]);
  }
  if (mistake == 8) {
    mm.IterateAll(c_gm[row * kN + column]);  // @no-bias
  } else if (mistake == 9) {
    mm.IterateAll(c_gm[row * kN]);  // @offset-of-c
  } else {
    mm.IterateAll(c_gm[row * kN + column]);  // @no-tail
  }
  mm.End();
}
