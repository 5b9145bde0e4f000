// Into L1, L0A and L0B, and between the ND and NZ layouts.
#pragma once

#include "tileprobe/copy.h"
#include "tileprobe/cube/abi.h"

namespace tileprobe {

inline abi::Either either(const abi::Local& place) { return {&place, nullptr}; }
inline abi::Either either(const abi::Global& place) { return {nullptr, &place}; }

}  // namespace tileprobe

enum pad_t { PAD_NONE };

namespace AscendC {

enum class BlockMode : uint8_t {
  BLOCK_MODE_NORMAL,
  BLOCK_MODE_MATRIX,
  BLOCK_MODE_VECTOR,
  BLOCK_MODE_SMALL_CHANNEL,
  BLOCK_MODE_DEPTHWISE,
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

/// It has an effect only between L0C and UB, a path that this chip lacks.
struct DataCopyEnhancedParams {
  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
  DeqScale deqScale = DeqScale::DEQ_NONE;
  uint64_t deqValue = 0;
  uint8_t sidStoreMode = 0;
  bool isRelu = false;
  pad_t padMode = PAD_NONE;
  uint64_t padValue = 0;
  uint64_t deqTensorAddr = 0;
};

template <typename Target, typename Source>
void DataCopy(const Target& dst, const Source& src, const DataCopyParams& params, const DataCopyEnhancedParams&) {
  DataCopy(dst, src, params);
}

/// Into the bias table, which widens `half`.
template <typename T, typename U, typename = std::enable_if_t<!std::is_same_v<T, U>>>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params) {
  tileprobe::abi::tileprobe_copy_within("DataCopy", dst.place, src.place, tileprobe::copy_of(params));
}

template <typename T, template <typename> class Source>
void DataCopy(const LocalTensor<T>& dst, const Source<T>& src, const Nd2NzParams& params) {
  tileprobe::abi::tileprobe_copy_to_nz("DataCopy", dst.place, tileprobe::either(src.place), params);
}

/// The vendor passes the rows through GM, where `srcDValue` is their pitch.
template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& rows,
                 Nd2NzParams params) {
  params.srcDValue = ((rows.blockLen + 31) / 32 + rows.srcStride) * 32 / sizeof(T);
  tileprobe::abi::tileprobe_copy_to_nz("DataCopyPad", dst.place, tileprobe::either(src.place), params);
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params) {
  tileprobe::abi::tileprobe_copy_from_nz(dst.place, src.place, params);
}

template <typename T, template <typename> class Source>
void LoadData(const LocalTensor<T>& dst, const Source<T>& src, const LoadData2DParams& params) {
  tileprobe::abi::tileprobe_load_fractals("LoadData", dst.place, tileprobe::either(src.place), params, nullptr);
}

template <typename T = int8_t, typename U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& indices,
                        const LoadData2DParams& params) {
  tileprobe::abi::tileprobe_load_fractals("LoadDataWithSparse", dst.place, tileprobe::either(src.place),
                                          {params.startIndex, params.repeatTimes, 1, 0, 0, false, 0}, &indices.place);
}

template <typename T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& params) {
  tileprobe::abi::tileprobe_load_transposed("LoadDataWithTranspose", dst.place, src.place, params);
}

/// For the 950. Sources for both chips name it in branches that this one does not take.
struct LoadData2DParamsV2 {
  uint32_t mStartPosition = 0, kStartPosition = 0, mStep = 0, kStep = 0;
  int32_t srcStride = 0;
  uint32_t dstStride = 0;
  bool ifTranspose = false;
  uint8_t sid = 0;
};

template <typename T, template <typename> class Source, typename Params,
          typename = std::enable_if_t<std::is_same_v<Params, LoadData2DParamsV2>>>
