#include "kernel_operator.h"

using namespace AscendC;

// Dynamically initialised, which the code for cube cores must see too.
int32_t Seven() { return 7; }
static const int32_t kSeven = Seven();

// Each core fills a cache line of its own: the cube cores' lines come after those of eight vector cores.
__aicore__ inline void Introduce(GM_ADDR out) {
  int32_t slot = GetBlockIdx();
  if constexpr (g_coreType == AIC) slot += 8;
  int32_t macro = 0;
#ifdef __DAV_C220_CUBE__
  macro += 1;
#endif
#ifdef __DAV_C220_VEC__
  macro += 2;
#endif
  const int64_t facts[] = {kSeven, macro, block_idx, GetSubBlockIdx(), GetTaskRation(), GetBlockNum()};
  for (int i = 0; i < 6; ++i) ((__gm__ int32_t*)out)[16 * slot + i] = facts[i];
}

__global__ __cube__ void cube(GM_ADDR out) { Introduce(out); }
__global__ __vector__ void vector(GM_ADDR out) { Introduce(out); }
__global__ __mix__(1, 1) void mix_1_1(GM_ADDR out) { Introduce(out); }
static __global__ __mix__(1, 2) void mix_1_2(GM_ADDR out) { Introduce(out); }
__global__ __aicore__ void plain(GM_ADDR out) { Introduce(out); }

__global__ __aicore__ void by_default(GM_ADDR out) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_0);
  KERNEL_TASK_TYPE(1, KERNEL_TYPE_AIV_ONLY);
  Introduce(out);
}

__global__ __aicore__ void by_key(GM_ADDR out) {
  KERNEL_TASK_TYPE(0, KERNEL_TYPE_MIX_AIC_1_1);
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  Introduce(out);
}

template <typename T>
class OnCube {
 public:
  __aicore__ inline void Process(GM_ADDR out);
};

template <typename T>
__aicore__ inline void OnCube<T>::Process(GM_ADDR out) {
#ifdef __DAV_C220_CUBE__
  LocalTensor<T> left(TPosition::A2, 0, 256), right(TPosition::B2, 0, 256);
  LocalTensor<float> sums(TPosition::CO1, 0, 256);
#endif
  Introduce(out);
}

__global__ __aicore__ void inferred(GM_ADDR out) { OnCube<half>().Process(out); }

// Both vector cores double a row, their cube core passes the pair through L1, and all cores meet.
__global__ __mix__(1, 2) void relay(GM_ADDR x, GM_ADDR middle, GM_ADDR y) {
  GlobalTensor<float> in, between, out;
  in.SetGlobalBuffer((__gm__ float*)x);
  between.SetGlobalBuffer((__gm__ float*)middle);
  out.SetGlobalBuffer((__gm__ float*)y);
  LocalTensor<float> row(TPosition::VECCALC, 0, 64), pair(TPosition::A1, 0, 128);
  // No branch: a cube core passes over these.
  DataCopy(row, in[64 * GetBlockIdx()], 64);
  SetFlag<HardEvent::MTE2_V>(0);
  WaitFlag<HardEvent::MTE2_V>(0);
  Muls(row, row, 2.0F, 64);
  SetFlag<HardEvent::V_MTE3>(0);
  WaitFlag<HardEvent::V_MTE3>(0);
  DataCopy(between[64 * GetBlockIdx()], row, 64);
  if ASCEND_IS_AIV {
    CrossCoreSetFlag<2, PIPE_MTE3>(3);
  } else {
    CrossCoreWaitFlag(3);
  }
  // And a vector core over these.
  DataCopy(pair, between[128 * GetBlockIdx()], 128);
  SetFlag<HardEvent::MTE2_MTE3>(0);
  WaitFlag<HardEvent::MTE2_MTE3>(0);
  DataCopy(out[128 * GetBlockIdx()], pair, 128);
  SyncAll<false>();
  if (g_coreType == AIV && GetBlockIdx() == 0) {
    DataCopy(row, out[128 * GetBlockNum() - 64], 64);
    SetFlag<HardEvent::MTE2_MTE3>(0);
    WaitFlag<HardEvent::MTE2_MTE3>(0);
    DataCopy(between, row, 64);
  }
}
