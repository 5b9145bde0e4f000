#pragma once

#include "kernel_operator.h"

// y[i] = factor * x[i], for the first `count` elements.
__aicore__ inline void scale_elements(GM_ADDR x, GM_ADDR y, uint32_t count, float factor) {
  AscendC::GlobalTensor<float> source;
  AscendC::GlobalTensor<float> target;
  source.SetGlobalBuffer((__gm__ float*)x, count);
  target.SetGlobalBuffer((__gm__ float*)y, count);
  AscendC::TPipe pipe;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> inputs;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> outputs;
  pipe.InitBuffer(inputs, 1, count * sizeof(float));
  pipe.InitBuffer(outputs, 1, count * sizeof(float));

  AscendC::LocalTensor<float> in = inputs.AllocTensor<float>();
  AscendC::DataCopy(in, source, count);
  inputs.EnQue(in);
  in = inputs.DeQue<float>();
  AscendC::LocalTensor<float> out = outputs.AllocTensor<float>();
  AscendC::Muls(out, in, factor, count);
  outputs.EnQue(out);
  inputs.FreeTensor(in);
  out = outputs.DeQue<float>();
  AscendC::DataCopy(target, out, count);
  outputs.FreeTensor(out);
}
