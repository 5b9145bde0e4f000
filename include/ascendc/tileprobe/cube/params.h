// The parameters of the cube core's calls, which the simulator reads as they are. Their fields are wider than
// hardware's, so that a value which would be cut off is reported.
#pragma once

#include <stdint.h>

enum QuantMode_t { NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8 };

namespace AscendC {

using ::QuantMode_t;

struct Nd2NzParams {
  Nd2NzParams() = default;
  Nd2NzParams(uint32_t matrices, uint32_t rows, uint32_t columns, uint32_t source_matrix, uint32_t source_row,
              uint32_t target_column, uint32_t target_row, uint32_t target_matrix)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(source_matrix),
        srcDValue(source_row),
        dstNzC0Stride(target_column),
        dstNzNStride(target_row),
        dstNzMatrixStride(target_matrix) {}

  uint32_t ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
  uint32_t dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
  Nz2NdParamsFull() = default;
  Nz2NdParamsFull(uint32_t matrices, uint32_t rows, uint32_t columns, uint32_t source_matrix, uint32_t source_column,
                  uint32_t target_row, uint32_t target_matrix)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(source_matrix),
        srcNStride(source_column),
        dstDStride(target_row),
        dstNdMatrixStride(target_matrix) {}

  uint32_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0;
  uint32_t dstDStride = 0, dstNdMatrixStride = 1;
};

struct LoadData2DParams {
  LoadData2DParams() = default;
  LoadData2DParams(uint32_t start, uint32_t repeats, uint32_t stride, uint8_t stream, uint32_t gap, bool transposes,
                   uint8_t descends)
      : startIndex(start),
        repeatTimes(repeats),
        srcStride(stride),
        dstGap(gap),
        sid(stream),
        ifTranspose(transposes),
        addrMode(descends) {}

  uint32_t startIndex = 0, repeatTimes = 0, srcStride = 0, dstGap = 0;
  uint8_t sid = 0;
  bool ifTranspose = false;
  uint8_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2dTransposeParams {
  LoadData2dTransposeParams() = default;
  LoadData2dTransposeParams(uint32_t start, uint32_t repeats, uint32_t stride, uint32_t gap, uint32_t fractal_gap,
                            uint8_t descends = 0)
      : startIndex(start),
        repeatTimes(repeats),
        srcStride(stride),
        dstGap(gap),
        dstFracGap(fractal_gap),
        addrMode(descends) {}

  uint32_t startIndex = 0, repeatTimes = 0, srcStride = 0, dstGap = 0, dstFracGap = 0;
  uint8_t addrMode = 0;
};

struct LoadDataRepeatParam {
  LoadDataRepeatParam() = default;
  LoadDataRepeatParam(uint16_t stride, uint8_t times, uint8_t along_k)
      : repeatStride(stride), repeatTime(times), repeatMode(along_k) {}

  uint16_t repeatStride = 0;
  uint8_t repeatTime = 1, repeatMode = 0;
};

struct MmadParams {
  MmadParams() = default;
  MmadParams(uint32_t rows, uint32_t columns, uint32_t depth, bool accumulates, int32_t, bool, bool, bool)
      : m(rows), n(columns), k(depth), isBias(accumulates) {}
  MmadParams(uint32_t rows, uint32_t columns, uint32_t depth, uint8_t unit_flag, bool from_bias, bool from_zero)
      : m(rows), n(columns), k(depth), unitFlag(unit_flag), cmatrixSource(from_bias), cmatrixInitVal(from_zero) {}

  uint32_t m = 0, n = 0, k = 0;
  uint8_t unitFlag = 0;
  bool isBias = false, kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true;
  // This chip ignores the rest.
  int32_t fmOffset = 0;
  bool enSsparse = false, enWinogradA = false, enWinogradB = false;
};

struct FixpipeParamsV220 {
  FixpipeParamsV220() = default;
  FixpipeParamsV220(uint32_t columns, uint32_t rows, uint32_t source_stride, uint32_t target_stride, bool relu,
                    QuantMode_t mode = NoQuant, uint64_t factor = 0, uint32_t matrices = 1, uint32_t source_matrix = 0,
                    uint32_t target_matrix = 0, uint8_t unit_flag = 0, bool splits = false)
      : nSize(columns),
        mSize(rows),
        srcStride(source_stride),
        dstStride(target_stride),
        ndNum(matrices),
        srcNdStride(source_matrix),
        dstNdStride(target_matrix),
        quantPre(mode),
        deqScalar(factor),
        reluEn(relu),
        isChannelSplit(splits),
        unitFlag(unit_flag) {}

  uint32_t nSize = 0, mSize = 0, srcStride = 0, dstStride = 0, ndNum = 1, srcNdStride = 0, dstNdStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  bool reluEn = false, isChannelSplit = false;
  uint8_t unitFlag = 0;
};

}  // namespace AscendC
