#pragma once

// A judgement as upstream's tables show it. A is the reference, and B the result.

#include "verify/pass_rule.h"
#include "verify/table.h"

namespace tileprobe::verify {

/// The columns from "AB>rtol/atol" to "B>infnan".
Cells judgement_cells(const Judgement& judged, const ErrorTolerance& tolerance);

/// The first and the worst elements that warn, under a header line.
std::string deviation_table(const Judgement& judged, const Shape& shape);

}  // namespace tileprobe::verify
