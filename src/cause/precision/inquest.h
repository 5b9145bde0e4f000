#pragma once

// The kinds of finding that rounding can lie behind, each in a file of its name.

#include "cause/precision/gauge.h"
#include "cause/precision/search.h"

namespace tileprobe::cause::precision {

/// What each kind is judged on.
struct Inquest {
  const Failure& failure;
  const Stage& whole;
  Gauge& gauge;

  [[nodiscard]] Search search(Remedy remedy, Goal goal = {}) const {
    return {failure, whole, gauge.sample, std::move(remedy), std::move(goal)};
  }
};

/// A finding, and the wrong positions that its remedy leaves.
struct Blame {
  Finding finding;
  Ranges remaining;
};

/// A conversion that rounds in another way than the reference, rounds twice, or wraps or saturates where it should not;
/// or an integer type that is too small. These hold whether or not the fp64 runs agree.
std::optional<Blame> conversion_fault(const Inquest& inquest);

/// A cast that does not round to nearest and so errs more than it must, though no round mode passes the comparison.
std::optional<Finding> biased_rounding(const Inquest& inquest);

/// Where the fp64 runs agree: the steps that lose more than they need to. They are the kernel's, or else the test's.
std::optional<Finding> lost_digits(const Inquest& inquest);

/// The step at which the wrong elements stop being finite, if that is what is wrong with them.
std::optional<Finding> domain_fault(const Inquest& inquest);

/// The step of the reference that makes a NaN, where the kernel's result is finite at every wrong element.
std::optional<Finding> domain_fault_of_reference(const Inquest& inquest);

/// Whether both sides are finite, and the kernel errs by no more than it may.
bool is_within_bounds(Gauge& gauge);

/// Where the fp64 runs agree and no error is out of bounds: why the test fails all the same.
Finding harmless_cause(const Inquest& inquest);

/// Narrow floats in fp32, and nothing else changed.
void to_fp32(const Step& step, flow::Recipe& recipe);
/// Every float in fp64 and every integer in 64 bits, with no approximation.
void to_fp64(const Step& step, flow::Recipe& recipe);

}  // namespace tileprobe::cause::precision
