// DataCopy of slices, which the vendor's library also makes of plain copies.
#pragma once

#include "tileprobe/copy.h"

namespace AscendC {

/// One axis, the innermost first. `stride` is the gap between two pieces, and only the first axis has longer ones.
struct SliceInfo {
  SliceInfo() = default;
  SliceInfo(uint32_t first, uint32_t last, uint32_t gap, uint32_t blocks, uint32_t size = 0)
      : startIndex(first), endIndex(last), stride(gap), burstLen(blocks), shapeValue(size) {}

  uint32_t startIndex = 0;
  uint32_t endIndex = ONE_BLK_SIZE - 1;
  uint32_t stride = 0;
  uint32_t burstLen = ONE_BLK_SIZE;
  uint32_t shapeValue = 0;
};

}  // namespace AscendC

namespace tileprobe {

struct SlicePiece {
  uint64_t offset = 0;
  bool exists = false;
};

/// Where a piece of `length` elements starts. A slice without sizes takes them from its tensor's shape.
inline SlicePiece slice_piece(const AscendC::SliceInfo axes[], const AscendC::ShapeInfo& shape, uint32_t rank,
                              uint64_t length, uint64_t number) {
  uint64_t offset = 0;
  uint64_t pitch = 1;
  for (uint32_t axis = 0; axis < rank; ++axis) {
    const AscendC::SliceInfo& slice = axes[axis];
    const uint64_t step = (axis == 0 ? length : 1) + slice.stride;
    const uint64_t count = step == 0 || slice.endIndex < slice.startIndex
                               ? 0
                               : (slice.endIndex - slice.startIndex + 1ULL + slice.stride) / step;
    if (count == 0) return {};
    offset += (slice.startIndex + number % count * step) * pitch;
    number /= count;
    pitch *= slice.shapeValue != 0 || axis >= AscendC::ShapeInfo::kMaxRank ? slice.shapeValue : shape.shape[axis];
  }
  return {offset, number == 0};
}

template <typename Target, typename Source>
void copy_slices(const Target& dst, const Source& src, const AscendC::SliceInfo to[], const AscendC::SliceInfo from[],
                 uint32_t rank) {
  const uint32_t length = from[0].burstLen * AscendC::ONE_BLK_SIZE / sizeof(typename Source::PrimType);
  for (uint64_t number = 0;; ++number) {
    const SlicePiece source = slice_piece(from, src.GetShapeInfo(), rank, length, number);
    const SlicePiece target = slice_piece(to, dst.GetShapeInfo(), rank, length, number);
    if (!source.exists || !target.exists) return;
    AscendC::DataCopy(dst[target.offset], src[source.offset], length);
  }
}

}  // namespace tileprobe

namespace AscendC {

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo to[], const SliceInfo from[],
              uint32_t rank = 1) {
  tileprobe::copy_slices(dst, src, to, from, rank);
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo to[], const SliceInfo from[],
              uint32_t rank = 1) {
  tileprobe::copy_slices(dst, src, to, from, rank);
}

}  // namespace AscendC
