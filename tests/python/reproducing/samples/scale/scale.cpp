#include "copies.h"

// The fault: a tail is rounded down to whole blocks of 32 bytes.
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, uint32_t count, float factor) {
  AscendC::GlobalTensor<float> in, out;
  in.SetGlobalBuffer((__gm__ float*)x, count);
  out.SetGlobalBuffer((__gm__ float*)y, count);
  AscendC::TPipe pipe;
  AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, kTile * sizeof(float));
  AscendC::LocalTensor<float> tile = buffer.Get<float>();
  for (uint32_t at = AscendC::GetBlockIdx() * kTile; at < count; at += AscendC::GetBlockNum() * kTile) {
    const uint32_t length = count - at < kTile ? count - at : kTile;
    AscendC::DataCopyPad(tile, in[at], {1, uint32_t(length * sizeof(float)), 0, 0, 0}, {false, 0, 0, 0.0f});
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::Muls(tile, tile, factor, length);
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(out[at], tile, length);  // at fault
    AscendC::PipeBarrier<PIPE_ALL>();
  }
}
