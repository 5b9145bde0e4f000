#pragma once

#include <cstdint>
#include <optional>

#include "diagnose/compare_tensors.h"
#include "network/operators.h"

namespace tileprobe::network {

/// Errors, relative to the size of the golden. They are infinite where only one side is finite.
struct Spread {
  double error = 0;  ///< The root mean square.
  double bias = 0;   ///< The part of it that is a common factor or offset.
  double peak = 0;   ///< The largest, against the largest value.

  void widen(const Spread& other);
};

struct Nonfinite {
  bool nan = false;
  bool infinity = false;
};

/// How far a tensor is from its golden. It is plain bytes, so that it can be measured on another machine.
struct Gap {
  enum class Basis : std::uint8_t { none, statistics, elements };
  enum class Standing : std::uint8_t { unknown, fails, meets, hides };

  Basis basis = Basis::none;
  bool is_troubled = false;  ///< Measuring it met an obstacle.
  bool is_identical = false;
  bool matches = false;  ///< Within the tolerance.
  bool is_discrete = false;
  Standing standing = Standing::unknown;
  Nonfinite actual;
  Nonfinite golden;
  Spread spread;
  double unit = 0;  ///< What one rounding may add.
  double largest_error = 0;
  double rms_error = 0;
  // Of the golden.
  double count = 0;
  double rms = 0;
  double mean = 0;
  double greatest = 0;
  double magnitude = 0;

  [[nodiscard]] bool is_known() const { return basis != Basis::none; }
};

/// A tensor, and those that stand for it in the other dumps. Those may be null.
struct Operand {
  const Entry* actual = nullptr;
  const Entry* golden = nullptr;
  const Entry* peer = nullptr;

  /// In one shape. Refuses what cannot be read. Absent if there are no elements, or their orders differ.
  struct Loaded {
    Tensor actual;
    Tensor golden;
    std::optional<Tensor> peer;
  };
  [[nodiscard]] std::optional<Loaded> load() const;
};

/// What cannot be read or judged goes into `obstacles`, and the recorded statistics stand in for it.
Gap measure(const Operand& operand, const CompareOptions& options, std::vector<Obstacle>& obstacles);

}  // namespace tileprobe::network
