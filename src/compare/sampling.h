#pragma once

#include <cstdint>
#include <vector>

// Patterns are tested on samples, so that their cost does not grow with the tensor. The samples are fixed, not random.
namespace tileprobe {

/// The same well-mixed bits for the same index, everywhere.
std::uint64_t scramble(std::uint64_t index);

/// Up to `most` ascending numbers in [begin, end), both ends among them, at uneven steps that no period can hide from.
std::vector<std::int64_t> spread_over(std::int64_t begin, std::int64_t end, std::int64_t most);

/// The value that `share` of the values lie below; 0 if there are none.
double quantile(std::vector<double> values, double share);

/// How unlikely it is to do as well by luck: minus the logarithm of the probability that `trials`, each with this
/// `chance`, succeed at `rate` or more.
double surprise(double trials, double rate, double chance);

/// part / whole, and 0 of nothing.
double share_of(std::int64_t part, std::int64_t whole);

/// Ascending, with 1 and `number`.
std::vector<std::int64_t> divisors_of(std::int64_t number);

}  // namespace tileprobe
