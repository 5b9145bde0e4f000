#pragma once

#include "diagnose/retrial/spelling.h"

namespace tileprobe::retrial {

/// A small mistake that the text of a kernel may hold, with the change that undoes it.
struct Slip {
  enum class Kind : std::uint8_t { operand, axis, offsets, valid_shape, arguments };

  Kind kind;
  double cost = 0;  ///< How unlikely it is.
  Spelling::Change change;
  Finding finding;  ///< Its `experiment` holds only the condition: "with axis 1".
};

/// For two parameters, and without a line.
Finding swap_finding(const std::string& one, const std::string& other);

/// Slips that change a shape, a valid shape or an index, and so what the tape has recorded as fixed: another operand,
/// axis or transposition, the offsets or the valid shape that another line uses, and swapped tensors.
std::vector<Slip> slips_in(const Spelling& spelling);

}  // namespace tileprobe::retrial
