#pragma once

#include "compare/patterns/survey.h"

namespace tileprobe {

struct WrongRange {
  std::vector<Pattern> patterns;  ///< `tail` or `block`; both for a tail that is most of the tensor.
  bool solid = false;             ///< It has no holes but where the golden is zero.
};

/// The wrong elements fill one range, but for chance matches inside and a few strays outside.
std::optional<WrongRange> find_range(const Survey& survey);

/// The wrong elements fill the last columns of the rows.
std::optional<Pattern> find_row_tail(const Survey& survey);

}  // namespace tileprobe
