#pragma once

// Each offers the slips of one kind that may have been made at a dial.

#include "tiling/slips/offers.h"
#include "tiling/slips/variables.h"

namespace tileprobe::tiling {

// Another operator, or another way to round: operators.cpp.
void vary_arithmetic(const Spot& at, Offers& offers);
void vary_comparison(const Spot& at, Offers& offers);
void vary_call(const Spot& at, Offers& offers);

// Another variable or number: operands.cpp.
void vary_variable(const Spot& at, Variables& variables, Offers& offers);
void vary_number(const Spot& at, Offers& offers);
void vary_key(const Spot& at, Offers& offers);

/// What a statement may have left out.
void vary_result(const Spot& at, Variables& variables, Offers& offers);

/// A tile that fits, where a buffer or a call was given too much.
void make_smaller(const Spot& at, Offers& offers);

/// An exchange with a later argument of the same call, or with what the next statements store.
void vary_order(const Spot& at, Offers& offers);

}  // namespace tileprobe::tiling
