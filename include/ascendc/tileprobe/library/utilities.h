// Constants and small helpers that the vendor's headers leave visible, and that published kernels use.
#pragma once

#include "tileprobe/lanes.h"
#include "tileprobe/sync.h"
#include "tileprobe/system.h"

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#endif
#ifndef unlikely
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

// On a device, the log does nothing.
#define KERNEL_LOG(...) static_cast<void>(0)

namespace AscendC {

constexpr int32_t HALF_FACTOR = 2;
constexpr int32_t K_MAX_DIM = 8;
constexpr uint8_t PAD_SIZE = 4;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1;
constexpr uint8_t DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint32_t ONE_BLK_FLOAT_NUM = B32_DATA_NUM_PER_BLOCK;
constexpr uint32_t ONE_BLK_HALF_NUM = B16_DATA_NUM_PER_BLOCK;
constexpr uint32_t ONE_REPEAT_FLOAT_SIZE = B32_DATA_NUM_PER_REPEAT;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = B16_DATA_NUM_PER_REPEAT;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;
constexpr uint32_t TMP_UB_SIZE = 8 * 1024;
constexpr uint32_t TMP_UB_OFFSET = TOTAL_UB_SIZE - TMP_UB_SIZE;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = TMP_UB_OFFSET;
constexpr uint32_t TOTAL_L0A_SIZE = 64 * 1024;
constexpr uint32_t TOTAL_L0B_SIZE = 64 * 1024;
constexpr uint32_t TOTAL_L0C_SIZE = 128 * 1024;
constexpr uint32_t TOTAL_L1_SIZE = 512 * 1024 - 256;
constexpr size_t RESERVED_WORKSPACE = 16 * 1024 * 1024;

/// Only sizes the vendor's bookkeeping, so a queue ignores it.
struct TQueConfig {
  bool nd2nz = false;
  bool nz2nd = false;
  bool scmBlockGroup = false;
  uint32_t bufferLen = 0;
  uint32_t bufferNumber = 0;
  uint32_t consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false;
  bool enableLoopQueue = false;
};

struct AscendCUtils {
  static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * ONE_BYTE_BIT_SIZE; }
  static constexpr int32_t GetC0Count(int32_t element_bytes) { return DEFAULT_C0_SIZE / element_bytes; }
  static void SetMaskCount() { AscendC::SetMaskCount(); }
  static void SetMaskNorm() { AscendC::SetMaskNorm(); }
  static void ResetMask() { AscendC::ResetMask(); }
  static void SetOverflow(uint64_t keeps_infinity) { SetSaturationFlag(keeps_infinity == 0); }

  template <typename T, bool kSetMask = true>
  static void SetMask(uint64_t high, uint64_t low) {
    if (kSetMask) SetVectorMask<T>(high, low);
  }

  template <typename T, bool kSetMask = true>
  static void SetMask(int32_t lanes) {
    if (kSetMask) SetVectorMask<T>(lanes);
  }
};

inline uint64_t GetShapeSize(const ShapeInfo& info) {
  uint64_t size = 1;
  for (int axis = 0; axis < info.shapeDim; ++axis) size *= info.shape[axis];
  return size;
}

template <typename T, typename Bits = uint64_t>
Bits GetScalarBitcodeValue(T value) {
  return tileprobe::value_of_bits<Bits>(tileprobe::bits_of_value(value));
}

// The older names of the flags between a cube core and its vector cores.
template <pipe_t kPipe>
void NotifyEvent(uint16_t id) {
  CrossCoreSetFlag<2, kPipe>(id);
}

template <pipe_t kPipe = PIPE_S>
void WaitEvent(uint16_t id) {
  CrossCoreWaitFlag<0, kPipe>(id);
}

enum class EngineType : int32_t { AIC = AscendC::AIC, AIV = AscendC::AIV };

template <EngineType kEngine, auto kFunction, typename... Arguments>
void Async(Arguments&&... arguments) {
  if constexpr (g_coreType == static_cast<int32_t>(kEngine)) kFunction(arguments...);
}

inline void GetArchVersion(uint32_t& version) { version = 0x220; }

// What only a profiler, a sanitizer or the runtime sees.
template <typename T>
void OOMCheckAddrRange(T* /*address*/, uint64_t /*bytes*/) {}
inline void SetSyncBaseAddr(uint64_t /*address*/) {}
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}
inline void PrintTimeStamp(uint32_t /*id*/) {}
inline int64_t GetICachePreloadStatus() { return 0; }

}  // namespace AscendC
