// Kernels in the manner of template libraries, which lay out the memories themselves.
#define __aicore__ [aicore]
#include "kernel_operator.h"

using namespace AscendC;

template <typename T>
__aicore__ inline LocalTensor<T> at(TPosition where, uint32_t address, uint32_t count) {
  LocalTensor<T> tensor;
  tensor.InitBuffer(address, count);
  tensor.address_.logicPos = static_cast<uint8_t>(where);
  return tensor;
}

template <typename T>
__aicore__ inline GlobalTensor<T> global(GM_ADDR data) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer((__gm__ T*)data);
  return tensor;
}

extern "C" __global__ __vector__ void sum_rows(GM_ADDR x, GM_ADDR sums, GM_ADDR facts) {
  const LocalTensor<float> rows = at<float>(TPosition::VECIN, 1024, 8 * 64);
  LocalTensor<float> same, results;
  same.address_.logicPos = rows.address_.logicPos;
  same.address_.bufferAddr = rows.address_.bufferAddr;
  results.SetAddr(at<uint8_t>(TPosition::VECOUT, 64, 32).address_);
  DataCopy(rows, global<float>(x), 8 * 64);
  SetFlag<HardEvent::MTE2_V>(0);
  WaitFlag<HardEvent::MTE2_V>(0);
  RepeatReduceSum(results, same, 8, 60, 0, 1, 1, 8);
  SetFlag<HardEvent::V_MTE3>(0);
  WaitFlag<HardEvent::V_MTE3>(0);
  DataCopy(global<float>(sums), results, 8);
  const int64_t found[] = {rows[8].address_.bufferAddr, results.GetSize(), sizeof(__bf16), clz(255)};
  for (int aicore = 0; aicore < 4; ++aicore) ((__gm__ int64_t*)facts)[aicore] = found[aicore];
}

extern "C" __global__ __cube__ void square(GM_ADDR x, GM_ADDR y, bool places_sums) {
  const LocalTensor<half> left = at<half>(TPosition::A2, 512, 256), right = at<half>(TPosition::B2, 0, 256);
  LocalTensor<float> sums;
  if (places_sums) sums = at<float>(TPosition::CO1, 1024, 256);
  LoadData(left, global<half>(x), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
  LoadData(right, global<half>(x), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
  PipeBarrier<PIPE_ALL>();
  Mmad(sums, left, right, MmadParams(16, 16, 16, 0, false, true));
  PipeBarrier<PIPE_ALL>();
  Fixpipe(global<float>(y), sums, FixpipeParamsV220(16, 16, 16, 16, false));
}
