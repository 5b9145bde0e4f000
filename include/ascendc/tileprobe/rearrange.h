// The vector calls that move elements without computing.
#pragma once

#include "tileprobe/lanes.h"

namespace AscendC {

struct CopyRepeatParams {
  CopyRepeatParams() = default;
  CopyRepeatParams(uint32_t dst_block, uint32_t src_block, uint32_t dst_repeat, uint32_t src_repeat)
      : dstStride(dst_block), srcStride(src_block), dstRepeatSize(dst_repeat), srcRepeatSize(src_repeat) {}

  uint32_t dstStride = 1;
  uint32_t srcStride = 1;
  uint32_t dstRepeatSize = 8;
  uint32_t srcRepeatSize = 8;
};

struct BrcbRepeatParams {
  BrcbRepeatParams() = default;
  BrcbRepeatParams(uint32_t block, uint32_t repeat) : dstBlkStride(block), dstRepStride(repeat) {}

  uint32_t dstBlkStride = 1;
  uint32_t dstRepStride = 8;
};

using GatherRepeatParams = BrcbRepeatParams;

struct GatherMaskParams {
  GatherMaskParams() = default;
  GatherMaskParams(uint32_t block, uint32_t repeats, uint32_t repeat, uint32_t pattern_repeat)
      : src0BlockStride(block), repeatTimes(repeats), src0RepeatStride(repeat), src1RepeatStride(pattern_repeat) {}

  uint32_t src0BlockStride = 1;
  uint32_t repeatTimes = 0;
  uint32_t src0RepeatStride = 8;
  uint32_t src1RepeatStride = 8;
};

template <typename T, bool kSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, tileprobe::LaneMask mask, int64_t repeats,
          const CopyRepeatParams& params) {
  tileprobe::vector_call(
      "Copy", mask.repeated(repeats, kSetMask),
      {{dst.place, params.dstStride, params.dstRepeatSize}, {src.place, params.srcStride, params.srcRepeatSize}});
}

template <typename T, bool kSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count) {
  tileprobe::vector_call("Copy", tileprobe::counted(count, kSetMask), {{dst.place}, {src.place}});
}

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const BrcbRepeatParams& params) {
  tileprobe::vector_call("Brcb", tileprobe::LaneMask(0).repeated(repeats),
                         {{dst.place, params.dstBlkStride, params.dstRepStride}, {src.place}});
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            int64_t count) {
  tileprobe::vector_call("Gather", tileprobe::counted(count), {{dst.place}, {src.place}, {offsets.place}}, base);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            tileprobe::LaneMask mask, int64_t repeats, int64_t repeat_stride) {
  tileprobe::vector_call("Gather", mask.repeated(repeats),
                         {{dst.place, 1, repeat_stride}, {src.place}, {offsets.place}}, base);
}

template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             int64_t repeats, const GatherRepeatParams& params) {
  tileprobe::vector_call("Gatherb", tileprobe::LaneMask(0).repeated(repeats),
                         {{dst.place, params.dstBlkStride, params.dstRepStride}, {src.place}, {offsets.place}});
}

template <typename T, typename U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern, bool counts,
                uint32_t mask, const GatherMaskParams& params, uint64_t& kept) {
  kept = tileprobe::vector_call("GatherMask", tileprobe::LaneMask(mask).repeated(params.repeatTimes),
                                {{dst.place},
                                 {src.place, params.src0BlockStride, params.src0RepeatStride},
                                 {pattern.place, 1, params.src1RepeatStride}},
                                counts);
}

template <typename T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counts, uint32_t mask,
                const GatherMaskParams& params, uint64_t& kept) {
  kept = tileprobe::vector_call(
      "GatherMask", tileprobe::LaneMask(mask).repeated(params.repeatTimes),
      {{dst.place}, {src.place, params.src0BlockStride, params.src0RepeatStride}, tileprobe::scalar_of(pattern)},
      counts);
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
  tileprobe::vector_call("Transpose", {}, {{dst.place}, {src.place}});
}

}  // namespace AscendC
