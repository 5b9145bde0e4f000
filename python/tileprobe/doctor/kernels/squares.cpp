#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kShare = 64;

extern "C" __global__ __aicore__ void squares(GM_ADDR x, GM_ADDR y) {
  GlobalTensor<float> source, target;
  source.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * kShare, kShare);
  target.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * kShare, kShare);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  pipe.InitBuffer(in, 1, kShare * sizeof(float));
  pipe.InitBuffer(out, 1, kShare * sizeof(float));

  LocalTensor<float> values = in.AllocTensor<float>();
  DataCopy(values, source, kShare);
  in.EnQue(values);
  values = in.DeQue<float>();
  LocalTensor<float> results = out.AllocTensor<float>();
  Mul(results, values, values, kShare);
  in.FreeTensor(values);
  out.EnQue(results);
  results = out.DeQue<float>();
  DataCopy(target, results, kShare);
  out.FreeTensor(results);
}
