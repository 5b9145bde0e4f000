#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "network/operators.h"

namespace tileprobe::network {

using Samples = std::array<float, 32>;

/// The same places in all tensors of one count. What is not finite reads as 0.
Samples samples_of(const Tensor& tensor);

/// Enough of a tensor to know it again in another run.
class Sketch {
 public:
  /// A tensor that cannot be read gives a sketch that resembles nothing.
  explicit Sketch(const Entry& entry);

  /// From 0, for unrelated or unknown values, to 1 for equal ones.
  [[nodiscard]] double likeness(const Sketch& other) const;

  /// Of the count and the ups and downs among the samples, which rounding seldom changes. Absent if they say little.
  [[nodiscard]] std::optional<std::uint64_t> key() const;

 private:
  const Entry* entry_;
  std::int64_t count_;
  std::optional<Samples> samples_;
};

}  // namespace tileprobe::network
