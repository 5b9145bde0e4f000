#pragma once

#include <span>
#include <string>
#include <vector>

#include "numeric/exact.h"

namespace tileprobe::casts {

struct Hop {
  DType to = DType::f32;
  CastMode mode;

  [[nodiscard]] Exact operator()(Exact value) const { return decode(to, encode(to, value, mode)); }
  /// Whether a value that is too large keeps its low bits.
  [[nodiscard]] bool wraps() const { return mode.overflow == Overflow::wrap && !is_float(to) && to != DType::boolean; }
};

/// Casts, each of the result of the one before. The direct cast is the last hop alone.
struct Chain {
  DType from = DType::f32;
  std::vector<Hop> hops;

  /// What the last hop is given.
  [[nodiscard]] Exact before_last(Exact value) const;
};

/// "int32 → fp32 → fp16"
std::string to_string(const Chain& chain);

/// The two zeros differ, and all NaNs are one.
bool is_same(Exact a, Exact b);

/// Whether the hop leaves every value of a type as it is.
bool keeps(const Hop& hop, DType type);

/// From words such as "fp32", "fp16:odd" and "int8:round:wrap". A hop without modes of its own has the usual ones.
Chain parse_chain(std::span<const std::string> words, CastMode usual);

/// Each takes our names, those of the `pl` dialect and those of Ascend C, and refuses others.
DType parse_type(std::string_view word);
Round parse_round(std::string_view word);
Overflow parse_overflow(std::string_view word);

}  // namespace tileprobe::casts
