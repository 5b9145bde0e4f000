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

enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE,
  TRANSPOSE_NZ2ND_0213,
  TRANSPOSE_NZ2NZ_0213,
  TRANSPOSE_NZ2NZ_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITHOUT_N,
  TRANSPOSE_NZ2NZ_012_WITHOUT_N,
  TRANSPOSE_ND2ND_ONLY,
  TRANSPOSE_ND_UB_GM,
  TRANSPOSE_GRAD_ND_UB_GM,
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW
};

struct TransposeParamsExt {
  TransposeParamsExt() = default;
  TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
      : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}

  uint16_t nSize = 0;
  uint16_t cSize = 0;
  uint16_t hSize = 0;
  uint16_t wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = tileprobe::abi::BlockLists::kLength;

struct TransDataTo5HDParams {
  TransDataTo5HDParams() = default;
  TransDataTo5HDParams(bool dst_high, bool src_high, uint32_t repeats, uint32_t dst_repeat, uint32_t src_repeat)
      : dstHighHalf(dst_high),
        srcHighHalf(src_high),
        repeatTimes(repeats),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat) {}

  bool dstHighHalf = false;
  bool srcHighHalf = false;
  uint32_t repeatTimes = 1;
  uint32_t dstRepStride = 0;
  uint32_t srcRepStride = 0;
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
  tileprobe::vector_call("Transpose", {{}, BLOCK_CUBE, BLOCK_CUBE}, {{dst.place}, {src.place}});
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*scratch*/,
               const TransposeParamsExt& params) {
  if (params.transposeType == TransposeType::TRANSPOSE_TYPE_NONE) return;
  if (params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) return Transpose(dst, src);
  const uint64_t plane = uint64_t{params.hSize} * params.wSize;
  const bool from_planes = params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
  tileprobe::vector_call("Transpose between layouts",
                         {{}, from_planes ? params.cSize : plane, from_planes ? plane : params.cSize, params.nSize},
                         {{dst.place}, {src.place}});
}

/// Each list holds 16 tensors or 16 addresses; the addresses may lie in a tensor.
template <typename T = void, typename List>
void TransDataTo5HD(const List& dst, const List& src, const TransDataTo5HDParams& params) {
  const auto place = [](const List& list, int i) {
    if constexpr (std::is_class_v<List>) {
      return tileprobe::place_at<T>(list.GetValue(i));
    } else if constexpr (std::is_class_v<std::remove_reference_t<decltype(list[0])>>) {
      return list[i].place;
    } else {
      return tileprobe::place_at<T>((uint64_t)list[i]);
    }
  };
  tileprobe::abi::BlockLists lists{
      {}, {}, params.dstHighHalf, params.srcHighHalf, params.repeatTimes, params.dstRepStride, params.srcRepStride};
  for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
    lists.targets[i] = place(dst, i);
    lists.sources[i] = place(src, i);
  }
  tileprobe::abi::tileprobe_transpose_blocks(lists);
}

template <typename T>
void TransDataTo5HDImpl(T* dst[], T* src[], const TransDataTo5HDParams& params) {
  TransDataTo5HD<T>(dst, src, params);
}

}  // namespace AscendC
