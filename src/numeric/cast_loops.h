#pragma once

#include <array>
#include <cstddef>

#include "numeric/cast.h"
#include "numeric/dtype_table.h"
#include "numeric/simd_level.h"

namespace tileprobe {

/// A `CastLoop` takes a multiple of this many elements.
inline constexpr std::size_t kCastBlock = 16;

using CastLoop = void (*)(std::byte* dst, const std::byte* src, std::size_t count, CastMode mode);
using FiniteLoop = bool (*)(const std::byte* data, std::size_t count);

/// The SIMD loops of one type, each null where there is none.
struct TypeLoops {
  std::array<CastLoop, kTypeCount> cast_from;
  CastLoop round_to_whole;
  FiniteLoop all_finite;
};

template <SimdLevel>
const std::array<TypeLoops, kTypeCount>& type_loops();

}  // namespace tileprobe
