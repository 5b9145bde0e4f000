#pragma once

#include "compare/patterns/survey.h"

namespace tileprobe {

/// Some wrong elements are a NaN or an infinity, on either side.
std::optional<Pattern> find_nonfinite(const WrongSet& wrong);

/// Most wrong elements are zero.
std::optional<Explanation> find_zeros(const Survey& survey);

/// The wrong elements are the golden's, times one factor.
std::optional<Explanation> find_scale(const Survey& survey);

/// Whether adding one constant to the golden gives every wrong element.
bool is_constant_offset(const Survey& survey);

}  // namespace tileprobe
