// Each fills in the shape that its call takes from the tiling. The simulator does a call in one step, whatever scratch
// space it has, so the other fields stay zero.
#pragma once

#include "tileprobe/library/host/shapes.h"
#include "tileprobe/library/options.h"
#include "tileprobe/library/tilings.h"
#include "tiling/platform/platform_ascendc.h"

namespace tileprobe {

template <typename Tiling>
void fill_softmax(Tiling& tiling, const ge::Shape& shape, uint32_t type_size) {
  tiling = softmax_tiling<Tiling>(rows_in(shape), size_along(shape, -1), type_size);
}

/// From {B, S, H}, or {B, S, H with its padding, H}.
template <typename Tiling>
void fill_rows(Tiling& tiling, const ge::Shape& shape) {
  tiling = {};
  tiling.bLength = size_along(shape, 0);
  tiling.sLength = size_along(shape, 1);
  tiling.hLength = size_along(shape, 2);
  tiling.originalHLength = size_along(shape, -1);
}

template <typename Tiling>
void fill_layer_norm(Tiling& tiling, const ge::Shape& shape, const ge::Shape& original) {
  fill_rows(tiling, shape);
  tiling.originalHLength = size_along(original, -1);
  tiling.meanVarSize = tiling.bLength * tiling.sLength;
  tiling.inputXSize = tiling.meanVarSize * tiling.hLength;
  tiling.lastDimValueBack = 1.0F / static_cast<float>(tiling.originalHLength);
}

}  // namespace tileprobe

namespace AscendC {

// A parameter without a name is the scratch space, a type's size, or a flag that changes no shape.
inline void SoftMaxTilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t, tiling::SoftMaxTiling& tiling) {
  tileprobe::fill_softmax(tiling, shape, type_size);
}

inline void LogSoftMaxTilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t,
                                 tiling::LogSoftMaxTiling& tiling) {
  tileprobe::fill_softmax(tiling, shape, type_size);
}

inline void SoftMaxGradTilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t, tiling::SoftMaxTiling& tiling,
                                  bool = false) {
  tileprobe::fill_softmax(tiling, shape, type_size);
}

inline void SoftMaxFlashTilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t,
                                   tiling::SoftMaxTiling& tiling, bool = false) {
  tileprobe::fill_softmax(tiling, shape, type_size);
}

inline void SoftMaxFlashV2TilingFunc(const TensorShape& shape, uint32_t, uint32_t statistic_size, uint32_t,
                                     tiling::SoftMaxTiling& tiling, bool, bool = false, bool = false) {
  tileprobe::fill_softmax(tiling, shape, statistic_size);
}

inline void SoftMaxFlashV3TilingFunc(const TensorShape& shape, uint32_t, uint32_t statistic_size, uint32_t,
                                     tiling::SoftMaxTiling& tiling, bool, bool = false) {
  tileprobe::fill_softmax(tiling, shape, statistic_size);
}

inline bool IsBasicBlockInSoftMax(const tiling::SoftMaxTiling& tiling, uint32_t type_size = 2) {
  return tiling.srcM % 8 == 0 && tiling.srcK % 64 == 0 && tiling.srcK * type_size >= 256 && tiling.srcK < 2048;
}

inline void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t, bool,
                                     tiling::LayerNormTiling& tiling) {
  tileprobe::fill_layer_norm(tiling, shape, shape);
}

inline void GetLayerNormNDTillingInfo(const TensorShape& shape, uint32_t, uint32_t, bool,
                                      tiling::LayerNormTiling& tiling) {
  tileprobe::fill_layer_norm(tiling, shape, shape);
}

inline void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t, bool, bool,
                                     tiling::LayerNormSeparateTiling& tiling) {
  tiling = {};
  tiling.aLength = tileprobe::rows_in(shape);
  tiling.rLength = tileprobe::size_along(shape, -1);
}

inline void GetLayerNormGradNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t, bool,
                                         tiling::LayerNormGradTiling& tiling) {
  tileprobe::fill_rows(tiling, shape);
}

inline void GetLayerNormGradBetaNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t, bool,
                                             tiling::LayerNormGradBetaTiling& tiling) {
  tileprobe::fill_rows(tiling, shape);
}

inline bool GetDeepNormTilingInfo(const TensorShape& shape, const TensorShape& original, uint32_t, uint32_t, bool, bool,
                                  tiling::DeepNormTiling& tiling) {
  tileprobe::fill_layer_norm(tiling, shape, original);
  return true;
}

inline bool GetRmsNormTilingInfo(const TensorShape& shape, const TensorShape& original, uint32_t, uint32_t,
                                 tiling::RmsNormTiling& tiling, bool = false) {
  tileprobe::fill_rows(tiling, shape);
  tiling.originalHLength = tileprobe::size_along(original, -1);
  tiling.reciprocalOfHLength = 1.0F / static_cast<float>(tiling.originalHLength);
  return true;
}

inline bool GetBatchNormNDTilingInfo(const TensorShape& shape, const TensorShape& original, uint32_t, uint32_t, bool,
                                     tiling::BatchNormTiling& tiling, bool = false) {
  tiling = {};
  tiling.originalBLength = tileprobe::size_along(original, 0);
  tiling.meanVarSize = tileprobe::size_along(shape, 1) * tileprobe::size_along(shape, 2);
  return true;
}

inline void GetGroupNormNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t type_size, bool, uint32_t groups,
                                     tiling::GroupNormTiling& tiling) {
  tiling = {};
  tiling.n = tileprobe::size_along(shape, 0);
  tiling.c = tileprobe::size_along(shape, 1);
  tiling.hw = tileprobe::size_along(shape, 2) * tileprobe::size_along(shape, 3);
  tiling.g = groups;
  tiling.d = groups == 0 ? 0 : tiling.c / groups;
  tiling.hwAlignSize = tileprobe::in_whole_blocks(tiling.hw, type_size);
  tiling.dhwAlignSize = tiling.d * tiling.hwAlignSize;
  tiling.meanVarSize = tiling.n * groups;
  tiling.inputXSize = tiling.meanVarSize * tiling.dhwAlignSize;
}

inline void PadTilingFunc(const TensorShape& shape, const TensorShape& original, uint32_t, uint32_t,
                          tiling::PadTiling& tiling) {
  tiling = {tileprobe::rows_in(shape), tileprobe::size_along(shape, -1), tileprobe::size_along(original, -1)};
}

inline void UnPadTilingFunc(const TensorShape& shape, uint32_t, uint32_t, tiling::UnPadTiling& tiling) {
  tiling = {tileprobe::rows_in(shape), tileprobe::size_along(shape, -1)};
}

inline void GetConfusionTransposeOnlyTilingInfo(const TensorShape& shape, uint32_t, uint32_t,
                                                tiling::ConfusionTransposeTiling& tiling) {
  using tileprobe::size_along;
  tiling = {0, size_along(shape, 0), size_along(shape, 1), size_along(shape, 2), size_along(shape, 3)};
}

inline void GetTransposeTilingInfo(const TensorShape& shape, uint32_t, uint32_t, uint32_t,
                                   tiling::ConfusionTransposeTiling& tiling) {
  GetConfusionTransposeOnlyTilingInfo(shape, 0, 0, tiling);
}

inline void GetConfusionTransposeTilingInfo(const TensorShape& shape, uint32_t, uint32_t, uint32_t,
                                            tiling::ConfusionTransposeTiling& tiling) {
  GetConfusionTransposeOnlyTilingInfo(shape, 0, 0, tiling);
}

inline bool TopKTilingFunc(const platform_ascendc::PlatformAscendC&, int32_t inner, int32_t outer, int32_t k, uint32_t,
                           bool, TopKMode, bool, tiling::TopkTiling& tiling) {
  tiling = {};
  tiling.allDataSize = inner * outer;
  tiling.kAlignFourBytes = static_cast<int32_t>(tileprobe::in_whole_blocks(k, 4));
  tiling.kAlignTwoBytes = static_cast<int32_t>(tileprobe::in_whole_blocks(k, 2));
  return true;
}

}  // namespace AscendC
