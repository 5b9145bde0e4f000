#pragma once

#include <array>
#include <cstdint>

#include "base/ranges.h"
#include "machine/operand.h"

namespace tileprobe {

/// The vector unit's mask register.
struct Mask {
  std::array<std::uint64_t, 2> bits{~0ULL, ~0ULL};  ///< A bit for each lane, low word first.
  bool counts = false;                              ///< Counter mode: `bits[0]` is a total number of elements.

  /// The first so many lanes.
  static std::array<std::uint64_t, 2> first(std::int64_t lanes);
};

/// An operand of a vector instruction. Strides run from start to start, in blocks.
struct Strided {
  Local place;
  std::int64_t block_stride = 1;
  std::int64_t repeat_stride = 8;
};

/// The elements that a vector instruction works on. Lane e of repeat r has the number r * per_repeat + e.
class Lanes {
 public:
  /// The count form: each operand is contiguous, whatever its strides say.
  static Lanes contiguous(std::int64_t count, std::int64_t per_repeat);
  static Lanes masked(const Mask& mask, std::int64_t repeats, std::int64_t per_repeat);
  /// Whole repeats of any length, as Copy and GatherMask have them in counter mode.
  static Lanes rows(std::int64_t repeats, std::int64_t per_repeat);

  [[nodiscard]] std::int64_t per_repeat() const { return per_repeat_; }
  [[nodiscard]] std::int64_t repeats() const { return repeats_; }
  [[nodiscard]] std::int64_t count() const { return total_size(numbers_); }
  [[nodiscard]] bool is_contiguous() const { return contiguous_; }

  /// The numbers of the selected lanes.
  [[nodiscard]] const Ranges& numbers() const { return numbers_; }

  [[nodiscard]] Lanes only_repeat(std::int64_t repeat) const;

  /// The bytes of UB that the operand's selected lanes occupy, in the order of the lanes.
  [[nodiscard]] Ranges footprint(const Strided& operand) const;

 private:
  std::int64_t per_repeat_ = 0;
  std::int64_t repeats_ = 0;
  bool contiguous_ = false;
  Ranges numbers_;
};

}  // namespace tileprobe
