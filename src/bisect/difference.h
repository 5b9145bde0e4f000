#pragma once

#include "bisect/bisect.h"

namespace tileprobe::bisect {

/// For each argument, the elements that hold no sound value after a run.
using Garbage = std::vector<Ranges>;

/// From the trace of a run that tracked taint.
Garbage garbage_of(const Trace& trace, std::span<const ir::Argument> arguments);

/// Of row-major tensors.
bool same_bytes(const Tensor& a, const Tensor& b);

/// How far two numbers are apart: 0 for two NaNs, and infinite if just one is finite.
double gap(double a, double b);

/// Calls `visit` with the index of each element that is not garbage, and with its value in each of the tensors.
void for_each_sound(std::span<const Tensor> tensors, const Ranges& garbage,
                    const std::function<void(std::int64_t, std::span<const double>)>& visit);

/// The arguments in which elements that are not garbage differ.
std::vector<Difference> differences(std::span<const Tensor> before, std::span<const Tensor> after,
                                    const Garbage& garbage);

}  // namespace tileprobe::bisect
