#pragma once

#include "tiling/panel.h"

namespace tileprobe::tiling {

/// A mistake that may have been made in the integers of the host or of a kernel, with the change that undoes it.
struct Slip {
  enum class Kind : std::uint8_t {
    rounding,
    term,  ///< One too many, another operator, or another variable.
    number,
    alignment,
    limit,  ///< More than a buffer or a call can take.
    key,
    order,
    layout,
    overflow,
  };

  Kind kind = Kind::term;
  double cost = 0;         ///< One that costs 1 more is about half as likely.
  int dial = -1;           ///< None for a layout.
  std::int64_t value = 0;  ///< The first that the dial then has, if that is known.
  Location location;
  std::string label;  ///< What the line does, as a predicate.
  Changes changes;
  Rules rules;  ///< They have the effect of the changes. If there are none, the changes must be compiled.
  std::vector<Related> related;
};

/// What the failure says about the slips that are worth a try.
struct Symptoms {
  bool is_of_place = false;  ///< Or nothing explains it.
  bool is_misaligned = false;
  bool breaks_limit = false;
};

enum class Side : std::uint8_t { host, kernel };

/// The likeliest first. `survey` is the run of the unchanged test.
std::vector<Slip> slips_of(Side side, const Panel& panel, const Run& survey, const Symptoms& symptoms);

/// Tiling data that the host lays out otherwise than the kernel reads it.
std::vector<Slip> layout_slips(const Panel& panel);

/// Puts a number in the place of a dial.
Slip with_value(const Panel& panel, int dial, std::int64_t value);

/// The numbers that a kernel holds its tiling key against.
std::vector<const Expr*> key_tests(const Program& program);

}  // namespace tileprobe::tiling
