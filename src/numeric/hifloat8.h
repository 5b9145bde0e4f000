#pragma once

// After its sign bit, a HiFloat8 code has a prefix that says how the other bits divide into exponent and fraction.
// The exponent is a sign bit and a magnitude whose leading 1 is left out.
//
//     prefix   exponent      fraction bits
//     11       ±8 to ±15     1
//     10       ±4 to ±7      2
//     01       ±2, ±3        3
//     001      ±1            3
//     0001     0             3
//     0000     -22 to -16    0, and the last three bits hold the exponent plus 23

#include <cstdint>

#include "numeric/exact.h"

namespace tileprobe::hifloat8 {

int fraction_bits(int exponent);

Exact decode(std::uint64_t code);

/// The code of a positive number. `significand` is a leading 1 and `fraction_bits(exponent)` more bits.
std::uint64_t pack(int exponent, std::uint64_t significand);

}  // namespace tileprobe::hifloat8
