#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 64;
constexpr uint32_t ROWS_PER_TILE = 8;

// A row is padded to one repeat in UB, so that one instruction handles a whole tile.
extern "C" __global__ __aicore__ void softmax_grad(GM_ADDR dy, GM_ADDR y, GM_ADDR dx, uint32_t rows, uint32_t cols) {
  GlobalTensor<float> dyGm, yGm, dxGm;
  dyGm.SetGlobalBuffer((__gm__ float*)dy);
  yGm.SetGlobalBuffer((__gm__ float*)y);
  dxGm.SetGlobalBuffer((__gm__ float*)dx);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> dyQueue, yQueue;
  TQue<TPosition::VECOUT, 1> dxQueue;
  TBuf<TPosition::VECCALC> productBuf, dotBuf, spreadBuf;
  pipe.InitBuffer(dyQueue, 1, ROWS_PER_TILE * TILE * sizeof(float));
  pipe.InitBuffer(yQueue, 1, ROWS_PER_TILE * TILE * sizeof(float));
  pipe.InitBuffer(dxQueue, 1, ROWS_PER_TILE * TILE * sizeof(float));
  pipe.InitBuffer(productBuf, ROWS_PER_TILE * TILE * sizeof(float));
  pipe.InitBuffer(dotBuf, ROWS_PER_TILE * sizeof(float));
  pipe.InitBuffer(spreadBuf, ROWS_PER_TILE * 32);
  LocalTensor<float> product = productBuf.Get<float>();
  LocalTensor<float> dot = dotBuf.Get<float>();
  LocalTensor<float> spread = spreadBuf.Get<float>();

  uint32_t tiles = (rows + ROWS_PER_TILE - 1) / ROWS_PER_TILE;
  uint32_t gap = (TILE - cols) / 8;
  for (uint32_t tile = GetBlockIdx(); tile < tiles; tile += GetBlockNum()) {
    uint32_t first = tile * ROWS_PER_TILE;
    uint16_t live = rows - first < ROWS_PER_TILE ? rows - first : ROWS_PER_TILE;
    uint32_t offset = first * cols;
    LocalTensor<float> dyLocal = dyQueue.AllocTensor<float>();
    LocalTensor<float> yLocal = yQueue.AllocTensor<float>();
    DataCopyExtParams inParams{live, static_cast<uint32_t>(cols * sizeof(float)), 0, gap, 0};
    DataCopyPad(dyLocal, dyGm[offset], inParams, DataCopyPadExtParams<float>{false, 0, 0, 0});
    DataCopyPad(yLocal, yGm[offset], inParams, DataCopyPadExtParams<float>{false, 0, 0, 0});
    dyQueue.EnQue(dyLocal);
    yQueue.EnQue(yLocal);
    dyLocal = dyQueue.DeQue<float>();
    yLocal = yQueue.DeQue<float>();
    LocalTensor<float> dxLocal = dxQueue.AllocTensor<float>();
    Mul(product, dyLocal, yLocal, cols, live, {1, 1, 1, 8, 8, 8});
    WholeReduceSum(dot, product, cols, live, 1, 1, 8);
    Brcb(spread, dot, 1, {1, 8});
    Sub(product, dyLocal, spread, cols, live, {1, 1, 0, 8, 8, 1});
    Mul(dxLocal, product, yLocal, cols, live, {1, 1, 1, 8, 8, 8});
    dyQueue.FreeTensor(dyLocal);
    yQueue.FreeTensor(yLocal);
    dxQueue.EnQue(dxLocal);
    dxLocal = dxQueue.DeQue<float>();
    DataCopyExtParams outParams{live, static_cast<uint32_t>(cols * sizeof(float)), gap, 0, 0};
    DataCopyPad(dxGm[offset], dxLocal, outParams);
    dxQueue.FreeTensor(dxLocal);
  }
}
