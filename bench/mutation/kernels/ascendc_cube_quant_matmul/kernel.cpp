#include "lib/matmul_intf.h"

using namespace AscendC;

constexpr uint32_t BAND = 16;
constexpr uint32_t WIDTH = 64;
constexpr float SLOPE = 0.2f;
using Bytes = MatmulType<TPosition::GM, CubeFormat::ND, int8_t, true>;
using Sums = MatmulType<TPosition::VECIN, CubeFormat::ND, int32_t>;

// y = leaky_relu((x @ w) * scale), band by band. The sums come into UB.
extern "C" __global__ __aicore__ void quant_matmul(GM_ADDR x, GM_ADDR w, GM_ADDR scale, GM_ADDR y, uint32_t rows,
                                                   uint32_t depth) {
  GlobalTensor<int8_t> xGm, wGm;
  GlobalTensor<float> scaleGm;
  GlobalTensor<half> yGm;
  xGm.SetGlobalBuffer((__gm__ int8_t*)x);
  wGm.SetGlobalBuffer((__gm__ int8_t*)w);
  scaleGm.SetGlobalBuffer((__gm__ float*)scale);
  yGm.SetGlobalBuffer((__gm__ half*)y);
  TCubeTiling plan;
  plan.M = rows, plan.N = WIDTH, plan.Ka = plan.Kb = depth;
  plan.singleCoreM = BAND, plan.singleCoreN = WIDTH, plan.singleCoreK = depth;
  plan.baseM = BAND, plan.baseN = WIDTH, plan.baseK = 32;
  TPipe pipe;
  Matmul<Bytes, Bytes, Sums> mm;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &plan);
  TQue<TPosition::VECIN, 1> scaleQueue;
  TQue<TPosition::VECOUT, 2> yQueue;
  TBuf<TPosition::VECCALC> sumsBuf, realBuf, tmpBuf;
  pipe.InitBuffer(scaleQueue, 1, WIDTH * sizeof(float));
  pipe.InitBuffer(yQueue, 2, BAND * WIDTH * sizeof(half));
  pipe.InitBuffer(sumsBuf, BAND * WIDTH * sizeof(int32_t));
  pipe.InitBuffer(realBuf, BAND * WIDTH * sizeof(float));
  pipe.InitBuffer(tmpBuf, BAND * WIDTH * sizeof(float));
  LocalTensor<int32_t> sums = sumsBuf.Get<int32_t>();
  LocalTensor<float> real = realBuf.Get<float>();
  LocalTensor<float> tmp = tmpBuf.Get<float>();
  LocalTensor<float> scaleLocal = scaleQueue.AllocTensor<float>();
  DataCopy(scaleLocal, scaleGm, WIDTH);
  scaleQueue.EnQue(scaleLocal);
  scaleLocal = scaleQueue.DeQue<float>();

  for (uint32_t row = GetBlockIdx() * BAND; row < rows; row += 2 * GetBlockNum() * BAND) {
    uint32_t live = rows - row < BAND ? rows - row : BAND;
    uint32_t count = live * WIDTH;
    mm.SetTail(live, WIDTH);
    mm.SetTensorA(xGm[row * depth]);
    mm.SetTensorB(wGm);
    mm.Iterate();
    mm.GetTensorC(sums, 0, true);
    Cast(real, sums, RoundMode::CAST_NONE, count);
    for (uint32_t i = 0; i < live; ++i) {
      Mul(real[i * WIDTH], real[i * WIDTH], scaleLocal, WIDTH);
    }
    Muls(tmp, real, SLOPE, count);
    Max(real, real, tmp, count);
    LocalTensor<half> yLocal = yQueue.AllocTensor<half>();
    Cast(yLocal, real, RoundMode::CAST_RINT, count);
    yQueue.EnQue(yLocal);
    yLocal = yQueue.DeQue<half>();
    DataCopy(yGm[row * WIDTH], yLocal, count);
    yQueue.FreeTensor(yLocal);
  }
  scaleQueue.FreeTensor(scaleLocal);
  mm.End();
}
