// How a Matmul is cut into shares and blocks: what the host's tiling library gives, and the kernel's Matmul takes.
#pragma once

#include <stdint.h>

// In the order of their bytes, which users' own tiling data relies on.
// clang-format off
#define TILEPROBE_CUBE_TILING_FIELDS(F) \
  F(usedCoreNum) F(M) F(N) F(Ka) F(Kb) F(singleCoreM) F(singleCoreN) F(singleCoreK) F(baseM) F(baseN) F(baseK) \
  F(depthA1) F(depthB1) F(stepM) F(stepN) F(isBias) F(transLength) F(iterateOrder) \
  F(shareMode) F(shareL1Size) F(shareL0CSize) F(shareUbSize) F(batchM) F(batchN) F(singleBatchM) F(singleBatchN) \
  F(stepKa) F(stepKb) F(depthAL1CacheUB) F(depthBL1CacheUB) F(dbL0A) F(dbL0B) F(dbL0C) \
  F(ALayoutInfoB) F(ALayoutInfoS) F(ALayoutInfoN) F(ALayoutInfoG) F(ALayoutInfoD) \
  F(BLayoutInfoB) F(BLayoutInfoS) F(BLayoutInfoN) F(BLayoutInfoG) F(BLayoutInfoD) \
  F(CLayoutInfoB) F(CLayoutInfoS1) F(CLayoutInfoN) F(CLayoutInfoG) F(CLayoutInfoS2) F(BatchNum) F(mxTypePara)
// clang-format on

namespace AscendC::tiling {

struct TCubeTiling {
#define TILEPROBE_FIELD(name) int32_t name = 0;
  TILEPROBE_CUBE_TILING_FIELDS(TILEPROBE_FIELD)
#undef TILEPROBE_FIELD
};

}  // namespace AscendC::tiling

using TCubeTiling = AscendC::tiling::TCubeTiling;
