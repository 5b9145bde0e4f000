#pragma once

#include "dumps/parse/parse.h"

namespace tileprobe::dumps {

/// Writes `parsed.table`, with a row for each operand and each merged tensor, and beside it a .DETAIL folder with the
/// first and the worst elements of those that fail.
void write_result_table(const Parsed& parsed);

}  // namespace tileprobe::dumps
