#include "compare/stream.h"

#include "base/mapping.h"

namespace tileprobe {

void done_with(const Tensor& tensor, std::int64_t begin, std::int64_t end) {
  constexpr std::size_t kStep = 4 << 20;
  constexpr std::size_t kReach = 64 << 20;  // Other threads may have been behind at the last call.
  const std::size_t read = bytes_of(tensor.dtype, end);
  if (bytes_of(tensor.dtype, begin) / kStep != read / kStep && tensor.contiguous())
    release_mapped(tensor.owner, tensor.data + read, kReach);
}

}  // namespace tileprobe
