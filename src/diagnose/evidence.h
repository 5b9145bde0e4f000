#pragma once

#include <optional>
#include <string>

#include "compare/compare.h"
#include "diagnose/output_map.h"

namespace tileprobe {

/// A comparison whose kernel side has been found among the launches' tensors: what each kind of cause is judged on.
struct Compared {
  const Tensor& actual;
  const Tensor& golden;
  const Comparison& comparison;
  const OutputMap& map;
  Ranges wrong;      ///< Row-major indices.
  Ranges explained;  ///< Those that garbage accounts for, whatever it turned into on the way.

  /// "y[3, 17]"
  [[nodiscard]] std::string element(std::int64_t flat) const;

  /// "48 elements of `y`, the first at y[0, 48], and all of them are wrong"
  [[nodiscard]] std::string describe(const Ranges& elements) const;

  /// Whether all of a part's elements would match if its tensor held other bytes.
  [[nodiscard]] bool is_mended_by(const OutputMap::Part& part, const std::byte* bytes,
                                  std::optional<Tolerance> tolerance = {}) const;
};

/// The bytes of a tensor that carry one taint.
Ranges bytes_tainted(const Output& output, Taint taint);

/// An origin, in the launch where it arose.
struct Root {
  const LaunchRecord& record;
  const Origin& origin;
};
Root root_of(const LaunchRecord& record, Taint taint);

}  // namespace tileprobe
