#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace tileprobe {

/// An element matches if |actual - golden| <= atol + rtol * |golden|. A NaN against a number never does, and an
/// infinity matches only itself.
struct Tolerance {
  double rtol = 0;
  double atol = 0;
  bool equal_nan = true;
};

/// The type that holds values less finely. A float counts as coarser than an integer, which is exact.
DType coarser(DType one, DType other);

/// The tolerance that fits the coarser of two types.
Tolerance default_tolerance(DType actual, DType golden);

/// What the user asked for. A part that is absent keeps its default.
struct ToleranceRequest {
  std::optional<double> rtol;
  std::optional<double> atol;

  /// Refuses a part that is negative or NaN.
  void check() const;
  [[nodiscard]] Tolerance resolve(DType actual, DType golden) const;
};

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
std::optional<PatternKind> parse_pattern_kind(std::string_view text);

struct Pattern {
  PatternKind kind = PatternKind::scattered;
  std::int64_t period = 0;  ///< `periodic`: in elements.
  std::int64_t shift = 0;   ///< `shifted`: actual[i] is golden[i - shift].
  double factor = 0;        ///< `scaled`: actual is factor * golden.
  std::int64_t begin = 0;   ///< `tail`, `block`: the wrong range, in row-major indices or, if `per_row`, in columns.
  std::int64_t end = 0;
  bool per_row = false;            ///< `tail`: the end of each row, rather than of the tensor.
  std::optional<DType> precision;  ///< `rounding`: the type whose rounding is of this size.
  std::string description;
};

struct Mismatch {
  Shape index;
  std::int64_t flat = 0;
  double actual = 0;
  double golden = 0;
  std::string actual_text;  ///< Enough digits to tell it from its neighbours; exact for 64-bit integers too.
  std::string golden_text;
};

/// How many elements of one side are of each special kind.
struct SpecialValues {
  std::int64_t zeros = 0;
  std::int64_t nans = 0;
  std::int64_t infinities = 0;
};

/// The wrong elements, counted in a small grid. The tensor is laid out in lines of `line_length` elements, and a cell
/// covers `cell_height` lines by `cell_width` elements.
struct ErrorMap {
  bool by_rows = false;  ///< A line is a row of the tensor. Otherwise the flat tensor is wrapped like text.
  std::int64_t line_length = 1;
  std::int64_t cell_height = 1;
  std::int64_t cell_width = 1;
  std::vector<std::vector<std::int64_t>> wrong;

  /// The elements in one cell of the map of `count` elements; fewer at the edges.
  [[nodiscard]] std::int64_t cell_size(std::int64_t row, std::int64_t column, std::int64_t count) const;
};

/// The statistics cover the pairs in which both are finite, and are NaN if elements are wrong and there is no such
/// pair.
struct Comparison {
  std::string name;
  Shape shape;
  DType actual_dtype = DType::f32;
  DType golden_dtype = DType::f32;
  Tolerance tolerance;
  std::int64_t count = 0;
  std::int64_t mismatches = 0;
  std::int64_t runs = 0;  ///< Unbroken stretches of wrong elements.
  double max_abs = 0;
  double mean_abs = 0;
  double max_rel = 0;            ///< Where the golden is not zero.
  std::optional<double> cosine;  ///< Absent if either side is all zero.
  std::optional<Mismatch> first_mismatch;
  std::optional<Mismatch> last_mismatch;
  std::optional<Mismatch> worst_mismatch;  ///< The largest finite error among the wrong elements.
  SpecialValues actual_values;
  SpecialValues golden_values;
  std::vector<Pattern> patterns;  ///< The most telling first.
  std::optional<ErrorMap> map;

  /// The first pattern of this kind, or null.
  [[nodiscard]] const Pattern* find(PatternKind kind) const;
};

/// Refuses unequal shapes. The result depends neither on the number of threads nor on the CPU.
Comparison compare(const Tensor& actual, const Tensor& golden, const Tolerance& tolerance);

/// Calls `visit(begin, end)` for each maximal run of mismatching row-major indices, in order.
void for_each_mismatch_run(const Tensor& actual, const Tensor& golden, const Tolerance& tolerance,
                           const std::function<void(std::int64_t, std::int64_t)>& visit);

/// "28 of 128 elements of `out` differ (21.9%)", or "all 128 elements of `out` match".
std::string headline(const Comparison& comparison);

}  // namespace tileprobe
