#pragma once

#include "compare/patterns/survey.h"

namespace tileprobe {

struct Stripes {
  std::optional<std::int64_t> period;  ///< If they are more regular than luck would make them.
  std::vector<std::int64_t> spacings;  ///< From one stripe to the next, for the first few.
};

/// Cuts the wrong elements into stripes at their longest gaps. Edges give an exact period from very few repeats.
Stripes find_stripes(const Survey& survey);

}  // namespace tileprobe
