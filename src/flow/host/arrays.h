#pragma once

// Between terms and the arrays in the test's memory.

#include "flow/host/term.h"

namespace tileprobe::flow::host {

/// What an array holds. Elements that the tape does not know become a source with this role.
Term term_of(const Tensor& array, Site site, Role role);

/// The term as the library has worked it out. If that is of another type, it was converted as C does.
Term settled(const Term& term, const Tensor& values, Site site);
/// The same for one element, which needs no move.
Term settled_number(const Term& term, const Tensor& value, Site site);

/// From now on the array holds these elements.
void store(const Tensor& array, const Term& term, Site site);
void forget(const Tensor& array);

/// Values that follow from the operands in some way: from the elements at their own place, or else from all.
Term opaque(const Tensor& values, std::span<const Term> operands, bool is_elementwise, Site site);

// These two cost as much as the positions, which are row-major, however large the array.

/// The elements at some positions, whose values are `taken`.
Term taken(const Tensor& array, std::span<const std::int64_t> positions, const Tensor& values, Site site);
/// Notes that the term has been written to them.
void put(const Tensor& array, std::span<const std::int64_t> positions, const Term& term, Site site);

}  // namespace tileprobe::flow::host
