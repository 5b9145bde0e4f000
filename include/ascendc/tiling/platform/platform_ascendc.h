// The chip as tiling functions see it.
#pragma once

#include "platform/soc_spec.h"
#include "tileprobe/platform.h"

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND950,
  ASCEND910_55,
  ASCEND910_95 = ASCEND950,
  ASCEND310 = 9,
  ASCEND610,
  ASCEND610Lite,
  ASCEND910_93,
  KIRINX90 = 20,
  KIRIN9030,
  RESERVED_VERSION = 99999,
};

class PlatformAscendC {
 public:
  /// Null stands for the simulated chip.
  explicit PlatformAscendC(fe::PlatFormInfos* platform) {
    if (platform != nullptr) platform_ = *platform;
  }

  uint32_t GetCoreNum() const { return platform_.GetCoreNum(); }
  uint32_t GetCoreNumAic() const { return cores("cube_core_cnt"); }
  uint32_t GetCoreNumAiv() const { return cores("vector_core_cnt"); }
  uint32_t GetCoreNumVector() const { return 0; }
  uint32_t GetVecRegLen() const { return 0; }

  /// How many groups of a cube core and its vector cores work through `slices`.
  uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    const uint32_t group = cube_cores == 0 || vector_cores < cube_cores ? 1 : vector_cores / cube_cores;
    return (slices + group - 1) / group;
  }
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    return CalcTschNumBlocks(slices, cube_cores, vector_cores);
  }

  uint32_t GetLibApiWorkSpaceSize() const { return 16U << 20; }
  uint32_t GetResCubeGroupWorkSpaceSize() const { return 1U << 20; }
  uint32_t GetResGroupBarrierWorkSpaceSize() const { return 1U << 20; }

  void GetCoreMemSize(CoreMemType type, uint64_t& bytes) const {
    platform_.GetLocalMemSize(static_cast<fe::LocalMemType>(type), bytes);
    if (type == CoreMemType::UB) bytes -= reserved_;
  }
  void GetCoreMemBw(CoreMemType type, uint64_t& bytes_per_cycle) const {
    platform_.GetLocalMemBw(static_cast<fe::LocalMemType>(type), bytes_per_cycle);
  }
  void ReserveLocalMemory(ReservedSize size) { reserved_ = 8192U << static_cast<int>(size); }

  /// The vendor's reference gives the same value for A2 and A3.
  SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }
  NpuArch GetCurNpuArch() const { return NpuArch::DAV_2201; }

 private:
  uint32_t cores(const char* key) const { return static_cast<uint32_t>(platform_.number("SoCInfo", key)); }

  fe::PlatFormInfos platform_;
  uint32_t reserved_ = 0;
};

class PlatformAscendCManager {
 public:
  /// A chip's name is passed over, so that host and kernel agree on the one that `--soc` chose.
  static PlatformAscendC* GetInstance(const char* /*soc*/ = nullptr) {
    static PlatformAscendC platform(nullptr);
    return &platform;
  }
};

}  // namespace platform_ascendc
