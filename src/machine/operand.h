#pragma once

#include <cstddef>
#include <cstdint>

#include "numeric/dtype.h"
#include "trace/site.h"

namespace tileprobe {

using BufferId = std::uint32_t;
inline constexpr BufferId kNoBuffer = 0;
/// Handed out by a call that failed, so that the kernel can go on without further complaints.
inline constexpr BufferId kVoidBuffer = 1;

/// Elements in a core's UB, and the buffer that they belong to.
struct Local {
  std::int64_t address = 0;
  BufferId buffer = kNoBuffer;
  DType dtype = DType::u8;
};

/// Elements in GM, and the share of a tensor that the kernel declared around them.
struct Global {
  std::byte* address = nullptr;
  std::byte* share = nullptr;
  std::uint64_t share_bytes = 0;  ///< 0 if no size was declared.
  Site share_site = kNoSite;
  DType dtype = DType::u8;
};

inline std::int64_t byte_size(DType dtype, std::int64_t count = 1) { return (count * bits(dtype) + 7) / 8; }
inline std::int64_t element_count(DType dtype, std::int64_t bytes) { return bytes * 8 / bits(dtype); }

}  // namespace tileprobe
