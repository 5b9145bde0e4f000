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

double peek(const Tensor& tensor, std::int64_t flat) {
  constexpr std::size_t kLargestKept = 64 << 20;
  constexpr unsigned kPeeksAtATime = 64;
  thread_local unsigned peeks = 0;
  const double value = tensor.at(flat);
  // Twice in a row, since the two sides are read in turn.
  if (++peeks % kPeeksAtATime >= 2 || !tensor.contiguous()) return value;
  if (const std::size_t bytes = bytes_of(tensor.dtype, tensor.count()); bytes > kLargestKept)
    release_mapped(tensor.owner, tensor.data + bytes, bytes);
  return value;
}

}  // namespace tileprobe
