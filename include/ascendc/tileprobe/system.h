// Where a core is, its control registers, and its scalar cache.
#pragma once

#include "tileprobe/tensors.h"

namespace AscendC {
/// FLOAT governs results in the 16-bit floats, and CAST governs casts to integers.
enum class SaturationMode : uint8_t { FLOAT, CAST };
}  // namespace AscendC

namespace tileprobe {
constexpr abi::Register saturation_register(AscendC::SaturationMode mode) {
  return mode == AscendC::SaturationMode::FLOAT ? abi::Register::saturates : abi::Register::cast_saturates;
}
}  // namespace tileprobe

TILEPROBE_API uint8_t* tileprobe_system_workspace();
inline uint8_t* GetSysWorkSpacePtr() { return tileprobe_system_workspace(); }

namespace AscendC {

constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

inline int64_t GetBlockIdx() { return block_idx * tileprobe_sub_block_num + tileprobe_sub_block_idx; }
inline int64_t GetBlockNum() { return block_num; }
inline int64_t GetSubBlockIdx() { return tileprobe_sub_block_idx; }
inline int64_t GetSubBlockNum() { return tileprobe_sub_block_num; }
inline int64_t GetTaskRatio() { return tileprobe_sub_block_num; }
inline int64_t GetTaskRation() { return tileprobe_sub_block_num; }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

/// Counts instructions. It only grows; it says nothing about time on hardware.
inline int64_t GetSystemCycle() {
  return static_cast<int64_t>(tileprobe::abi::tileprobe_get_register(tileprobe::abi::Register::cycle));
}

/// Every core starts with its registers reset.
inline void InitSocState() {}

inline uint8_t* GetUserWorkspace(uint8_t* workspace) {
#ifdef ASCENDC_CPU_DEBUG
  return workspace;  // The vendor's CPU mode keeps nothing there, and its tests allocate no room for that.
#else
  constexpr uint64_t kSystemBytes = 16ULL << 20;
  return workspace + kSystemBytes;
#endif
}

inline void SetSysWorkspace(uint8_t* /*workspace*/) {}
inline void SetSysWorkSpace(uint8_t* /*workspace*/) {}
inline void SetSysWorkspaceForce(uint8_t* /*workspace*/) {}
using ::GetSysWorkSpacePtr;

template <SaturationMode kMode = SaturationMode::FLOAT>
void SetSaturationFlag(bool saturates) {
  tileprobe::abi::tileprobe_set_register("SetSaturationFlag", tileprobe::saturation_register(kMode), saturates, 0);
}

template <SaturationMode kMode = SaturationMode::FLOAT>
bool GetSaturationFlag() {
  return tileprobe::abi::tileprobe_get_register(tileprobe::saturation_register(kMode)) != 0;
}

/// Bit 48 is the only one on this chip; it is 0 for saturation.
template <int8_t kFirstBit, int8_t kLastBit>
void SetCtrlSpr(int64_t value) {
  if (kFirstBit != 48 || kLastBit != 48) tileprobe::abi::tileprobe_unsupported("SetCtrlSpr on a bit other than 48");
  SetSaturationFlag(value == 0);
}

template <int8_t kFirstBit, int8_t kLastBit>
int64_t GetCtrlSpr() {
  if (kFirstBit != 48 || kLastBit != 48) tileprobe::abi::tileprobe_unsupported("GetCtrlSpr on a bit other than 48");
  return GetSaturationFlag() ? 0 : 1;
}

template <int8_t kFirstBit, int8_t kLastBit>
void ResetCtrlSpr() {
  SetCtrlSpr<kFirstBit, kLastBit>(1);
}

enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename T, CacheLine kExtent, DcciDst kTarget = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
  tileprobe::abi::tileprobe_drop_cache(kExtent == CacheLine::SINGLE_CACHE_LINE ? tensor.place.address : nullptr);
}

template <typename T>
T ReadGmByPassDCache(T* address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(address);
  return tileprobe::value_of_bits<T>(tileprobe::abi::tileprobe_get_global("ReadGmByPassDCache", tensor.place, false));
}

template <typename T>
void WriteGmByPassDCache(T* address, tileprobe::Exactly<T> value) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(address);
  tileprobe::abi::tileprobe_set_global("WriteGmByPassDCache", tensor.place, tileprobe::bits_of_value(value), false);
}

// Hints that change no value.
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>& /*tensor*/, T /*offset*/) {}
inline void ICachePreLoad(int64_t /*length*/) {}
#define PRELOAD(length) ::AscendC::ICachePreLoad(length)
// These let one kernel overlap the next, and here each has ended before the next starts.
inline void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

}  // namespace AscendC

// A macro, so that a source which never asks has the same text for both kinds of core, and is compiled only once.
constexpr int32_t tileprobe_cube_core = AscendC::AIC;
constexpr int32_t tileprobe_vector_core = AscendC::AIV;
#ifdef TILEPROBE_FOR_CUBES
#define g_coreType tileprobe_cube_core
#else
#define g_coreType tileprobe_vector_core
#endif
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV

#define PRELOAD(length) ::AscendC::ICachePreLoad(length)
