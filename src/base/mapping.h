#pragma once

#include <cstddef>
#include <memory>

namespace tileprobe {

/// If `owner` is that of a mapped file, takes up to `bytes` before `end` out of the process's resident memory. They
/// read the same afterwards.
void release_mapped(const std::shared_ptr<const void>& owner, const void* end, std::size_t bytes);

}  // namespace tileprobe
