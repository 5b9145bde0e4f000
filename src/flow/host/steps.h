#pragma once

// Lays the operands of an array op out in an event's lines. Axes count from the end if they are negative.

#include "flow/host/term.h"

namespace tileprobe::flow::host {

/// An op that is being recorded: where it is, and the type that its results have.
struct Step {
  Site site = kNoSite;
  DType dtype = DType::f32;
};

Term constant(Step step, double exact);

/// Any kind whose lines are single elements. The operands are broadcast against each other.
Term elementwise(Site site, const Recipe& recipe, std::span<const Term> operands);

/// As C converts: an integer drops the fraction, and keeps its low bits.
Term converted(Step step, const Term& term);

/// A reduce, whose axes stay with an extent of 1.
Term reduced(Site site, const Recipe& recipe, const Term& term, const Shape& axes);

/// A scan or a rank, which leaves `kept` elements along the axis, or else all.
Term along(Site site, const Recipe& recipe, const Term& term, std::int64_t axis, std::optional<std::int64_t> kept);

/// The parts one after another along an axis. They are of one type.
Term joined(std::span<const Term> parts, std::int64_t axis);

/// [..., M, K] times [..., K, N], with the batches broadcast.
Term product(Step step, const Term& left, const Term& right);

/// Each of `values` goes to a row-major position of `target`, in order. With a reduction, all that meet at a position
/// are folded, starting with the target's own element if it `joins`; without one, the last stays.
Term scattered(Step step, const Term& target, std::span<const std::int64_t> positions, const Term& values,
               std::optional<Reduction> reduction, bool joins);

}  // namespace tileprobe::flow::host
