#pragma once

#include <cstddef>
#include <memory>

namespace tileprobe {

/// Memory that is aligned for any vector that it can hold, and not initialised. Refuses more than the machine has.
std::shared_ptr<const void> allocate_storage(std::size_t bytes);

}  // namespace tileprobe
