#pragma once

#include <cstdint>
#include <vector>

#include "machine/instruction.h"

namespace tileprobe {

/// A rearrangement of elements, as evenly spaced runs of places in the source.
class Picks {
 public:
  void take(std::int64_t first, std::int64_t count, std::int64_t step = 1) { runs_.push_back({first, step, count}); }
  void pad(std::int64_t count) {
    if (count > 0) take(kPad, count, 0);
  }

  /// The picked elements, with their taint and their ids. Pads hold the bits `pad`, and are clean.
  [[nodiscard]] Values from(Instruction& instruction, const Values& source, std::uint64_t pad = 0) const;

 private:
  static constexpr std::int64_t kPad = -1;

  void pick_ids(Instruction& instruction, const Values& source, std::uint64_t pad, Values& picked) const;

  std::vector<flow::Run> runs_;
};

/// A row-major matrix as columns of fractals, one after another. A narrower last column is padded only if `pads`.
Values in_columns(Instruction& instruction, const Values& matrices, std::int64_t count, std::int64_t rows,
                  std::int64_t columns, std::int64_t width, bool pads);

/// The way back, from columns that are all `width` wide.
Values in_rows(Instruction& instruction, const Values& matrices, std::int64_t count, std::int64_t rows,
               std::int64_t columns, std::int64_t width);

}  // namespace tileprobe
