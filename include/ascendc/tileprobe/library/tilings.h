// The tiling structs of the high-level vector API. Kernels fill and read them too, so they have the documented fields.
// The simulator needs only those that give a shape.
#pragma once

#include <cstdint>

// U(name) is a field of uint32_t, and F(Type, name) is any other.
// clang-format off
#define TILEPROBE_SOFTMAX_FIELDS(U, F) \
  U(srcM) U(srcK) U(srcSize) U(outMaxM) U(outMaxK) U(outMaxSize) U(splitM) U(splitK) U(splitSize) U(reduceM) \
  U(reduceK) U(reduceSize) U(rangeM) U(tailM) U(tailSplitSize) U(tailReduceSize)
#define TILEPROBE_ROUND_FIELDS(U, F) \
  U(tmpBufSize) U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) \
  U(inputRoundSize) U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos)
#define TILEPROBE_MOMENT_FIELDS(U, F) \
  U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) \
  U(varianceTmpTensorSize) TILEPROBE_ROUND_FIELDS(U, F) U(bshCurLength) U(bsCurLength)
#define TILEPROBE_ROW_FIELDS(U, F) \
  U(bLength) U(sLength) U(hLength) U(originalHLength)
#define TILEPROBE_LAYER_NORM_FIELDS(U, F) \
  TILEPROBE_ROW_FIELDS(U, F) TILEPROBE_MOMENT_FIELDS(U, F) F(float, lastDimValueBack)
#define TILEPROBE_SEPARATE_NORM_FIELDS(U, F) \
  U(aLength) U(rLength) U(halfAddRepeatTimes) U(rHeadLength) F(float, k2Rec) F(float, k2RRec) U(inputXSize) \
  U(meanVarSize) U(numberOfTmpBuf) U(varianceTmpTensorPos) U(varianceTmpTensorSize) TILEPROBE_ROUND_FIELDS(U, F) \
  U(arCurLength) U(aCurLength) F(float, rValueBack)
#define TILEPROBE_GROUP_NORM_FIELDS(U, F) \
  U(n) U(c) U(hw) U(g) U(d) U(hwAlignSize) U(dhwAlignSize) TILEPROBE_MOMENT_FIELDS(U, F) F(float, factor) \
  F(bool, smallShape)
#define TILEPROBE_BATCH_NORM_FIELDS(U, F) \
  U(originalBLength) U(meanVarSize) U(meanTmpTensorPos) U(varianceTmpTensorPos) U(tmpBufSize) U(oneTmpSize) \
  U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputTailSize) U(inputTailPos) \
  U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) U(shCurLength) F(float, firstDimValueBack) \
  U(castHalfRepStride) U(shCurLengthBlockNum) U(castHalfOutRepStride)
#define TILEPROBE_RMS_NORM_FIELDS(U, F) \
  TILEPROBE_ROW_FIELDS(U, F) F(float, reciprocalOfHLength) U(mainBshLength) U(mainBsLength) U(mainBsLengthAlign) \
  U(loopRound) U(inputTailPos) U(tailBshLength) U(tailBsLength)
#define TILEPROBE_NORM_GRAD_FIELDS(U, F) \
  U(stackBufferSize) TILEPROBE_ROW_FIELDS(U, F) U(oneCalSize) U(nohCalSize) U(loopNum) U(tailSize) U(nohTailSize) \
  U(tmpTensorBSHPos) U(tmpTensorBSHSize) U(pdVarTensorPos) U(pdVarTensorSize) U(pdMeanTensorPos) U(pdMeanTensorSize) \
  U(x1TensorPos) U(x1TensorSize) U(x2TensorPos) U(x2TensorSize) U(x3TensorPos) U(x3TensorSize) U(tmpTensorPos) \
  U(tmpTensorSize) U(tmpTensor1Pos) U(tmpTensor1Size) U(tmpTensor2Pos) U(tmpTensor2Size) U(lastDimValueBack) \
  U(lastDimValueBackMulTwo)
#define TILEPROBE_NORM_GRAD_BETA_FIELDS(U, F) \
  U(stackBufferSize) TILEPROBE_ROW_FIELDS(U, F) U(bshLength) U(bsLength) U(oneCalSize) U(numberOfTmpBuf) \
  U(loopRound) U(inputTailSize) U(inputTailPos) U(bsTailSize) U(bshCurLength) U(bsCurLength) U(gammaTempTensorPos) \
  U(betaTempTensorPos) U(inputDyTmpTensorPos) U(resForGammaTmpTensorPos) U(reserved)
#define TILEPROBE_PAD_FIELDS(U, F) \
  U(srcHeight) U(srcWidth) U(srcOriWidth) U(widthWithoutLastBlock) U(blocksPerRow) U(heightTiling) U(heightFractal) \
  U(heightFractalTail) U(mainLoopOffset) U(tailBlockOffset) U(tmpBuffer1BlockNum) U(tmpBuffer1RowNum) \
  U(tmpBuffer2Offset) U(widthTiling) U(widthFractal) U(widthFractalTail) U(widthFractalTailAlingned) U(brcbTiling) \
  U(brcbFractal) U(brcbFractalTail) U(maxRepeatTimes) U(brcbTilingRepeatTimes) U(brcbTilingRepeatTimesTail) \
  U(brcbFractalTailRepeatTimes) U(brcbFractalTailRepeatTimesTail) U(reserved)
