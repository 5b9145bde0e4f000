#pragma once

#include "cause/precision/inquest.h"

namespace tileprobe::cause::precision {

/// A subtraction of nearly equal values, and a typical result of it.
struct Cancellation {
  const flow::Event* event;
  double left;
  double right;
  double growth;  ///< By how much it magnifies its operands' relative errors.
};

/// The first such subtraction that a good part of the wrong elements' error passes through.
std::optional<Cancellation> cancellation_in(const Sample& sample, const Search& search);

/// Whether the line cancels for most elements of the array, and the reference nowhere does to that degree. Then the
/// way that the kernel computes is at fault, more than its types.
bool is_needless(const Gauge& gauge, const Cancellation& cancellation);

}  // namespace tileprobe::cause::precision