void LoadData(const LocalTensor<T>&, const Source<T>&, const Params&) {
  tileprobe::abi::tileprobe_unsupported("LoadData with LoadData2DParamsV2, which this chip lacks");
}

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct IsResetLoad3dConfig {
  bool isSetFMatrix = true;
  bool isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

template <typename T>
struct LoadData3DParamsV2 : tileprobe::abi::Windows {
  LoadData3DParamsV2() = default;
  LoadData3DParamsV2(const uint8_t pads[4], uint32_t height, uint32_t width, uint32_t channels, uint32_t columns,
                     uint32_t rows, uint32_t first_column, uint32_t first_row, uint32_t stride_w, uint32_t stride_h,
                     uint32_t filter_w, uint32_t filter_h, uint32_t dilation_w, uint32_t dilation_h, bool transposes,
                     bool small_k, T pad, bool wide_filter = false, bool tall_filter = false, bool is_right = false)
      : Windows{{{pads[0], pads[1], pads[2], pads[3]}, height, width},
                channels,
                columns,
                rows,
                first_column,
                first_row,
                stride_w,
                stride_h,
                filter_w,
                filter_h,
                dilation_w,
                dilation_h,
                transposes,
                small_k,
                wide_filter,
                tall_filter,
                is_right},
        padValue(pad) {}

  T padValue{};
};

struct LoadData3DParamsV2Pro {
  LoadData3DParamsV2Pro() = default;
  LoadData3DParamsV2Pro(uint32_t channels, bool transposes, bool small_k, bool wide_filter, bool tall_filter,
                        bool is_right, uint64_t extents, uint64_t filter)
      : channelSize(channels),
        enTranspose(transposes),
        enSmallK(small_k),
        filterSizeW(wide_filter),
        filterSizeH(tall_filter),
        fMatrixCtrl(is_right),
        extConfig(extents),
        filterConfig(filter) {}

  uint32_t channelSize = 0;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
  uint64_t extConfig = 0, filterConfig = 0x010101010101;
};

inline void SetFmatrix(uint16_t height, uint16_t width, const uint8_t pads[4], const FmatrixMode& mode) {
  tileprobe::abi::tileprobe_set_feature_map({{pads[0], pads[1], pads[2], pads[3]}, height, width},
                                            mode == FmatrixMode::FMATRIX_RIGHT);
}

template <typename T>
void SetLoadDataPaddingValue(T value) {
  tileprobe::abi::tileprobe_set_cube_register("SetLoadDataPaddingValue", tileprobe::abi::CubeRegister::pad_value,
                                              tileprobe::bits_of_value(value));
}

inline void SetLoadDataBoundary(uint32_t bytes) {
  tileprobe::abi::tileprobe_set_cube_register("SetLoadDataBoundary", tileprobe::abi::CubeRegister::boundary, bytes);
}

inline void SetLoadDataRepeat(const LoadDataRepeatParam& repeat) { tileprobe::abi::tileprobe_set_load_repeat(repeat); }

template <typename T, const IsResetLoad3dConfig& kConfig = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params) {
  if (kConfig.isSetFMatrix) tileprobe::abi::tileprobe_set_feature_map(params, params.fMatrixCtrl);
  if (kConfig.isSetPadding) SetLoadDataPaddingValue(params.padValue);
  tileprobe::abi::tileprobe_load_windows(dst.place, src.place, params);
}

template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& params) {
  const auto extent = [&](int field) { return static_cast<uint16_t>(params.extConfig >> (16 * field)); };
  const auto filter = [&](int field) { return static_cast<uint8_t>(params.filterConfig >> (8 * field)); };
  tileprobe::abi::tileprobe_load_windows(dst.place, src.place,
                                         {{},
                                          params.channelSize,
                                          extent(0),
                                          extent(1),
                                          extent(2),
                                          extent(3),
                                          filter(0),
                                          filter(1),
                                          filter(2),
                                          filter(3),
                                          filter(4),
                                          filter(5),
                                          params.enTranspose,
                                          params.enSmallK,
                                          params.filterSizeW,
                                          params.filterSizeH,
                                          params.fMatrixCtrl});
}

template <typename T>
struct InitConstValueParams {
  InitConstValueParams() = default;
  InitConstValueParams(uint32_t repeats, T value) : repeatTimes(repeats), initValue(value) {}
  InitConstValueParams(uint32_t repeats, uint32_t blocks, uint32_t gap, T value)
      : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}

  uint32_t repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue{};
};

#define TILEPROBE_FILL(name)                                                                                  \
  template <typename T, typename U = T>                                                                       \
  void name(const LocalTensor<T>& dst, const InitConstValueParams<U>& params) {                               \
    tileprobe::abi::tileprobe_fill_cube(#name, dst.place, params.repeatTimes, params.blockNum, params.dstGap, \
                                        tileprobe::bits_of_value(params.initValue));                          \
  }
TILEPROBE_FILL(Fill)
TILEPROBE_FILL(InitConstValue)
#undef TILEPROBE_FILL

}  // namespace AscendC
