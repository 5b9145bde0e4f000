#include "kernel_operator.h"

using namespace AscendC;

constexpr uint16_t BAND = 32;
constexpr uint16_t WIDTH = 48;
constexpr uint16_t STEP = 32;
constexpr uint16_t FRACTAL = 256;

// y = x @ w. Each core takes a band of rows, and goes along k in steps.
extern "C" __global__ __cube__ void product(GM_ADDR x, GM_ADDR w, GM_ADDR y, uint16_t rows, uint16_t depth) {
  GlobalTensor<half> xGm, wGm;
  GlobalTensor<float> yGm;
  xGm.SetGlobalBuffer((__gm__ half*)x);
  wGm.SetGlobalBuffer((__gm__ half*)w);
  yGm.SetGlobalBuffer((__gm__ float*)y);
  TPipe pipe;
  TQue<TPosition::A1, 2> xQueue;
  TQue<TPosition::B1, 2> wQueue;
  TQue<TPosition::A2, 1> leftQueue;
  TQue<TPosition::B2, 1> rightQueue;
  TQue<TPosition::CO1, 1> yQueue;
  pipe.InitBuffer(xQueue, 2, BAND * STEP * sizeof(half));
  pipe.InitBuffer(wQueue, 2, STEP * WIDTH * sizeof(half));
  pipe.InitBuffer(leftQueue, 1, BAND * STEP * sizeof(half));
  pipe.InitBuffer(rightQueue, 1, STEP * WIDTH * sizeof(half));
  pipe.InitBuffer(yQueue, 1, BAND * WIDTH * sizeof(float));

  uint32_t row = GetBlockIdx() * BAND;
  uint16_t live = rows - row < BAND ? rows - row : BAND;
  uint32_t tiles = depth / STEP;
  LocalTensor<float> yLocal = yQueue.AllocTensor<float>();
  for (uint32_t tile = 0; tile < tiles; ++tile) {
    uint32_t k = tile * STEP;
    LocalTensor<half> xLocal = xQueue.AllocTensor<half>();
    LocalTensor<half> wLocal = wQueue.AllocTensor<half>();
    DataCopy(xLocal, xGm[row * depth + k], Nd2NzParams(1, live, STEP, 0, depth, BAND, 1, 0));
    DataCopy(wLocal, wGm[k * WIDTH], Nd2NzParams(1, STEP, WIDTH, 0, WIDTH, STEP, 1, 0));
    xQueue.EnQue(xLocal);
    wQueue.EnQue(wLocal);
    xLocal = xQueue.DeQue<half>();
    wLocal = wQueue.DeQue<half>();
    LocalTensor<half> left = leftQueue.AllocTensor<half>();
    LocalTensor<half> right = rightQueue.AllocTensor<half>();
    for (uint16_t i = 0; i < 2; ++i) {
      LoadData(left[i * 2 * FRACTAL], xLocal, LoadData2DParams(i, 2, 2, 0, 0, false, 0));
      LoadData(right[i * 3 * FRACTAL], wLocal, LoadData2DParams(i, 3, 2, 0, 0, true, 0));
    }
    leftQueue.EnQue(left);
    rightQueue.EnQue(right);
    xQueue.FreeTensor(xLocal);
    wQueue.FreeTensor(wLocal);
    left = leftQueue.DeQue<half>();
    right = rightQueue.DeQue<half>();
    Mmad(yLocal, left, right, MmadParams(live, WIDTH, STEP, 0, false, tile == 0));
    PipeBarrier<PIPE_M>();
    leftQueue.FreeTensor(left);
    rightQueue.FreeTensor(right);
  }
  yQueue.EnQue(yLocal);
  yLocal = yQueue.DeQue<float>();
  Fixpipe(yGm[row * WIDTH], yLocal, FixpipeParamsV220(WIDTH, live, BAND, WIDTH, false));
  yQueue.FreeTensor(yLocal);
}
