// The choices that both a kernel and its host's tiling helpers are told.
#pragma once

#include <cstdint>

#include "tileprobe/data_format.h"

namespace AscendC {

enum class ReducePattern : uint32_t { AR, RA, R, ARA, ARAR, ARARA, ARARAR, RAR, RARA, RARAR };

enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };

enum class SortType { RADIX_SORT, MERGE_SORT };

struct SortConfig {
  SortType type = SortType::RADIX_SORT;
  bool isDescend = false;
  bool hasSrcIndex = false;
  bool hasDstIndex = false;
};

struct TransDataConfig {
  DataFormat srcFormat;
  DataFormat dstFormat;
};

}  // namespace AscendC