#define TILEPROBE_UNPAD_FIELDS(U, F) \
  U(srcHeight) U(srcWidth) U(tmpBuffer1BlockNum) U(tmpBuffer1RowNum) U(tmpBuffer2Offset) U(widthTiling) \
  U(widthFractal) U(widthFractalTail)
#define TILEPROBE_TRANSPOSE_FIELDS(U, F) \
  U(param0) U(param1) U(param2) U(param3) U(param4) U(param5) U(param6) U(param7) U(param8) U(param9) U(param10) \
  U(param11) U(param12) U(param13) U(param14) U(param15) U(param16) U(param17)
#define TILEPROBE_TOPK_FIELDS(U, F) \
  F(int32_t, tmpLocalSize) F(int32_t, allDataSize) F(int32_t, innerDataSize) U(sortRepeat) F(int32_t, mrgSortRepeat) \
  F(int32_t, kAlignFourBytes) F(int32_t, kAlignTwoBytes) F(int32_t, maskOffset) F(int32_t, maskVreducev2FourBytes) \
  F(int32_t, maskVreducev2TwoBytes) F(int32_t, mrgSortSrc1offset) F(int32_t, mrgSortSrc2offset) \
  F(int32_t, mrgSortSrc3offset) F(int32_t, mrgSortTwoQueueSrc1Offset) F(int32_t, mrgFourQueueTailPara1) \
  F(int32_t, mrgFourQueueTailPara2) F(int32_t, srcIndexOffset) U(copyUbToUbBlockCount) \
  F(int32_t, topkMrgSrc1MaskSizeOffset) F(int32_t, topkNSmallSrcIndexOffset) U(vreduceValMask0) U(vreduceValMask1) \
  U(vreduceIdxMask0) U(vreduceIdxMask1) F(uint16_t, vreducehalfValMask0) F(uint16_t, vreducehalfValMask1) \
  F(uint16_t, vreducehalfValMask2) F(uint16_t, vreducehalfValMask3) F(uint16_t, vreducehalfValMask4) \
  F(uint16_t, vreducehalfValMask5) F(uint16_t, vreducehalfValMask6) F(uint16_t, vreducehalfValMask7)

#define TILEPROBE_VECTOR_TILINGS(X) \
  X(SoftMaxTiling, TILEPROBE_SOFTMAX_FIELDS) \
  X(LogSoftMaxTiling, TILEPROBE_SOFTMAX_FIELDS) \
  X(LayerNormTiling, TILEPROBE_LAYER_NORM_FIELDS) \
  X(DeepNormTiling, TILEPROBE_LAYER_NORM_FIELDS) \
  X(LayerNormSeparateTiling, TILEPROBE_SEPARATE_NORM_FIELDS) \
  X(GroupNormTiling, TILEPROBE_GROUP_NORM_FIELDS) \
  X(BatchNormTiling, TILEPROBE_BATCH_NORM_FIELDS) \
  X(RmsNormTiling, TILEPROBE_RMS_NORM_FIELDS) \
  X(LayerNormGradTiling, TILEPROBE_NORM_GRAD_FIELDS) \
  X(LayerNormGradBetaTiling, TILEPROBE_NORM_GRAD_BETA_FIELDS) \
  X(PadTiling, TILEPROBE_PAD_FIELDS) \
  X(UnPadTiling, TILEPROBE_UNPAD_FIELDS) \
  X(ConfusionTransposeTiling, TILEPROBE_TRANSPOSE_FIELDS) \
  X(TopkTiling, TILEPROBE_TOPK_FIELDS)
// clang-format on

#define TILEPROBE_FIELD(Type, name) Type name = 0;
#define TILEPROBE_UNSIGNED_FIELD(name) uint32_t name = 0;
#define TILEPROBE_STRUCT(Name, FIELDS)                \
  namespace AscendC::tiling {                         \
  struct Name {                                       \
    FIELDS(TILEPROBE_UNSIGNED_FIELD, TILEPROBE_FIELD) \
  };                                                  \
  }                                                   \
  using AscendC::tiling::Name;

TILEPROBE_VECTOR_TILINGS(TILEPROBE_STRUCT)

#undef TILEPROBE_STRUCT
#undef TILEPROBE_UNSIGNED_FIELD
#undef TILEPROBE_FIELD

namespace tileprobe {

/// All rows in one step. A row's maximum and its sum take a block each.
template <typename Tiling>
constexpr Tiling softmax_tiling(uint32_t rows, uint32_t columns, uint32_t type_size) {
  Tiling tiling;
  tiling.srcM = tiling.outMaxM = tiling.splitM = tiling.reduceM = rows;
  tiling.srcK = tiling.splitK = columns;
  tiling.srcSize = tiling.splitSize = rows * columns;
  tiling.outMaxK = tiling.reduceK = type_size == 0 ? 0 : 32 / type_size;
  tiling.outMaxSize = tiling.reduceSize = rows * tiling.outMaxK;
  tiling.rangeM = 1;
  return tiling;
}

}  // namespace tileprobe
