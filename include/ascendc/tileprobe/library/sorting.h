// Sorting. A sorted list holds pairs of 8 bytes: a score, and an index in the high half.
#pragma once

#include "tileprobe/library/call.h"
#include "tileprobe/library/options.h"
#include "tileprobe/library/tilings.h"

namespace AscendC {

constexpr uint8_t MRG_SORT_ELEMENT_LEN = 4;

template <typename T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(tileprobe::Ub<T> first, tileprobe::Ub<T> second, tileprobe::Ub<T> third, tileprobe::Ub<T> fourth)
      : src1(first), src2(second), src3(third), src4(fourth) {}

  LocalTensor<T> src1;
  LocalTensor<T> src2;
  LocalTensor<T> src3;
  LocalTensor<T> src4;
};

struct MrgSort4Info {
  MrgSort4Info() = default;
  MrgSort4Info(const uint16_t lengths[], bool stops, uint16_t valid, uint16_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stops),
        validBit(valid),
        repeatTimes(repeats) {}

  uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  uint32_t repeatTimes = 1;
};

struct TopKInfo {
  int32_t outter = 1;
  int32_t inner;
  int32_t n;
};

/// In elements of T.
template <typename T>
constexpr uint32_t GetSortLen(uint32_t pairs) {
  return pairs * (8 / sizeof(T));
}

template <typename T>
constexpr uint32_t GetSortOffset(uint32_t pairs) {
  return GetSortLen<T>(pairs);
}

/// This chip sorts the scores where they are.
template <typename T>
void Concat(LocalTensor<T>& concat, tileprobe::Ub<T> src, tileprobe::Ub<T> /*scratch*/, int32_t /*repeats*/) {
  concat = src;
}

template <typename T>
void Sort32(tileprobe::Ub<T> dst, tileprobe::Ub<T> scores, tileprobe::Ub<uint32_t> indices, int32_t repeats) {
  tileprobe::library_call("Sort32", {}, {dst, scores, indices}, {repeats, false});
}

template <typename T, bool kIsFull>
void Sort(tileprobe::Ub<T> dst, tileprobe::Ub<T> scores, tileprobe::Ub<uint32_t> indices, tileprobe::Ub<T> scratch,
          int32_t repeats) {
  tileprobe::library_call("Sort", scratch, {dst, scores, indices}, {repeats, kIsFull});
}

template <typename T>
void Extract(tileprobe::Ub<T> scores, tileprobe::Ub<uint32_t> indices, tileprobe::Ub<T> sorted, int32_t repeats) {
  tileprobe::library_call("Extract", {}, {scores, indices, sorted}, {repeats});
}

template <typename T>
void MrgSort(tileprobe::Ub<T> dst, const MrgSortSrcList<T>& lists, const MrgSort4Info& info) {
  const uint16_t* lengths = info.elementLengths;
  tileprobe::library_call(
      "MrgSort", {}, {dst, lists.src1, lists.src2, lists.src3, lists.src4},
      {lengths[0], lengths[1], lengths[2], lengths[3], info.validBit, info.repeatTimes, info.ifExhaustedSuspension});
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
  uint16_t taken[MRG_SORT_ELEMENT_LEN];
  tileprobe::abi::tileprobe_merged(taken);
  first = taken[0];
  second = taken[1];
  third = taken[2];
  fourth = taken[3];
}

template <typename T, bool kStops = false>
void MrgSort(tileprobe::Ub<T> dst, const MrgSortSrcList<T>& lists, const uint16_t lengths[], uint32_t taken[],
             uint16_t valid, int32_t repeats) {
  MrgSort(dst, lists, {lengths, kStops, valid, static_cast<uint16_t>(repeats)});
  if (!kStops) return;
  uint16_t counts[MRG_SORT_ELEMENT_LEN];
  tileprobe::abi::tileprobe_merged(counts);
  for (int i = 0; i < MRG_SORT_ELEMENT_LEN; ++i) taken[i] = counts[i];
}

// clang-format off
TILEPROBE_WITH_SCRATCH(TopK,
    (typename T, bool kHasIndices = false, bool kHasFinished = false, bool kReuses = false,
     TopKMode kMode = TopKMode::TOPK_NORMAL),
    (tileprobe::Ub<T> best, tileprobe::Ub<int32_t> best_indices, tileprobe::Ub<T> src, tileprobe::Ub<int32_t> indices,
     tileprobe::Ub<bool> finished),
    (int32_t k, const TopkTiling& /*tiling*/, const TopKInfo& info, bool is_largest = true),
    {best, best_indices, src, kHasIndices ? indices : tileprobe::abi::Argument(),
     kHasFinished ? finished : tileprobe::abi::Argument()},
    {info.outter, info.inner, info.n, k, is_largest, kMode == TopKMode::TOPK_NSMALL})
// clang-format on

}  // namespace AscendC
