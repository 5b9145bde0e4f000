#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace tileprobe {

/// An element matches if |actual - golden| <= atol + rtol * |golden|. A NaN against a number never does.
struct Tolerance {
  double rtol = 0;
  double atol = 0;
  bool equal_nan = true;
};

/// The tolerance that fits the coarser of two types.
Tolerance default_tolerance(DType actual, DType golden);

enum class PatternKind : std::uint8_t {
  zeros,
  nonfinite,
  periodic,
  tail,
  block,
  shifted,
  scaled,
  transposed,
  rounding,
  scattered,
};

std::string_view name(PatternKind kind);

struct Pattern {
  PatternKind kind = PatternKind::scattered;
  std::int64_t period = 0;  ///< `periodic`: in elements.
  std::int64_t shift = 0;   ///< `shifted`: actual[i] is golden[i - shift].
  double factor = 0;        ///< `scaled`: actual is factor * golden.
  std::string description;
};

struct Mismatch {
  Shape index;
  std::int64_t flat = 0;
  double actual = 0;
  double golden = 0;
};

struct Comparison {
  std::string name;
  Shape shape;
  DType actual_dtype = DType::f32;
  DType golden_dtype = DType::f32;
  Tolerance tolerance;
  std::int64_t count = 0;
  std::int64_t mismatches = 0;
  double max_abs = 0;
  double mean_abs = 0;
  double max_rel = 0;
  std::optional<double> cosine;
  std::optional<Mismatch> first_mismatch;
  std::vector<Pattern> patterns;  ///< The most telling first.
};

/// Refuses unequal shapes.
Comparison compare(const Tensor& actual, const Tensor& golden, const Tolerance& tolerance);

/// Calls `visit(begin, end)` for each maximal run of mismatching row-major indices, in order.
void for_each_mismatch_run(const Tensor& actual, const Tensor& golden, const Tolerance& tolerance,
                           const std::function<void(std::int64_t, std::int64_t)>& visit);

}  // namespace tileprobe
