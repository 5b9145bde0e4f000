// Masks, repeats and strides: how a vector call chooses its elements.
#pragma once

#include "tileprobe/tensors.h"

namespace tileprobe {

/// A number of lanes, or two words with a bit for each.
struct LaneMask {
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>>>
  LaneMask(T lanes) : selection{abi::Selection::Form::first_lanes, static_cast<uint64_t>(lanes)} {}
  LaneMask(const uint64_t words[]) : selection{abi::Selection::Form::lane_bits, words[0], words[1]} {}

  [[nodiscard]] abi::Selection repeated(int64_t repeats, bool sets_mask = true) const {
    return {sets_mask ? selection.form : abi::Selection::Form::mask_register, selection.low, selection.high, repeats};
  }

  abi::Selection selection;
};

inline abi::Selection counted(int64_t count, bool sets_mask = true) {
  return {sets_mask ? abi::Selection::Form::count : abi::Selection::Form::mask_register, static_cast<uint64_t>(count)};
}

template <typename T>
abi::Operand scalar_of(T value) {
  return {{0, 0, kTypeOf<T>}, 1, 8, true, bits_of_value(value)};
}

/// The destination comes first.
template <int kCount>
uint64_t vector_call(const char* call, const abi::Selection& selection, const abi::Operand (&operands)[kCount],
                     int64_t option = 0) {
  return abi::tileprobe_vector(call, selection, operands, kCount, option);
}

}  // namespace tileprobe

namespace AscendC {

// The fields are wider than hardware's, so that a value which would be cut off is reported.
struct UnaryRepeatParams {
  UnaryRepeatParams() = default;
  UnaryRepeatParams(uint32_t dst_block, uint32_t src_block, uint32_t dst_repeat, uint32_t src_repeat,
                    bool half_block = false)
      : dstBlkStride(dst_block),
        srcBlkStride(src_block),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat),
        halfBlock(half_block) {}

  uint32_t blockNumber = DEFAULT_BLK_NUM;
  uint32_t dstBlkStride = 1;
  uint32_t srcBlkStride = 1;
  uint32_t dstRepStride = 8;
  uint32_t srcRepStride = 8;
  bool halfBlock = false;
};

struct BinaryRepeatParams {
  BinaryRepeatParams() = default;
  BinaryRepeatParams(uint32_t dst_block, uint32_t src0_block, uint32_t src1_block, uint32_t dst_repeat,
                     uint32_t src0_repeat, uint32_t src1_repeat)
      : dstBlkStride(dst_block),
        src0BlkStride(src0_block),
        src1BlkStride(src1_block),
        dstRepStride(dst_repeat),
        src0RepStride(src0_repeat),
        src1RepStride(src1_repeat) {}

  uint32_t blockNumber = DEFAULT_BLK_NUM;
  uint32_t dstBlkStride = 1;
  uint32_t src0BlkStride = 1;
  uint32_t src1BlkStride = 1;
  uint32_t dstRepStride = 8;
  uint32_t src0RepStride = 8;
  uint32_t src1RepStride = 8;
};

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount() {
  tileprobe::abi::tileprobe_set_register("SetMaskCount", tileprobe::abi::Register::mask_counts, 1, 0);
}
inline void SetMaskNorm() {
  tileprobe::abi::tileprobe_set_register("SetMaskNorm", tileprobe::abi::Register::mask_counts, 0, 0);
}

template <typename T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  tileprobe::abi::tileprobe_set_register("SetVectorMask", tileprobe::abi::Register::mask, low, high);
}

template <typename T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t length) {
  const auto word = [](int32_t lanes) { return lanes >= 64 ? FULL_MASK : lanes <= 0 ? 0 : (1ULL << lanes) - 1; };
  if (kMode == MaskMode::COUNTER) return SetVectorMask<T>(0, static_cast<uint64_t>(length));
  SetVectorMask<T>(word(length - 64), word(length));
}

inline void ResetMask() { SetVectorMask<uint8_t>(FULL_MASK, FULL_MASK); }

}  // namespace AscendC
